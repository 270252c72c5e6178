"""For each rule, a true claim that needs it and a false one that is near it."""

from tests.prover.notation import *  # noqa: F403
from verify import terms as t
from verify.terms import Iff, Implies

# ruff: noqa: F405

PAIRS = {}


def pair(name, true, false, *assumptions):
    """Two statements under the same assumptions."""
    PAIRS[name] = (claim(true, *assumptions), claim(false, *assumptions))


def equal(name, left, right, wrong, *assumptions):
    pair(name, eq(left, right), eq(left, wrong), *assumptions)


def needs(name, statement, needed, *others):
    """A statement that is false without one assumption."""
    PAIRS[name] = (claim(statement, needed, *others), claim(statement, *others))


xi, xj, yi, yj, pi, qi, Xi, Xj = at(x, i), at(x, j), at(y, i), at(y, j), at(p, i), at(q, i), at(X, i), at(X, j)
mean = total(j, xj) / N
G = T(X) @ X
H = X @ inv(G) @ T(X)
loss = sq(X @ w - y)
plane, other = t.Var("e", (t.as_term(2),)), t.Var("f", (t.as_term(2),))
longer = t.Var("g", (N + 1,))
softmax = exp(x) / total(m, exp(at(x, m)))
lse = log(total(m, exp(at(x, m))))
weights = total(i, pi * yi * Xi)


def features(e, root):
    return vector(at(e, 1) ** 2, sqrt(root) * at(e, 1) * at(e, 2), at(e, 2) ** 2)


def form(kernel):
    return total(i, total(j, at(z, i) * at(z, j) * kernel))


# Matrices and indices
equal("expand a norm", loss, w @ G @ w - 2 * (y @ X @ w) + y @ y, w @ G @ w - y @ X @ w + y @ y)
equal("rows", total(i, (yi - Xi @ w) ** 2), loss, sq(X @ w + y))
equal("transpose", T(A @ B), T(B) @ T(A), T(A) @ T(B))
equal("cyclic trace", tr(A @ B @ K), tr(K @ A @ B), tr(B @ A @ K))
equal("Frobenius", sq(A - B), sq(A) - 2 * tr(T(A) @ B) + sq(B), sq(A) - 2 * tr(A @ B) + sq(B))
equal("outer products", total(i, outer(Xi, Xi)), G, N * G)
equal("features", features(plane, 2) @ features(other, 2), (plane @ other) ** 2, plane @ other)
equal("numbers", features(vector(4, 9), 2) @ features(vector(3, 3), 2), 1521, 1520)
equal("blocks", t.Concat((w, vector(b))) @ t.Concat((u, vector(1))), w @ u + b, w @ u + N * b)
equal(
    "small inverse",
    inv(vector(vector(a, b), vector(0, a))),
    vector(vector(a, -b), vector(0, a)) / a**2,
    vector(vector(a, b), vector(0, a)) / a**2,
    lt(0, a),
)
needs("symmetric", eq(x @ A @ y, y @ A @ x), symmetric(A))
needs("symmetric by entries", eq(A, T(A)), every(i, every(j, eq(at(A, i, j), at(A, j, i)))))
needs("diagonal", eq(x @ A @ x, total(i, at(A, i, i) * xi**2)), t.Is(A, "diagonal"))
equal("orthonormal", sq(U @ w), sq(w), 2 * sq(w), eq(T(U) @ U, ID))
pair("orthonormal one way", eq(U @ T(U) @ U, U), eq(U @ T(U), IN), eq(T(U) @ U, ID))
needs("orthogonal", eq(A @ T(A), IN), eq(T(A) @ A, IN))

# Sums
equal("count", total(i, xi + b), total(i, xi) + N * b, total(i, xi) + b)
equal("variance", total(i, (xi - mean) ** 2), x @ x - N * mean**2, x @ x - mean**2)
equal("all pairs", total(i, total(j, (xi - xj) ** 2)), 2 * N * (x @ x) - 2 * total(i, xi) ** 2, 2 * N * (x @ x))
equal("shift", total(i, at(x, i + 1), 0, N - 1), total(i, xi), total(i, xi, 1, N - 1))
equal("reverse", total(i, at(x, N + 1 - i)), total(i, xi), total(i, xi, 2))
equal(
    "telescope",
    total(i, at(longer, i + 1) - at(longer, i)),
    at(longer, N + 1) - at(longer, 1),
    at(longer, N) - at(longer, 1),
)
equal(
    "split",
    total(i, xi),
    total(i, xi, 1, k) + total(i, xi, k + 1),
    total(i, xi, 1, k) + total(i, xi, k),
    le(1, k),
    le(k, N),
)
equal(
    "triangle",
    total(i, xi) ** 2,
    x @ x + 2 * total(i, total(j, xi * xj, i + 1)),
    x @ x + total(i, total(j, xi * xj, i + 1)),
)
equal(
    "swap a triangle",
    total(i, total(j, at(A, i, j), 1, i)),
    total(j, total(i, at(A, i, j), j)),
    total(j, total(i, at(A, i, j), j + 1)),
)
equal("pairs once", total(i, total(j, (xi - xj) ** 2, i + 1)), N * (x @ x) - total(i, xi) ** 2, N * (x @ x))
equal("off the diagonal", total(i, total(j, when(ne(i, j), xi * xj))), total(i, xi) ** 2 - x @ x, total(i, xi) ** 2)
equal("all but one", total(j, when(ne(j, k), log(xj))), total(j, log(xj)) - log(at(x, k)), total(j, log(xj)), lt(0, x))
equal("Gauss", total(i, i), N * (N + 1) / 2, N * (N - 1) / 2)
equal("cubes", total(i, i**3), total(i, i) ** 2, total(i, i**2))
equal("geometric", total(i, a**i, 0, N - 1), (1 - a**N) / (1 - a), (1 - a ** (N + 1)) / (1 - a), ne(a, 1))
equal("fractions", total(i, 1 / (i * (i + 1))), N / (N + 1), 1 / (N + 1))
pair("empty range", eq(total(i, 1, 2), N - 1), eq(total(i, 1, 3), N - 2))
equal(
    "running mean",
    total(i, at(longer, i), 1, N + 1),
    total(i, at(longer, i)) + at(longer, N + 1),
    total(i, at(longer, i)),
)
equal("log of a product", log(product(i, a * exp(-xi))), N * log(a) - total(i, xi), log(a) - total(i, xi), lt(0, a))
equal(
    "likelihood",
    log(product(i, pi**yi * (1 - pi) ** (1 - yi))),
    total(i, yi * log(pi) + (1 - yi) * log(1 - pi)),
    total(i, yi * log(pi)),
    lt(0, p),
    lt(p, 1),
)
equal(
    "Gaussian likelihood",
    log(product(i, exp(-(xi**2) / (2 * s**2)) / sqrt(2 * t.Pi() * s**2))),
    -N * log(2 * t.Pi()) / 2 - N * log(s) - x @ x / (2 * s**2),
    -N * log(s) - x @ x / (2 * s**2),
    lt(0, s),
)
equal("last factor", product(i, xi), product(i, xi, 1, N - 1) * at(x, N), product(i, xi, 1, N - 1))
equal("powers", a**N * a**D, a ** (N + D), a ** (N * 2))

# Derivatives
equal("gradient", d(loss, w), 2 * (T(X) @ (X @ w - y)), T(X) @ (X @ w - y))
equal("Hessian", d(loss, w, w), 2 * G, G)
equal("quadratic", d(x @ A @ x, x), (A + T(A)) @ x, 2 * (A @ x))
equal("held fixed", d(x @ A @ y, A), outer(x, y), outer(y, x), symmetric(A))
equal("label held fixed", d(a**2, a), 2 * a, 0, labels(a))
equal("at its value", d(a**2, a), 2 * b, 0, eq(a, b))
equal("Jacobian", d(X @ w, w), X, 2 * X)
equal("entry", d(at(A, 1, 1), A), t.Build(i, N, t.Build(j, N, delta(i, 1) * delta(j, 1))), 0)
equal("trace", d(tr(A) + 1, A), IN, 0)
equal("trace of a product", d(tr(K @ A @ K @ B), K), T(A @ K @ B + B @ K @ A), 2 * T(B @ K @ A))
equal("log det", d(log(det(A)), A), T(inv(A)), inv(A), lt(0, det(A)))
equal("log det of a Gram matrix", d(log(det(G)), X), 2 * (X @ inv(G)), X @ inv(G), full_rank(X))
equal(
    "noise level",
    d(log(det(K + s**2 * IN)), s),
    2 * s * tr(inv(K + s**2 * IN)),
    tr(inv(K + s**2 * IN)),
    psd(K),
    lt(0, s),
)
equal(
    "inverse",
    d(inv(A + s * B), s),
    -(inv(A + s * B) @ B @ inv(A + s * B)),
    -(inv(A + s * B) @ inv(A + s * B) @ B),
    regular(A + s * B),
)
equal("norm", d(norm(w), w), w / norm(w), w, ne(w, 0))
equal(
    "Rayleigh",
    d(x @ A @ x / (x @ x), x),
    2 * (A @ x - (x @ A @ x / (x @ x)) * x) / (x @ x),
    2 * (A @ x) / (x @ x),
    symmetric(A),
    ne(x, 0),
)
equal("at a point", t.At(d(sq(w), w), w, u + v), 2 * (u + v), 2 * w)
equal(
    "Gaussian",
    d(exp(-lam * sq(w - u)), w),
    -2 * lam * exp(-lam * sq(w - u)) * (w - u),
    2 * lam * exp(-lam * sq(w - u)) * (w - u),
)
equal(
    "chain rule",
    d(t.Call("f", (X @ w,)), w),
    T(X) @ t.At(d(t.Call("f", (x,)), x), x, X @ w),
    T(X) @ d(t.Call("f", (x,)), x),
)
equal("mixed partials", d(t.Call("f", (a, b)), a, b), d(t.Call("f", (a, b)), b, a), d(t.Call("f", (a, b)), a, a))
equal("symbolic degree", d((w @ u + c) ** P, w), P * (w @ u + c) ** (P - 1) * u, P * (w @ u + c) ** P * u)
fitted = total(j, at(w, j) * xi ** (j - 1), 1, D) - yi
equal("curve fit", d(total(i, fitted**2), at(w, k)), 2 * total(i, fitted * xi ** (k - 1)), 2 * total(i, fitted * xi**k))
equal("squared hinge", d(hinge(1 - a) ** 2, a), -2 * hinge(1 - a), 2 * hinge(1 - a))
equal("absolute value", d(norm(x, "1"), at(x, k)), sign(at(x, k)), 1, every(i, ne(xi, 0)))
equal("trigonometry", d(sin(a) ** 2, a), sin(2 * a), cos(2 * a))

# Inverses and determinants
equal("hat", H @ H, H, IN, full_rank(X))
equal("trace of the hat", tr(IN - H), N - D, N - 1, regular(G))
equal("inverse of a product", inv(A @ B), inv(B) @ inv(A), inv(A) @ inv(B), regular(A), regular(B))
equal("inverse of a transpose", inv(T(A)), T(inv(A)), inv(A), regular(A))
equal("push-through", inv(G + lam * ID) @ T(X), T(X) @ inv(X @ T(X) + lam * IN), T(X) @ inv(X @ T(X) + IN), lt(0, lam))
equal("ridge commutes", inv(G + lam * ID) @ G, G @ inv(G + lam * ID), ID, lt(0, lam))
equal("scaled ridge", inv(G / N + lam * ID), N * inv(G + N * lam * ID), inv(G + N * lam * ID), lt(0, lam))
equal("resolvent", inv(A) - inv(B), inv(A) @ (B - A) @ inv(B), inv(A) @ (A - B) @ inv(B), regular(A), regular(B))
small = inv(C) + V @ inv(A) @ U
equal(
    "Woodbury",
    inv(A + U @ C @ V),
    inv(A) - inv(A) @ U @ inv(small) @ V @ inv(A),
    inv(A) + inv(A) @ U @ inv(small) @ V @ inv(A),
    regular(A),
    regular(C),
    regular(small),
)
update = inv(A) @ outer(x, y) @ inv(A)
equal(
    "Sherman-Morrison",
    inv(A + outer(x, y)),
    inv(A) - update / (1 + y @ inv(A) @ x),
    inv(A) - update,
    regular(A),
    ne(1 + y @ inv(A) @ x, 0),
)
equal(
    "determinant lemma", det(A + outer(x, y)), det(A) * (1 + y @ inv(A) @ x), det(A) * (1 + x @ inv(A) @ y), regular(A)
)
equal("Sylvester", det(IN + U @ V), det(ID + V @ U), 1 + det(V @ U))
equal(
    "log det of a ridge",
    log(det(X @ T(X) + lam * IN)),
    log(det(G + lam * ID)) + (N - D) * log(lam),
    log(det(G + lam * ID)),
    lt(0, lam),
)
equal("determinant of a product", det(a * (A @ T(B))), a**N * det(A) * det(B), a * det(A) * det(B))
equal("log det of an inverse", log(det(inv(A))), -log(det(A)), log(det(A)), pd(A))

# Elementary functions
equal("sigmoid", d(sigmoid(a), a), sigmoid(a) * (1 - sigmoid(a)), sigmoid(a))
equal("tanh", 2 * sigmoid(2 * a) - 1, tanh(a), tanh(2 * a))
equal("logit", log(sigmoid(a) / (1 - sigmoid(a))), a, -a)
chance = sigmoid(Xi @ w + b)
entropy = -total(i, yi * log(chance) + (1 - yi) * log(1 - chance))
equal("cross-entropy", d(entropy, w), total(i, (chance - yi) * Xi), total(i, (yi - chance) * Xi))
equal(
    "logistic Hessian",
    d(entropy, w, w),
    total(i, chance * (1 - chance) * outer(Xi, Xi)),
    total(i, chance * outer(Xi, Xi)),
)
margin_loss = total(i, log(1 + exp(-yi * (Xi @ w))))
equal(
    "logistic margin",
    d(margin_loss, w),
    -total(i, yi * Xi / (1 + exp(yi * (Xi @ w)))),
    -total(i, Xi / (1 + exp(Xi @ w))),
    labels(y),
)
needs("label in an exponent", eq(d(log(1 + exp(-b * a)), a, a), exp(a) / (1 + exp(a)) ** 2), labels(b))
needs(
    "zero-one label",
    eq(b * log(sigmoid(a)) + (1 - b) * log(sigmoid(-a)), log(sigmoid((2 * b - 1) * a))),
    labels(b, (0, 1)),
)
equal(
    "softmax",
    d(at(softmax, i), at(x, j)),
    at(softmax, i) * (delta(i, j) - at(softmax, j)),
    at(softmax, i) * (1 - at(softmax, j)),
)
needs("distinct classes", eq(d(at(softmax, i), at(x, j)), -at(softmax, i) * at(softmax, j)), ne(i, j))
needs("softmax loss", eq(d(-(y @ log(softmax)), x), softmax - y), eq(total(i, yi), 1))
equal("log-sum-exp", log(total(i, exp(xi - c))) + c, lse, lse + c)
equal(
    "widths",
    exp(-a / s**2) * exp(-a / c**2),
    exp(-a / (s**2 * c**2 / (s**2 + c**2))),
    exp(-a / (s**2 + c**2)),
    lt(0, s),
    lt(0, c),
)
equal("root of a square", sqrt(a**2), mod(a), a)
equal("log of a square", log(a**2), 2 * log(mod(a)), log(mod(a)), ne(a, 0))
needs("rescale", eq((c * w @ u + c * b) / norm(c * w), (w @ u + b) / norm(w)), lt(0, c), ne(w, 0))
needs("rescale a difference", eq(norm(c * (w - u)), c * norm(w - u)), lt(0, c))
equal("hinges", hinge(a) - hinge(-a), a, mod(a))
equal("hinges in a sum", total(i, hinge(xi) + hinge(-xi)), norm(x, "1"), total(i, xi))

# Equations as assumptions
lagrangian = sq(weights) / 2 - total(i, pi * (yi * (weights @ Xi + b) - 1))
dual = total(i, pi) - total(i, total(j, pi * at(p, j) * yi * yj * (Xi @ Xj))) / 2
needs("dual", eq(lagrangian, dual), eq(p @ y, 0), labels(y))
needs("labels", eq(total(i, (1 - yi * xi) ** 2), sq(y - x)), every(i, labels(yi)))
pair(
    "labels in part of the range",
    Implies(le(2, N), eq(at(y, 2) ** 2, 1)),
    eq(at(y, 1) ** 2, 1),
    every(i, labels(yi), 2),
)
needs("normal equations", eq(loss, y @ y - sq(X @ w)), eq(G @ w, T(X) @ y))
needs("eigenvector", eq(A @ A @ x, lam**2 * x), eq(A @ x, lam * x))
needs("unit vector", eq(x @ A @ x, lam), eq(norm(x), 1), eq(A @ x, lam * x))
needs("orthogonal eigenvectors", eq(x @ y, 0), ne(a, b), symmetric(A), eq(A @ x, a * x), eq(A @ y, b * y))
slackness = every(i, eq(pi * (yi * xi - 1), 0))
needs("slackness", eq(total(i, pi * yi * xi), total(i, pi)), slackness)
needs("support vector", eq(at(y, k) * at(x, k), 1), lt(0, at(p, k)), slackness)
pair("equation in part of the range", eq(total(i, xi * yi, 2), 0), eq(x @ y, 0), every(i, eq(xi * yi, 0), 2))
equal("intercept", b, a - w @ u, 1 - w @ u, labels(a), eq(a * (w @ u + b), 1))
needs("inside a function", eq(exp(b * (p @ y) + a), exp(a)), eq(p @ y, 0))

# Solving
pair(
    "least squares",
    Iff(eq(d(loss, w), 0), eq(w, inv(G) @ T(X) @ y)),
    Iff(eq(d(loss, w), 0), eq(w, T(X) @ y)),
    full_rank(X),
)
stationary = eq(lam * w, T(X) @ (y - X @ w))
pair(
    "dual ridge",
    Iff(stationary, eq(w, T(X) @ inv(X @ T(X) + lam * IN) @ y)),
    Iff(stationary, eq(w, T(X) @ inv(X @ T(X) + IN) @ y)),
    lt(0, lam),
)
line = total(i, (a + b * xi - yi) ** 2)
spread = N * (x @ x) - total(i, xi) ** 2
both = t.And((eq(d(line, a), 0), eq(d(line, b), 0)))
slope = (N * (x @ y) - total(i, xi) * total(i, yi)) / spread
pair(
    "straight line",
    Iff(both, t.And((eq(b, slope), eq(a, total(i, yi) / N - b * mean)))),
    Implies(both, eq(b, -slope)),
    ne(spread, 0),
)
needs("cancel", Implies(eq(a * b, a * c), eq(b, c)), ne(a, 0))
needs("cancel a matrix", Implies(eq(A @ x, A @ y), eq(x, y)), regular(A))
pair("zero norm", Iff(eq(norm(x - y), 0), eq(x, y)), Iff(eq(total(i, xi - yi), 0), eq(x, y)))
pair("null space", Iff(eq(G @ w, 0), eq(X @ w, 0)), Iff(eq(G @ w, 0), eq(w, 0)))
pair("zero product", Iff(eq(a * b, 0), t.Or((eq(a, 0), eq(b, 0)))), Iff(eq(a * b, 0), eq(a, 0)))
needs("square root", Iff(eq(a**2, b**2), eq(a, b)), le(0, a), le(0, b))
pair(
    "invert the sigmoid",
    Iff(eq(b, sigmoid(a)), eq(a, log(b / (1 - b)))),
    Iff(eq(b, sigmoid(a)), eq(a, log(b))),
    lt(0, b),
    lt(b, 1),
)
pair(
    "take logs",
    Iff(eq(exp(2 * a), b + 1), eq(2 * a, log(b + 1))),
    Iff(eq(exp(2 * a), b + 1), eq(a, log(b + 1))),
    lt(0, b),
)
needs("divide an inequality", Iff(le(c * a, b), le(a, b / c)), lt(0, c))
pair("threshold", Iff(le(half, sigmoid(a)), le(0, a)), Iff(le(half, sigmoid(a)), lt(0, a)))
pair("compare norms", Iff(le(norm(x), norm(y)), le(x @ x, y @ y)), Iff(le(norm(x), norm(y)), le(x @ x, x @ y)))
pair("slack", Iff(le(hinge(1 - a), b), t.And((le(0, b), le(1 - a, b)))), Iff(le(hinge(1 - a), b), le(1 - a, b)))
pair("tube", Iff(le(mod(a), b), t.And((le(-b, a), le(a, b)))), Iff(le(mod(a), b), le(a, b)))

# Inequalities
pair("Cauchy-Schwarz", le((x @ y) ** 2, sq(x) * sq(y)), lt((x @ y) ** 2, sq(x) * sq(y)))
pair("with norms", le(mod(x @ y), norm(x) * norm(y)), le(mod(x @ y), sq(x) * sq(y)))
needs("in a metric", le((x @ K @ y) ** 2, (x @ K @ x) * (y @ K @ y)), psd(K))
pair("of images", le((X @ w @ y) ** 2, sq(X @ w) * sq(y)), le((X @ w @ y) ** 2, sq(w) * sq(y)))
pair("triangle inequality", le(norm(x - z), norm(x - y) + norm(y - z)), le(sq(x - z), sq(x - y) + sq(y - z)))
pair("reverse triangle", le(mod(norm(x) - norm(y)), norm(x - y)), le(norm(x - y), mod(norm(x) - norm(y))))
pair("Young", le(2 * (x @ y), s * sq(x) + sq(y) / s), le(2 * (x @ y), s * sq(x) + s * sq(y)), lt(0, s))
pair("square of a sum", le(total(i, xi) ** 2, N * (x @ x)), le(total(i, xi) ** 2, 3 * (x @ x)))
pair(
    "three squares", le(a * b + b * c + c * a, a**2 + b**2 + c**2), le(2 * (a * b + b * c + c * a), a**2 + b**2 + c**2)
)
pair("AM-GM", le(sqrt(a * b), (a + b) / 2), lt(sqrt(a * b), (a + b) / 2), le(0, a), le(0, b))
needs("weighted variance", le((p @ x) ** 2, total(i, pi * xi**2)), eq(total(i, pi), 1), le(0, p))
pair(
    "the mean is best",
    le(total(i, (xi - mean) ** 2), total(i, (xi - c) ** 2)),
    lt(total(i, (xi - mean) ** 2), total(i, (xi - c) ** 2)),
)
needs("chord", le(sq(s * x + (1 - s) * y), s * sq(x) + (1 - s) * sq(y)), le(s, 1), le(0, s))
needs("tangent plane", le(x @ K @ x + 2 * (K @ x @ (y - x)), y @ K @ y), psd(K))
needs("optimal", le(loss, sq(X @ u - y)), eq(G @ w, T(X) @ y))
pair("closed form is optimal", le(sq(H @ y - y), loss), lt(sq(H @ y - y), loss), full_rank(X))
pair("Bessel", le(sq(T(U) @ x), sq(x)), le(sq(x), sq(T(U) @ x)), eq(T(U) @ U, ID))
pair("projection", psd(IN - H), pd(IN - H), full_rank(X))
pair("two norms", le(norm(x), norm(x, "1")), le(norm(x, "1"), norm(x)))
pair("two norms again", le(norm(x, "1"), sqrt(N) * norm(x)), le(norm(x, "1"), 2 * norm(x)))
pair("Hoelder", le(x @ y, norm(x, "1") * norm(y, "inf")), le(x @ y, norm(x, "inf") * norm(y, "inf")))
pair("largest entry", le(norm(x, "inf"), norm(x)), le(norm(x), norm(x, "inf")))
pair("sum of moduli", le(mod(total(i, xi)), norm(x, "1")), lt(mod(total(i, xi)), norm(x, "1")))
pair("Gram matrix", psd(G), pd(G))
pair("square Gram matrix", psd(T(A) @ A), psd(A @ A))
needs("ridge is definite", pd(G + lam * ID), lt(0, lam))
needs("rank gives strictness", lt(0, sq(X @ w)), full_rank(X), ne(w, 0))
needs("weighted Gram matrix", psd(T(X) @ t.Diag(p) @ X), le(0, p))
needs("weighted design", regular(T(X) @ K @ X), pd(K), full_rank(X))
needs("concave dual", psd(-d(total(i, pi) - (p * y) @ K @ (p * y) / 2, p, p)), psd(K))
needs("curvature", le(0, at(K, i, i) + at(K, j, j) - 2 * at(K, i, j)), psd(K))
pair("logistic is convex", psd(d(entropy, w, w)), pd(d(entropy, w, w)))
pair("log-sum-exp is convex", psd(d(lse, x, x)), pd(d(lse, x, x)))
pair("log-sum-exp bounds", le(at(x, k), lse), lt(at(x, k), lse))
pair("quadratic kernel", le(0, form((Xi @ Xj + 1) ** 2)), le(0, form((Xi @ Xj - 1) ** 2)))
needs("polynomial kernel", le(0, form((lam * (Xi @ Xj) + c) ** P)), le(0, c), lt(0, lam))
needs("Gaussian kernel", le(0, form(exp(-lam * sq(Xi - Xj)))), lt(0, lam))
needs("Schur", psd(A * K), psd(A), psd(K))
pair("sigmoid kernel", lt(tanh(1) - 2 * tanh(10) + tanh(100), 0), le(0, form(tanh(Xi @ Xj))))
needs("gap", le(0, total(i, pi * hinge(xi) + (c - pi) * hinge(-xi))), le(p, c), le(0, p))
needs(
    "weak duality",
    le(total(i, pi) - sq(weights) / 2, sq(w) / 2),
    eq(p @ y, 0),
    le(0, p),
    every(i, le(1, yi * (w @ Xi + b))),
)
needs("product of bounds", le(a * b, c * s), le(0, a), le(a, c), le(0, b), le(b, s))
needs("better on the way", lt(sq((1 - s) * u + s * v), sq(u)), le(s, 1), lt(0, s), lt(sq(v), sq(u)))
pair("exp", le(1 + a, exp(a)), lt(1 + a, exp(a)))
pair("log", le(log(a), a - 1), le(log(a), a - 2), lt(0, a))
needs("Gibbs", le(0, total(i, pi * log(pi / qi))), eq(total(i, qi), 1), eq(total(i, pi), 1), lt(0, p), lt(0, q))
pair("Jensen", le(exp(mean), total(i, exp(xi)) / N), lt(exp(mean), total(i, exp(xi)) / N))
pair("Jensen for log", le(total(i, log(xi)) / N, log(mean)), le(log(mean), total(i, log(xi)) / N), lt(0, x))
pair("sigmoid slope", le(sigmoid(a) * (1 - sigmoid(a)), half**2), le(sigmoid(a) * (1 - sigmoid(a)), half**3))
pair("softplus", le(hinge(a), log(1 + exp(a))), le(hinge(2 * a), log(1 + exp(a))))

# Matrices in other coordinates
pair(
    "divide by an eigenvalue",
    Implies(eq(w, G @ w / (N * lam)), eq(G @ w / N, lam * w)),
    Implies(eq(w, G @ w / (N * lam)), eq(G @ w, lam * w)),
    lt(0, lam),
)
equal("similar determinants", det(inv(B) @ A @ B - IN), det(A - IN), det(IN - A), regular(B))
equal("rank-one update", inv(IN + outer(x, x)), IN - outer(x, x) / (1 + sq(x)), IN - outer(x, x))
pair("leverage", le(at(H, k, k), 1), lt(at(H, k, k), 1), full_rank(X))
pair("shrinkage", le(x @ inv(K + lam * IN) @ x, sq(x) / lam), le(x @ inv(K + lam * IN) @ x, sq(x)), psd(K), lt(0, lam))
pair("inverse is decreasing", psd(inv(A) - inv(A + B)), psd(inv(A + B) - inv(A)), pd(A), pd(B))
needs("matrix unknown", Implies(eq(G @ C + lam * C, 0), eq(C, 0)), lt(0, lam))
needs("by the slope", le(1 + a + a**2 / 2, exp(a)), le(0, a))
pair(
    "two multipliers",
    Implies(eq(total(i, xi), 0), eq(at(x, 1) + at(x, 2), -total(i, xi, 3))),
    Implies(eq(total(i, xi), 0), eq(at(x, 1) + at(x, 2), -total(i, xi, 2))),
)
pull = total(i, yi * Xi / (1 + exp(yi * (Xi @ w))))
pair(
    "sigmoids in a premise",
    Iff(eq(d(margin_loss + lam * sq(w) / 2, w), 0), eq(w, pull / lam)),
    eq(d(margin_loss, w), pull),
    lt(0, lam),
    labels(y),
)
