"""libnnweld: its client in tests/programs/library, and the files that a user gets."""

import ctypes
import locale
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import PROGRAM, ROOT, Model, execute, load_outputs, require_tool, save_inputs
from support.caffe import CaffeNet
from support.caffe2 import Net
from support.opencl import require_device
from support.program import is_sanitized
from support.samples import lookup
from support.tflite import TfliteModel
from support.tools import give_up, only_on_x86

BUILD = PROGRAM.parent
CLIENT = BUILD / "library_client"
HEADER = ROOT / "include" / "nnweld.h"

unless_sanitized = pytest.mark.skipif(is_sanitized(), reason="the sanitizers change the library")


def doubling(size: int) -> np.ndarray:
    return 2 * np.eye(size, dtype=np.float32)


def scale(size: int = 8) -> Model:
    m = Model()
    x = m.input("x0", [1, size], declared=["batch", size])
    return m.output(m.Relu(m.MatMul(x, doubling(size))))


def save_scales(folder: Path) -> None:
    scale().save(folder / "scale.onnx")
    scale(1024).save(folder / "wide.onnx")
    onnx.save(
        scale().proto(),
        folder / "external.onnx",
        save_as_external_data=True,
        location="external.data",
        size_threshold=0,
    )
    for suffix in ("tflite", "circle"):
        t = TfliteModel(circle=suffix == "circle")
        t.output(t.RELU(t.MUL(t.input([1, 8], name="x0"), np.full(8, 2, np.float32))))
        t.save(folder / f"scale.{suffix}")
    caffe = CaffeNet()
    product = "num_output: 8 bias_term: false"
    [y] = caffe.layer("InnerProduct", caffe.input([1, 8]), param=product, weights=[doubling(8)])
    caffe.layer("ReLU", y)
    caffe.save(folder)
    net = Net()
    net.save(folder, ["x0"], [net.Relu(net.FC("x0", doubling(8), np.zeros(8, np.float32)))])


def save_customs(folder: Path) -> None:
    for name, attributes in [
        ("amplify", {"gain": 2.0}),
        ("no_gain", {}),
        ("unread", {"gain": 2.0, "bias": "some"}),
    ]:
        m = Model()
        x = m.input("x", [1, 8], declared=["batch", 8])
        m.output(m.Amplify(x, domain="test", **attributes)).save(folder / f"{name}.onnx")
        t = TfliteModel()
        t.output(t.custom("test.Amplify", t.input([1, 8]), options=dict(attributes)))
        t.save(folder / f"{name}.tflite")
    m = Model()
    x = m.input("x", [3])
    given = {"mode": "all", "axes": [0, -1], "table": np.array([7, 8], np.int16)}
    signs, _ = m.Survey(x, None, 4.0, domain="test", outputs=2, **given)
    shifted = m.Add(x, m.Amplify([10.0], domain="test", gain=2.0))
    _, total = m.Survey(shifted, None, 4.0, domain="test", outputs=2, **given)
    m.output(signs, m.Neg(total)).save(folder / "survey.onnx")


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    save_scales(tmp_path)
    save_customs(tmp_path)
    lookup(3, [0]).save(tmp_path / "lookup.onnx")
    m = Model()
    m.output(m.NonZero(m.input("x", [4]))).save(tmp_path / "nonzero.onnx")
    m = Model()
    y = m.Relu(m.input("x", [2]))
    m.output(y, m.Identity(y), m.Concat(y, m.Neg("x"), axis=0), "x").save(tmp_path / "sharing.onnx")
    t = TfliteModel()
    t.output(t.RELU(t.input([2, 3], np.int8, name="pixels", scale=0.5, zero_point=-3)))
    t.save(tmp_path / "quantized.tflite")
    return tmp_path


@pytest.mark.parametrize("group", ["calls", "files", "memory", "threads"])
def test_client(group: str, folder: Path) -> None:
    execute(CLIENT, group, cwd=folder)


def test_client_on_a_device(folder: Path) -> None:
    require_device()
    execute(CLIENT, "device", cwd=folder)


def test_custom_operators_run_and_compile(folder: Path) -> None:
    execute(CLIENT, "operators", cwd=folder)
    sources = [*folder.glob("out/*.c"), ROOT / "tests" / "programs" / "library" / "kernels.c"]
    strict = ["-Wall", "-Wextra", "-Werror"]
    execute(require_tool("cc"), *strict, *sources, "-lm", "-o", folder / "program")
    inputs = save_inputs([np.array([1, -2, 4], np.float32)], folder)
    execute(folder / "program", "-o", folder / "results", *inputs)
    assert [y.tolist() for y in load_outputs(folder / "results")] == [[True, False, True], -63]


def symbols(*arguments: str | Path) -> set[str]:
    listed = execute(require_tool("nm"), "--format=just-symbols", *arguments).stdout
    return {name.partition("@")[0] for name in listed.split() if not name.endswith(":")}


def test_both_libraries_export_just_the_header() -> None:
    declared = set(re.findall(r"^(?!typedef)\w.*?\b(nnweld_\w+)\(", HEADER.read_text(), re.M))
    assert "nnweld_run" in declared
    assert symbols("--defined-only", "--dynamic", BUILD / "libnnweld.so") == declared
    assert symbols("--defined-only", "--extern-only", BUILD / "libnnweld.a") == declared


@unless_sanitized  # There the guard adds a line to a report.
def test_it_cannot_print_exit_or_allocate_uncounted() -> None:
    used = symbols("--undefined-only", BUILD / "libnnweld.a")
    assert {"malloc", "calloc"} <= used
    assert not used & {
        *["stdout", "stderr", "printf", "puts", "putchar", "perror", "write"],
        *["exit", "_exit", "abort", "__assert_fail"],
        *["realloc", "aligned_alloc", "posix_memalign", "strdup"],
    }


@unless_sanitized
@only_on_x86
def test_the_stripped_library_is_small(tmp_path: Path) -> None:
    compilers = BUILD.glob("CMakeFiles/*/CMakeCCompiler.cmake")
    if not any('_VERSION "12.' in path.read_text() for path in compilers):
        give_up("the figure is for gcc 12")
    execute(require_tool("strip"), "-o", tmp_path / "stripped", BUILD / "libnnweld.so")
    assert (tmp_path / "stripped").stat().st_size < 1_500_000


@unless_sanitized
def test_a_foreign_caller_keeps_its_locale_and_we_ours(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "comma.def").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    localedef = [require_tool("localedef"), "--force", "-i", tmp_path / "comma.def"]
    execute(*localedef, tmp_path / "comma", status=1)  # It warns of the other categories.
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    t = TfliteModel()
    t.output(t.RELU(t.input([2], np.int8, scale=0.5)))
    reports = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)
    def keep(_user: int, text: bytes, _size: int) -> int:
        reports.append(text)
        return 0

    inspect = ctypes.CDLL(str(BUILD / "libnnweld.so")).nnweld_inspect
    path, options = bytes(t.save(tmp_path / "m.tflite")), (ctypes.c_char_p * 2)(b"json")
    locale.setlocale(locale.LC_NUMERIC, "comma")
    try:
        assert inspect(None, path, options, keep, None) == 0
        assert locale.str(0.5) == "0,5"
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")
    assert b'"scale": 0.5' in reports[0]
