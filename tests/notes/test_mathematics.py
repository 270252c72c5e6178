"""Expectations, densities, sets, series, spectra and differentials: each true step with its false twin.

In a page, ⟦a¦b⟧ is a in the true version and b in the false one. The last step is the one that is judged.
"""

import re

import pytest

from verify.notes import check_text

OLS = r"Let $X \in R^{n \times p}$ be fixed with full column rank, and $y = X\beta + \varepsilon$ with "
ESTIMATOR = r". Define $\hat\beta = (X^TX)^{-1}X^Ty$. Then "
SQUARE = r"Let $A, B \in R^{n \times n}$"
IID = r"Let $X_1, \dots, X_n$ be i.i.d. random variables with mean $\mu$ and variance $\sigma^2$. "

TWINS = {
    "variance": r"Let $X$ be a random variable. Then $$Var(X) = E[X^2] ⟦-¦+⟧ E[X]^2$$",
    "round brackets": r"Let $X$ be a random variable and $a$ a constant. Then $$Var(aX) = ⟦a^2¦a⟧ Var(X)$$",
    "a sum of two": r"Let $X$ and $Y$ be random variables. Then $$Var(X+Y) = Var(X) + Var(Y) ⟦+ 2Cov(X,Y)¦⟧$$",
    "independent": r"Let $X$ and $Y$ be independent random variables. Then $$Var(X-Y) = Var(X) ⟦+¦-⟧ Var(Y)$$",
    "a product": r"Let $X$ and $Y$ be ⟦independent ¦⟧random variables. Then $$E[XY] = E[X]E[Y]$$",
    "uncorrelated is less": r"Let $X$ and $Y$ be uncorrelated random variables. Then $$E[XY] = ⟦¦2⟧E[X]E[Y]$$",
    "a sample mean": IID + r"Define $M = \frac1n \sum_{i=1}^n X_i$. Then $$Var(M) = \frac{\sigma^2}{⟦n¦n^2⟧}$$",
    "a sample variance": IID
    + r"Define $M = \frac1n \sum_{i=1}^n X_i$. Then $$E[\sum_{i=1}^n (X_i - M)^2] = ⟦(n-1)¦n⟧\sigma^2$$",
    "unbiased": OLS + r"$E[\varepsilon] = 0$" + ESTIMATOR + r"$$E[\hat\beta] = ⟦¦2⟧\beta$$",
    "a covariance": OLS
    + r"$\varepsilon \sim N(0, \sigma^2 I)$"
    + ESTIMATOR
    + r"$$\operatorname{Cov}(\hat\beta) = ⟦\sigma^2¦\sigma⟧ (X^TX)^{-1}$$",
    "a quadratic form": r"Let $x \in R^n$ be a random vector with mean $\mu$ and covariance $\Sigma$, and let "
    r"$A \in R^{n \times n}$ be fixed. Then $$\mathbb{E}[x^TAx] = tr(A\Sigma) ⟦+ \mu^TA\mu¦- \mu^TA\mu⟧$$",
    "a fourth moment": r"Let $x \sim \mathcal{N}(0, \sigma^2)$. Then $$\mathbb{E}[x^4] = ⟦3¦2⟧\sigma^4$$",
    "a third moment": r"Let $X$ be a random variable. Then $$E[(X+1)^3] = E[X^3] + ⟦3¦2⟧E[X^2] + 3E[X] + 1$$",
    "an inequality": r"Let $X$ be a random variable. Then $$E[X^2] ⟦\ge¦\le⟧ E[X]^2$$",
    "bias and variance": r"Let $y = f(x) + \varepsilon$, where $\varepsilon$ has mean zero and variance $\sigma^2$, "
    r"and assume that $\varepsilon$ is independent of $\hat f(x)$. Then "
    r"$$E[(y - \hat f(x))^2] = (E[\hat f(x)] - f(x))^2 + Var(\hat f(x)) ⟦+¦-⟧ \sigma^2$$",
    "a normal density": r"Let $x, \mu \in R$ and $\sigma > 0$. Then $$\log \mathcal{N}(x \mid \mu, \sigma^2) = "
    r"-\frac12\log(2\pi\sigma^2) - \frac{(x-\mu)^2}{⟦2¦⟧\sigma^2}$$",
    "one of a vector": r"Let $x, \mu \in R^d$, and let $\Sigma \in R^{d \times d}$ be positive definite. Then "
    r"$$\nabla_\mu \log \mathcal{N}(x; \mu, \Sigma) = ⟦¦-⟧\Sigma^{-1}(x - \mu)$$",
    "Bernoulli": r"Let $x \in \{0, 1\}$ and $\mu \in (0, 1)$. Then "
    r"$$\log \text{Bern}(x | \mu) = x\log\mu ⟦+¦-⟧ (1-x)\log(1-\mu)$$",
    "a constant": r"Let $w, a \in R^d$. As a function of $w$, $$\|w - a\|^2 = w^Tw - ⟦2¦⟧a^Tw + \text{const}$$",
    "a set": r"Let $t_n \in \{-1, 1\}$ and $a_n, b \in R$. Assume $t_n(a_n + b) = 1$ for all $n \in S$. Then "
    r"$$b = \frac{1}{|S|}\sum_{n \in S}(t_n ⟦-¦+⟧ a_n)$$",
    "its complement": r"Let $a \in R^n$. Then $$\sum_{i \in S} a_i = \sum_{i=1}^n a_i ⟦-¦+⟧ \sum_{i \notin S} a_i$$",
    "a condition under a sum": r"Let $a \in R^n$ and $y \in \{-1, 1\}^n$. Then "
    r"$$\sum_{i=1}^n a_iy_i = \sum_{i: y_i = 1} a_i ⟦-¦+⟧ \sum_{i: y_i = -1} a_i$$",
    "a series": r"Let $x \in R$. Then $$\sum_{k=0}^\infty \frac{⟦2^k¦2⟧ x^{2k}}{k!} = e^{2x^2}$$",
    "a factorial": r"Let $n$ be a positive integer. Then $$(n+1)! = ⟦(n+1)¦n⟧ \cdot n!$$",
    "eigenvalues": r"Let $A \in R^{n \times n}$ be symmetric with eigenvalues $\lambda_1, \dots, \lambda_n$. Then "
    r"$$\det(A + I) = \prod_{i=1}^n (\lambda_i ⟦+¦-⟧ 1)$$",
    "said afterwards": r"Let $A \in R^{n \times n}$ be symmetric. Let $\lambda_1, \dots, \lambda_n$ be the eigenvalues "
    r"of $A$. Then $$tr(A^2) = \sum_{i=1}^n \lambda_i⟦^2¦⟧$$",
    "singular values": r"Let $X \in R^{n \times p}$ have singular values $s_1, \dots, s_p$. Then "
    r"$$\|X\|_F^2 = \sum_{i=1}^p s_i⟦^2¦⟧$$",
    "a triangle": r"Let $L \in R^{n \times n}$ be lower triangular. Then $$\det L = ⟦\prod¦\sum⟧_{i=1}^n L_{ii}$$",
    "a pseudo-inverse": r"Let $A \in R^{n \times m}$, and let $A^+$ be its pseudo-inverse. "
    r"Then $$⟦A^+AA^+ = A^+¦A^+A = I⟧$$",
    "of full rank": r"Let $A \in R^{n \times m}$ have full column rank, and let $A^\dagger$ be its pseudoinverse. Then "
    r"$$A^\dagger = (A^TA)⟦^{-1}¦⟧A^T$$",
    "a differential": r"Let $X \in R^{n \times n}$ be invertible. Then $$d(X^{-1}) = ⟦-¦⟧X^{-1}(dX)X^{-1}$$",
    "of a product": SQUARE + r". Then $$d(AB) = (dA)B + ⟦A(dB)¦(dB)A⟧$$",
    "a parameter": r"Let $K(t) \in R^{n \times n}$ be invertible. Then "
    r"$$\frac{\partial K^{-1}}{\partial t} = ⟦-¦⟧K^{-1}\frac{\partial K}{\partial t}K^{-1}$$",
    "the hinge": r"Define $f(z) = \max(0, 1 - z)$ for $z \in R$. Then $$\partial f(1) = ⟦[-1, 0]¦[0, 1]⟧$$",
    "by cases": r"Let $x \in R$. Then $$\partial |x| = \begin{cases} \{1\} & x > 0 \\ [⟦-1¦0⟧, 1] & x = 0 \\ "
    r"\{-1\} & x < 0 \end{cases}$$",
    "convexity": r"Let $f: R^d \to R$ be convex and differentiable, and $x, y \in R^d$. Then "
    r"$$f(y) - f(x) ⟦\ge¦\le⟧ \nabla f(x)^T(y - x)$$",
    "a mixed product": SQUARE + r". Then $$(A \otimes B)(B \otimes A) = AB \otimes ⟦BA¦AB⟧$$",
    "vec": SQUARE + r". Then $$\operatorname{vec}(A)^T\operatorname{vec}(B) = tr(A⟦^T¦⟧B)$$",
    "a limit": r"Let $a, b > 0$. Then $$\lim_{\lambda \to \infty} \frac{a\lambda + 1}{b\lambda + 2} = ⟦a/b¦b/a⟧$$",
    "a law that follows": OLS
    + r"$\varepsilon \sim N(0, \sigma^2 I)$"
    + ESTIMATOR
    + r"$$\hat\beta \sim N(\beta, \sigma^2 (X^TX)⟦^{-1}¦⟧)$$",
    "a law's density": r"Let $x_i, w \in R^d$ and $\sigma > 0$, and assume $y_i \sim N(w^Tx_i, \sigma^2)$. Then "
    r"$$\nabla_w \log p(y_i | x_i, w) = ⟦¦-⟧\frac{(y_i - w^Tx_i)x_i}{\sigma^2}$$",
    "a design matrix": r"$$\sum_{n=1}^N (w^T\phi(x_n))^2 = ⟦¦2⟧w^T\Phi^T\Phi w$$",
    "a logarithm along a curve": r"Let $S(t) \in R^{n \times n}$ be a positive definite matrix that depends on $t$. "
    r"Then $$\frac{d}{dt}\log\det S = tr(S⟦^{-1}¦⟧\frac{dS}{dt})$$",
    "blocks": r"Let $A \in R^{n \times n}$ be invertible, $u, v \in R^{n \times k}$ and $D \in R^{k \times k}$. Then "
    r"$$\det\begin{bmatrix} A & u \\ v^T & D \end{bmatrix} = \det A \det(D ⟦-¦+⟧ v^TA^{-1}u)$$",
    "their inverse": r"Let $B \in R^{n \times n}$. Then $$\begin{bmatrix} I_n & B \\ 0 & I_n \end{bmatrix}^{-1} = "
    r"\begin{bmatrix} I_n & ⟦-¦⟧B \\ 0 & I_n \end{bmatrix}$$",
    "a lost ∂": r"Let $w \in R^d$. Then $$\frac{\partial}{w} w^Tw = ⟦2¦⟧w$$",
    "a raised entry": r"Let $w \in R^d$. Then $$\nabla_{w^j} \|w\|^2 = ⟦2¦⟧w^j$$",
    "a plain 1": r"Let $a \in R^n$. Then $$1^Ta = ⟦¦2⟧\sum_{i=1}^n a_i$$",
    "entries as arguments": r"Define $f(x_1, x_2) = x_1 - x_2$. Let $a, b \in R$. Then $$f([a; b]) = ⟦a - b¦b - a⟧$$",
    "a block of zeros": r"Let $y \in R^n$ and $w \in R^p$. Then $$\|[y; 0] - [y; w]\|^2 = ⟦¦2⟧\|w\|^2$$",
}

NEVER_REFUTED = {
    "words on the noise": r"The noise is white. Let $x, y$ be random variables. Then $$E[xy] = 0$$",
    "nothing said of it": r"Let $y = w + \varepsilon$ and $w \in R$. Then $$E[y] = w$$",
    "an unnamed mean": r"Let $X$ be a random variable. Then $$Var(X) = E[X^2] - \mu^2$$",
    "a normal's higher moments": r"Let $x \sim N(0, 1)$. Then $$E[x^6] = 15$$",
    "beyond products": r"Let $X$ and $Y$ be independent random variables. Then $$E[e^{X+Y}] = E[e^X]E[e^Y]$$",
    "a sign": r"Let $X \ge 0$ be a random variable. Then $$E[X] \ge 0$$",
    "a correlation": r"Let $X$ and $Y$ be random variables. Then $$Cov(X,Y)^2 \le Var(X)Var(Y)$$",
    "total expectation": r"Let $X$ and $Y$ be random variables. Then $$E[E[Y|X]] = E[Y]$$",
    "a sample's variance": r"Let $x \in R^n$. $$Var(x) = \frac1n\sum_{i=1}^n x_i^2$$ Then $$Var(x) = \frac1n x^Tx$$",
    "a dropped condition": r"Then $$p(y|x,w)p(w) = p(y,w|x)$$",
    "support vectors": r"Let $a, y \in R^n$. Then $$\sum_{i=1}^n a_iy_i = \sum_{i \in S} a_iy_i$$",
    "a variance as a function": r"Let $X \sim \mathrm{Bern}(p)$. Then $$\frac{d Var(p)}{dp} = 1 - 2p$$",
    "a curve of symmetric matrices": r"Let $S(t) \in R^{n \times n}$ be symmetric. Then "
    r"$$\frac{dS}{dt} = (\frac{dS}{dt})^T$$",
    "the largest first": r"Let $A \in R^{n \times n}$ be symmetric with eigenvalues $\lambda_1, \dots, \lambda_n$. "
    r"Then $$tr(A) \le n\lambda_1$$",
    "a standard normal vector": r"Let $x \in R^n$ be standard normal. Then $$E[xx^T] = I$$",
    "zero over zero": r"Let $a > 0$. Then $$\lim_{h \to 0} \frac{ah}{e^h - 1} = a$$",
    "a logarithm at zero": r"Let $a > 0$. Then $$\lim_{h \to 0} ah\log h = 0$$",
    "a constant in one of two": r"Let $w, b \in R$. $$L(w, b) = w^2 + b^2$$ Then $$L(w, b) = w^2 + \text{const}$$",
    "an SVD with no shapes": r"$$X = U\Sigma V^T$$ So its pseudo-inverse is $$X^+ = V\Sigma^{-1}U^T$$",
    "a score": r"Let $x \sim N(\mu, 1)$. Then $$\frac{d}{d\mu}E[x] = 1$$",
}

NEVER_PROVED = {
    "what is random is unsaid": r"$$E[XY] = X E[Y]$$",
    "uncorrelated squares": r"Let $X$ and $Y$ be uncorrelated random variables. Then $$E[X^2Y] = E[X^2]E[Y]$$",
    "a fourth moment of any law": r"Let $X$ have mean zero and variance $1$. Then $$E[X^4] = 3$$",
    "independence that is over": r"Suppose $X$ and $Y$ are independent. In general, $$E[XY] = E[X]E[Y]$$",
    "independence denied": r"Let $X$ and $Y$ be random variables that are not independent. Then $$E[XY] = E[X]E[Y]$$",
    "independence unsaid": r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$. Then $$Var(X + Y) = 2$$",
    "another law": r"Let $x \sim N(0, 1)$. Let $x \sim N(1, 1)$. Then $$E[x] = 0$$",
    "a conditional mean": r"Let $X$ and $Y$ be random variables. Then $$E[Y|X] = E[Y]$$",
    "a conditional reversed": r"$$p(y|x) = p(x|y)$$",
    "a factor that may move": SQUARE + r". Then $$d(AB) = (dA)B$$",
    "a Jordan block": r"Let $A \in R^{n \times n}$ have eigenvalues $\lambda_1, \dots, \lambda_n$. Then "
    r"$$tr(A^TA) = \sum_{i=1}^n \lambda_i^2$$",
    "a square is not normal": r"Let $x \sim N(0, 1)$. Then $$x^2 \sim N(1, 2)$$",
    "a limit that cancels": r"Let $x \in R$. Then $$\lim_{h \to 0} \frac{(x+h)^2 - x^2}{h} = 0$$",
    "an estimator is its mean": r"$$E[\hat\theta] = \hat\theta$$",
    "a law within a law": r"Let $w \sim N(0, 1)$ and $y \sim N(w, 1)$. Then $$Var(y) + Var(w) = 1$$",
    "random in other words": r"Let $x \sim N(0, 1)$. The number $w$ is drawn from a prior. Then $$Var(w + x) = 1$$",
    "one member's law": r"Let $x \in R^n$ be random, with $x_1 \sim N(0, 1)$. Then $$E[x_2] = 0$$",
    "a concave kink": r"Define $f(x) = -|x|$ for $x \in R$. Then $$\partial f(0) = [1, -1]$$",
}


def last_verdict(page):
    return check_text(page).steps[-1].verdict


def version(page, true):
    return re.sub("⟦(.*?)¦(.*?)⟧", r"\1" if true else r"\2", page)


@pytest.mark.parametrize("name", TWINS)
def test_a_true_step_is_confirmed_and_its_twin_refuted(name):
    assert last_verdict(version(TWINS[name], True)) in ("proved", "conditional")
    assert last_verdict(version(TWINS[name], False)) == "refuted"


@pytest.mark.parametrize("name", NEVER_REFUTED)
def test_what_may_be_true_is_not_refuted(name):
    assert last_verdict(NEVER_REFUTED[name]) != "refuted"


@pytest.mark.parametrize("name", NEVER_PROVED)
def test_what_may_be_false_is_not_proved(name):
    assert last_verdict(NEVER_PROVED[name]) != "proved"


def test_bayes_rule_needs_no_formula():
    assert last_verdict(r"$$p(w|y) = \frac{p(y|w)p(w)}{p(y)}$$") == "proved"
    assert last_verdict(r"$$p(w|y) = p(y|w)p(w)$$") != "proved"
