"""How options and input files settle a model's inputs and outputs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, load_tensor, numpy_helper
from support import (
    Model,
    assert_outputs,
    check,
    inspect,
    load_outputs,
    nnweld,
    refusal,
    run,
    save_inputs,
)
from support.npy import npy

Declared = Sequence[int | str | None]


def declaring(**inputs: Declared) -> Model:
    m = Model()
    return m.output(*[m.Neg(m.input(name, [1], declared=dims)) for name, dims in inputs.items()])


def shapes(m: Model, *options: str) -> list[list[int]]:
    return [port["shape"] for port in inspect(m, *options)["inputs"]]


@pytest.mark.parametrize("spelling", ["batch", "?", None, -1, 0])
def test_open_dimensions(tmp_path: Path, spelling: int | str | None) -> None:
    leading = declaring(x=[spelling, 3])
    assert shapes(leading) == [[1, 3]]
    assert "'x' is taken as 1" in nnweld("inspect", leading.save(tmp_path / "m.onnx")).stderr

    inner = declaring(x=[None, 3, spelling])
    [line] = refusal(inner).splitlines()
    assert "--shape x=1x3xN" in line
    assert ("--dim batch=N" in line) == (spelling == "batch")
    assert shapes(inner, "--shape", "x=2x3x5") == [[2, 3, 5]]
    feed = inner.random(4, 3, 2)
    assert_outputs(run(inner, inputs=[feed]), [-feed])


def test_an_input_of_unknown_rank() -> None:
    m = declaring(x=[1])
    m.graph.input[0].type.tensor_type.ClearField("shape")
    assert "--shape x=" in refusal(m)
    assert shapes(m, "--shape", "x=2x3") == [[2, 3]]


def test_a_name_settles_every_axis_that_has_it() -> None:
    m = declaring(a=["batch", "length"], b=[2, "batch", "length"])
    assert shapes(m, "--dim", "length=5") == [[1, 5], [2, 1, 5]]
    assert shapes(m, "--shape", "a=3x4") == [[3, 4], [2, 3, 4]]
    assert shapes(m, "--shape", "a=3x4", "--shape", "b=2x3x6") == [[3, 4], [2, 3, 6]]


def test_question_marks_are_unrelated() -> None:
    m = declaring(a=[1, "?", "?"], b=[1, "?"])
    assert "--shape b=1xN" in refusal(m, "--shape", "a=1x2x3")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--shape y=1x3", "--shape names 'y', which is not an input; the model's inputs are: 'x'"),
        ("--shape x=1x4", "input 'x' is float32[?x3], but --shape gives 1x4"),
        ("--shape x=3", "input 'x' is float32[?x3], but --shape gives 3"),
        ("--dim n=2 --shape x=4x3", "input 'x' is float32[2x3], but --shape gives 4x3"),
        ("--dim rows=2", "named dimensions: 'n'"),
        ("--dim n=2 --dim n=3", "--dim names 'n' twice"),
        ("--output z", "--output names 'z', which is not a tensor"),
        ("--params weights", "leave out --params"),
    ],
)
def test_options_that_do_not_fit(options: str, message: str) -> None:
    assert message in refusal(declaring(x=["n", 3]), *options.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good.npy", "no file is given for 'b'; give one for each of the model's inputs: 'a', 'b'"),
        ("b=good.npy", "no file is given for 'a'"),
        ("good.npy good.npy good.npy", "too many input files (3)"),
        ("good.npy c=good.npy", "'c', which is not an input; the model's inputs are: 'a', 'b'"),
        ("a=good.npy a=good.npy", "input 'a' is given twice"),
        ("good.npy wide.npy", "'wide.npy' holds float32[2x4]; give a tensor of the shape ?x3"),
    ],
)
def test_files_that_do_not_fit(tmp_path: Path, arguments: str, message: str) -> None:
    np.save(tmp_path / "good.npy", np.zeros((2, 3), np.float32))
    np.save(tmp_path / "wide.npy", np.zeros((2, 4), np.float32))
    model = declaring(a=[None, 3], b=[None, 3]).save(tmp_path / "m.onnx")
    [line] = nnweld("run", model, *arguments.split(), status=1, cwd=tmp_path).stderr.splitlines()
    assert message in line


def test_files_without_a_name_fill_the_gaps_in_order(tmp_path: Path) -> None:
    m = declaring(a=[1], b=[1], c=[1])
    a, b, c = save_inputs(m.feeds, tmp_path)
    nnweld("run", m.save(tmp_path / "m.onnx"), b, c, f"a={a}", "-o", tmp_path)
    assert_outputs(load_outputs(tmp_path), [-feed for feed in m.feeds])


def test_a_shape_that_hangs_on_an_input_names_it(tmp_path: Path) -> None:
    m = Model()
    x, rows = m.input("x", [2, 6]), m.input("rows", np.array([3]))
    m.output(m.Reshape(m.Neg(x), m.Concat(rows, [-1], axis=0)))
    assert refusal(m).endswith("fix it with --const rows=FILE\n")
    option = f"rows={save_inputs(m.feeds, tmp_path)[1]}"
    assert shapes(m, "--const", option) == [[2, 6]]
    assert_outputs(run(m, "--const", option, inputs=m.feeds[:1]), [-m.feeds[0].reshape(3, 4)])


def test_an_initializer_listed_as_an_input_is_a_constant() -> None:
    m = Model()
    w = m.weight(3)
    m.graph.input.append(helper.make_tensor_value_info(w, TensorProto.FLOAT, [3]))
    check(m.output(m.Sub(m.input("x", [2, 3]), w)))


def test_output_drops_what_follows() -> None:
    m = Model()
    negated = m.Neg(m.input("x", [3]))
    m.output(m.Frobnicate(negated))
    assert_outputs(run(m, "--output", negated, "--output", "x"), [-m.feeds[0], m.feeds[0]])


CUBE = np.arange(24, dtype=np.int32).reshape(2, 3, 4) * 1001


def npy_with(header: str) -> bytes:
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + CUBE.tobytes()


def copy_through(folder: Path, content: bytes, *options: str, status: int = 0) -> str:
    m = Model()
    model = m.output(*m.Identity(m.input("x", CUBE), outputs=["y"])).save(folder / "m.onnx")
    (folder / "tensor").write_bytes(content)
    return nnweld("run", model, folder / "tensor", "-o", folder, *options, status=status).stderr


TENSOR_FILES = {
    "version 2": npy(CUBE, 2),
    "version 3": npy(CUBE, 3),
    "fortran": npy(np.asfortranarray(CUBE)),
    "big-endian": npy(CUBE.astype(">i4")),
    "fortran and big-endian": npy(np.asfortranarray(CUBE.astype(">i4"))),
    "terse": npy_with('{"shape":(2,3,4,),"fortran_order":False,"descr":"<i4"}'),
    "spaced": npy_with(" { 'descr' : '=i4' ,\n'shape' : ( 2L , 3L , 4L ) , 'fortran_order':False}"),
    "onnx": numpy_helper.from_array(CUBE).SerializeToString(),
}


@pytest.mark.parametrize("form", TENSOR_FILES)
def test_tensor_files(tmp_path: Path, form: str) -> None:
    copy_through(tmp_path, TENSOR_FILES[form])
    assert (tmp_path / "output_0.npy").read_bytes() == npy(CUBE)


def test_writing_an_onnx_tensor(tmp_path: Path) -> None:
    copy_through(tmp_path, npy(CUBE), "--format", "pb")
    assert load_tensor(tmp_path / "output_0.pb") == numpy_helper.from_array(CUBE, "y")


BAD_TENSOR_FILES = [
    (b"", "the file is empty"),
    (b"1, 2, 3\n", "neither a .npy file nor an ONNX tensor"),
    (npy(CUBE)[:9], "cut short"),
    (npy(CUBE)[:40], "cut short"),
    (npy(CUBE)[:-1], "cut short"),
    (TENSOR_FILES["onnx"][:-1], "cut short"),
    (npy(CUBE) * 2, "save one array to a file"),
    (npy(CUBE.astype(np.complex64)), "holds '<c8', not plain numbers"),
    (npy_with("{'descr': '<i4', 'shape': (24,)}"), "header is damaged"),
    (npy_with(f"{{'descr':'<i4','fortran_order':True,'shape':({2**62 + 24},)}}"), "cut short"),
]


@pytest.mark.parametrize(
    ("content", "message"), BAD_TENSOR_FILES, ids=[text for _, text in BAD_TENSOR_FILES]
)
def test_bad_tensor_files(tmp_path: Path, content: bytes, message: str) -> None:
    [line] = copy_through(tmp_path, content, status=1).splitlines()
    assert message in line
    assert str(tmp_path / "tensor") in line
