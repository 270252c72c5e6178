"""How steps are told apart. Each case gives a short page and the verdicts on its last steps."""

import pytest

from verify.notes import check_text

LOSS = r"$$J(w) = \|Xw - y\|^2$$ "
LAGRANGIAN = r"$$L(w,b,\alpha) = \frac12 w^Tw + \sum_{i=1}^m \alpha_i(1 - y_i(w^Tx_i + b))$$ "

CASES = {
    "an undeclared matrix may be symmetric": (r"$$\nabla_x x^TAx = 2Ax$$", "conditional"),
    "a declared one is arbitrary": (r"Let $A \in \mathbb{R}^{n \times n}$. $$\nabla_x x^TAx = 2Ax$$", "refuted"),
    "English gives a quality": (r"Let $A$ be a symmetric matrix. $$\nabla_x x^TAx = 2Ax$$", "proved"),
    "so does a comment": (r"<!-- mlverify: $A$ is symmetric --> $$\nabla_x x^TAx = 2Ax$$", "proved"),
    "a comment switches a check off": (r"<!-- mlverify: ignore --> $$(a+b)^2 = a^2 + b^2$$", "unread"),
    "a comment forgets definitions": (r"$$f(x) = x^2$$ <!-- mlverify: reset --> $$f(x) = x \cdot x$$", "assumed"),
    "a quoted mistake": (r"It is tempting to write $$(a+b)^2 = a^2 + b^2$$", "unread"),
    "a constraint": (r"$$y_i(w^Tx_i + b) \ge 1$$", "assumed"),
    "a redefinition": (LOSS + r"$$J(w) = \|Xw-y\|^2 + \lambda w^Tw$$ $$\nabla^2 J = 2X^TX + 2\lambda I$$", "proved"),
    "one kernel after another": (r"Take $K(x,z) = x^Tz + c$. We obtain $K(x,z) = (x^Tz + c)^2$.", "unread"),
    "one case after another": (
        r"If $y_1 \ne y_2$ then $H = \min(C, C + a - b)$. If $y_1 = y_2$ then $H = \min(C, a + b)$.",
        "unread",
    ),
    "an update rule is used": (r"$$w_{t+1} = w_t + x_t$$ $$u^Tw_{t+1} = u^Tw_t + u^Tx_t$$", "assumed proved"),
    "a model is not differentiated": (
        r"Let $y = Xw + \epsilon$. " + LOSS + r"$$\nabla_w J = 2X^T(Xw - y)$$",
        "proved",
    ),
    "set to zero in words": (
        LAGRANGIAN + r"Setting the derivatives in $w$ and $b$ to zero gives "
        r"$$w = \sum_{i=1}^m \alpha_iy_ix_i, \qquad \sum_{i=1}^m \alpha_iy_i = 0$$",
        "proved proved",
    ),
    "a design matrix is not symmetric": (LOSS + r"Setting the gradient to zero, $$w = (X^TX)^{-1}Xy$$", "refuted"),
    "a wrong equation is carried on": (
        LOSS + r"$$\nabla J = 2X^T(Xw - y) = 0$$ $$X^TXw = -X^Ty$$ $$w = -(X^TX)^{-1}X^Ty$$",
        "refuted conditional",
    ),
    "a wrong expansion is carried on, and then a new slip is made": (
        LOSS + r"Expanding, $$J(w) = w^TX^TXw + 2y^TXw + y^Ty$$ $$\nabla J = 2X^TXw + 2X^Ty$$ $$\nabla^2 J = X^TX$$",
        "refuted conditional refuted",
    ),
    "a wrong reason": (r"It is so because $v^TX^TXv = 2\|Xv\|^2$.", "refuted"),
    "a wrong worked example": (
        r"$$X = \begin{bmatrix}1&1\\1&2\end{bmatrix}, y = \begin{bmatrix}1\\2\end{bmatrix}$$ "
        r"$$X^Ty = \begin{bmatrix}3\\6\end{bmatrix}$$",
        "refuted",
    ),
    "an entry keeps its order": (
        r"Let $A \in \mathbb{R}^{n \times n}$ and $x \in \mathbb{R}^n$. Then $$(Ax)_i = \sum_{j=1}^n A_{ji}x_j$$",
        "refuted",
    ),
    "the other layout": (r"$$\frac{\partial}{\partial A} a^TAb = ba^T$$", "conditional"),
    "a page keeps its layout": (
        r"$$\frac{\partial}{\partial A}\operatorname{tr}(AB) = B^T$$ $$\frac{\partial}{\partial A} a^TAb = ba^T$$",
        "proved refuted",
    ),
    "optima": (r"$$\hat w = \arg\min_w \|w - a\|^2 = \arg\min_w w^Tw - 2a^Tw$$", "assumed proved"),
    "unequal optima": (r"$$\arg\min_w \|w - a\|^2 = \arg\min_w w^Tw + 2a^Tw$$", "refuted"),
    "differentials are not products": (r"$$d(XY) = (dX)Y + X(dY)$$", "proved"),
    "always": (r"$\Phi^T\Phi$ is always invertible.", "refuted"),
    "always, with a positive weight": (r"$X^TX + \lambda I$ is always invertible.", "conditional"),
    "stated lengths clash": (
        r"Take $w = (w_0, \dots, w_{D-1})^T$ and $\phi(x) = (x^0, \dots, x^D)^T$. "
        r"Then $$w^T\phi(x) = \sum_{j=0}^{D-1} w_j x^j$$",
        "refuted",
    ),
    "two names of one hypothesis": (r"$$h_\theta(x) = \theta^Tx$$ $$\nabla_\theta h(x) = x$$", "proved"),
    "a sign at both ends of a break": ("$$(a+b)^2 = $$\n\n$$= a^2 + 2ab + b^2$$", "proved"),
    "an assumed chain": (r"Let $P \in \mathbb{R}^{n \times n}$ satisfy $P^2 = P = P^T$.", "assumed assumed"),
    "a function in its last form": (
        r"$$a + b = c$$ $$W = a^2 + b^2 = (c - b)^2 + b^2$$ $$\frac{dW}{db} = 4b - 2c$$",
        "conditional",
    ),
    "an undefined projection": (r"$$S = X^THX = X^TH^THX$$", "conditional"),
    "an identity that is not square": (r"$$S = X^TX = X^T\mathbb{I}_{N1}X$$", "unread"),
    "a definition misquoted": (r"$$z_i = w^Tx_i + b$$ Recall that $$z_i = 2w^Tx_i + b$$", "refuted"),
    "one of two unknowns, wrongly solved": (
        r"$$S = \sum_{i=1}^n (y_i - w_1x_i - w_0)^2$$ $$\frac{\partial S}{\partial w_0} = 0$$ "
        r"$$\frac{\partial S}{\partial w_1} = 0$$ "
        r"$$w_1 = \frac{\sum_{i=1}^n x_iy_i + n\bar x\bar y}{\sum_{i=1}^n x_i^2 - n\bar x^2}$$",
        "refuted",
    ),
    "one solution among several": (
        r"Let $K = \Phi\Phi^T$. $$K(Ka + \lambda a - t) = 0 \Rightarrow a = (K + \lambda I)^{-1}t$$",
        "conditional",
    ),
    "a step length is no label": (r"$$t\|Ag\|^2 - \|g\|^2 = 0 \Rightarrow t = \|Ag\|^2 / \|g\|^2$$", "refuted"),
    "numbered definitions stand side by side": (
        r"Let $k_1(x,z) = xz$ and $k_2(x,z) = x + z$. $$k_1(a,b) + k_2(a,b) = ab + a + b$$",
        "proved",
    ),
    "a reason between two displays": (
        r"$$(a + c)^2 = a^2 + 2ac + c^2$$ Since $c = 0$, $$= a^2$$",
        "proved unread conditional",
    ),
    "a set": (r"$D = \{(x_1, y_1), (x_2, y_2), \cdots, (x_N, y_N)\}$", "assumed"),
    "a label left off": (r"$$L_{ridge}(w) = w^Tw$$ $$\nabla_w L = 2w$$", "proved"),
    "a Hilbert space": (r"$$\|\phi(x)\|^2_{\mathcal H} = \langle\phi(x), \phi(x)\rangle_{\mathcal H}$$", "proved"),
    "the norm of a scalar": (r"$$\|w^Tu - w^Tv\|^2 = w^T(u - v)(u - v)^Tw$$", "conditional"),
    "samples stacked in an unsaid way": (
        r"$$h(x) = e^{w^Tx}$$ $$g = \sum_{i=1}^m c^{(i)}h(x^{(i)}) = c^Th(x)$$",
        "unread",
    ),
    "an evaluation is a claim": (r"$$J(a) = (a - c)^2 + a^2$$ $$a^* = c/2$$ $$J(a^*) = c^2$$", "refuted"),
    "a display after its definition": (r"It is $L(u) = u^Tu$, with $$\nabla_u L = u$$", "refuted"),
    "a wrong sign in a substituted solution": (
        r"$$L = \frac12 w^Tw - (a - c)w^Tz$$ $$\nabla_w L = w - (a - c)z = 0$$ $$f(x) = w^Tx = (a + c)z^Tx$$",
        "refuted",
    ),
    "sigma in the cross-entropy": (
        r"$$a = \sigma(wx + b)$$ $$L = -y\log a - (1-y)\log(1-a)$$ $$\frac{\partial L}{\partial b} = y - a$$",
        "refuted",
    ),
    "typed labels": (r"$$a_1^{new,unc} = b$$ $$a_1^{new,unc} + b = 2b \quad (*1)$$", "assumed proved"),
    "a mirrored case": (r"One plane gives $w^Tx + b = c$. The other gives $w^Tx + b = -c$.", "unread unread"),
    "data outlast their paragraph": ("Here $x_1 = 3$, $x_2 = 4$.\n\nSo $$x_1^2 + x_2^2 = 24$$", "refuted"),
    "but not their section": ("Here $x_1 = 1$.\n\n# In general\n\n$$(x_1 + a)^2 = x_1^2 + 2a + a^2$$", "refuted"),
    "a lost backslash": (r"$$y = x^T mathbf{q}$$", "unread"),
    "formulas in backticks": (r"We have `$$\|x\|^2 = x^Tx$$`", "proved"),
    "typed dots in a matrix": (
        r"$$v = \begin{bmatrix} a_1 \\ a_2 \\ ... \\ a_n \end{bmatrix}$$ $$v^Tv = \sum_{i=1}^n a_i^2$$",
        "proved",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_last_verdicts(name):
    page, expected = CASES[name]
    verdicts = [step.verdict for step in check_text(page).steps]
    assert verdicts[-len(expected.split()) :] == expected.split()
    assert verdicts.count("refuted") == expected.count("refuted")


def test_a_mismatched_index_is_named():
    (step,) = check_text(r"$$w^Tx = \sum_{j=1}^n w_i x_i$$").steps
    assert step.verdict == "refuted"
    assert "unbound index $i$" in step.message


def test_the_reading_is_shown():
    (step,) = check_text(r"$$\|Xw\|^2 = w^TX^TXw$$").steps
    assert any(note.startswith("$X$ is a matrix") for note in step.reading)
