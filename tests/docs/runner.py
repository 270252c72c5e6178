"""Run the fenced blocks of one Markdown page, in order, in the working folder."""

import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from markdown_it import MarkdownIt

COMMAND = re.compile(
    r"""^\$[ ](?P<command>.*<<\s*['"]?(?P<end>\w+).*\n(?s:.*?)^(?P=end)$ | (?:.*\\\n)*.*)
    (?P<shown>(?:\n(?!\$[ ]).*)*)""",
    re.MULTILINE | re.VERBOSE,
)
FAULT = re.compile(r"\b(?:refuted|failed|fragile|not certified)[:.]|steps? (?:is|are) wrong|\b\d+ failed")


def expected_code(command, shown):
    if stated := re.search(r"# exits (\d+)", command):
        return int(stated[1])
    return 2 if shown.lstrip().startswith("mlverify: ") else 1 if FAULT.search(shown) else 0


def run_console(block):
    for found in COMMAND.finditer(block):
        done = subprocess.run(found["command"], shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        wanted = expected_code(found["command"], found["shown"])
        if done.returncode != wanted or "Traceback (most recent call last)" in done.stderr:
            sys.exit(f"{done.stdout}{done.stderr}\n$ {found['command']}\nexited {done.returncode}, expected {wanted}")


def run_page(page):
    # As at Python's prompt: the working folder can be imported from, and definitions belong to __main__.
    sys.path.insert(0, "")
    prompt = sys.modules["__main__"] = ModuleType("__main__")
    for token in MarkdownIt().parse(page.read_text("utf-8")):
        if token.type == "fence" and token.info.strip() == "python":
            exec(compile("\n" * (token.map[0] + 1) + token.content, str(page), "exec"), vars(prompt))
        elif token.type == "fence" and token.info.strip() == "console":
            run_console(token.content)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
