"""Least squares on the normal equations, refined in double-double, with a stable route where they lose accuracy."""

from solvers.least_squares.linear import LinearRegression, Ridge
from solvers.least_squares.polynomial import PolynomialRegression

__all__ = ["LinearRegression", "PolynomialRegression", "Ridge"]
