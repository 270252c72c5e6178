import pytest

from verify.cli import main
from verify.cli.commands import COMMANDS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty repository as the working folder, outside any CI system."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_ACTIONS", "GITHUB_WORKSPACE", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def mlverify(capfd):
    """Run a command line in this process, and return its exit code, standard output and standard error."""

    def run(*arguments):
        return main(arguments), *capfd.readouterr()

    return run


@pytest.fixture
def engine(monkeypatch):
    """Have every command return, raise or call the outcome given. The result lists the options of each call."""

    def install(outcome):
        calls = []

        def command(options, progress):
            calls.append(options)
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome(progress) if callable(outcome) else outcome

        for name in COMMANDS:
            monkeypatch.setitem(COMMANDS, name, command)
        return calls

    return install
