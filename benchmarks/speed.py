"""Our solvers beside their peers: seconds, ratios, peak memory, and whether the answers agree.

python benchmarks/speed.py --mnist FILE.npz [--fashion FOLDER] [--rows fit predict ...] [--rounds N]

Each contestant has a process of its own, warmed up on a small input. They take turns, and the best round counts.
Peak memory is that of the whole process and its children, as Linux reports it. Exits 1 if any answers disagree.
"""

import argparse
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil
from speed_work import OURS, ROWS, Paths

_ready: list[Callable[[], Any]] = []
"""In a contestant's process: the work to time, and what turns its result into an answer to compare."""


def _prepare(row: str, contestant: str, paths: Paths) -> None:
    _ready[:] = ROWS[row].prepare(contestant, paths)


def _time() -> float:
    start = time.perf_counter()
    _ready[0]()
    return time.perf_counter() - start


def _finish() -> tuple[float, Any]:
    """Peak megabytes, and the answer."""
    from joblib.externals.loky import get_reusable_executor

    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    statuses = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in family)
    get_reusable_executor().shutdown()
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) * 1024 / 1e6, _ready[1]()


def measure(name: str, paths: Paths, rounds: int, patience: float) -> bool:
    """Print one row of the table, and return whether all its answers agree."""
    row = ROWS[name]
    times: dict[str, list[float]] = {contestant: [] for contestant in (OURS, *row.peers)}
    with ExitStack() as stack:
        homes = {each: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for each in times}
        for contestant, home in homes.items():
            home.submit(_prepare, name, contestant, paths).result()
        for _ in range(rounds):
            for contestant, home in homes.items():
                if sum(times[contestant]) < patience:
                    time.sleep(0.3)  # Until the last contestant's threads have stopped spinning.
                    times[contestant].append(home.submit(_time).result())
        results = {contestant: home.submit(_finish).result() for contestant, home in homes.items()}
    print(f"\n{row.title}")
    agreed = True
    for contestant, (peak, answer) in results.items():
        seconds, remark = min(times[contestant]), row.describe(answer) if contestant == OURS else ""
        if contestant != OURS and answer is not None:
            agrees, remark = row.compare(results[OURS][1], answer)
            agreed, remark = agreed and agrees, ("agrees: " if agrees else "DISAGREES: ") + remark
        ratio = seconds / min(times[OURS])
        print(f"  {contestant:<26}{seconds:9.3f} s{ratio:8.2f}×{peak:7.0f} MB  {remark}", flush=True)
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mnist", type=Path, help="arrays X_train, y_train, X_test and y_test, with pixels 0 to 255")
    parser.add_argument("--fashion", type=Path, help="a folder with Fashion-MNIST's four idx.gz files")
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), help="default: all for which the data is given")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--patience", type=float, default=15, help="seconds after which a contestant gets no new round")
    options = parser.parse_args()
    paths = {name: path for name in ("mnist", "fashion") if (path := getattr(options, name))}
    names = options.rows or [name for name, row in ROWS.items() if row.data in (None, *paths)]
    for name in names:
        if ROWS[name].data not in (None, *paths):
            parser.error(f"the row {name} needs --{ROWS[name].data}")
    for path in paths.values():
        if not path.exists():
            parser.error(f"there is no {path}")
    if options.rounds < 1 or options.patience <= 0:
        parser.error("--rounds and --patience must be positive")
    print("Best time, that time as a multiple of ours, and peak memory.")
    agreements = [measure(name, paths, options.rounds, options.patience) for name in names]
    return int(not all(agreements))


if __name__ == "__main__":
    raise SystemExit(main())
