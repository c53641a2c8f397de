"""How the two nets of a Caffe2 model are found, read and refused."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_outputs, inspect, refusal, run, shared_folder
from support.caffe2 import Argument, Net, field, operator
from support.damage import check_survival

X = np.array([[-1, 2, 3]], np.float32)
W = np.array([[1, 0, 1], [3, 1, 0]], np.float32)
B = np.array([0.5, 0], np.float32)
SHAPE = ("--shape", "x=1x3")


def dense() -> Net:
    net = Net()
    net.FC("x", W, B, outputs=["y"])
    net.Relu("y", outputs=["y"])
    return net


def test_a_blob_is_what_was_last_written_to_it(tmp_path: Path) -> None:
    net = dense()
    net.Negative("x", outputs=["x"])
    assert_outputs(run(net.save(tmp_path), inputs=[X]), [np.maximum(X @ W.T + B, 0), -X])


def test_inputs_come_in_the_listed_order(tmp_path: Path) -> None:
    net = Net()
    net.Sub("a", "b")
    assert_outputs(run(net.save(tmp_path, ["b", "a"]), inputs=[X, 3 * X]), [2 * X])


@pytest.mark.parametrize(
    "fill",
    [
        operator("ConstantFill", [], ["x"], shape=[1]),
        operator("GivenTensorFill", [], ["x"], shape=[1, 1], values=[0.0]),
        operator("GivenTensorFill", [], ["x"], shape=[1, 3], values=[1.0, 2.0, 3.0]),
    ],
)
def test_an_input_that_the_init_net_fills_is_still_an_input(fill: bytes, tmp_path: Path) -> None:
    net = dense()
    net.init.append(fill)
    assert_outputs(run(net.save(tmp_path), inputs=[X]), [np.maximum(X @ W.T + B, 0)])


def test_a_bias_of_one_zero_is_no_input(tmp_path: Path) -> None:
    net = Net()
    net.init.append(operator("ConstantFill", [], ["bias"], shape=[1]))
    net.FC("x", W[:1], "bias")
    assert_outputs(run(net.save(tmp_path), inputs=[X]), [X @ W[:1].T])


def test_the_init_net_is_found_or_named(tmp_path: Path) -> None:
    model, init = dense().save(tmp_path), tmp_path / "init_net.pb"
    assert "this is a Caffe2 init_net" in refusal(init)
    assert "nothing fills the blob" in refusal(model, "--params", model, *SHAPE)
    moved = init.rename(tmp_path / "small_init.pb")
    assert "init_net.pb'; name its init_net with --params" in refusal(model, *SHAPE)
    assert inspect(model, "--params", moved, *SHAPE)["macs"] == W.size
    assert inspect(model.rename(tmp_path / "small_predict.pb"), *SHAPE)["macs"] == W.size


def test_another_models_init_net_is_refused(tmp_path: Path) -> None:
    net = dense()
    del net.init[1]
    assert "does not fill the weights 'weights_1'" in refusal(net.save(tmp_path), *SHAPE)


def test_an_old_caffemodel_is_no_caffe2_net(tmp_path: Path) -> None:
    layer = field(2, "data") + field(3, "conv") + field(4, "conv") + field(5, 4)
    (tmp_path / "old").write_bytes(field(1, "net") + field(2, layer))
    assert "init_net" not in refusal(tmp_path / "old")


def test_unsupported_operators_are_listed_at_once(tmp_path: Path) -> None:
    net = dense()
    net.BoxWithNMSLimit(net.RoIAlign("y"))
    message = refusal(net.save(tmp_path))
    assert "\n  RoIAlign, in 'RoIAlign:RoIAlign_2_0'\n  BoxWithNMSLimit, in " in message
    assert len(inspect(net.save(tmp_path), "--output", "y", *SHAPE)["outputs"]) == 1


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("Relu", {"slope": 0.5}, "the attribute 'slope' is not supported"),
        ("Dropout", {}, "training mode (is_test=0) is not supported"),
        ("MaxPool", {}, "'kernel' is missing"),
        ("MaxPool", {"kernel": 2, "kernels": [3, 3]}, "'kernel' is given in two ways"),
        ("MaxPool", {"kernel": 2, "pad_t": 1}, "'pad' is given for only some sides"),
        ("MaxPool", {"kernel": 2, "order": "CHWN"}, "order='CHWN' is not supported"),
        ("MaxPool", {"kernel": 2, "legacy_pad": 4}, "legacy_pad=4 is not supported"),
        ("MaxPool", {"kernel": 2.0}, "'kernel' has the wrong type"),
        ("LRN", {"size": 3}, "'alpha' is missing"),
    ],
)
def test_what_is_not_understood_is_refused(
    kind: str, arguments: dict[str, Argument], message: str, tmp_path: Path
) -> None:
    net = Net()
    net.predict.append(operator(kind, ["x"], ["y"], **arguments))
    assert message in refusal(net.save(tmp_path), "--shape", "x=1x2x4x4")


@pytest.mark.parametrize("name", ["predict_net.pb", "init_net.pb"])
def test_damage_never_crashes(name: str, tmp_path: Path) -> None:
    net, rng = Net(), np.random.default_rng(0)
    y = net.Conv("x", np.ones((2, 2, 2, 2), np.float32), B, kernel=2, pads=[1, 0, 1, 0])
    y = net.MaxPool(y, kernel=2, stride=2, legacy_pad=3)
    y = net.Concat(y, net.ChannelShuffle(y, group=2), outputs=2)[0]
    model = net.save(tmp_path, ["x"], [net.Slice(y, starts=[0, 1], ends=[-1, 3])])
    whole = (tmp_path / name).read_bytes()

    def status(data: bytes) -> int:
        (tmp_path / name).write_bytes(data)
        return check_survival("inspect", model, "--shape", "x=1x2x5x5")

    assert status(whole) == 0
    # A net that is cut between two operators is a shorter net.
    ends = set(np.cumsum([len(part) for part in net.predict]).tolist())
    ends = ends | {max(ends) + len(field(7, "x"))} if name == "predict_net.pb" else set()
    assert {status(whole[:size]) for size in range(0, len(whole), 3) if size not in ends} == {1}
    for _ in range(100):
        data = bytearray(whole)
        data[rng.integers(len(data))] = rng.integers(256)
        status(bytes(data))


@pytest.mark.parametrize("name", ["alexnet", "googlenet", "resnet50", "tiny_yolo"])
def test_the_zoo_lacks_only_its_weights(name: str) -> None:
    model = shared_folder("models-without-outputs", f"{name}_caffe2", "predict_net.pb")
    assert "name its init_net with --params" in refusal(model)
