"""Includes point one way."""

import re
from pathlib import Path

import pytest
from support import ROOT

# A part may include itself and the layers above it here, but not the others of its own layer.
LAYERS = [
    ["base", "kernel"],
    ["format", "graph"],
    ["import", "pass", "program"],
    ["lower", "plan", "runtime", "emit"],
    ["backend"],
    ["driver"],
    ["library"],
    ["cli"],
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def part_of(file: Path, root: Path) -> str:
    folders = file.resolve().relative_to(root.resolve()).parts
    return folders[1] if folders[0] == "src" else folders[0]


def violations(root: Path) -> list[str]:
    found = []
    for file in sorted([*root.glob("src/**/*.[ch]"), *root.glob("cli/**/*.[ch]")]):
        part = part_of(file, root)
        assert part in DEPTH, f"give {part} a place in LAYERS"
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE):
            places = [file.parent / name, root / "src" / name]
            other = next((part_of(place, root) for place in places if place.exists()), part)
            if other != part and DEPTH[other] >= DEPTH[part]:
                found.append(f"{file.relative_to(root)} includes {name}")
    return found


def test_includes_point_one_way() -> None:
    assert violations(ROOT) == []


@pytest.mark.parametrize(
    ("part", "line"),
    [
        ("kernel", '#include "base/a.h"'),
        ("kernel", "#  include <base/a.h>"),
        ("base", '#include "../graph/a.h"'),
        ("format", '#include "graph/a.h"'),
    ],
)
def test_a_wrong_include_is_found(part: str, line: str, tmp_path: Path) -> None:
    for folder in ["base", "kernel", "format", "graph"]:
        (tmp_path / "src" / folder).mkdir(parents=True)
        (tmp_path / "src" / folder / "a.h").write_text(line if folder == part else "")
    assert len(violations(tmp_path)) == 1
