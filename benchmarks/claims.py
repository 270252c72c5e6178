"""Score the checker on the labelled claims in tests/claims: python -m benchmarks.claims [batch-2] [batch-3:17:true] …

Prints each document that is not decided rightly, and exits 1 if any verdict is wrong.
"""

import argparse
import sys
import time
from collections import Counter

from tests.claims.corpus import BATCHES, documents, outcome
from verify.notes import check_text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="batches, lines or single documents; all of them by default")
    parser.add_argument("--repairs", action="store_true", help="show each counterexample and its repair")
    options = parser.parse_args()
    counts: Counter[tuple[bool, str]] = Counter()
    repaired, start = 0, time.process_time()
    for document in (document for batch in BATCHES for document in documents(batch)):
        if options.names and not any(f"{document.name}:".startswith(f"{name}:") for name in options.names):
            continue
        steps = check_text(document.markdown).steps
        found = outcome(steps)
        counts[document.truth, found] += 1
        repaired += any(step.repair for step in steps)
        if found != ("proved" if document.truth else "refuted"):
            print(f"{document.name} ({document.topic}): {found}", flush=True)
            for step in steps:
                if step.verdict != "assumed" or found == "undecided":
                    print(f"    {step.verdict}: {step.latex[:70]}: {step.message[:200]}")
        elif options.repairs:
            for step in (step for step in steps if step.verdict == "refuted"):
                print(f"{document.name}: {step.counterexample}\n    {step.repair}")
    true = sum(count for (truth, _), count in counts.items() if truth)
    wrong = counts[True, "refuted"] + counts[False, "proved"]
    print(
        f"true proved {counts[True, 'proved']}/{true}, false refuted {counts[False, 'refuted']}/{counts.total() - true}"
        f" ({repaired} with a repair), wrong verdicts {wrong}, {time.process_time() - start:.0f} s of processor time"
    )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
