"""The trusted core: proofs for all sizes, and derivatives by SymPy's scalar calculus."""

from verify.prover.derivatives import derive
from verify.prover.export import to_sympy
from verify.prover.theorem import Theorem, prove

__all__ = ["Theorem", "derive", "prove", "to_sympy"]
