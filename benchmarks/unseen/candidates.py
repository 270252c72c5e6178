"""For each page here, a correct solver, one with a plain fault and one with a subtle fault. All are model-written."""

import numpy as np
from scipy.optimize import linprog, lsq_linear, minimize


def _huber(A, t, M, slope=1.0, start=None):
    D = np.column_stack([A, np.ones(len(t))])

    def loss(v):
        u = D @ v - t
        inner = u.clip(-M * slope, M * slope)
        return (inner * (2 * u - inner)).sum(), 2 * D.T @ inner

    v = np.linalg.lstsq(D, t)[0]
    v = minimize(loss, v, jac=True, method="BFGS", options={"gtol": 1e-10}).x if start is None else v
    return v[:-1], v[-1]


def huber(A, t, M):
    return _huber(A, t, M)


def huber_plain(A, t, M):
    """The threshold is halved."""
    return _huber(A, t, M, slope=0.5)


def huber_subtle(A, t, M):
    """It keeps the least-squares fit if the median residual is within the threshold."""
    theta, c = _huber(A, t, M, start=True)
    return (theta, c) if np.median(np.abs(A @ theta + c - t)) <= M else _huber(A, t, M)


def fused(s, mu):
    if len(s) == 1 or mu == 0:
        return s.copy()
    D = np.diff(np.eye(len(s)), axis=0)
    return s - D.T @ lsq_linear(D.T, s, (-mu / 2, mu / 2), method="bvls", tol=1e-14).x


def fused_plain(s, mu):
    """It solves the problem with ½ on the squares."""
    return fused(s, 2 * mu)


def fused_subtle(s, mu):
    """It merges equal neighbours first, and forgets their weight."""
    first = np.append(True, np.diff(s) != 0)
    return fused(s[first], mu)[np.cumsum(first) - 1]


def _pool(y, c, weighted=True, back=True):
    blocks = []
    for value, weight in zip(y, c, strict=True):
        blocks.append([value, weight if weighted else 1.0, 1])
        merges = 0
        while len(blocks) > 1 and blocks[-2][0] < blocks[-1][0] and (back or merges < 2):
            (b, v, j), (a, u, i) = blocks.pop(), blocks.pop()
            blocks.append([(a * u + b * v) / (u + v), u + v, i + j])
            merges += 1
    return np.repeat([block[0] for block in blocks], [block[2] for block in blocks])


def monotone(y, c):
    return _pool(y, c)


def monotone_plain(y, c):
    """The weights are ignored."""
    return _pool(y, c, weighted=False)


def monotone_subtle(y, c):
    """It merges backwards at most twice."""
    return _pool(y, c, back=False)


def _stacked(G, h, eta):
    return np.vstack([G, np.sqrt(eta) * np.eye(G.shape[1])]), np.append(h, np.zeros(G.shape[1]))


def box(G, h, eta, B):
    return lsq_linear(*_stacked(G, h, eta), (-B, B), method="bvls", tol=1e-14).x


def box_plain(G, h, eta, B):
    """It clips the free solution."""
    return np.linalg.lstsq(*_stacked(G, h, eta))[0].clip(-B, B)


def box_subtle(G, h, eta, B):
    """A variable that reaches a bound is never released."""
    A, b = _stacked(G, h, eta)
    z, free = np.zeros(G.shape[1]), np.ones(G.shape[1], bool)
    while free.any():
        z[free] = np.linalg.lstsq(A[:, free], b - A[:, ~free] @ z[~free])[0]
        worst = np.argmax(np.abs(z) * free)
        if abs(z[worst]) <= B or not free[worst]:
            break
        z[worst], free[worst] = np.sign(z[worst]) * B, False
    return z


def _onto_sphere(p, rho):
    u = np.sort(np.abs(p))[::-1]
    level = (np.cumsum(u) - rho) / np.arange(1, len(u) + 1)
    return np.sign(p) * np.maximum(np.abs(p) - level[np.flatnonzero(u > level)[-1]], 0)


def ball(p, rho):
    return p.copy() if np.abs(p).sum() <= rho else _onto_sphere(p, rho)


def ball_plain(p, rho):
    """It rescales."""
    return p * min(1, rho / (np.abs(p).sum() or 1))


def ball_subtle(p, rho):
    """The test for a point inside uses the 2-norm."""
    return p.copy() if np.linalg.norm(p) <= rho else _onto_sphere(p, rho)


def portfolio(mu, Sigma, kappa):
    a, b = np.linalg.solve(kappa * Sigma, np.column_stack([mu, np.ones(len(mu))])).T
    return a + (1 - a.sum()) / b.sum() * b


def portfolio_plain(mu, Sigma, kappa):
    """The ½ is lost."""
    return portfolio(mu, Sigma, 2 * kappa)


def portfolio_subtle(mu, Sigma, kappa):
    """Equal returns give equal weights."""
    return portfolio(mu, Sigma, kappa) if np.ptp(mu) else np.full(len(mu), 1 / len(mu))


def poisson(Z, k, nu, max_iter=100):
    def value(beta):
        return np.exp(Z @ beta).sum() - k @ Z @ beta + nu * beta @ beta

    beta = np.zeros(Z.shape[1])
    for _ in range(max_iter):
        rate = np.exp(Z @ beta)
        step = np.linalg.solve(Z.T * rate @ Z + 2 * nu * np.eye(len(beta)), Z.T @ (rate - k) + 2 * nu * beta)
        while not value(beta - step) <= value(beta) and np.abs(step).max() > 1e-14:
            step /= 2
        beta = beta - step
        if np.abs(step).max() < 1e-10:
            break
    return beta


def poisson_plain(Z, k, nu, max_iter=100):
    """The penalty's gradient lacks its 2."""
    return poisson(Z, k, nu / 2, max_iter)


def poisson_subtle(Z, k, nu, max_iter=100):
    """Rows with no counts are dropped."""
    return poisson(Z[k > 0], k[k > 0], nu, max_iter)


def minimax(F, g, bounds=(None, None)):
    ones = np.ones((len(g), 1))
    cost, rows = np.append(np.zeros(F.shape[1]), 1), np.block([[F, -ones], [-F, -ones]])
    return linprog(cost, rows, np.append(g, -g), bounds=bounds).x[:-1]


def minimax_plain(F, g):
    """It leaves linprog's default bounds, so c ≥ 0."""
    return minimax(F, g, (0, None))


def minimax_subtle(F, g):
    """Of equal rows it keeps the first."""
    kept = np.unique(F, axis=0, return_index=True)[1]
    return minimax(F[kept], g[kept])


def rows(V, tau):
    return V * (1 - tau / np.maximum(np.linalg.norm(V, axis=1, keepdims=True), tau))


def rows_plain(V, tau):
    """It shrinks columns."""
    return rows(V.T, tau).T


def rows_subtle(V, tau):
    """0/0 on a row of zeros."""
    lengths = np.linalg.norm(V, axis=1, keepdims=True)
    return V / lengths * np.maximum(lengths - tau, 0)


def water(sigma, P):
    floors = np.sort(sigma)
    levels = (P + np.cumsum(floors)) / np.arange(1, len(sigma) + 1)
    return np.maximum(levels[np.flatnonzero(levels > floors)[-1]] - sigma, 0)


def water_plain(sigma, P):
    """It takes the noise levels for gains."""
    return water(1 / sigma, P)


def water_subtle(sigma, P):
    """It drops the channels above the level only once, and rescales."""
    used = sigma < (P + sigma.sum()) / len(sigma)
    p = np.maximum((P + sigma[used].sum()) / used.sum() - sigma, 0) * used
    return p * P / p.sum()
