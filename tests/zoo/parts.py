"""Correct building blocks. Most faulty solvers replace exactly one step of one of these."""

import random

import numpy as np


def gram(X, Z, kernel="linear", gamma=1.0):
    if kernel == "linear":
        return X @ Z.T
    if kernel == "rbf":
        return np.exp(-gamma * sum(np.subtract.outer(x, z) ** 2 for x, z in zip(X.T, Z.T, strict=True)))
    raise ValueError(f"unknown kernel {kernel!r}")


class SMO:
    """Minimise ½αᵀQα − pᵀα by maximal violating pairs (Keerthi et al., 2001). F is y·p − Kβ: the b each point wants."""

    tol = 1e-3

    def __init__(self, K, y, C, p=1.0):
        self.K, self.y, self.C, self.p = K, y, C, p
        self.alpha = self.start()
        self.refresh()
        self.steps = 0

    def start(self):
        return np.zeros(len(self.y))

    def refresh(self):
        self.F = self.y * self.p - self.K @ (self.alpha * self.y)

    def movable(self):
        below, above = self.alpha < self.C, self.alpha > 0
        return np.where(self.y > 0, below, above), np.where(self.y > 0, above, below)

    def free(self):
        return (self.alpha > 0) & (self.alpha < self.C)

    def select(self):
        up, down = self.movable()
        i, j = np.argmax(np.where(up, self.F, -np.inf)), np.argmin(np.where(down, self.F, np.inf))
        return (i, j) if up[i] and down[j] and self.F[i] - self.F[j] > self.tol else None

    def curvature(self, i, j):
        return self.K[i, i] + self.K[j, j] - 2 * self.K[i, j]

    def room(self, k, direction):
        return self.C - self.alpha[k] if direction * self.y[k] > 0 else self.alpha[k]

    def length(self, i, j):
        eta = self.curvature(i, j)
        return min((self.F[i] - self.F[j]) / eta if eta > 0 else np.inf, self.room(i, 1), self.room(j, -1))

    def move(self, k, change):
        """Add `change` to βₖ, landing exactly on a bound if it gets there."""
        if abs(change) == self.room(k, change):
            self.alpha[k] = self.C if change * self.y[k] > 0 else 0.0
        else:
            self.alpha[k] += change * self.y[k]

    def step(self, i, j):
        t = self.length(i, j)
        self.move(i, t)
        self.move(j, -t)
        self.F -= t * (self.K[i] - self.K[j])

    def b_range(self):
        up, down = self.movable()
        return self.F[up].max(), self.F[down].min()

    def intercept(self):
        return self.F[self.free()].mean() if self.free().any() else sum(self.b_range()) / 2

    def solve(self):
        while (pair := self.select()) is not None:
            self.step(*pair)
            self.steps += 1
        self.refresh()
        return self.alpha, self.intercept()


class SecondOrderSMO(SMO):
    """The partner is the one that gains most (Fan, Chen and Lin, 2005)."""

    def select(self):
        if (pair := super().select()) is None:
            return None
        i, diagonal = pair[0], self.K.diagonal()
        eta = np.maximum(diagonal[i] + diagonal - 2 * self.K[i], 1e-14 * diagonal.max() + 1e-200)
        gain = np.where(self.movable()[1] & (self.F[i] > self.F), (self.F[i] - self.F) ** 2 / eta, -1)
        return i, np.argmax(gain)


class SweepingSMO(SMO):
    """Visit the points in turn, try partners in random order, and stop after a sweep that changes nothing."""

    def partners(self, i):
        order = list(range(len(self.y)))
        random.shuffle(order)
        return order

    def try_pair(self, i, j):
        if self.F[i] < self.F[j]:
            i, j = j, i
        if self.F[i] - self.F[j] <= self.tol or self.length(i, j) <= 0:
            return False
        self.step(i, j)
        return True

    def violates(self, k):
        up, down = self.movable()
        low, high = self.b_range()
        return (up[k] and self.F[k] > high + self.tol) or (down[k] and self.F[k] < low - self.tol)

    def sweep(self):
        return sum(self.violates(i) and any(self.try_pair(i, j) for j in self.partners(i)) for i in range(len(self.y)))

    def solve(self):
        while self.sweep():
            pass
        self.refresh()
        return self.alpha, self.intercept()


def interior_point(K, y, C, p=1.0):
    """A primal-dual path-following method. No α is ever exactly at a bound."""
    n, p = len(y), p * np.ones(len(y))
    Q, size = K * np.outer(y, y), np.abs(p).max() or 1.0
    small = min(C, size / (K.diagonal().max() or 1.0)) / n
    share = np.where(y > 0, np.mean(y < 0), np.mean(y > 0))
    alpha, b = share * small, 0.0
    room, lower, upper = C - alpha, np.full(n, size), size * small / (C - alpha)
    while True:
        slack = Q @ alpha - p + b * y
        floor = 1e-15 * (np.abs(Q) @ alpha).max()
        worst = max(
            (alpha / max(alpha.max(), small) * slack).max(),
            (-room / C * slack).max() if np.isfinite(C) else -slack.min(),
        )
        if worst <= 1e-7 * size + floor:
            return alpha, b
        mu = 0.2 * (alpha @ lower + (room @ upper if np.isfinite(C) else 0)) / (2 * n)
        H = Q + np.diag(lower / alpha + upper / room + 1e-15 * Q.diagonal())
        s = 1 / np.sqrt(H.diagonal())
        edge = s * y / s.max()
        system = np.block([[H * np.outer(s, s), edge[:, None]], [edge, 0]])
        step = np.linalg.solve(system, np.append(s * (mu / alpha - mu / room - slack), -(y @ alpha) / s.max()))
        da, db = s * step[:-1], step[-1] / s.max()
        dl, du = (mu - lower * da) / alpha - lower, (mu + upper * da) / room - upper
        pairs = ((alpha, da), (room, -da), (lower, dl), (upper, du))
        t = min(1, *(0.95 * (-v[dv < 0] / dv[dv < 0]).min(initial=np.inf) for v, dv in pairs))
        alpha, room, lower, upper = (v + t * dv for v, dv in pairs)
        alpha, b = np.minimum(alpha, C), b + t * db


def svr_dual(K, y, C, epsilon, method=SMO):
    """Regression as a classifier's dual in 2n variables. Returns the solved SMO and β = α − α*."""
    n = len(y)
    smo = method(np.tile(K, (2, 2)), np.repeat([1.0, -1.0], n), C, np.concatenate([y, -y]) - epsilon)
    smo.tol *= max(np.ptp(y) / 2, epsilon)
    alpha, _ = smo.solve()
    return smo, alpha[:n] - alpha[n:]


def scaled_svd_solve(X, y):
    """Least squares by the SVD of X with unit columns."""
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    U, s, Vt = np.linalg.svd(X / lengths, full_matrices=False)
    keep = s > s[0] * 2e-16 * max(X.shape)
    return Vt[keep].T @ (U[:, keep].T @ y / s[keep]) / lengths


def centred(X):
    """Twice, so that what is left of the mean is small beside the spread, not beside the offset."""
    X = X - X.mean(axis=0)
    return X - X.mean(axis=0)
