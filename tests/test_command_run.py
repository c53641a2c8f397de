"""`nnweld run`, and the options that shape a model."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from support import (
    TARGETS,
    Array,
    Model,
    assert_outputs,
    check,
    inspect,
    load_outputs,
    nnweld,
    oracle,
    refusal,
    run,
    runs_here,
    save_inputs,
)
from support.samples import difference, lookup, small_network


def run_in(folder: Path, model: Model, *words: str, status: int = 0) -> str:
    """What it prints on standard output, or on standard error if it must fail."""
    model.save(folder / "m.onnx")
    save_inputs(model.feeds, folder)
    result = nnweld("run", "m.onnx", *words, status=status, cwd=folder)
    assert (result.stdout if status else result.stderr) == ""
    return result.stderr if status else result.stdout


def open_model() -> Model:
    m = Model()
    return m.output(m.Relu(m.input("x=y", [2, 5], declared=["rows", "a=b"])))


@pytest.mark.parametrize("target", TARGETS)
def test_target_picks_the_kernels(target: str, tmp_path: Path) -> None:
    if runs_here(target):
        check(small_network(), "--target", target)
    else:
        message = run_in(tmp_path, small_network(), "input_0.npy", "--target", target, status=1)
        assert target in message


@pytest.mark.parametrize(
    "inputs",
    [
        ["input_0.npy", "input_1.npy"],
        ["b=input_1.npy", "a=input_0.npy"],
        ["a=input_0.npy", "input_1.npy"],
        ["input_1.npy", "a=input_0.npy"],
        ["--const", "a=input_0.npy", "input_1.npy"],
    ],
)
def test_inputs_by_order_and_by_name(inputs: list[str], tmp_path: Path) -> None:
    model = difference()
    assert run_in(tmp_path, model, *inputs, "-o", "new/out") == ""
    assert_outputs(load_outputs(tmp_path / "new/out"), oracle(model))


@pytest.mark.parametrize(
    "inputs",
    [
        ["k=1/input_0.npy", "k=1/input_1.npy"],
        ["x=y=k=1/input_1.npy", "x=k=1/input_0.npy"],
        ["--const", "x=y=k=1/input_1.npy", "k=1/input_0.npy"],
    ],
)
def test_equals_signs_in_names_and_paths(inputs: list[str], tmp_path: Path) -> None:
    model = difference("x", "x=y")
    (tmp_path / "k=1").symlink_to(".")
    run_in(tmp_path, model, *inputs, "-o", "out")
    assert_outputs(load_outputs(tmp_path / "out"), oracle(model))


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([], ["m.onnx", "input 'a'", "float32[2x3]", "a=FILE.npy"]),
        (["input_0.npy"], ["no file is given for 'b'"]),
        (["input_0.npy", "absent.npy"], ["cannot read 'absent.npy'"]),
        (["a=absent.npy"], ["'a=absent.npy' names no file"]),
        (["nobody=input_0.npy", "input_1.npy"], ["'nobody'"]),
        (["a=input_0.npy", "a=input_1.npy"], ["'a'", "twice"]),
        (["input_0.npy", "input_1.npy", "input_1.npy"], ["too many"]),
        (["input_0.npy", "wide.npy"], ["wide.npy", "2x4", "2x3"]),
        (["input_0.npy", "whole.npy"], ["whole.npy", "16777217", "float32"]),
    ],
)
def test_wrong_inputs(inputs: list[str], words: list[str], tmp_path: Path) -> None:
    np.save(tmp_path / "wide.npy", np.zeros([2, 4], np.float32))
    np.save(tmp_path / "whole.npy", np.full([2, 3], 2**24 + 1, np.int32))
    message = run_in(tmp_path, difference(), *inputs, "-o", "out", status=1)
    assert [word for word in words if word not in message] == []
    assert message.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_onnx_tensors_in_and_out(tmp_path: Path) -> None:
    model = small_network()
    onnx.save_tensor(onnx.numpy_helper.from_array(model.feeds[0]), tmp_path / "image.pb")
    run_in(tmp_path, model, "image.pb", "-o", "out", "--format", "pb")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["output_0.pb"]
    tensor = onnx.load_tensor(tmp_path / "out" / "output_0.pb")
    assert tensor.name == "scores"
    assert_outputs([onnx.numpy_helper.to_array(tensor)], oracle(model))


def test_a_failing_step_names_its_node(tmp_path: Path) -> None:
    message = run_in(tmp_path, lookup(3, [1, 3]), "input_0.npy", "-o", "out", status=1)
    assert "'embedding'" in message
    assert "index is out of range" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("values", "lines"),
    [
        (
            np.array([[3, -2, 7, 0.5], [7, 1, 2, 0], [0, 0, 9, -3.5]], np.float32),
            [
                "x: float32[3x4]",
                "  values   3 -2 7 0.5 7 1 2 0 0 0 ...",
                "  range    -3.5 to 9, mean 2",
                "  largest  [2,2] 9  [0,2] 7  [1,0] 7  [0,0] 3  [1,2] 2",
            ],
        ),
        (
            np.array([np.nan, 1, np.inf], np.float32),
            [
                "x: float32[3]",
                "  values   nan 1 inf",
                "  range    1 to inf, mean inf",
                "  largest  [2] inf  [1] 1",
                "  NaN      1 of 3",
            ],
        ),
        (
            np.array([-(2**62) - 1, -(2**62)], np.int64),
            [
                "x: int64[2]",
                "  values   -4611686018427387905 -4611686018427387904",
                "  range    -4611686018427387905 to -4611686018427387904, mean -4.61169e+18",
                "  largest  [1] -4611686018427387904  [0] -4611686018427387905",
            ],
        ),
        (np.array(2**64 - 1, np.uint64), ["x: uint64[scalar]", "  values  18446744073709551615"]),
        (np.array([True]), ["x: bool[1]", "  values  true"]),
        (np.zeros([2, 0], np.float32), ["x: float32[2x0]", "  values  none"]),
    ],
)
def test_summary(values: Array, lines: list[str], tmp_path: Path) -> None:
    m = Model()
    m.output(m.input("x", values))
    assert run_in(tmp_path, m, "input_0.npy").splitlines() == lines


def test_input_files_settle_open_shapes() -> None:
    check(open_model())


@pytest.mark.parametrize(
    "options",
    [["--shape", "x=y=3x7"], ["--shape", "x=y=3,7"], ["--dim", "rows=3", "--dim", "a=b=7"]],
)
def test_options_settle_open_shapes(options: list[str]) -> None:
    assert inspect(open_model(), *options)["outputs"][0]["shape"] == [3, 7]


def test_an_open_dimension_is_refused_with_the_remedy() -> None:
    assert "--shape" in refusal(open_model())


def test_a_notice_goes_to_standard_error(tmp_path: Path) -> None:
    result = nnweld("inspect", open_model().save(tmp_path / "m.onnx"), "--dim", "a=b=7")
    assert "taken as 1" in result.stderr
    assert "taken as 1" not in result.stdout
    assert "float32[1x7]" in result.stdout


def test_output_replaces_the_outputs() -> None:
    model = small_network()
    got = run(model, "--output", "features", "--output", "scores")
    assert_outputs(got[::-1], oracle(model.output("features")))
    steps = inspect(small_network(), "--output", "features")["steps"]
    assert {node for step in steps for node in step["nodes"]} == {"conv", "relu"}


def test_an_onnx_model_takes_no_params(tmp_path: Path) -> None:
    model = small_network().save(tmp_path / "m.onnx")
    assert "--params" in refusal(model, "--params", model)
