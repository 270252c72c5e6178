"""What one attempt at a proof has used: rules, axioms and work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Stuck(Exception):
    """This line of attack cannot go on. It never means that the claim is false."""


class Exhausted(Exception):
    """The work allowed has been spent."""


class Record:
    """Work is counted in monomials made, not in seconds, so a claim gets the same verdict on every machine."""

    def __init__(self, limit: int) -> None:
        self.spent, self.limit = 0, limit
        self.rules: list[str] = []
        self.axioms: list[str] = []

    def spend(self, work: int = 1) -> None:
        self.spent += work
        if self.spent > self.limit:
            raise Exhausted

    def rule(self, name: str) -> bool:
        """Note a rule. Returns True, so that it can end a chain of `and`."""
        self.rules.append(name)
        return True

    def axiom(self, name: str) -> bool:
        self.axioms.append(name)
        return True

    @contextmanager
    def allowing(self, work: int) -> Iterator[None]:
        """Leave the block early if it gets stuck or needs more than `work`."""
        outer = self.limit
        self.limit = min(outer, self.spent + work)
        try:
            with suppress(Stuck, Exhausted):
                yield
        finally:
            self.limit = outer
        self.spend(0)

    def mark(self) -> tuple[int, int]:
        return len(self.rules), len(self.axioms)

    def forget(self, mark: tuple[int, int]) -> None:
        """Drop what a failed attempt has noted since `mark`."""
        del self.rules[mark[0] :], self.axioms[mark[1] :]
