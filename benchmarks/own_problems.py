"""Score the audit on ten pages with three solvers each, from benchmarks/unseen. See docs/fault-benchmark.md.

python benchmarks/own_problems.py [PAGE ...]
"""

import os
import sys
from collections import Counter
from pathlib import Path

from verify import InputError, audit_solver

FOLDER = Path(__file__).with_name("unseen")


def main():
    scores = Counter()
    for page in sys.argv[1:] or sorted(path.stem for path in FOLDER.glob("*.md")):
        for fault in ("", "_plain", "_subtle"):
            start = sum(os.times()[:4])
            try:
                report = audit_solver(f"{FOLDER / 'candidates.py'}:{page}{fault}", problem=FOLDER / f"{page}.md")
                verdict, details = report.verdict, "".join(f"\n    {f.check}: {f.cause}" for f in report.findings)
            except InputError as error:
                verdict, details = "refused", f"\n    {error}"
            scores["faulty" if fault else "correct", verdict] += 1
            print(f"{page + fault:18} {verdict}, {sum(os.times()[:4]) - start:.1f} s{details}", flush=True)
    print(*(f"{kind} and {verdict}: {count}" for (kind, verdict), count in sorted(scores.items())), sep="\n")


if __name__ == "__main__":
    main()
