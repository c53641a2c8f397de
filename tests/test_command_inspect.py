"""`nnweld inspect`, and --dump-passes."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, strategies
from support import Model, execute, inspect, nnweld, require_tool
from support.samples import SMALL_NETWORK_MACS, small_network


@pytest.fixture
def model(tmp_path: Path) -> Path:
    return small_network().save(tmp_path / "m.onnx")


def drawn_lines(file: Path) -> list[str]:
    """The text that Graphviz draws."""
    result = execute(require_tool("dot"), "-Tsvg", file)
    assert result.stderr == ""
    return [item.text or "" for item in ElementTree.fromstring(result.stdout).findall(".//{*}text")]


def test_json(model: Path) -> None:
    report = inspect(model, "--target", "avx2")
    assert report["target"] == "avx2"
    assert report["inputs"] == [{"name": "image", "dtype": "float32", "shape": [1, 3, 8, 8]}]
    assert report["outputs"] == [{"name": "scores", "dtype": "float32", "shape": [1, 5]}]
    assert report["macs"] == sum(step["macs"] for step in report["steps"]) == SMALL_NETWORK_MACS
    assert report["weights_bytes"] >= 4 * (4 * 27 + 256 * 5)
    assert report["memory_bytes"] > report["arena_bytes"] >= report["lower_bound_bytes"]
    assert report["lower_bound_bytes"] >= 4 * (3 * 64 + 4 * 64)

    [conv] = [step for step in report["steps"] if "conv" in step["nodes"]]
    assert conv["nodes"] == ["conv", "relu"]
    assert (conv["backend"], conv["dtype"], conv["shape"]) == ("cpu", "float32", [1, 8, 8, 4])
    dense = report["steps"][-1]
    assert conv["offset"] != dense["offset"]
    assert max(conv["offset"] + 4 * 256, dense["offset"] + 4 * 5) <= report["arena_bytes"]


def test_backend_is_reported(model: Path) -> None:
    assert {step["backend"] for step in inspect(model, "--backend", "ref")["steps"]} == {"ref"}


def test_level_zero_fuses_nothing(model: Path) -> None:
    steps = inspect(model, "-O0")["steps"]
    assert [step["nodes"] for step in steps if "relu" in step["nodes"]] == [["relu"]]


def test_text_agrees_with_json(model: Path) -> None:
    report = inspect(model)
    inputs, outputs, steps, totals = nnweld("inspect", model).stdout.split("\n\n")
    assert inputs == "Inputs\n  0  image  float32[1x3x8x8]"
    assert outputs == "Outputs\n  0  scores  float32[1x5]"
    rows = [line.split() for line in steps.splitlines()[2:]]
    assert [(row[1], row[4]) for row in rows] == [
        (step["kernel"], f"{step['offset']:,}") for step in report["steps"]
    ]
    keys = ["memory_bytes", "arena_bytes", "lower_bound_bytes", "weights_bytes", "macs"]
    assert re.findall(r" (\d[\d,]*)", totals) == [f"{report[key]:,}" for key in keys]


def test_dot(model: Path, tmp_path: Path) -> None:
    assert nnweld("inspect", model, "--dot", tmp_path / "m.dot").stdout == ""
    source = (tmp_path / "m.dot").read_text()
    assert {"image", "conv, relu", "scores"} <= set(drawn_lines(tmp_path / "m.dot"))
    boxes = set(re.findall(r"^  (\w+\d) \[", source, re.MULTILINE))
    edges = re.findall(r"(\w+) -> (\w+)", source)
    assert {end for edge in edges for end in edge} == boxes
    assert len(edges) == len(boxes) - 1
    assert nnweld("inspect", model, "--dot", "-").stdout == source


def test_dot_replaces_neither_a_link_nor_a_pipe(model: Path, tmp_path: Path) -> None:
    file, link, pipe = tmp_path / "file", tmp_path / "link", tmp_path / "pipe"
    file.touch()
    link.symlink_to(file)
    os.mkfifo(pipe)
    nnweld("inspect", model, "--dot", link)
    assert link.is_symlink()
    assert file.read_text().startswith("digraph")
    assert "cannot write" in nnweld("inspect", model, "--dot", pipe, status=1).stderr
    assert pipe.is_fifo()


def test_dump_passes(model: Path, tmp_path: Path) -> None:
    nnweld("inspect", model, "--dump-passes", tmp_path / "passes")
    texts, drawings = (sorted(tmp_path.glob(f"passes/*.{kind}")) for kind in ["txt", "dot"])
    assert [path.stem for path in texts] == [path.stem for path in drawings]
    assert texts[0].name == "000-import.txt"
    assert [int(path.name[:3]) for path in texts] == list(range(len(texts)))
    assert texts[0].read_text().count("\n") > texts[-1].read_text().count("\n")
    assert "relu" in drawn_lines(drawings[0])
    assert drawings[-1].read_text() == nnweld("inspect", model, "--dot", "-").stdout


def model_named(name: bytes, folder: Path) -> Path:
    """Its input and its node have this name. Protobuf itself writes only UTF-8."""
    stand_in = "@" * len(name)
    m = Model()
    m.output(*m.Relu(m.input(stand_in, [2]), name=stand_in, outputs=["y"]))
    length = m.graph.input[0].SerializeToString()[1:].split(b"@")[0]
    source = m.proto().SerializeToString()
    path = folder / "m.onnx"
    path.write_bytes(source.replace(length + stand_in.encode(), length + name))
    return path


PIECES = [b'"', b"\\", b"\n", b"\x1b", b"\x7f", b"\xc2\x9b", b"&amp;", b"<b>", b"%s", b"\\N", b"n"]
PIECES += ["é名".encode(), b"\xff", b"\xc3", b"\xed\xa0\x80"]


@given(strategies.lists(strategies.sampled_from(PIECES), min_size=1, max_size=4).map(b"".join))
@example("é\\".encode() * 20_000)
def test_any_name_stays_text(tmp_path_factory: pytest.TempPathFactory, name: bytes) -> None:
    folder = tmp_path_factory.mktemp("names")
    model = model_named(name, folder)
    spelled = name.decode(errors="backslashreplace")

    as_json, as_text = nnweld("inspect", model, "--json").stdout, nnweld("inspect", model).stdout
    report = json.loads(as_json)
    assert [report["inputs"][0]["name"]] == report["steps"][0]["nodes"] == [spelled]
    assert (as_json + as_text).replace("\n", "").isprintable()

    printable = "".join(
        letter if letter.isprintable() else "".join(f"\\x{byte:02x}" for byte in letter.encode())
        for letter in spelled
    )
    assert f"  0  {printable}  " in as_text
    nnweld("inspect", model, "--dot", folder / "m.dot")
    shown = printable if len(printable) <= 60 else "..." + printable[-60:]
    assert drawn_lines(folder / "m.dot").count(shown) == 2
