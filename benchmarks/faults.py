"""Score the audit on the zoo of solvers, beside three usual ways of testing. See docs/fault-benchmark.md.

python benchmarks/faults.py [NAME ...] [--jobs N] [--seed S] [--only audit|baselines]
"""

import argparse
import contextlib
import io
import random
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from pebble import ProcessPool

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.zoo.baselines import BASELINES
from tests.zoo.catalogue import specimens
from tests.zoo.scoring import names_cause
from verify import InputError, audit_solver

BASELINE_SECONDS = 60


def baseline_objects(name, test, seed):
    """Whether a baseline finds fault with a solver."""
    random.seed(seed)
    np.random.seed(seed)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            BASELINES[test](specimens()[name])
    except Exception:
        return True
    return False


def audited(name, seed):
    """The audit's verdict, whether it names the planted cause, and what it says."""
    specimen = specimens()[name]
    try:
        report = audit_solver(specimen.target, seed=seed)
    except InputError as error:
        return "not run", False, str(error)
    causes = " | ".join(finding.cause or finding.message for finding in report.findings)
    return report.verdict, specimen.cause is not None and names_cause(specimen, report), causes


def judge(pool, specimen, arguments):
    """For each method, whether it objects: None where it gives no result. Also prints the solver's line."""
    found, named, line = {}, False, f"{specimen.name:34} {specimen.cause or 'correct':9}"
    for test in BASELINES if arguments.only != "audit" else ():
        try:
            found[test] = pool.schedule(
                baseline_objects, (specimen.name, test, arguments.seed), {}, BASELINE_SECONDS
            ).result()
        except TimeoutError:
            found[test] = True if specimen.cause == "hang" else None
        line += f" {test}:{'time-out' if found[test] is None else 'fails' if found[test] else 'passes'}"
    if arguments.only != "baselines":
        verdict, named, causes = pool.schedule(audited, (specimen.name, arguments.seed)).result()
        found["mlverify"] = None if verdict == "not run" else verdict != "passed"
        line += f" mlverify:{verdict}{', cause named' * named}" + f"\n    {causes}" * bool(causes)
    print(line, flush=True)
    return found, named


def print_table(chosen, results):
    faulty = [result for specimen, result in zip(chosen, results, strict=True) if specimen.cause]
    correct = [result for specimen, result in zip(chosen, results, strict=True) if not specimen.cause]
    print(f"\n| Method | Caught, of {len(faulty)} | Accused, of {len(correct)} | Cause named | No result |")
    print("|---|---|---|---|---|")
    for method in results[0][0]:
        caught, accused = (sum(bool(found[method]) for found, _ in group) for group in (faulty, correct))
        named = sum(named for _, named in faulty) if method == "mlverify" else ""
        print(f"| {method} | {caught} | {accused} | {named} | {sum(found[method] is None for found, _ in results)} |")


def main():
    zoo = specimens()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="solvers of the zoo; by default all")
    parser.add_argument("--jobs", type=int, default=1, help="solvers judged at a time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["audit", "baselines"])
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(zoo)):
        parser.error(f"the zoo has no {unknown[0]}; it has {', '.join(zoo)}")
    chosen = [zoo[name] for name in arguments.names or zoo]
    with ProcessPool(arguments.jobs) as pool, ThreadPoolExecutor(arguments.jobs) as threads:
        print_table(chosen, list(threads.map(lambda specimen: judge(pool, specimen, arguments), chosen)))


if __name__ == "__main__":
    main()
