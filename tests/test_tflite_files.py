"""TFLite and Circle files: how they store tensors, their ports, and what is refused."""

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from support import (
    Array,
    assert_outputs,
    check,
    inspect,
    load_outputs,
    model_path,
    nnweld,
    oracle,
    refusal,
    run,
    save_inputs,
    shared_folder,
)
from support.damage import check_survival
from support.tflite import RELU, TANH, Tensor, TfliteModel, table, type_code


def shifted(circle: bool = False, **fields: object) -> TfliteModel:
    m = TfliteModel(circle=circle)
    m.output(m.ADD(m.input([2, 3], name="x", **fields), m.weight(3), out=m.tensor(name="y")))
    return m


def test_open_sizes_follow_the_input() -> None:
    m = shifted(shape_signature=[-1, 3])
    check(m, inputs=[m.random(5, 3)])
    assert inspect(m)["inputs"][0]["shape"] == [1, 3]
    assert inspect(m, "--shape", "x=7x3")["outputs"][0]["shape"] == [7, 3]
    assert "--shape x=2xN" in refusal(shifted(shape_signature=[2, -1]))


def test_output_stops_before_unsupported_operators_which_are_all_listed() -> None:
    m = TfliteModel()
    y = m.NEG(m.input([4]), out=m.tensor(name="negated"))
    m.output(m.custom("Mine", m.MATRIX_DIAG(y, out=m.tensor(name="a")), out=m.tensor(name="b")))
    assert "\n  MATRIX_DIAG, in 'a'\n  Mine, in 'b'" in refusal(m)
    assert_outputs(run(m, "--output", "negated"), [-m.feeds[0]])


def test_tensors_may_share_a_name() -> None:
    m = TfliteModel()
    a, b = m.input([3], name="same"), m.input([3], name="same")
    m.output(m.SUB(a, b, out=m.tensor(name="same")), m.DIV(a, b, out=m.tensor(name="same")))
    check(m)
    assert [port["name"] for port in inspect(m)["inputs"]] == ["same", "same_2"]


def sparse(m: TfliteModel, dense: Array, block: int, index_type: str) -> Tensor:
    """Rows are dense. Each holds some blocks of `block` columns."""
    blocks = dense.reshape(len(dense), -1, block)
    kept = blocks.any(axis=2)
    member = ["Int32Vector", "Uint16Vector", "Uint8Vector"].index(index_type) + 1
    columns = table(
        "DimensionMetadata",
        format=1,
        array_segments_type=member,
        array_segments=table(index_type, values=[0, *kept.sum(axis=1).cumsum().tolist()]),
        array_indices_type=member,
        array_indices=table(index_type, values=kept.nonzero()[1].tolist()),
    )
    levels = [table("DimensionMetadata", dense_size=len(dense)), columns]
    levels += [table("DimensionMetadata", dense_size=block)] * (block > 1)
    sparsity = table(
        "SparsityParameters",
        traversal_order=list(range(len(levels))),
        block_map=[1] * (block > 1),
        dim_metadata=levels,
    )
    return m.tensor(dense.dtype, dense.shape, data=blocks[kept].tobytes(), sparsity=sparsity)


@pytest.mark.parametrize(
    ("block", "index_type"), [(1, "Uint8Vector"), (4, "Uint16Vector"), (2, "Int32Vector")]
)
def test_sparse_float16_weights(block: int, index_type: str) -> None:
    m = TfliteModel()
    kept = np.repeat(m.random(3, 200 // block) > 0.5, block, axis=1)
    dense = m.random(3, 200, dtype=np.float16) * kept
    m.output(m.DEQUANTIZE(m.DENSIFY(sparse(m, dense, block, index_type)), out=np.float32))
    assert_outputs(run(m), [dense.astype(np.float32)], 0)
    check(m, tolerance=0)


def test_int4_weights() -> None:
    m = TfliteModel()
    m.output(m.CAST(m.tensor("int4", [3], data=bytes([0x87, 0x0F])), out=np.int32))
    assert_outputs(run(m), [np.array([7, -8, -1], np.int32)])


def test_buffers_after_the_flatbuffer(tmp_path: Path) -> None:
    m = shifted()
    wanted = oracle(m)
    buffer, offset = m.root.buffers[1], 1001
    data = buffer.data.tobytes()
    buffer.data, buffer.offset, buffer.size = None, offset, len(data)
    path = tmp_path / "large.tflite"
    path.write_bytes(m.encode().ljust(offset) + data)
    assert_outputs(run(path, inputs=m.feeds), wanted)
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut short" in refusal(path)


def test_untidy_files_load(tmp_path: Path) -> None:
    """Only the old byte for the operator, a list's scales on axis 3, and an archive at the end."""
    m = TfliteModel()
    m.output(m.MUL(m.input([3]), m.weight(3)))
    wanted = oracle(m)
    m.root.operatorCodes[0].builtinCode = 0
    m.constant([1, 2], scale=[0.5, 0.25], axis=3)
    path = tmp_path / "named.onnx"
    path.write_bytes(m.encode() + b"PK\3\4labels")
    assert_outputs(run(path, inputs=m.feeds), wanted)


def quantized_ports() -> TfliteModel:
    m = TfliteModel()
    x = m.input([6], np.int8, name="x", scale=0.5, zero_point=-3)
    m.output(m.RESHAPE(x, [2, 3], out=m.tensor(np.int8, name="y", scale=0.25, zero_point=7)))
    return m


def test_ports_show_their_quantization(tmp_path: Path) -> None:
    path = quantized_ports().save(tmp_path / "net.tflite")
    report = inspect(path)
    ports = report["inputs"] + report["outputs"]
    assert [(port["scale"], port["zero_point"]) for port in ports] == [(0.5, -3), (0.25, 7)]
    assert "scale 0.5, zero point -3" in nnweld("inspect", path).stdout
    nnweld("compile", path, "-o", tmp_path)
    header = (tmp_path / "net.h").read_text()
    for macro in ("X_SCALE 0.500000000f", "X_ZERO_POINT (-3)", "Y_ZERO_POINT (7)"):
        assert macro in header
    assert "scale" not in inspect(shifted())["inputs"][0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("as_constant", [False, True])
def test_a_float_file_is_quantized(dtype: type, as_constant: bool, tmp_path: Path) -> None:
    path = quantized_ports().save(tmp_path / "net.tflite")
    (file,) = save_inputs([np.array([0, 0.25, -0.25, 1.1, 900, -900], dtype)], tmp_path)
    given = ["--const", f"x={file}"] if as_constant else [str(file)]
    notice = nnweld("run", path, *given, "-o", tmp_path).stderr
    assert "quantized for input 'x': int8, scale 0.5, zero point -3" in notice
    assert "2 of its 6 numbers are out of range" in notice
    assert_outputs(load_outputs(tmp_path), [np.array([[-3, -2, -4], [-1, 127, -128]], np.int8)])


def test_bench_quantizes_too_but_other_integers_are_refused(tmp_path: Path) -> None:
    path = quantized_ports().save(tmp_path / "net.tflite")
    reals, integers = save_inputs([np.zeros(6, np.float32), np.zeros(6, np.uint8)], tmp_path)
    assert "is quantized" in nnweld("bench", path, reals).stderr
    assert "convert it to int8" in nnweld("run", path, integers, status=1).stderr


def package(folder: Path, manifest: str) -> Path:
    (folder / "pkg" / "metadata").mkdir(parents=True)
    (folder / "pkg" / "metadata" / "MANIFEST").write_text(manifest)
    for place in (folder / "pkg" / "né t.circle", folder / "outside.circle"):
        shifted(circle=True).save(place)
    return folder / "pkg"


def test_nnpackage(tmp_path: Path) -> None:
    manifest = {"major-version": "1", "configs": [], "x": [1.5, None], "models": ["né t.circle"]}
    path, m = package(tmp_path, json.dumps(manifest, indent=2)), shifted()
    assert_outputs(run(path, inputs=m.feeds), oracle(m))
    nnweld("compile", f"{path}/", "-o", tmp_path)
    assert (tmp_path / "pkg.h").exists()


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ('{"models": []}', 'no "models"'),
        ('{"models": ["../outside.circle"]}', "not in the package"),
        ('{"models": ["absent.circle"]}', "not in the package"),
        ('{"models": ["a", "b"], "model-connect": [{}]}', "a pipeline"),
        ('{"models": ["a" "b"]}', "byte 16 should be a comma"),
        ('{"models": ["a', "a closing quote"),
        ("[" * 1000, "nests deeper than the limit of 100"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_nnpackage(manifest: str, cause: str, tmp_path: Path) -> None:
    assert cause in refusal(package(tmp_path, manifest))


def give_options(m: TfliteModel, code: int, name: str, **fields: int) -> None:
    node = m.fields.operators[0]
    node.builtinOptionsType, node.builtinOptions = code, table(name, **fields)


FAULTS: dict[str, Callable[[TfliteModel], object]] = {
    "version 4 of the schema": lambda m: setattr(m.root, "version", 4),
    "has no graph": lambda m: m.root.subgraphs.clear(),
    "tensor 9 of 3": lambda m: m.fields.outputs.append(9),
    "buffer 5 of 2": lambda m: setattr(m.fields.tensors[1], "buffer", 5),
    "operator 1 of 1": lambda m: setattr(m.fields.operators[0], "opcodeIndex", 1),
    "builtin 999": lambda m: setattr(m.root.operatorCodes[0], "builtinCode", 999),
    "takes 16 bytes, but the file has 12": lambda m: setattr(m.fields.tensors[1], "shape", [4]),
    "before anything defines it": lambda m: setattr(m.fields.tensors[1], "buffer", 0),
    "the type string": lambda m: setattr(m.fields.tensors[1], "type", type_code("string")),
    "an output of int32": lambda m: setattr(m.fields.tensors[2], "type", type_code(np.int32)),
    "input 1 is missing": lambda m: m.fields.operators[0].inputs.pop(),
    "2 outputs, but gives 1": lambda m: m.fields.operators[0].outputs.append(m.tensor().index),
    "a fused tanh": lambda m: give_options(m, 11, "AddOptions", fused_activation_function=TANH),
    "activation number 5": lambda m: give_options(m, 11, "AddOptions", fused_activation_function=5),
    "option 'field 0'": lambda m: give_options(m, 21, "MulOptions", fused_activation_function=RELU),
    "3 scales do not fit": lambda m: m.tensor(np.int8, [2, 2], scale=[1, 2, 3]),
    "zero point, 200, is beyond int8": lambda m: m.tensor(np.int8, scale=1, zero_point=200),
    "a change of scale": lambda m: m.output(
        m.REDUCE_MAX(m.input([3], np.int8, scale=1), 0, out=m.tensor(np.int8, scale=2))
    ),
    "its scale is nan": lambda m: m.tensor(np.int8, scale=np.nan),
    "option 'extra'": lambda m: m.output(
        m.custom("BatchMatMulV2", [[1.0]], [[1.0]], options={"extra": 1})
    ),
    "not a FlexBuffers map": lambda m: m.output(
        m.custom("BatchMatMulV2", [[1.0]], [[1.0]], options=b"abc")
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(cause: str) -> None:
    m = shifted()
    FAULTS[cause](m)
    assert cause in refusal(m)


def test_circle_with_channels_first_is_refused(tmp_path: Path) -> None:
    """The newest schema has dropped the field, so an older one writes it."""
    builder = flatbuffers.Builder()
    model = import_module("circle_schema.v0_6.circle.Model").ModelT.InitFromPackedBuf(
        shifted(circle=True).encode(), 0
    )
    model.subgraphs[0].dataFormat = 1
    builder.Finish(model.Pack(builder), b"CIR0")
    (tmp_path / "model.circle").write_bytes(builder.Output())
    assert "CHANNELS_FIRST is not supported" in refusal(tmp_path / "model.circle")


def test_a_node_without_outputs_is_refused() -> None:
    m = TfliteModel()
    x = m.input([2], np.int8, scale=0.1)
    m.QUANTIZE(x, out=[])
    m.output(x)
    assert "it has no output" in refusal(m)


def test_cut_and_scrambled_files_never_crash(tmp_path: Path) -> None:
    m = TfliteModel()
    x = m.CONV_2D(m.input([1, 4, 4, 2]), m.weight(2, 1, 1, 2), None, stride_w=1, stride_h=2)
    x = m.STRIDED_SLICE(m.PAD(x, [[0, 0], [1, 1], [0, 0], [0, 0]]), [0], [1], [1], end_mask=1)
    weights = m.DENSIFY(sparse(m, np.eye(2, dtype=np.float32), 2, "Uint8Vector"))
    m.output(m.custom("BatchMatMulV2", x, weights, options={"adj_y": True}))
    whole = m.encode()
    inspect(m)
    path, refused = tmp_path / "model.tflite", 0
    for turn in range(300):
        content = bytearray(whole[: m.rng.integers(8, len(whole) - 8)] if turn < 50 else whole)
        content[m.rng.integers(len(content))] = m.rng.choice([0, 1, 4, 127, 255])
        path.write_bytes(content)
        status = check_survival("inspect", path)
        assert status == 1 or turn >= 50, turn
        refused += status
    assert refused > 100


@pytest.mark.parametrize(
    "path",
    [
        "keyword_scrambled_svdf/model.tflite",
        "training_metadata_circle/model.circle",
    ],
)
def test_models_without_outputs(path: str) -> None:
    assert inspect(shared_folder("models-without-outputs", path))["steps"]


def test_a_real_loop_whose_shape_changes_is_refused() -> None:
    """Its body transposes a 2x3 matrix and multiplies it by another."""
    message = refusal(shared_folder("models-without-outputs", "while_circle", "model.circle"))
    assert "(WHILE): value 2 is float32[2x3], and then float32[3x3]" in message


def test_a_shape_other_than_the_declared_one_gets_a_notice(tmp_path: Path) -> None:
    m = TfliteModel()
    x = m.input([2, 3], shape_signature=[-1, 3])
    m.output(m.ABS(m.TRANSPOSE(x, [1, 0], out=m.tensor(shape=[3, 1], name="turned"))))
    path = model_path(m, tmp_path)
    for shape in ("1x3", "4x3"):
        assert nnweld("inspect", path, "--shape", f"t0_0={shape}").stderr == ""
    message = nnweld("inspect", path, "--shape", "t0_0=2x3").stderr
    assert "'turned' (TRANSPOSE): it gives 3x2, but the file declares 3x1" in message
    check(m)


def test_options_without_a_table_are_zero() -> None:
    """So the schema's default for pot_scale_int16 does not hold."""
    m = TfliteModel()
    a, b = (m.input([64], np.int16, scale=scale) for scale in (2**-10, 2**-11))
    m.output(m.ADD(a, b), m.ADD(a, b, pot_scale_int16=True))
    check(m)


def test_a_custom_operator_is_not_the_builtin_of_its_name() -> None:
    m = TfliteModel()
    m.output(m.custom("RMS_NORM", m.input([2]), m.weight(2), options={"epsilon": 2.0}))
    assert "custom RMS_NORM, in" in refusal(m)


def test_any_tensor_may_be_state() -> None:
    m = TfliteModel()
    total = m.ADD(m.input([2]), m.input([2], name="before"), out=m.tensor(name="after"))
    m.output(m.NEG(total))
    assert_outputs(run(m, "--state", "after=before", inputs=m.feeds[:1]), [-m.feeds[0]])


@pytest.mark.parametrize(("dtype", "scale"), [(np.int8, [0.1, 0.2]), (np.float32, 0.1)])
def test_zero_points_that_tensorflow_lite_drops_are_refused(dtype: type, scale: object) -> None:
    m = TfliteModel()
    weights = m.constant(m.random(2, 3, dtype=np.int8), scale=scale, zero_point=5)
    m.output(m.FULLY_CONNECTED(m.input([1, 3], dtype, scale=0.5), weights))
    assert "a zero point in these int8 weights is not supported" in refusal(m)
