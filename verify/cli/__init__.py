"""The `mlverify` command."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Sequence

from verify.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="mlverify")
    notes = parser.add_subparsers(required=True).add_parser("notes")
    notes.add_argument("paths", nargs="+")
    notes.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    from verify.notes import check_notes

    try:
        report = check_notes(*options.paths)
    except InputError as error:
        print(f"mlverify: {error}", file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps(dataclasses.asdict(report)))
    else:
        for file in report.files:
            for step in file.steps:
                print(f"{file.path}:{step.line}: {step.verdict}: {step.message}")
    verdicts = {step.verdict for file in report.files for step in file.steps}
    return 1 if "refuted" in verdicts else 0 if verdicts - {"assumed", "unread"} else 2
