"""The fenced blocks of the manual's pages, as a script that follows a page from top to bottom.

| The block              | The script                                                     |
| ```sh                  | Runs it. A page has one shell, so `cd` and `export` last.      |
| ```python              | Runs it after the page's earlier ones, in one process.         |
| ```diff                | Applies it to the sources.                                     |
| ```ANY file=PATH       | Writes it there.                                               |
| Any other language     | Passes over it.                                                |

A comment on the line before a block changes that. `<!-- not run: WHY -->` passes over it.
`<!-- stand-in: PATH -->` takes the text of that file in its place, where stand-ins are wanted.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from .tools import ROOT

PAGES = sorted(
    page
    for pattern in ("*.md", "bench/*.md", "docs/*.md", "examples/*/*.md", "tests/rigs/*.md")
    for page in ROOT.glob(pattern)
)

FENCED = re.compile(
    r"^(?:<!-- (?P<mark>not run|stand-in): (?P<remark>.+) -->\n)?"
    r"```(?P<language>\w*)(?: file=(?P<file>\S+))?\n(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    language: str
    file: str | None
    text: str


def blocks_of(page: Path, stand_ins: bool = True) -> list[Block]:
    """Those that are not marked as not run."""
    blocks = []
    for found in FENCED.finditer(page.read_text()):
        replaced = stand_ins and found["mark"] == "stand-in"
        text = (ROOT / found["remark"]).read_text() if replaced else found["text"]
        if found["mark"] != "not run":
            blocks.append(Block(found["language"], found["file"], text))
    return blocks


def script_of(blocks: list[Block]) -> str:
    """It is empty if there is nothing to do."""
    lines, program = [], ""
    for block in blocks:
        pour = f"printf %s {shlex.quote(block.text)}"
        if block.file:
            lines.append(f"{pour} > {block.file}")
        elif block.language == "sh":
            lines.append(block.text)
        elif block.language == "diff":
            lines.append(f"{pour} | patch --strip=1 --fuzz=0 --force")
        elif block.language == "python":
            program += block.text
    if program:
        lines += [f"printf %s {shlex.quote(program)} > page.py", "python page.py"]
    return "\n".join(lines)


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}
