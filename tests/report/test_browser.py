"""The page as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.report import samples
from verify.findings import NotesReport, RunReport
from verify.report import to_html

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="Chromium is not on the PATH")

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# The page allows no script, so it is measured from a frame around it.
FRAME = """<meta charset="utf-8"><pre id="out"></pre><script>
function measure(frame) {
  const page = frame.contentDocument, all = s => [...page.querySelectorAll(s)];
  const box = e => e.getBoundingClientRect(), [over, under] = page.querySelector("mfrac").children;
  out.textContent += JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    injected: all("marquee").length,
    text: page.body.innerText,
    stacked: box(over).bottom <= box(under).top,
    colours: all("#file-1 .step").map(e => getComputedStyle(e).borderLeftColor),
    panels: all("figure .ground").map(e => box(e).toJSON()),
    curves: all("figure .curve").map(e => e.getTotalLength()),
    rings: all("svg .violator").length,
    broken: all("a").filter(a => !page.querySelector(a.getAttribute("href"))).length,
  }) + "\\n";
}</script>"""


@pytest.fixture(scope="module")
def layouts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    hostile = samples.saturated(r"\text{</math><marquee>hello</marquee>}" + " + x" * 80)[0]
    files = samples.notes(*samples.STEPS).files + hostile.files
    page = html.escape(to_html(RunReport(NotesReport(files), (samples.solver(),))))
    frames = "".join(f'<iframe width="{w}" srcdoc="{page}" onload="measure(this)"></iframe>' for w in (1100, 380))
    (folder / "frame.html").write_text(FRAME + frames, encoding="utf-8")
    command = [BROWSER, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", (folder / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout
    lines = html.unescape(re.search(r'<pre id="out">(.*?)</pre>', dom, re.S)[1]).splitlines()
    narrow, wide = sorted(map(json.loads, lines), key=lambda layout: layout["panels"][1]["x"])
    return {"narrow": narrow, "wide": wide}


def test_formulas_are_typeset_and_each_verdict_has_its_colour(layouts):
    assert layouts["wide"]["stacked"]
    assert len(set(layouts["wide"]["colours"])) == len(samples.STEPS)
    assert "off by a factor of 2" in layouts["wide"]["text"]


def test_the_page_fetches_nothing_and_shows_markup_as_text(layouts):
    wide = layouts["wide"]
    assert (wide["fetched"], wide["injected"], wide["broken"]) == (0, 0, 0)
    assert "<marquee>hello</marquee>" in wide["text"]


def test_the_solvers_boundary_stands_beside_the_right_one(layouts):
    yours, right = layouts["wide"]["panels"]
    assert yours["y"] == right["y"]
    assert yours["right"] < right["left"]
    assert min(layouts["wide"]["curves"]) > 100
    assert layouts["wide"]["rings"] == 1


@pytest.mark.parametrize("screen", ["wide", "narrow"])
def test_long_formulas_do_not_widen_the_page(layouts, screen):
    assert layouts[screen]["overflow"] == 0
