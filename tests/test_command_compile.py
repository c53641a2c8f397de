"""`nnweld compile`: its options, its last line, and the name that it chooses."""

import re
import subprocess
from pathlib import Path

import pytest
from support import (
    PROGRAM,
    Model,
    assert_outputs,
    execute,
    inspect,
    nnweld,
    oracle,
    require_tool,
    run_generated,
    save_inputs,
)
from support.samples import difference, small_network
from support.tools import builds_code

ISO_HEADERS = (
    "assert complex ctype errno fenv inttypes iso646 locale math setjmp signal stdalign stdarg "
    "stdatomic stdbool stddef stdint stdio stdlib string threads time uchar wchar wctype"
)
# Generated code may be built in the compiler's default dialect, where these declare more.
INCLUDED_HEADERS = "errno math signal stdarg stddef stdint stdio stdlib string sys/stat"


def chosen_name(file: str, folder: Path) -> str:
    difference().save(folder / file)
    return nnweld("compile", "-o", "out", "--", file, cwd=folder).stdout.split(":")[0]


def test_the_last_line_gives_the_cost(tmp_path: Path) -> None:
    model = small_network().save(tmp_path / "m.onnx")
    report = inspect(model)
    result = nnweld("compile", model, "-o", tmp_path / "out", "--name", "Net")
    assert result.stdout == (
        f"Net: {report['memory_bytes']:,} bytes of RAM, {report['weights_bytes']:,} bytes of "
        f"weights, {report['macs']:,} multiply-adds\n"
    )
    assert result.stderr == ""
    header = (tmp_path / "out" / "Net.h").read_text()
    assert re.search(rf"#define NET_MEMORY_BYTES +{report['memory_bytes']}\D", header)


def test_it_writes_into_the_working_folder_by_default(tmp_path: Path) -> None:
    small_network().save(tmp_path / "m.onnx")
    nnweld("compile", "m.onnx", cwd=tmp_path)
    assert (tmp_path / "m.h").exists()
    assert not (tmp_path / "m.weights").exists()
    assert not any("int main(" in path.read_text() for path in tmp_path.glob("*.c"))
    nnweld("compile", "m.onnx", "--weights", "file", "--main", cwd=tmp_path)
    assert (tmp_path / "m.weights").exists()
    assert any("int main(" in path.read_text() for path in tmp_path.glob("*.c"))


def test_const_leaves_the_other_inputs(tmp_path: Path) -> None:
    model = difference()
    first, _ = save_inputs(model.feeds, tmp_path)
    outputs = run_generated(model, "--const", f"a={first}", inputs=model.feeds[1:])
    assert_outputs(outputs, oracle(model))


def test_a_refused_model_makes_no_folder(tmp_path: Path) -> None:
    m = Model()
    m.output(m.NoSuchOperator(m.input("x", [2]))).save(tmp_path / "m.onnx")
    result = nnweld("compile", "m.onnx", "-o", "a/b", "--dump-passes", "c", status=1, cwd=tmp_path)
    assert "NoSuchOperator" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]


def test_the_folder_is_a_file(tmp_path: Path) -> None:
    model = small_network().save(tmp_path / "m.onnx")
    result = nnweld("compile", model, "-o", model, status=1)
    assert f"cannot write '{model}'" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("resnet50.onnx", "resnet50"),
        ("ResNet-50 (v1.5).onnx", "resnet_50_v1_5"),
        ("swin_t.onnx", "swin_t"),
        ("vit_l.onnx", "vit_l"),
        ("no_extension", "no_extension"),
        ("__hidden__.onnx", "hidden"),
        ("-x.onnx", "x"),
        ("3d.onnx", "model_3d"),
        ("名前.onnx", "unnamed"),
        (".onnx", "unnamed"),
        ("a" * 200 + ".onnx", "a" * 64),
        ("float.onnx", "model_float"),
        ("class.onnx", "model_class"),
        ("main.onnx", "model_main"),
        ("features.onnx", "model_features"),
        ("logf.onnx", "model_logf"),
        ("nw_copy.onnx", "model_nw_copy"),
        ("printf.onnx", "model_printf_net"),
    ],
)
def test_default_name(file: str, name: str, tmp_path: Path) -> None:
    assert chosen_name(file, tmp_path) == name
    assert (tmp_path / "out" / f"{name}.h").exists()


@pytest.mark.parametrize("name", ["3d", "a-b", "../up", "_x", "é", "int", "time", "nw"])
def test_an_unusable_name_is_bad_usage(name: str) -> None:
    assert "--name takes an identifier" in nnweld("compile", "m", "--name", name, status=2).stderr


@pytest.mark.parametrize(
    ("names", "dialect"),
    [(ISO_HEADERS, "-std=c11"), (INCLUDED_HEADERS, "-std=gnu11")],
    ids=["iso", "included"],
)
@builds_code
def test_all_that_the_c_library_declares_is_avoided(
    names: str, dialect: str, tmp_path: Path
) -> None:
    """Each word of the standard headers is tried, and the compiler judges those that we accept."""
    cc, source = require_tool("cc"), tmp_path / "names.c"
    includes = "".join(f"#include <{header}.h>\n" for header in names.split())
    source.write_text(includes)
    headers = execute(cc, dialect, "-E", "-dD", "-P", source).stdout
    words = set(re.findall(r"\b[a-zA-Z]\w*", headers))
    assert {"memcpy", "size_t", "sinf"} <= words
    # An accepted name gets as far as the missing model.
    statuses = {
        word: subprocess.run(
            [PROGRAM, "compile", tmp_path / "absent", "--name", word], capture_output=True
        ).returncode
        for word in words
    }
    assert set(statuses.values()) == {1, 2}
    accepted = [word for word, status in statuses.items() if status == 1]
    uses = "".join(f"typedef struct {word} {{ int a; }} {word};\n" for word in accepted)
    source.write_text(includes + uses)
    execute(cc, dialect, "-fsyntax-only", source)
