"""Least squares, ridge, SVC and SVR: the problems, their certified optima, and certificates for any answer."""

from verify.problems.agreement import agreement_with_derivations
from verify.problems.dual_certificate import DualCertificate, certify_dual
from verify.problems.intervals import Interval, Intervals
from verify.problems.kernels import KERNELS, Kernel
from verify.problems.least_squares import LeastSquares, Ridge
from verify.problems.least_squares_certificate import LeastSquaresCertificate, certify_least_squares
from verify.problems.least_squares_optimum import (
    LeastSquaresOptimum,
    least_squares_oracle,
    ridge_oracle,
    solve_least_squares,
)
from verify.problems.svm import SVC, SVM, SVR
from verify.problems.svm_optimum import NotCertified, NotSeparable, SVMOptimum, solve_svm, svm_oracle, svr_oracle
from verify.problems.weight_certificate import WeightCertificate, certify_weights

__all__ = [
    "KERNELS",
    "SVC",
    "SVM",
    "SVR",
    "DualCertificate",
    "Interval",
    "Intervals",
    "Kernel",
    "LeastSquares",
    "LeastSquaresCertificate",
    "LeastSquaresOptimum",
    "NotCertified",
    "NotSeparable",
    "Ridge",
    "SVMOptimum",
    "WeightCertificate",
    "agreement_with_derivations",
    "certify_dual",
    "certify_least_squares",
    "certify_weights",
    "least_squares_oracle",
    "ridge_oracle",
    "solve_least_squares",
    "solve_svm",
    "svm_oracle",
    "svr_oracle",
]
