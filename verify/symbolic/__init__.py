"""Derivatives in matrix notation, and terms as SymPy expressions. No proof depends on this package."""

from verify.symbolic.derivatives import derive
from verify.symbolic.export import to_sympy

__all__ = ["derive", "to_sympy"]
