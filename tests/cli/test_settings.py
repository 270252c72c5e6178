from pathlib import Path

import pytest

from tests.report import samples


def settle(text):
    Path("pyproject.toml").write_text(text, encoding="utf-8")


def test_the_command_line_overrides_a_commands_table_which_overrides_the_top(mlverify, engine):
    calls = engine(samples.notes("tested"))
    settle("[tool.mlverify]\nstrict = true\nseed = 1\n[tool.mlverify.solver]\nseed = 2\nno-save = true\nbudget = 5")
    assert mlverify("notes", "a.md")[0] == 1
    assert mlverify("notes", "a.md", "--no-strict")[0] == 0
    for arguments in (["run"], ["solver", "a.py:f"], ["solver", "a.py:f", "--seed", "3"]):
        mlverify(*arguments)
    assert [call.get("seed") for call in calls] == [None, None, 1, 2, 3]
    assert (calls[-1]["save"], calls[-1]["budget"]) == (None, 5.0)


def test_paths_are_relative_to_the_settings(mlverify, engine, folder, monkeypatch):
    calls = engine(samples.notes("proved"))
    settle('\ufeff[tool.mlverify.notes]\r\npaths = ["notes"]\r\njunit = "out.xml"\r\nexclude = ["old", "notes/a*"]')
    (folder / "deep").mkdir()
    monkeypatch.chdir("deep")
    settle("[project]\nname = 'inner'")
    assert mlverify("notes")[0] == 0
    assert (calls[0]["paths"], calls[0]["exclude"]) == (["../notes"], ["old", "../notes/a*"])
    assert (folder / "out.xml").exists()


def test_settings_outside_the_repository_or_of_other_tools_do_not_count(mlverify, engine, folder, monkeypatch):
    engine(samples.notes("tested"))
    settle("[tool.mlverify]\nstrict = true")
    (folder / "clone/.git").mkdir(parents=True)
    monkeypatch.chdir("clone")
    settle("[tool.other")
    assert mlverify("notes", "a.md")[0] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.mlverify]\nstrikt = true", "unknown key 'strikt' in [tool.mlverify]; did you mean 'strict'?"),
        ("[tool.mlverify]\ntime_limit = 3", "did you mean 'time-limit'?"),
        ("[tool.mlverify.note]\nstrict = true", "did you mean 'notes'?"),
        ("[tool.mlverify.fit]\nstrict = true", "unknown key 'strict' in [tool.mlverify.fit]"),
        ("[tool.mlverify]\nstrict = 'yes'", "strict must be true or false"),
        ("[tool.mlverify]\njobs = 1.5", "jobs: expected a whole number"),
        ("[tool.mlverify]\njobs = true", "jobs must be a number"),
        ("[tool.mlverify]\nmodel = 'svm'", "model must be one of"),
        ("[tool.mlverify]\nnotes = 'a.md'", "notes must be a table"),
        ("[tool.mlverify]\nscheduler = 'tcp://127.0.0.1:1'", "give --scheduler on the command line"),
        ("[tool.mlverify]\nstrict = ", "cannot read the settings"),
        ("[tool]\nmlverify = 1", "must be a table"),
    ],
)
def test_bad_settings_are_refused_by_name(mlverify, engine, text, message):
    calls = engine(samples.notes("proved"))
    settle(text)
    code, _, err = mlverify("notes", "a.md")
    assert (code, calls) == (2, [])
    assert err.startswith("mlverify: pyproject.toml: ")
    assert message in err
