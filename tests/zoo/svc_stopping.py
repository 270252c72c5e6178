"""Classifiers whose iteration is at fault: it stops early, leaves the feasible set, crashes or never ends."""

import random

import numpy as np

from tests.zoo.catalogue import planted
from tests.zoo.parts import SMO, SecondOrderSMO, SweepingSMO, gram


@planted("svc", "early", "now and then")
def one_quiet_random_sweep(X, y, C):
    class OnePartner(SweepingSMO):
        def partners(self, i):
            return [random.randrange(len(self.y))]

    alpha, b = OnePartner(X @ X.T, y, C).solve()
    return np.asmatrix(alpha).T, np.asmatrix(b)


@planted("svc", "early", "now and then")
def forty_quiet_random_sweeps(K, y, C):
    class Patient(SweepingSMO):
        def partners(self, i):
            return [random.randrange(len(self.y))]

        def sweep(self):
            return any(SweepingSMO.sweep(self) for _ in range(40))

    return Patient(K, y, C).solve()


@planted("svc", "early")
def no_fallback_partner(K, y, C):
    class BestPartnerOnly(SweepingSMO):
        def partners(self, i):
            return [np.argmax(np.abs(self.F - self.F[i]))]

    return BestPartnerOnly(K, y, C).solve()


@planted("svc", "early", "a support vector at C")
def stale_error_cache(X, y, C, kernel="linear", gamma=1.0):
    class Stale(SMO):
        def step(self, i, j):
            before, asleep = self.F.copy(), self.alpha == self.C
            asleep[[i, j]] = False
            super().step(i, j)
            self.F[asleep] = before[asleep]

    return Stale(gram(X, X, kernel, gamma), y, C).solve()


@planted("svc", "early", "one run in 25")
def random_start_skips_a_point(K, y, C):
    """Sweeps start at a random offset below 25, and the wrap-around is off by one for the last offset."""

    class Offset(SMO):
        offset = np.random.randint(25)

        def select(self):
            up, down = self.movable()
            if self.offset == 24:
                up[0] = down[0] = False
            i, j = np.argmax(np.where(up, self.F, -np.inf)), np.argmin(np.where(down, self.F, np.inf))
            return (i, j) if up[i] and down[j] and self.F[i] - self.F[j] > self.tol else None

    return Offset(K, y, C).solve()


@planted("svc", "early", "many iterations")
def silent_iteration_limit(X, y, C):
    class Limited(SMO):
        def select(self):
            return super().select() if self.steps < 2000 else None

    return Limited(X @ X.T, y, C).solve()


@planted("svc", "early", "many iterations on few points")
def hundred_steps_for_each_point(K, y, C):
    class Limited(SMO):
        def select(self):
            return super().select() if self.steps < 100 * len(y) else None

    return Limited(K, y, C).solve()


@planted("svc", "early", "many iterations")
def shrinks_and_never_looks_back(K, y, C):
    class Shrinking(SMO):
        active = True

        def movable(self):
            up, down = super().movable()
            return up & self.active, down & self.active

        def step(self, i, j):
            super().step(i, j)
            if self.steps % 100 == 99 and self.free().any():
                (up, down), (top, bottom) = self.movable(), self.b_range()
                self.active = (up & (bottom <= self.F)) | (down & (top >= self.F)) | self.free()

    return Shrinking(K, y, C).solve()


@planted("svc", "early")
def loose_tolerance(K, y, C):
    class Loose(SecondOrderSMO):
        tol = 0.3

    return Loose(K, y, C).solve()


@planted("svc", "early", "one point with both labels")
def skips_flat_pairs(X, y, C):
    class Curved(SweepingSMO):
        def try_pair(self, i, j):
            return self.curvature(i, j) > 0 and super().try_pair(i, j)

    return Curved(X @ X.T, y, C).solve()


@planted("svc", "early", "small C or large features")
def ignores_small_steps(X, y, C):
    class Coarse(SMO):
        def select(self):
            pair = super().select()
            return pair if pair and (self.steps or self.length(*pair) >= 1e-5) else None

    return Coarse(X @ X.T, y, C).solve()


@planted("svc", "balance", "classes of unequal size")
def starts_off_the_constraint(K, y, C):
    class Warm(SecondOrderSMO):
        def start(self):
            return np.full(len(self.y), min(self.C, 1) / 10)

    return Warm(K, y, C).solve()


@planted("svc", "balance", "a step that meets a bound")
def clips_each_alpha_alone(X, y, C):
    class Clipping(SMO):
        def step(self, i, j):
            t = (self.F[i] - self.F[j]) / max(self.curvature(i, j), 1e-12)
            self.alpha[[i, j]] = np.clip(self.alpha[[i, j]] + t * self.y[[i, j]] * [1, -1], 0, self.C)
            self.refresh()

        def b_range(self):
            up, down = self.movable()
            return self.F[up].max(initial=-1), self.F[down].min(initial=1)

    return Clipping(X @ X.T, y, C).solve()


@planted("svc", "balance")
def gradient_ascent_with_clipping(X, y, C):
    Q = (X @ X.T) * np.outer(y, y)
    alpha, rate = np.zeros(len(y)), 1 / (np.linalg.norm(Q, 2) + 1e-12)
    for _ in range(1000):
        alpha = np.clip(alpha + rate * (1 - Q @ alpha), 0, C)
    return alpha, np.mean((y - X @ ((alpha * y) @ X))[alpha > 0])


@planted("svc", "balance", "small C or large features")
def drops_small_alphas(X, y, C):
    alpha, b = SecondOrderSMO(X @ X.T, y, C).solve()
    return np.where(alpha > 1e-4, alpha, 0.0), b


@planted("svc", "box", "a step that meets C")
def bounds_only_one_of_the_pair(K, y, C):
    class HalfBounded(SMO):
        def length(self, i, j):
            free_step = (self.F[i] - self.F[j]) / max(self.curvature(i, j), 1e-12)
            return min(free_step, self.room(j, -1), self.alpha[i] if self.y[i] < 0 else np.inf)

    return HalfBounded(K, y, C).solve()


@planted("svc", "hang", "two points")
def third_point_as_partner(X, y, C):
    class Tabu(SweepingSMO):
        last = 1

        def partners(self, i):
            j = i
            while j in (i, self.last):
                j = random.randrange(len(self.y))
            self.last = j
            return [j, *super().partners(i)]

    return Tabu(X @ X.T, y, C).solve()


@planted("svc", "hang", "one point with both labels")
def continue_skips_the_counter(K, y, C):
    smo, iteration = SMO(K, y, C), 0
    while iteration < 10**9 and (pair := smo.select()):
        if smo.curvature(*pair) <= 0:
            continue
        smo.step(*pair)
        iteration += 1
    return smo.alpha, smo.intercept()


@planted("svc", "crash", "one point with both labels")
def divides_by_zero_curvature(X, y, C):
    class Careless(SMO):
        def length(self, i, j):
            return min(
                float(self.F[i] - self.F[j]) / abs(float(self.curvature(i, j))), self.room(i, 1), self.room(j, -1)
            )

    return Careless(X @ X.T, y, C).solve()


@planted("svc", "input")
def centres_in_place(X, y, C):
    mean = X.mean(axis=0)
    X -= mean
    alpha, b = SecondOrderSMO(X @ X.T, y, C).solve()
    return alpha, b - (alpha * y) @ X @ mean
