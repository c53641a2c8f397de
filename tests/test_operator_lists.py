"""The manual's lists of operators are what `nnweld operators` prints. `make docs` rewrites them."""

import re
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest
from support import ROOT, nnweld

PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"(<!-- nnweld operators (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def listing(model_format: str) -> str:
    """A paragraph for the operators without a note, and then one for each note."""
    groups = defaultdict(list)
    for line in nnweld("operators", model_format).stdout.splitlines()[1:]:
        name, _, note = line.strip().partition(" ")
        groups[note.strip()].append(f"`{name}`")
    paragraphs = [
        " ".join([f"{note[0].upper()}{note[1:]}:", *names] if note else names)
        for note, names in sorted(groups.items())
    ]
    return "".join(f"\n{textwrap.fill(paragraph, 100)}\n" for paragraph in paragraphs) + "\n"


def refreshed(page: Path) -> str:
    return BLOCK.sub(lambda block: block[1] + listing(block[2]) + block[3], page.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_page_is_stale(page: Path) -> None:
    assert page.read_text() == refreshed(page), "run 'make docs'"


def test_every_format_is_listed_on_some_page() -> None:
    formats = re.findall(r"^(\w+):$", nnweld("operators").stdout, re.MULTILINE)
    manual = "".join(page.read_text() for page in PAGES)
    assert "ONNX" in formats
    assert [name for name in formats if listing(name) not in manual] == []


def test_a_format_is_named_in_any_case() -> None:
    assert "\n  SpatialBN\n" in nnweld("operators", "caffe2").stdout
    assert "SpatialBN" not in nnweld("operators", "CAFFE").stdout
    assert (
        "there is no format 'keras'; name one of" in nnweld("operators", "keras", status=2).stderr
    )
    assert "not an option of operators" in nnweld("operators", "-O0", status=2).stderr


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(refreshed(path))
