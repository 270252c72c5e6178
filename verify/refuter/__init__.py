"""The search for exact counterexamples. It shares no code with the prover, so each can catch the other's faults."""

from verify.refuter.counterexample import Counterexample
from verify.refuter.search import Search, satisfiable, search, stands

__all__ = ["Counterexample", "Search", "satisfiable", "search", "stands"]
