"""No rendering says that everything is proved while a claim is open."""

import re
from xml.etree import ElementTree

import pytest

from tests.report import samples
from verify.findings import RunReport
from verify.report import to_annotations, to_html, to_json, to_junit, to_text

ALL_PROVED = re.compile("Every claim is proved|Proved all")
OPEN = {
    **{verdict: samples.notes("proved", verdict) for verdict in ("conditional", "tested", "unread", "refuted")},
    "a file not read": samples.notes("proved", error="not text"),
}
each_open = pytest.mark.parametrize("notes", OPEN.values(), ids=OPEN)
each_command = pytest.mark.parametrize(
    "whole", [lambda notes: notes, lambda notes: RunReport(notes, (samples.solver("passed"),))], ids=["notes", "run"]
)


@each_command
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("render", [to_text, to_json, to_html])
def test_only_a_closed_report_is_summed_up_as_proved(render, strict, whole):
    assert ALL_PROVED.search(render(whole(samples.notes("proved", "assumed")), strict=strict))
    for notes in (*OPEN.values(), samples.notes("assumed"), samples.notes()):
        assert not ALL_PROVED.search(render(whole(notes), strict=strict))


@each_open
@each_command
def test_junit_does_not_pass_what_is_open(notes, whole):
    totals = ElementTree.fromstring(to_junit(whole(notes)))
    assert sum(int(totals.get(kind)) for kind in ("skipped", "failures", "errors")) == 1


@each_open
@each_command
def test_github_is_told_of_what_is_open(notes, whole):
    assert to_annotations(whole(samples.notes("proved", "assumed"))) == ""
    assert len(to_annotations(whole(notes)).splitlines()) == 1


def test_steps_without_an_annotation_share_one_notice():
    (notice,) = to_annotations(samples.notes("proved", "tested", "unread", "unread")).splitlines()
    assert notice == "::notice title=mlverify%3A not proved::3 steps are not proved: 1 tested, 2 unread"
