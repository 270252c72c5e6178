"""Check a hand-written gradient, Hessian or kernel function, with Hypothesis."""

from verify.functions.derivatives import check_gradient, check_hessian
from verify.functions.kernels import check_kernel
from verify.functions.search import FunctionFault

__all__ = ["FunctionFault", "check_gradient", "check_hessian", "check_kernel"]
