"""Recognise handwritten digits: search an RBF SVM's C and gamma, then report on digits that the search never saw.

python examples/digit_search.py [--mnist FILE.npz | --openml] [--train N] [--plot OUT.png]
"""

import argparse
import math
import time

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import fetch_openml, load_digits
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

from solvers import SVCCV

CS, GAMMAS = (0.1, 0.3, 1, 3, 10, 30), (0.01, 0.03, 0.1, 0.3, 1)


def load(options: argparse.Namespace) -> list[np.ndarray]:
    """Training images, test images, training labels and test labels. An image is a row of pixels from −1 to 1."""
    if options.mnist:
        with np.load(options.mnist) as file:
            arrays = {name.lower(): file[name] for name in file}
        images = [arrays[name].reshape(-1, 784) / 127.5 - 1 for name in ("x_train", "x_test")]
        return [*images, arrays["y_train"], arrays["y_test"]]
    if options.openml:
        X, y = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
        return train_test_split(X / 127.5 - 1, y, random_state=11)
    X, y = load_digits(return_X_y=True)
    return train_test_split(X / 8 - 1, y, random_state=11)


def draw(images: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> Figure:
    """Five samples of each digit, beside the score of each cell of the grid."""
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    samples, grid = figure.subplots(1, 2, width_ratios=(3, 2))
    side, digits = math.isqrt(images.shape[1]), np.unique(labels)
    framed = np.pad(images.reshape(-1, side, side), ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    samples.imshow(np.hstack([np.resize(framed[labels == d], (5 * (side + 2), side + 2)) for d in digits]), cmap="gray")
    samples.set(title="Training images", xticks=[], yticks=[])
    grid.imshow(scores, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        style = {"color": "white" if score > 0.6 else "black", "weight": "bold" if score == scores.max() else "normal"}
        grid.text(column, row, f"{score:.3f}", ha="center", va="center", **style)
    grid.set(title="Cross-validated accuracy", xlabel="gamma", xticks=range(len(GAMMAS)), xticklabels=GAMMAS)
    grid.set(ylabel="C", yticks=range(len(CS)), yticklabels=CS)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--mnist", help="an .npz file of x_train, y_train, x_test and y_test, with pixels 0 to 255")
    source.add_argument("--openml", action="store_true", help="download MNIST from OpenML")
    parser.add_argument("--train", type=int, default=10_000, help="the most training images to use (10,000)")
    parser.add_argument("--plot", default="digit_search.png")
    options = parser.parse_args()
    try:
        X, X_test, y, y_test = load(options)
    except OSError as error:
        parser.error(f"cannot read the digits: {error}")
    except (ValueError, TypeError, KeyError):
        parser.error("expected an .npz file of 28 × 28 images in x_train and x_test, with y_train and y_test")
    X, y = X[: options.train], y[: options.train]

    start = time.perf_counter()
    search = SVCCV(CS, GAMMAS, cv=3).fit(X, y)
    print(
        f"searched {len(CS) * len(GAMMAS)} cells × 3 folds on {len(y):,} digits in {time.perf_counter() - start:.1f} s"
    )
    print(f"best parameters: {search.best_params_}, with score {search.best_score_:.3f}")
    best = search.best_estimator_
    gap = (best.duality_gap_ / best.dual_objective_).max()
    print(f"worst pair of classes: KKT residual {best.kkt_residual_.max():.1e}, relative duality gap {gap:.1e}\n")
    print(classification_report(y_test, search.predict(X_test), digits=3))

    draw(X, y, search.cv_results_["mean_test_score"].reshape(len(CS), -1)).savefig(options.plot, dpi=110)
    print("plot:", options.plot)


if __name__ == "__main__":
    main()
