"""The trusted core: proofs for all sizes, with derivatives by SymPy's scalar calculus."""

from verify.prover.theorem import Theorem, prove

__all__ = ["Theorem", "prove"]
