"""Any convex problem that a page states: its cvxpy model, and exact evidence against an answer."""

from verify.problems.convex.forms import Unsupported
from verify.problems.convex.instance import Instance, NoOptimum
from verify.problems.convex.oracle import PageOptimum, page_oracle

__all__ = ["Instance", "NoOptimum", "PageOptimum", "Unsupported", "page_oracle"]
