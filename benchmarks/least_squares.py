"""Least squares beside numpy.linalg.lstsq and scikit-learn: speed as a ratio, and correct digits on NIST's sets.

python benchmarks/least_squares.py [--rows N] [--columns D] [--nist FOLDER]
"""

import argparse
import re
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn import linear_model

import solvers


def problem(rows: int = 1_000_000, columns: int = 50) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def ours(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return solvers.LinearRegression(fit_intercept=False).fit(X, y).coef_


def peer(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(X, y)[0]


def compare_speed(name: str, X: np.ndarray, y: np.ndarray, repeats: int = 5) -> None:
    """Print the best of interleaved runs, after one that compiles and measures memory."""
    ours(X[:100], y[:100])
    tracemalloc.start()
    fitted = X @ ours(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds = {ours: np.inf, peer: np.inf}
    for solve in [ours, peer] * repeats:
        start = time.perf_counter()
        w = solve(X, y)
        seconds[solve] = min(seconds[solve], time.perf_counter() - start)
        if np.linalg.norm(X @ w - fitted) > 1e-9 * np.linalg.norm(y):
            raise SystemExit(f"{name}: the fitted values disagree")
    print(
        f"{name:<22} {seconds[ours]:6.3f} s  lstsq {seconds[peer]:6.3f} s  {seconds[peer] / seconds[ours]:5.1f}×"
        f"  {peak / 1e6:.0f} MB beside the data"
    )


def compare_digits(path: Path) -> None:
    """Print the correct digits in the worst coefficient, up to the 15 that NIST certifies."""
    lines = path.read_text().splitlines()
    certified = np.array([float(line.split()[1]) for line in lines[30:60] if re.match(r"\s*B\d+\s", line)])
    data, intercept = np.loadtxt(lines[60:]), not path.stem.startswith("NoInt")
    X, y, degree = data[:, 1:], data[:, 0], len(certified) - intercept
    one_column = X.shape[1] == 1
    design = X ** np.arange(1, degree + 1) if one_column else X
    models = [
        (solvers.PolynomialRegression(degree, intercept) if one_column else solvers.LinearRegression()).fit(X, y),
        linear_model.LinearRegression(fit_intercept=intercept).fit(design, y),
    ]
    answers = [np.append(model.intercept_, model.coef_)[not intercept :] for model in models]
    answers.append(peer(np.c_[np.ones(len(y)), design] if intercept else design, y))
    errors = [np.clip(np.abs(answer / certified - 1).max(), 1e-15, 1) for answer in answers]
    print(f"{path.stem:<10}" + "".join(f"{abs(np.log10(error)):14.1f}" for error in errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--nist", type=Path, help="a folder of NIST StRD linear regression files, such as Filip.dat")
    options = parser.parse_args()
    X, y = problem(options.rows, options.columns)
    compare_speed("well conditioned", X, y)
    X[:, -1] = X[:, 0] + X[:, 1]
    compare_speed("one dependent column", X, y)
    if options.nist:
        print(f"\n{'digits':<10}{'ours':>14}{'scikit-learn':>14}{'lstsq':>14}")
        for path in sorted(options.nist.glob("*.dat")):
            compare_digits(path)


if __name__ == "__main__":
    main()
