"""Fit a data file with a bundled solver, and certify the result."""

from verify.fit.job import fit_file

__all__ = ["fit_file"]
