"""The author's paragraphs, with the steps set among them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markupsafe import Markup

from verify.findings import FileReport, Passage, Step
from verify.report.mathml import typeset
from verify.report.words import printable

# No raw HTML, and no link or image: nothing of the user's can become an attribute or fetch anything.
_MARKDOWN = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "emphasis", "escape", "heading", "hr", "image", "link", "list", "newline", "table"]
)
_MARKDOWN.add_render_rule("link_open", lambda *_: "")
_MARKDOWN.add_render_rule("link_close", lambda *_: "")
_MARKDOWN.add_render_rule("image", lambda *_: "")
_OPEN, _CLOSE = "\ue000", "\ue001"
_PLACEHOLDER = re.compile(f"{_OPEN}(\\d+){_CLOSE}")


@dataclass(frozen=True)
class Block:
    """A paragraph or a formula that holds no step, or else the steps that stand in one."""

    html: Markup
    steps: list[tuple[int, Step]]
    """Each with its number in the file."""
    inline: bool = False


def blocks(file: FileReport) -> Iterator[Block]:
    """Every step comes once, even one that no passage holds. A displayed formula gives way to its steps."""
    homes: dict[tuple[str | None, int | None, int], int] = {}
    for number, passage in enumerate(file.passages):
        for line in passage.lines:
            if passage.display or (passage.source, passage.cell, line) not in homes:
                homes[passage.source, passage.cell, line] = number
    held, home = defaultdict(list), -1
    for number, step in enumerate(file.steps):
        home = homes.get((step.source, step.cell, step.line), home)
        held[home].append((number, step))
    yield Block(Markup(), held[-1])
    for number, passage in enumerate(file.passages):
        if not passage.display:
            yield Block(_paragraph(passage), held[number], inline=True)
        elif held[number]:
            yield Block(Markup(), held[number])
        else:
            yield Block(Markup('<div class="formula">{}</div>').format(typeset(passage.parts[1], display=True)), [])


def _paragraph(passage: Passage) -> Markup:
    text = "".join(
        f"{_OPEN}{count}{_CLOSE}" if count % 2 else part.replace(_OPEN, "") for count, part in enumerate(passage.parts)
    )
    text = re.sub(r"\\(?:eq)?ref\{([^{}]*)\}", r"(\1)", text)
    html = _MARKDOWN.render("\n".join(map(printable, text.split("\n"))))
    return Markup(_PLACEHOLDER.sub(lambda found: typeset(passage.parts[int(found[1])]), html))
