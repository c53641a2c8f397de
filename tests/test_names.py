"""A model's names stay text in all that nnweld writes. The page has its test with its others."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import assert_outputs, execute, load_outputs, nnweld, require_tool, run, save_inputs
from support.generated import WARNINGS, sources_in
from support.names import FEED, FORMATS, HOSTILE, named_model, shape_options
from support.program import run_generated
from support.tflite import TfliteModel
from support.tools import SKIPS_BUILDING, contents

# What a terminal obeys, and the stand-ins of bytes that are not UTF-8.
NOT_TEXT = re.compile(
    "[\0-\t\v-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\udc80-\udcff]|\nbreak"
)
EXPECTED = [FEED * (index + 2) for index in range(len(HOSTILE))]

formats = pytest.mark.parametrize("form", FORMATS)


def said(*arguments: str | Path, status: int = 0) -> str:
    """Its results, or else its message."""
    result = nnweld(*arguments, status=status)
    assert not NOT_TEXT.search(result.stdout + result.stderr)
    return result.stderr if status else result.stdout


def text_of(path: Path) -> str:
    text = path.read_bytes().decode()
    assert not NOT_TEXT.search(text)
    return text


@formats
def test_results_and_reports(form: str, tmp_path: Path) -> None:
    model = [named_model(form, tmp_path / "model"), *shape_options(form)]
    inputs = save_inputs([FEED] * len(HOSTILE), tmp_path)
    said("run", *model, *inputs, "-o", tmp_path / "out", "--trace", tmp_path / "trace")
    assert_outputs(load_outputs(tmp_path / "out"), EXPECTED)
    assert json.loads(text_of(tmp_path / "trace"))["traceEvents"]
    for command in ("run", "bench --profile --seconds=0.001"):
        assert r"line\x0abreak" in said(*command.split(), *model, *inputs)
    assert r"line\x0abreak" in said("inspect", *model, "--dump-passes", tmp_path / "passes")
    assert {r"\xaeleft" in text_of(path) for path in (tmp_path / "passes").iterdir()} == {True}

    report = json.loads(said("inspect", *model, "--json"))
    spelt = [name.replace("NOT8", r"\xff\xc0\xed\xa0") for name in HOSTILE]
    assert [port["name"] for port in report["inputs"]] == spelt
    assert [port["name"] for port in report["outputs"]] == [f"{name}y" for name in spelt]

    said("inspect", *model, "--dot", tmp_path / "dot")
    drawing = ElementTree.fromstring(execute(require_tool("dot"), "-Tsvg", tmp_path / "dot").stdout)
    assert len(drawing.findall(".//*[@class='node']")) == 3 * len(HOSTILE)
    assert {name for name in spelt if name.isprintable() and 1 < len(name) < 60} <= set(
        drawing.itertext()
    )


@formats
def test_messages(form: str, tmp_path: Path) -> None:
    options = shape_options(form)
    unknown = named_model(form, tmp_path / "unknown", kind=HOSTILE[1] + HOSTILE[4] + "NOT8")
    assert "not supported" in said("inspect", unknown, *options, status=1)
    model = named_model(form, tmp_path / "model")
    assert r"line\x0abreak" in said("inspect", model, *options, "--output=absent", status=1)
    for place in (1, 4, 9, 10):
        feeds = [FEED[:, :1] if index == place else FEED for index in range(len(HOSTILE))]
        message = said("run", model, *options, *save_inputs(feeds, tmp_path), status=1)
        assert "give a tensor of the shape" in message


@formats
def test_a_zero_byte_is_refused(form: str, tmp_path: Path) -> None:
    """Cut there, the two names would be one."""
    message = said("inspect", named_model(form, tmp_path / "m", ["ZERO1", "ZERO2"]), status=1)
    assert re.search(r"zero byte|\\x00", message)


@formats
def test_generated_code(form: str, tmp_path: Path) -> None:
    folder = tmp_path / 'it\'s "déjà vu", 100% $(a) #1'
    model, out = [named_model(form, folder), *shape_options(form)], folder / "out"
    said("compile", *model, "-o", out, "--name=net", "--main", "--depfile", folder / "rule")
    for target in ("acl-neon", "acl-cl"):
        said("compile", *model, "-o", folder / target, "--target", target, "--main")
        sources = [
            text for name, text in contents(folder / target).items() if "weights" not in name
        ]
        assert all(re.fullmatch(rb"[ -~\n]*", text) for text in sources)
    assert "left" not in (folder / "rule").read_text()
    if SKIPS_BUILDING:
        return
    execute(require_tool("c++"), *WARNINGS, "-fsyntax-only", "-x", "c++", out / "net.h")
    hook = tmp_path / "hook.c"
    hook.write_text(
        '#include "net.h"\n#include <stdio.h>\n'
        "void hook(const net_step *step, const void *output, int32_t first, int32_t count) {\n"
        "    if (output && first < count) puts(step->nodes);\n}\n"
    )
    flags = (*WARNINGS, "-trigraphs", "-DNET_HOOK=hook", "-I", out)
    execute(require_tool("cc"), *flags, *sources_in(out), hook, "-lm", "-o", folder / "program")
    inputs = save_inputs([FEED] * len(HOSTILE), folder)
    assert HOSTILE[7] in execute(folder / "program", "-o", folder / "results", *inputs).stdout
    assert_outputs(load_outputs(folder / "results"), EXPECTED)
    assert not NOT_TEXT.search(execute(folder / "program", "--help").stdout)
    if form == "onnx":  # By now, nothing knows the format.
        said("verify", *model, *inputs, "--target=portable")


def test_repeated_and_empty_names_stay_distinct(tmp_path: Path) -> None:
    """TFLite allows both. A name that is given once keeps its tensor."""
    m = TfliteModel()
    names = ["a", "a", "a_2", "", ""]
    m.output(*(m.NEG(m.input([1], name=name), out=m.tensor(name="")) for name in names))
    report = json.loads(said("inspect", m.save(tmp_path / "m.tflite"), "--json"))
    assert [port["name"] for port in report["inputs"]] == [
        "a",
        "a_3",
        "a_2",
        "tensor_6",
        "tensor_8",
    ]
    for outputs in run(m), run_generated(m, "--target=portable", flags=WARNINGS):
        assert_outputs(outputs, [np.negative(feed) for feed in m.feeds])
