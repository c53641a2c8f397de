"""How models and tensors are encoded, and what a bad one is told."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import (
    PROGRAM,
    Array,
    Model,
    assert_outputs,
    check,
    execute,
    inspect,
    load_outputs,
    nnweld,
    oracle,
    refusal,
    run,
    save_inputs,
)
from support.damage import check_survival

DTYPES = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]


def extremes(dtype: str) -> Array:
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.array([[True, False, True]])
    limits = np.finfo(dtype) if kind == "f" else np.iinfo(dtype)
    return np.array([[limits.min, 1, limits.max]], dtype)


def holding(tensor: TensorProto) -> Model:
    m = Model()
    m.graph.initializer.append(tensor)
    return m.output(m.Identity(tensor.name))


def rectifier() -> Model:
    m = Model()
    return m.output(m.Relu(m.input("x", [2, 3]), name="act"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_raw_and_typed_tensors(dtype: str) -> None:
    array = extremes(dtype)
    raw = numpy_helper.from_array(array, "w")
    for tensor in (raw, helper.make_tensor("w", raw.data_type, array.shape, array.flatten())):
        assert_outputs(run(holding(tensor)), [array], tolerance=0)


@pytest.mark.parametrize("name", ["w", "ww", "www", "wwww"])
def test_weights_at_every_alignment(name: str) -> None:
    m = Model()
    m.graph.initializer.append(numpy_helper.from_array(m.random(3, 5), name))
    m.graph.name = name[:1]
    check(m.output(m.MatMul(m.input("x", [2, 3]), name)))


def test_a_tensor_must_fill_its_shape() -> None:
    tensor = numpy_helper.from_array(np.zeros(3, np.float32), "w")
    tensor.dims[0] = 4
    assert "tensor 'w': float32[4] takes 16 bytes, but the file has 12" in refusal(holding(tensor))
    tensor.dims[:] = [2**31 - 1] * 3
    assert "limit" in refusal(holding(tensor))


def test_other_types_matter_only_if_used() -> None:
    words = TensorProto(name="w", data_type=TensorProto.STRING, dims=[1], string_data=[b"word"])
    assert "the element type string is not supported" in refusal(holding(words))
    m = rectifier()
    m.graph.initializer.append(words)
    assert_outputs(run(m), [np.maximum(m.feeds[0], 0)])


VALUES = np.arange(4, dtype=np.float32)


def external(folder: Path, **entries: str) -> Path:
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=VALUES.shape)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=value)
    return holding(tensor).save(folder / "model.onnx")


@pytest.mark.parametrize("offset", [0, 3, 8])
def test_external_data(tmp_path: Path, offset: int) -> None:
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(bytes(offset) + VALUES.tobytes() + b"more")
    for length in ({}, {"length": "16"}):
        model = external(tmp_path, location="data/w.bin", offset=str(offset), **length)
        assert_outputs(run(model, inputs=[]), [VALUES])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "absent.bin"}, "'absent.bin' is missing; put that file beside the model"),
        ({"location": "w.bin", "offset": "4"}, "'w.bin' is cut short"),
        ({"location": "w.bin", "offset": "9" * 30}, "'w.bin' is cut short"),
        ({"location": "w.bin", "offset": "-4"}, "'-4' is no offset or length"),
        ({"location": "w.bin", "length": "8"}, "takes 16 bytes, but the file has 8"),
    ],
)
def test_bad_external_data(tmp_path: Path, entries: dict[str, str], message: str) -> None:
    (tmp_path / "w.bin").write_bytes(VALUES.tobytes())
    assert message in refusal(external(tmp_path, **entries))


def test_external_data_stays_in_the_folder(tmp_path: Path) -> None:
    folder, outside = tmp_path / "model", tmp_path / "model.bin"
    folder.mkdir()
    outside.write_bytes(VALUES.tobytes())
    (folder / "link.bin").symlink_to(outside)
    for location in ("../model.bin", str(outside), "link.bin"):
        assert "outside the model's folder" in refusal(external(folder, location=location))


def test_a_file_for_each_tensor_needs_few_descriptors(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Sum(m.input("x", [4]), *(m.weight(4) for _ in range(200))))
    path, expected = tmp_path / "model.onnx", oracle(m)
    options = {"all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(m.proto(), path, save_as_external_data=True, **options)
    command = (PROGRAM, "run", path, *save_inputs(m.feeds, tmp_path), "-o", tmp_path)
    execute("prlimit", "--nofile=100", *command)
    assert_outputs(load_outputs(tmp_path), expected)


def test_a_model_and_its_data_may_be_links_into_one_folder(tmp_path: Path) -> None:
    store, view = tmp_path / "store", tmp_path / "view"
    store.mkdir()
    view.mkdir()
    (store / "blob").write_bytes(VALUES.tobytes())
    (view / "w.bin").symlink_to(store / "blob")
    (view / "model.onnx").symlink_to(external(store, location="w.bin"))
    assert_outputs(run(view / "model.onnx", inputs=[]), [VALUES])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file or directory; check the path"),
        (b"", "the file is empty; download"),
        (b"<!DOCTYPE html>\n<html>Not found</html>", "an HTML page"),
        (b"Not found", "not a model that nnweld reads; check"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04archive/data.pkl", "export the model to ONNX"),
        (numpy_helper.from_array(VALUES).SerializeToString(), "not a model that nnweld reads"),
    ],
)
def test_files_that_are_no_model(tmp_path: Path, content: bytes | None, message: str) -> None:
    path = tmp_path / "model.onnx"
    if content is not None:
        path.write_bytes(content)
    [line] = refusal(path).splitlines()
    assert message in line
    assert str(path) in line


def test_a_model_cut_anywhere_is_told_so(tmp_path: Path) -> None:
    whole = rectifier().proto().SerializeToString()
    path = tmp_path / "model.onnx"
    for size in range(2, len(whole)):
        path.write_bytes(whole[:size])
        assert "cut short" in refusal(path), size


def test_a_damaged_model_is_refused_or_read(tmp_path: Path) -> None:
    m = Model()
    x = m.Conv(m.input("x", [1, 2, 4]), m.weight(2, 2, 1), pads=[1, 1])
    whole = m.output(m.Reshape(x, [0, -1])).proto().SerializeToString()
    path = tmp_path / "model.onnx"
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        check_survival("inspect", path)


def test_nodes_out_of_order() -> None:
    m = Model()
    x = m.input("x", [3])
    m.output(m.Sub(m.Exp(m.Neg(x)), m.Abs(x)))
    m.graph.node.reverse()
    check(m)


def test_all_unsupported_operators_are_listed_at_once() -> None:
    m = Model()
    x = m.Frobnicate(m.input("x", [3], declared=[3, None]), name="first")
    x = m.Relu(m.Frobnicate(x, name="se\x1bcond"), domain="com.example", name="third")
    message = refusal(m.output(*m.Twiddle(x, name="", outputs=["y"])))
    assert message.splitlines()[1:] == [
        "  Frobnicate, in 'first', 'se\\x1bcond'",
        "  com.example.Relu, in 'third'",
        "  Twiddle, in 'Twiddle:y'",
    ]


def test_an_unnamed_node_is_named_by_its_output() -> None:
    m = Model()
    m.output(*m.Relu(m.input("x", [3]), name="", outputs=["y"]))
    assert [step["nodes"] for step in inspect(m)["steps"]] == [["Relu:y"]]


BAD_NODES: list[tuple[Callable[[Model, str], str], str]] = [
    (lambda m, x: m.Relu(x, slope=2), "(Relu): the attribute 'slope' is not supported"),
    (lambda m, x: m.Elu(x, alpha=2), "the attribute 'alpha' has the wrong type"),
    (lambda m, x: m.Concat(x, x), "the attribute 'axis' is missing"),
    (lambda m, x: m.Pad(x, [0] * 8, mode="mirror"), "mode='mirror' is not supported"),
    (lambda m, x: m.Relu(x, x), "it has 2 inputs, but takes at most 1"),
    (lambda m, x: m.Add(x), "its input 1 is missing"),
    (lambda m, x: m.Sum(x, None, x), "its input 1 is missing"),
    (lambda m, x: m.Add(x, "ghost"), "(Add): nothing defines tensor 'ghost'"),
    (lambda m, x: m.Add(x, "y", outputs=["y"])[0], "it depends on its own output"),
    (lambda m, x: m.Relu(x, outputs=[x])[0], "tensor 'x' is defined twice"),
    (lambda m, x: m.Relu(x, outputs=2)[1], "its output 1"),
    (lambda m, x: m.MaxPool(x, kernel_shape=[2, 2], strides=[1, 0]), "an entry below 1"),
    (lambda m, x: m.Conv(x, m.weight(1, 2, 3, 3), kernel_shape=[2, 2]), "not that of the weights"),
    (lambda m, x: m.BatchNormalization(x, *[m.weight(2)] * 4, training_mode=1), "training mode"),
    (lambda m, x: m.ConvTranspose(x, m.weight(2, 1, 1, 1), output_shape=[4, 5]), "too far"),
    (lambda m, x: m.Softmax(x, axis=4), "there is no axis 4"),
    (lambda m, x: m.Transpose(x, perm=[0, 1, 1, 2]), "axis 1 is named twice"),
    (lambda m, x: m.Reshape(x, [5, -1]), "does not divide"),
    (lambda m, x: m.Split(x, [2**63 - 1, 3], outputs=2)[0], "the parts do not add up to 1"),
    (lambda m, x: m.Slice(x, [0], [1], [0], [0]), "a step is zero"),
    (lambda m, x: m.Range(0, 5, 0), "the range has no end"),
    (lambda m, x: m.Einsum(x, equation="abcd->aa"), "label a is unknown or comes twice"),
    (lambda m, x: m.Einsum(x, equation="abbc->a"), "a diagonal's axes differ"),
    (lambda m, x: m.BitCast(x, to=7), "float32 and int64 differ in width"),
    (lambda m, x: m.DFT(x), "a number cannot have 4 parts"),
    (lambda m, x: m.GridSample(x, x), "the grid float32[1x2x4x4] does not fit"),
    (lambda m, x: m.RoiAlign(x, m.weight(2, 4), [0]), "must be int64[2]"),
    (lambda m, x: m.Col2Im(x, [2, 2], [3, 1]), "the window does not fit the image"),
    (lambda m, x: m.DeformConv(x, m.weight(1, 2, 1, 1), m.weight(1, 2, 3, 3)), "not 1x2x4x4"),
    (lambda m, x: m.ScatterElements(x, [[[[0]]]], x), "the updates are not 1x1x1x1"),
    (lambda m, x: m.SoftmaxCrossEntropyLoss(x, [0]), "the labels are not 1x4x4"),
]


@pytest.mark.parametrize(("build", "message"), BAD_NODES, ids=[text for _, text in BAD_NODES])
def test_bad_nodes(build: Callable[[Model, str], str], message: str) -> None:
    m = Model()
    [line] = refusal(m.output(build(m, m.input("x", [1, 2, 4, 4])))).splitlines()
    assert message in line


def test_an_optional_output_that_nothing_reads_does_not_matter() -> None:
    m = Model(11)
    check(m.output(m.Dropout(m.input("x", [1, 2, 4]), outputs=2)[0]))


def test_an_unknown_opset_is_refused() -> None:
    m = rectifier()
    m.opset = 99
    assert "opset 99 is not supported; export the model for opset" in refusal(m)


def test_only_outputs_are_held_to_their_declarations(tmp_path: Path) -> None:
    def notices(element: int, shape: list[int | str]) -> str:
        m = Model()
        [inner] = m.Neg(m.input("x", [2, 3]), outputs=["inner"])
        m.Relu(inner, outputs=["y"])
        m.graph.value_info.append(helper.make_tensor_value_info(inner, TensorProto.INT8, [7]))
        m.graph.output.append(helper.make_tensor_value_info("y", element, shape))
        return nnweld("inspect", m.save(tmp_path / "model.onnx")).stderr

    assert notices(TensorProto.FLOAT, ["rows", 0]) == ""
    wrong = "output 'y' is declared as float32[?x4], but the model computes float32[2x3]"
    assert wrong in notices(TensorProto.FLOAT, ["rows", 4])
    assert "declared as int32[2x3]" in notices(TensorProto.INT32, [2, 3])
