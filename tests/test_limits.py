"""Small files that ask for much time or memory. Each meets a limit of src/base/limits.h."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import Model, ModelLike, acl, build_generated, execute, inspect, nnweld, refusal, run
from support.bodies import Body
from support.caffe import CaffeNet
from support.tflite import TfliteModel, table
from support.tools import ROOT, SKIPS_BUILDING

ONE = np.ones(1, np.float32)


def filled(m: Model, *shape: int) -> str:
    return str(m.ConstantOfShape(list(shape), value=ONE))


def nested_graphs() -> Model:
    m = Model()
    x, test = m.input("x", [1]), m.input("test", [], np.bool_)
    m.output(m.If(test, then_branch=Body().gives(x), else_branch=Body().gives(x)))
    graph = m.graph.node[0].attribute[0].g
    for _ in range(40):
        graph = graph.node.add().attribute.add(type=onnx.AttributeProto.GRAPH).g
    return m


def nine_axes() -> Model:
    m = Model()
    return m.output(m.Reshape(m.input("x", [1]), [1] * 9))


def grown(op: str, *operands: object) -> Callable[[], Model]:
    def build() -> Model:
        m = Model()
        return m.output(m.Add(m.input("x", [1]), m.node(op, *operands)))

    return build


def pool(side: int, taps: int) -> Callable[[], Model]:
    def build() -> Model:
        m = Model()
        x = m.Expand(m.input("x", [1, 1, 1, 1]), [1, 1, side, side])
        return m.output(m.MaxPool(x, kernel_shape=[taps] * 2, pads=[taps - 1] * 4))

    return build


def many_constants() -> Model:
    m = Model()
    x = filled(m, 1 << 22)
    for _ in range(70):
        x = m.Add(x, m.ReduceMax(x))
    return m.output(x)


def long_product() -> Model:
    m = Model()
    x = filled(m, 2048, 2048)
    size = m.Cast(m.ReduceMax(m.MatMul(x, x), axes=[0, 1], keepdims=0), to=onnx.TensorProto.INT64)
    return m.output(m.Expand(m.input("x", [1]), m.Unsqueeze(size, [0])))


def thin_matrices() -> Model:
    """Packing pads each column to a panel."""
    m = Model()
    rows, columns = (m.input(name, [1], declared=[8, 1, 2**26]) for name in "ab")
    return m.output(m.MatMul(rows, m.Reshape(columns, [8, 2**26, 1])))


def many_operations() -> Model:
    m, b = Model(), Body()
    _, goes_on = b.takes_turn()
    parts = b.SplitToSequence(b.takes())
    body = b.gives(goes_on, b.Concat(b.ConcatFromSequence(parts, axis=0), [1.0], axis=0))
    return m.output(m.Loop(1000, True, filled(m, 20_000), body=body))


def growing_loop() -> Model:
    m, b = Model(), Body()
    _, goes_on = b.takes_turn()
    body = b.gives(goes_on, b.Concat(b.takes(), [1.0], axis=0))
    return m.output(m.Loop(1025, True, m.input("x", [1]), body=body))


def calls_that_double(depth: int) -> Callable[[], TfliteModel]:
    def build() -> TfliteModel:
        m = TfliteModel()
        graphs = [m, *(m.subgraph() for _ in range(depth))]
        for g in graphs:
            x = g.input([1])
            if g.index < depth:
                after = {"then_subgraph_index": g.index + 1, "else_subgraph_index": g.index + 1}
                for _ in range(2):
                    x = g.IF(g.constant([True]), x, out=g.tensor(shape=[1]), **after)
            g.output(x)
        return m

    return build


def sparse_weights() -> TfliteModel:
    m = TfliteModel()
    vectors = {"array_segments": [0, 1], "array_indices": [0]}
    level = table(
        "DimensionMetadata",
        format=1,
        **{f"{name}_type": 1 for name in vectors},
        **{name: table("Int32Vector", values=values) for name, values in vectors.items()},
    )
    sparsity = table("SparsityParameters", traversal_order=[0], dim_metadata=[level])
    m.output(m.DENSIFY(m.tensor(shape=[10**9], data=ONE.tobytes(), sparsity=sparsity)))
    return m


def quantized_product() -> TfliteModel:
    m = TfliteModel()
    m.output(m.REDUCE_PROD(m.input([1025], np.int8, scale=0.1), [0]))
    return m


def unary(op: str, *shape: int, **attributes: object) -> Callable[[], Model]:
    def build() -> Model:
        m = Model()
        y = m.node(op, m.input("x", [1], declared=shape), **attributes)
        return m.output(m.SequenceLength(y) if op == "SplitToSequence" else y)

    return build


REFUSALS: dict[str, tuple[Callable[[], ModelLike], str]] = {
    "messages": (nested_graphs, "nests deeper than the limit of 100"),
    "subgraphs": (calls_that_double(65), "deeper than the limit of 64"),
    "nodes": (calls_that_double(40), "limit of 262144 nodes"),
    "operations": (many_operations, "limit of 2097152 operations"),
    "rank": (nine_axes, "limit of 8 axes"),
    "input": (unary("Neg", 2, 10**9 + 1), "limit of 2000000000 elements"),
    "fill": (grown("ConstantOfShape", [50_000] * 2), "limit of 2000000000 elements"),
    "packed": (thin_matrices, "limit of 2000000000 elements"),
    "expand": (grown("Expand", ONE, [2**40]), "limit of"),
    "tile": (grown("Tile", ONE, [10**9]), "allow it with --max-memory"),
    "range": (grown("Range", 0.0, 1e9, 1.0), "more than the limit of"),
    "long-range": (grown("Range", -(2**63), 2**63 - 1, 1), "limit of 2000000000 elements"),
    "window": (grown("HannWindow", 200_000_000), "computing its constants takes more than"),
    "sparse": (sparse_weights, "compiling takes more than the limit of"),
    "folding": (many_constants, "computing its constants takes more than the limit of"),
    "one-fold": (long_product, "over the limits of folding"),
    "padding": (pool(1, 23_000), "with its padding, an image has more than the limit"),
    "work": (pool(10_000, 10_000), "limit of 1e+15 steps"),
    "unrolling": (growing_loop, "limit of 1024 turns"),
    "sequence": (unary("SplitToSequence", 65_537), "limit of 65536 tensors"),
    "determinant": (unary("Det", 1025, 1025), "limit of 1024 rows"),
    "classes": (
        unary("SVMClassifier", 1, 1, domain="ai.onnx.ml", classlabels_ints=range(1025)),
        "limit of 1024 classes",
    ),
    "factors": (quantized_product, "limit of 1024 factors"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_limit(name: str) -> None:
    if name in ("operations", "folding") and SKIPS_BUILDING:
        pytest.skip("the fuzzers meet this limit sooner under the sanitizers")
    build, cause = REFUSALS[name]
    assert cause in refusal(build())


def test_a_pyramid_has_few_levels(tmp_path: Path) -> None:
    net = CaffeNet()
    net.layer("SPP", net.input((1, 1, 4, 4)), param="pyramid_height: 17")
    assert "limit of 16" in refusal(net.save(tmp_path))


def test_a_long_product_of_constants_is_left_to_the_run() -> None:
    m = Model()
    x = filled(m, 512, 512)
    m.output(m.MatMul(x, x))
    assert inspect(m)["macs"] == 512**3
    np.testing.assert_array_equal(run(m)[0], np.full((512, 512), 512))


@pytest.mark.parametrize("options", [(), ("-O0",), ("--backend", "ref")])
def test_a_constant_too_large_to_fold_is_a_view(options: tuple[str, ...]) -> None:
    m = Model()
    row = np.arange(3, dtype=np.float32)
    m.output(m.Add(m.input("x", [1]), m.Tile(row, [1_500_000])))
    np.testing.assert_array_equal(run(m, *options)[0], m.feeds[0] + np.tile(row, 1_500_000))


def test_a_large_arena_is_refused_before_auto_measures_in_it() -> None:
    assert "more than the limit of" in refusal(grown("Tile", ONE, [2 * 10**9])(), "--backend=auto")


@pytest.mark.parametrize(("rows", "streams"), [(1000, True), (10**8, False)])
def test_tall_images_are_not_rehearsed(rows: int, streams: bool) -> None:
    m = Model()
    x = m.input("x", [1], declared=[1, 1, rows, 2])
    for _ in range(4):
        x = m.MaxPool(x, kernel_shape=[3, 1], pads=[1, 0, 1, 0])
    image_bytes = rows * 2 * 4
    memory = inspect(m.output(x), "--optimize", "memory")["memory_bytes"]
    assert (memory < 2 * image_bytes) == streams


def test_max_memory_allows_a_large_arena() -> None:
    report = inspect(grown("Tile", ONE, [10**9])(), "--max-memory", str(10**10))
    assert report["memory_bytes"] > 4 * 10**9


def test_large_inputs_allow_a_large_arena() -> None:
    assert inspect(unary("Neg", 10**9)())["memory_bytes"] > 4 * 10**9


def test_large_files_raise_a_limit_but_many_names_for_one_do_not(tmp_path: Path) -> None:
    (tmp_path / "weights.bin").write_bytes(bytes(10**6))
    m = grown("Tile", ONE, [10**9])()
    for spelling in range(10):
        name = m.constant(ONE)
        tensor = m.graph.initializer[-1]
        onnx.external_data_helper.set_external_data(tensor, "./" * spelling + "weights.bin", 0, 4)
        tensor.ClearField("raw_data")
        m.output(name)
    path = m.save(tmp_path / "model.onnx")
    assert f"limit of {2**31 + 64 * (10**6 + path.stat().st_size + 4)};" in refusal(path)


def endless_loop(folder: Path) -> tuple[Path, Path]:
    """The model and its input."""
    m, b = Model(), Body()
    _, goes_on = b.takes_turn()
    body = b.gives(goes_on, b.takes())
    m.output(m.Loop(None, m.input("goes_on", np.array(True)), [1.0], body=body))
    np.save(folder / "true.npy", m.feeds[0])
    return m.save(folder / "model.onnx"), folder / "true.npy"


def test_a_loop_that_never_ends_is_stopped(tmp_path: Path) -> None:
    result = nnweld("run", *endless_loop(tmp_path), status=1)
    assert "limit of 16777216 turns" in result.stderr


def test_generated_code_stops_it_too(tmp_path: Path) -> None:
    model, goes_on = endless_loop(tmp_path)
    program = build_generated(model, tmp_path, "--target=portable")
    result = execute(program, "-o", tmp_path / "results", goes_on, status=1)
    assert "loops took more turns than the limit" in result.stderr


@acl.thorough
def test_the_class_for_acl_stops_it_too(tmp_path: Path) -> None:
    model, goes_on = endless_loop(tmp_path)
    out = acl.generate(model, tmp_path, "acl-neon", "--main")
    source = out / "net.cpp"  # The emulator would take minutes to reach the real limit.
    source.write_text(source.read_text().replace(", 16777216);", ", 1000);"))
    arguments = ["--weights", out / "net.weights", "-o", tmp_path / "results", goes_on]
    said = acl.emulate(acl.build(out, "acl-neon"), "acl-neon", *arguments, status=1)
    assert "limit of 1000 turns" in said


def test_the_manual_states_every_limit() -> None:
    header = (ROOT / "src/base/limits.h").read_text()
    manual = (ROOT / "docs/limits.md").read_text()
    names = set(re.findall(r"\bNW_[A-Z_]+", header)) - {"NW_BASE_LIMITS_H"}
    assert set(re.findall(r"\bNW_[A-Z_]+", manual)) == names
