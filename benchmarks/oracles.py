"""How often the SVM oracle certifies hard problems, and what certificates cost. See docs/oracles.md."""

import os
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.problems.reference import FAMILIES, hard_problem, true_gap
from tests.zoo.parts import SMO, gram
from verify import audit_solver
from verify.problems import SVC, Kernel, LeastSquares, NotCertified, certify_dual, certify_least_squares, solve_svm

SEEDS = 100


def seconds(work, repeats=3):
    """The least CPU time, with that of child processes."""
    times = []
    for _ in range(repeats):
        start = sum(os.times()[:4])
        work()
        times.append(sum(os.times()[:4]) - start)
    return min(times)


def outcome(problem):
    try:
        optimum = solve_svm(problem)
    except NotCertified:
        return "not certified"
    if not optimum.certified:
        return "optimum certified, but not its float64 α"
    return "true gap ≤ 1e-6" if true_gap(problem, optimum.alpha, optimum.b) <= 1e-6 else "WRONGLY CERTIFIED"


def audit_overhead(X, y, takes_gram):
    """The CPU time that 5,000 rows add to `--data`, in both processes, for a solver that only recalls its answer."""

    def cost(n):
        model = svm.SVC(gamma=1 / X.shape[1]).fit(X[:n], y[:n])
        alpha, b = np.zeros(n), model.intercept_[0]
        alpha[model.support_] = np.abs(model.dual_coef_[0])

        def on_gram(K, y, C):
            return (alpha, b) if len(y) == n else SMO(K, y, C).solve()

        def on_rows(X, y, C, gamma=1 / X.shape[1]):
            return (alpha, b) if len(y) == n else SMO(gram(X, X, "rbf", gamma), y, C).solve()

        domain = f"kernel=rbf,gamma={1 / X.shape[1]}"
        return seconds(partial(audit, on_gram if takes_gram else on_rows, data=(X[:n], y[:n]), domain=domain))

    def audit(solver, **options):
        (certificate,) = audit_solver(solver, **options).certificates.values()
        assert certificate.certified

    return cost(len(y)) - cost(50)


def main():
    for name, regression in (("SVC", False), ("SVR", True)):
        counts = Counter(
            outcome(hard_problem(family, seed, regression)) for family in FAMILIES for seed in range(SEEDS)
        )
        print(f"{name}, {counts.total()} hard problems:", "; ".join(f"{n} {text}" for text, n in counts.most_common()))
    rng = np.random.default_rng(0)
    for d in (20, 784):
        X, y, alpha = rng.normal(size=(5000, d)), rng.choice([-1, 1], 5000), rng.random(5000)
        ratio = seconds(partial(certify_dual, SVC(X, y, 1, Kernel("rbf")), alpha, 0)) / seconds(partial(rbf_kernel, X))
        print(f"certify_dual, 5,000 × {d}, all support vectors: {ratio:.1f} times rbf_kernel")
    X, y = rng.normal(size=(5000, 20)), rng.choice([-1, 1], 5000)
    for signature, takes_gram in (("f(X, y, C)", False), ("f(K, y, C)", True)):
        ratio = audit_overhead(X, y, takes_gram) / seconds(partial(rbf_kernel, X))
        print(f"--data, 5,000 × 20, {signature}: {ratio:.1f} times rbf_kernel")
    X, y = rng.normal(size=(10**6, 50)), rng.normal(size=10**6)
    ours = seconds(lambda: certify_least_squares(LeastSquares(X, y), np.ones(50)), 1)
    print(f"certify_least_squares, 1,000,000 × 50: {ours / seconds(partial(np.linalg.lstsq, X, y), 1):.1f} times lstsq")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
