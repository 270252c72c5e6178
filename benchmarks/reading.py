"""`mlverify fit` on a large CSV, beside pandas.read_csv followed by the same fit and certificate.

python benchmarks/reading.py [--rows 1000000] [--columns 11] [--rounds 3] [--styles plain ...]

Each contestant is a whole process, imports included, and the best round counts. Processor time and peak memory are as
Linux reports them. Exits 1 if the coefficients disagree.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

OURS = "import sys, verify.cli; sys.exit(verify.cli.main(['fit', sys.argv[1], '--json', '--drop-missing']))"
PEER = """
import json, sys, time
import pandas as pd
from solvers import LinearRegression
from verify.problems import LeastSquares, certify_least_squares

start = time.process_time()
frame = pd.read_csv(sys.argv[1], **json.loads(sys.argv[2]))
reading = time.process_time() - start
frame = frame.dropna()
X, y = pd.get_dummies(frame.iloc[:, :-1], drop_first=True).to_numpy(float), frame.iloc[:, -1].to_numpy()
model = LinearRegression().fit(X, y)
assert certify_least_squares(LeastSquares(X, y, True), model.coef_, model.intercept_).summary().certified
print(json.dumps({"coef": model.coef_.tolist(), "reading": reading}))
"""
STYLES = {"plain": {}, "decimal-commas": {"sep": ";", "decimal": ","}, "mixed": {}}


def write(path: Path, style: str, rows: int, columns: int) -> None:
    """Normal numbers with all their digits. "mixed" has four decimals, gaps and a column of categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns - 1))).add_prefix("x")
    frame["y"] = frame.sum(axis=1) + rng.normal(size=rows)
    if style == "mixed":
        frame = frame.round(4).mask(rng.random(frame.shape) < 0.001)
        frame[frame.columns[-2]] = rng.choice(["north", "south", "east"], rows)
    frame.to_csv(path, index=False, **STYLES[style])


def measure(*arguments: str) -> tuple[float, float, dict]:
    """Processor seconds, peak megabytes and the answer."""
    with subprocess.Popen(
        [sys.executable, "-c", *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        answer = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, answer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("rows", 10**6), ("columns", 11), ("rounds", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--styles", nargs="+", choices=list(STYLES), default=list(STYLES))
    options, agreed = parser.parse_args(), True
    for style in options.styles:
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts from its parent's, so the parent must never hold the table.
            path = Path(folder, "table.csv")
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write, path, style, options.rows, options.columns).result()
            commands = [(OURS, str(path)), (PEER, str(path), json.dumps(STYLES[style]))]
            rounds = [[measure(*command) for command in commands] for _ in range(options.rounds)]
            print(f"{style}, {path.stat().st_size / 1e6:.0f} MB")
        ours, peer = (min(results, key=lambda result: result[0]) for results in zip(*rounds, strict=True))
        agreed &= np.allclose(ours[2]["coef"], peer[2]["coef"], atol=1e-9)
        print(f"  mlverify fit     {ours[0]:6.1f} s{ours[1]:6.0f} MB  {ours[0] / peer[0]:.2f} times the peer's time")
        print(
            f"  pandas, then fit {peer[0]:6.1f} s{peer[1]:6.0f} MB  read_csv takes {peer[2]['reading']:.1f} s",
            flush=True,
        )
    return int(not agreed)


if __name__ == "__main__":
    raise SystemExit(main())
