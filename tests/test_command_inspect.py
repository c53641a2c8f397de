"""`nnweld inspect`, and --dump-passes."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given, strategies
from support import Model, execute, inspect, nnweld, refusal, require_tool
from support.samples import SMALL_NETWORK_MACS, lookup, model_named, small_network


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


def test_each_step_has_the_weights_that_it_reads(model: Path) -> None:
    steps = inspect(model, "--backend", "ref")["steps"]
    assert [step["weights_bytes"] for step in steps if step["macs"]] == [4 * 4 * 27, 4 * 256 * 5]
    m = Model()
    both = m.weight(8)
    [step] = inspect(m.output(m.Where(m.input("c", np.ones(8, bool)), both, both)), "-O0")["steps"]
    assert step["weights_bytes"] == 4 * 8


def test_html_holds_the_json_and_is_the_same_each_time(model: Path, tmp_path: Path) -> None:
    assert nnweld("inspect", model, "--html", tmp_path / "m.html").stdout == ""
    page = (tmp_path / "m.html").read_text()
    assert nnweld("inspect", model, "--json").stdout in page
    assert nnweld("inspect", model.name, "--html", "-", cwd=tmp_path).stdout == page


@pytest.mark.parametrize("options", [[], ["--optimize", "memory", "--threads", "2"]])
def test_a_profile_adds_the_times_of_bench(model: Path, options: list[str]) -> None:
    options = [*options, "--profile", "--seconds", "0.01"]
    plain, report = inspect(model, *options[:-3]), inspect(model, *options)
    bench = json.loads(nnweld("bench", model, "--json", *options).stdout)
    assert report.keys() == plain.keys() | bench.keys()
    for step, untimed, benched in zip(report["steps"], plain["steps"], bench["steps"], strict=True):
        assert step.items() > untimed.items()
        assert step.keys() == untimed.keys() | benched.keys()
    assert sum(step["share"] for step in report["steps"]) == pytest.approx(1, abs=1e-4)
    text = nnweld("inspect", model, *options).stdout
    assert text.startswith(nnweld("inspect", model, *options[:-3]).stdout + "\nBy step\n")


@pytest.mark.parametrize("target", ["cortex-m4", "acl-neon"])
def test_a_profile_needs_a_target_that_runs_here(model: Path, target: str) -> None:
    message = refusal(model, "--profile", "--target", target)
    assert f"the target {target} cannot run here; leave out --profile" in message


def test_a_profile_names_the_step_that_fails() -> None:
    message = refusal(lookup(1, [0] * 64), "--profile")  # Some of the seeded indices are 1.
    assert "'embedding': an index is out of range" in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--json --html -", "--json and --html do not go together"),
        ("--dot - --html -", "--html and --dot do not go together"),
        ("--dot - --profile", "--profile and --dot do not go together"),
        ("--seconds 1", "add --profile"),
    ],
)
def test_options_that_clash(model: Path, options: str, message: str) -> None:
    assert message in nnweld("inspect", model, *options.split(), status=2).stderr


def test_dump_passes(model: Path, tmp_path: Path) -> None:
    nnweld("inspect", model, "--dump-passes", tmp_path / "passes")
    texts, drawings = (sorted(tmp_path.glob(f"passes/*.{kind}")) for kind in ["txt", "dot"])
    assert [path.stem for path in texts] == [path.stem for path in drawings]
    assert texts[0].name == "000-import.txt"
    assert [int(path.name[:3]) for path in texts] == list(range(len(texts)))
    assert texts[0].read_text().count("\n") > texts[-1].read_text().count("\n")
    assert "relu" in drawn_lines(drawings[0])
    assert drawings[-1].read_text() == nnweld("inspect", model, "--dot", "-").stdout


PIECES = [b'"', b"\\", b"\n", b"\x1b", b"\x7f", b"\xc2\x9b", b"&amp;", b"<b>", b"%s", b"\\N", b"n"]
PIECES += ["é名".encode(), b"\xff", b"\xc3", b"\xed\xa0\x80", b"\\xff", b"x5c", b"\\xyz"]
ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


@given(strategies.lists(strategies.sampled_from(PIECES), min_size=1, max_size=4).map(b"".join))
@example(b"\\xff\xff\\\xff\\x5c\\xf")
@example("é\\".encode() * 20_000)
def test_any_name_stays_text(tmp_path_factory: pytest.TempPathFactory, name: bytes) -> None:
    folder = tmp_path_factory.mktemp("names")
    model = model_named(name, folder)
    spelled = name.decode(errors="backslashreplace")

    as_json, as_text = nnweld("inspect", model, "--json").stdout, nnweld("inspect", model).stdout
    report = json.loads(as_json)
    [given] = report["steps"][0]["nodes"]
    assert given == report["inputs"][0]["name"]
    assert ESCAPE.sub(lambda found: bytes([int(found[1], 16)]), given.encode()) == name
    assert given == spelled or ESCAPE.search(name)
    assert (as_json + as_text).replace("\n", "").isprintable()

    printable = "".join(
        letter if letter.isprintable() else "".join(f"\\x{byte:02x}" for byte in letter.encode())
        for letter in spelled
    )
    assert f"  0  {printable}  " in as_text
    nnweld("inspect", model, "--dot", folder / "m.dot")
    shown = printable if len(printable) <= 60 else "..." + printable[-60:]
    assert drawn_lines(folder / "m.dot").count(shown) == 2
