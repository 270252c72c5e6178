"""Findings print themselves, although they do not import the reports."""

import pickle
import subprocess
import sys

from tests.report import samples
from verify.report import to_text


def test_an_unpickled_report_prints_and_loads_the_renderers_only_then():
    script = (
        "import pickle, sys; report = pickle.load(sys.stdin.buffer); loaded = 'verify.report' in sys.modules;"
        "print(loaded, '<math' in report._repr_html_(), report)"
    )
    report = samples.notes("proved")
    run = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(report), capture_output=True, check=True)
    assert run.stdout.decode().strip() == f"False True {to_text(report)}"
