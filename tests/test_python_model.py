"""nnweld.load(), and the shapes, values and state of its model's runs."""

import gc
import os
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import Case, Model, assert_outputs, oracle, run, shared_folder
from support.caffe import CaffeNet
from support.package import nnweld
from support.samples import difference, lookup, small_network
from support.tflite import TfliteModel

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Port, F32 = nnweld.Port, np.dtype(np.float32)


def convolution() -> Model:
    m = Model()
    x = m.input("image", [1, 3, 8, 8], declared=["batch", 3, "height", None])
    return m.output(*m.Conv(x, m.weight(4, 3, 5, 5), outputs=["y"]))


def reshaping() -> Model:
    m = Model()
    x, shape = m.input("x", [2, 6], declared=["n", 6]), m.input("shape", np.array([3, -1]))
    return m.output(m.Reshape(m.Neg(x), shape))


def running_sum() -> onnx.ModelProto:
    m = Model()
    x, total = (m.input(name, [1], declared=["n"]) for name in ("x", "total"))
    [after] = m.Add(x, total, outputs=["after"])
    return m.output(m.Identity(after), after).proto()


def test_a_model_comes_from_a_path_bytes_or_a_proto(tmp_path: Path) -> None:
    m = small_network()
    path = m.save(tmp_path / os.fsdecode(b"it's = \xc3\xa9 \xff.onnx"))
    content = path.read_bytes()
    for given in (path, str(path), content, bytearray(content), memoryview(content), m.proto()):
        model = nnweld.load(given, threads=2)
        assert model.inputs == (Port("image", F32, (1, 3, 8, 8)),)
        assert model.outputs == (Port("scores", F32, (1, 5)),)
        assert_outputs(model.run(*m.feeds), oracle(m))
    assert repr(model) == "<nnweld.Model 'image': float32 (1, 3, 8, 8) -> 'scores': float32 (1, 5)>"
    with pytest.raises(TypeError, match="a path, bytes or an ONNX ModelProto"):
        nnweld.load(3)


def test_inputs_go_by_order_or_by_name_and_outputs_are_fresh() -> None:
    m = difference()
    model, (a, b) = nnweld.load(m.proto()), m.feeds
    [first], [second] = model.run(a, b), model.run({"b": a, "a": b})
    model.close()
    assert_outputs([first, second], [a - b, b - a])
    assert first.flags.owndata and first.flags.writeable


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([0], r"too few arrays \(1\); give an array for each of the model's inputs: 'a', 'b'"),
        ([0, 0, 0], "too many arrays"),
        ([{"a": 0}], "'b' is lacking"),
        ([{"a": 0, "c": 0}], "there is no input 'c'"),
        ([{"a": 0, "b": 0, "c": 0}], "there is no input 'c'"),
        ([np.ones((2, 3)), np.ones(3)], r"'b' has the shape \(2, 3\), but its array has \(3,\)"),
        ([np.ones((2, 3)), np.ones((3, 2))], r"but its array has \(3, 2\)"),
        ([[[1], [2, 3]], 0], "not an array"),
    ],
)
def test_wrong_arrays_are_refused(arrays: list, message: str) -> None:
    with pytest.raises(nnweld.UsageError, match=message):
        nnweld.load(difference().proto()).run(*arrays)


def test_faults_are_reported_at_load_even_with_open_shapes(tmp_path: Path) -> None:
    content = convolution().proto().SerializeToString()
    unknown, unread, external = convolution(), Model(), tmp_path / "external.onnx"
    unknown.output(unknown.Frobnicate("y"))
    unread.output(unread.Relu(unread.input("x", [2]), slope=1.0))
    onnx.save(convolution().proto(), external, save_as_external_data=True, location="data")
    (tmp_path / "data").unlink()
    for model, message in [
        (tmp_path / "absent.onnx", "absent.onnx"),
        (b"", "empty"),
        (content[: len(content) // 2], "cut short"),
        (unknown.proto(), "Frobnicate"),
        (unread.proto(), "slope"),
        (external, "external data 'data' is missing"),
    ]:
        with pytest.raises(nnweld.Error, match=message) as caught:
            nnweld.load(model)
        assert not isinstance(caught.value, nnweld.UsageError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thread": 2}, "no option 'thread'"),
        ({"threads": 0}, "from 1 to 64"),
        ({"plans": "many"}, "a count of 1 or more"),
        ({"optimize": "size"}, "speed or memory"),
        ({"shape": {"image": (1, 3, -1, 8)}}, "image=1x3x-1x8"),
        ({"const": "x=x.npy"}, "a mapping"),
        ({"input": "x.npy"}, r"give the arrays to run\(\)"),
        ({"output": "y\0z"}, "zero character"),
    ],
)
def test_wrong_options_are_refused(options: dict, message: str) -> None:
    with pytest.raises(nnweld.UsageError, match=message):
        nnweld.load(convolution().proto(), **options)


def test_options_mirror_the_commands(tmp_path: Path) -> None:
    m = small_network()
    tuned = {"backend": "ref", "optimize": "memory", "no_winograd": True, "O": 0, "device": None}
    model = nnweld.load(m.proto(), output=["features", "scores"], **tuned)
    assert [port.shape for port in model.outputs] == [(1, 4, 8, 8), (1, 5)]
    assert_outputs(model.run(*m.feeds)[1:], oracle(m))

    m = difference("a", "b=c")
    np.save(tmp_path / "b.npy", m.feeds[1])
    for value in (m.feeds[1], m.feeds[1].tolist(), tmp_path / "b.npy"):
        model = nnweld.load(m.proto(), const={"b=c": value})
        assert [port.name for port in model.inputs] == ["a"]
        assert_outputs(model.run(m.feeds[0]), oracle(m))

    m = convolution()
    assert nnweld.load(m.proto(), shape={"image": (2, 3, 6, 7)}).outputs[0].shape == (2, 4, 2, 3)
    model = nnweld.load(m.proto(), dim={"batch": 2})
    assert model.inputs[0].shape == (2, 3, "height", None)
    with pytest.raises(nnweld.UsageError, match="but its array has"):
        model.run(*m.feeds)


@pytest.mark.parametrize("plans", [1, 8])
def test_arrays_settle_open_shapes(plans: int) -> None:
    m = convolution()
    model = nnweld.load(m.proto(), plans=plans)
    assert model.inputs == (Port("image", F32, ("batch", 3, "height", None)),)
    for shape in [(1, 3, 8, 8), (2, 3, 5, 9), (1, 3, 8, 8), (0, 3, 6, 6), (3, 3, 7, 5)]:
        x = m.random(*shape)
        assert_outputs(model.run(x), oracle(m, [x]))
    with pytest.raises(nnweld.Error, match="Conv"):
        model.run(m.random(1, 3, 2, 2))
    assert_outputs(model.run(x), oracle(m, [x]))


def test_a_plan_is_made_once_while_it_is_recent() -> None:
    m = Model()
    y = m.Neg(m.input("x", [1], declared=["n"]))
    m.graph.output.append(onnx.helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, [9]))
    model = nnweld.load(m.proto(), plans=3)
    with pytest.warns(nnweld.Notice) as notices:  # Each new plan gives one.
        for size in (1, 2, 1, 3, 2, 1, 3):
            model.run(m.random(size))
    assert [str(notice.message)[-10:] for notice in notices] == [f"float32[{n}]" for n in (1, 2, 3)]
    assert {notice.filename for notice in notices} == {__file__}
    with pytest.raises(nnweld.Notice):
        model.run(m.random(4))
    assert model.run(np.ones(4))[0].tolist() == [-1] * 4


def test_a_shape_may_hang_on_a_value() -> None:
    m = reshaping()
    model = nnweld.load(m.proto(), plans=2)
    assert [port.name for port in model.inputs] == ["x", "shape"]
    for rows, shape in [(2, [3, -1]), (2, [4, 3]), (4, [4, -1]), (2, [3, -1]), (2, [3, -1])]:
        x = m.random(rows, 6)
        assert_outputs(model.run(x, shape), [-x.reshape(shape)])
    with pytest.raises(nnweld.Error, match="Reshape"):
        model.run(x, [5, 5])


def test_an_output_may_take_its_size_from_the_data() -> None:
    m = Model()
    model = nnweld.load(m.output(m.NonZero(m.input("x", [2, 2]))).proto())
    assert model.outputs[0].shape == (None, None)
    for x in (np.eye(2), np.zeros((2, 2)), np.ones((2, 2)), [[0, 0], [3, 0]]):
        assert_outputs(model.run(x), [np.array(np.nonzero(x))])


def test_a_run_that_fails_leaves_the_model_usable() -> None:
    m = lookup(3, [2])
    model = nnweld.load(m.proto())
    with pytest.raises(nnweld.Error, match="'embedding': an index is out of range"):
        model.run([3])
    assert_outputs(model.run([2]), oracle(m))


def test_state_lasts_until_a_reset_and_is_never_dropped_silently() -> None:
    model = nnweld.load(running_sum(), state={"after": "total"})
    assert [model.run([x])[0].tolist() for x in (1, 2)] == [[1], [3]]
    with pytest.raises(nnweld.UsageError, match=r"call reset\(\) first"):
        model.run([1, 1])
    assert model.run([4])[0].tolist() == [7]
    assert pickle.loads(pickle.dumps(model)).run([4])[0].tolist() == [4]
    model.reset()
    assert [model.run([1, 2])[0].tolist() for _ in range(2)] == [[1, 2], [2, 4]]
    with pytest.raises(nnweld.UsageError, match="reset"):
        model.run([1])
    model.reset()
    assert model.run([5])[0].tolist() == [5]


def test_closing_or_dropping_a_model_stops_its_threads() -> None:
    def threads() -> set[Path]:
        return set(Path("/proc/self/task").iterdir())

    m, before = convolution(), threads()
    with nnweld.load(m.proto(), threads=2) as model:
        model.run(*m.feeds)
        dropped = nnweld.load(small_network().proto(), threads=2)
        started = threads() - before
        assert len(started) == (2 if os.cpu_count() > 1 else 0)
    del dropped
    gc.collect()
    assert not started & threads()
    model.close()
    for call in (lambda: model.run(*m.feeds), lambda: pickle.dumps(model)):
        with pytest.raises(nnweld.UsageError, match="closed"):
            call()


def test_a_file_that_is_written_over_changes_nothing(tmp_path: Path) -> None:
    m = convolution()
    model = nnweld.load(m.save(tmp_path / "m.onnx"))
    difference().save(tmp_path / "m.onnx")
    assert_outputs(model.run(*m.feeds), oracle(m))


def test_caffe_takes_any_size_and_its_params_as_bytes(tmp_path: Path) -> None:
    net, kernel = CaffeNet(), np.full((1, 1, 1, 1), 3, np.float32)
    param = "num_output: 1 kernel_size: 1 bias_term: false"
    net.layer("Convolution", net.input([1, 1, 2, 2]), param=param, weights=[kernel])
    path = net.save(tmp_path)
    model = nnweld.load(path.read_bytes(), params=path.with_suffix(".caffemodel").read_bytes())
    assert model.run(np.ones((1, 1, 1, 3)))[0].tolist() == [[[[3, 3, 3]]]]


def test_tflite_gives_its_quantization() -> None:
    t = TfliteModel()
    t.output(t.RELU(t.input([2, 3], np.int8, name="pixels", scale=0.5, zero_point=-3)))
    model = nnweld.load(t.encode())
    assert model.inputs == (Port("pixels", np.dtype(np.int8), (2, 3), 0.5, -3),)
    assert (model.outputs[0].scale, model.outputs[0].zero_point) == (0.5, -3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_models_need_no_options_and_pickle() -> None:
    folders = [*shared_folder("models").glob("*/"), *shared_folder("edge-cases").glob("*/")]
    assert folders
    for case in map(Case, sorted(folders)):
        model = pickle.loads(pickle.dumps(nnweld.load(case.model)))
        outputs = model.run(*case.inputs)
        assert_outputs(outputs, run(case.model, inputs=case.inputs), tolerance=0)
        assert len(outputs) == len(model.outputs), case.folder
