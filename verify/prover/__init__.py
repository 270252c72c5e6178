"""The trusted core: proofs for all sizes, with derivatives by SymPy's scalar calculus."""

from verify.prover.theorem import CONDITION_WORK, QUICK_WORK, WORK, Theorem, prove

__all__ = ["CONDITION_WORK", "QUICK_WORK", "WORK", "Theorem", "prove"]
