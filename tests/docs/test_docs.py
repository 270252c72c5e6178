"""The manual's links lead somewhere, it names every option, and a page that goes wrong is noticed."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.docs.conftest import PAGES, run_page
from verify.cli.options import build_parser

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def broken_links(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for target in filter(None, (token.attrs.get("href") or token.attrs.get("src") for token in inline)):
        link = urlsplit(target)
        file = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and not (file.exists() and (not link.fragment or unquote(link.fragment) in anchors(file))):
            yield target


def anchors(page):
    parsed = tokens(page)
    headings = [parsed[count + 1].content for count, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    flags = {f"--{name}" for command in build_parser().commands.values() for name in command.options} - {"--paths"}
    assert {flag for flag in flags if not re.search(rf"(--no-|--){flag[2:]}\b", manual)} == set()


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("```python\nx = 1\n```\n```console\n$ echo a > f\n```\n```python\nassert open('f').read(x) == 'a'\n```", True),
        ("```sh\nfalse\n```\n```console\n$ exit 2  # exits 2\n```", True),
        ("```console\n$ cat > f <<'END'\nwords\nEND\n$ grep -q \\\n  words f\n```", True),
        ("```console\n$ echo a.md:1: refuted: no; exit 1\na.md:1: refuted: no\n```", True),
        ("```console\n$ true\na.md:1: refuted: no\n```", False),
        ("```console\n$ false\n```", False),
        ("```python\nraise ValueError\n```", False),
    ],
)
def test_a_page_that_goes_wrong_is_noticed(tmp_path, text, runs):
    (tmp_path / "page.md").write_text(text)
    assert (run_page(tmp_path / "page.md", tmp_path)[0] == 0) == runs


def test_a_broken_link_is_noticed(tmp_path):
    (tmp_path / "page.md").write_text("# A `b`\n[x](#a-b) [x](page.md#c) ![x](gone.png) [x](https://example.org/a)")
    assert list(broken_links(tmp_path / "page.md")) == ["page.md#c", "gone.png"]
