"""What a user can say about a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

from verify.errors import InputError


@dataclass(frozen=True)
class Lines:
    """A set of line numbers, held as ranges."""

    ranges: tuple[range, ...] = ()

    @classmethod
    def of(cls, lines: str | Iterable[int] | None) -> "Lines":
        """From numbers, or from text such as "1,2,40-42"."""
        parts = lines.split(",") if isinstance(lines, str) and lines else [str(line) for line in lines or ()]
        ranges = []
        for part in parts:
            match = re.fullmatch(r"\s*(\d{1,12})(?:-(\d{1,12}))?\s*", part)
            if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
                raise InputError(f"{part!r} is not a line number or a range of them. Write them like 1,2,40-42.")
            ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
        return cls(tuple(ranges))

    def __contains__(self, line: int) -> bool:
        return bool(self.ranges) and any(line in span for span in self.ranges)


@dataclass(frozen=True)
class Options:
    """See `read_data`."""

    target: str | int | None = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    decimal: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_lines: Lines = Lines()
    keep_lines: Lines = Lines()
    drop_missing: bool = False
    sheet: str | None = None
    labels: str | Path | None = None
    encoding: str | None = None

    def allow_only(self, kind: str, *names: str) -> None:
        """Refuse any other option, since it would do nothing for this kind of file."""
        for field in fields(self):
            if field.name not in (*names, "target", "ignore") and getattr(self, field.name) != field.default:
                raise InputError(f"--{field.name.replace('_', '-')} does not apply to {kind}.")
