"""Fit a cubic to ten noisy points of a sine wave, certify it, and draw it.

python examples/curve_fit.py [OUT.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from solvers import PolynomialRegression
from verify.problems import LeastSquares, certify_least_squares

x = np.linspace(0, 1, 10)[:, None]
t = np.sin(2 * np.pi * x[:, 0]) + np.random.RandomState(1).normal(0, 0.2, len(x))

model = PolynomialRegression(degree=3).fit(x, t)
print("w =", np.append(model.intercept_, model.coef_))

problem = LeastSquares(x, t, intercept=True, degree=3)
print(certify_least_squares(problem, model.coef_, model.intercept_).summary().message)

along = np.linspace(0, 1, 200)[:, None]
figure = Figure(layout="constrained")
axes = figure.subplots()
axes.plot(along, np.sin(2 * np.pi * along), color="grey", linestyle=":", label="sin 2πx")
axes.plot(along, model.predict(along), color="C3", label="least-squares cubic")
axes.scatter(x, t, label="data")
axes.set(xlabel="x", ylabel="t")
axes.legend()

destination = sys.argv[1] if len(sys.argv) > 1 else "curve_fit.png"
figure.savefig(destination, dpi=130)
print("plot:", destination)
