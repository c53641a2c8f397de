"""Models of many steps, and of many bytes. bench/scale.py measures how the cost grows."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from onnx import TensorProto
from support import (
    Model,
    assert_outputs,
    build_generated,
    execute,
    inspect,
    load_outputs,
    oracle,
    run,
    save_inputs,
)
from support.bodies import Body
from support.generated import WARNINGS


def wander(m: Model, x: str, steps: int) -> str:
    for _ in range(steps):
        x = m.Add(x, np.float32(1))
    return x


@pytest.mark.parametrize("threads", ["1", "2"])
def test_long_runs_of_steps_become_functions(threads: str, tmp_path: Path) -> None:
    """Before a loop and in it. A failure in the first must come through them all."""
    m, body = Model(), Body()
    x = m.Gather(m.input("x", (3,)), m.input("at", np.array([2, 0])))
    _, condition = body.takes_turn()
    turn = body.gives(condition, wander(body, body.takes((2,)), 300))
    m.output(m.Loop(m.input("turns", np.array(3)), None, wander(m, x, 300), body=turn))
    options = ("-O0", "--target=portable", "--name=net", "--threads", threads)
    program = build_generated(m, tmp_path, *options, flags=(*WARNINGS, "-pthread"))
    assert (tmp_path / "src/net_portable.c").read_text().count("status = nw_stretch_") == 2
    execute(program, "-o", tmp_path, *save_inputs(m.feeds, tmp_path))
    assert_outputs(load_outputs(tmp_path), oracle(m))
    m.feeds[1][0] = 3
    execute(program, "-o", tmp_path, *save_inputs(m.feeds, tmp_path), status=1)


@pytest.mark.parametrize("optimize", ["speed", "memory"])
def test_thousands_of_tensors_alive_at_once(optimize: str) -> None:
    m = Model()
    way_down = [m.input("x", (5,))]
    for _ in range(2500):
        way_down.append(m.Add(way_down[-1], np.float32(1)))
    y, expected = way_down[0], m.feeds[0] + 2501 * m.feeds[0].astype(float) + 2500 * 2501 / 2
    for skip in reversed(way_down):
        y = m.Add(y, skip)
    assert_outputs(run(m.output(y), "-O0", "--optimize", optimize), [expected.astype(np.float32)])


def test_steps_do_not_name_all_the_nodes_before_them(tmp_path: Path) -> None:
    """These merge until the scale would vanish, and then the shift moves on to the next few."""
    m, count = Model(), 1000
    x = m.input("x", (4,))
    for _ in range(count // 2):
        x = m.Add(m.Mul(x, np.float32(0.01)), np.float32(1))
    steps = inspect(m.output(x))["steps"]
    names = [name for step in steps for name in step["nodes"]]
    assert len(steps) > 10
    assert len(set(names)) == count
    assert len(names) < 3 * count


def huge_model(folder: Path) -> tuple[Model, list[np.ndarray]]:
    """An embedding table of 2.2 GB and two matrices of 0.4 GB, in a file that is mostly holes.

    The table alone passes 2 GiB, and the matrices lie past 4 GiB in their file.
    """
    width, rows, columns = 1024, 540_000, 100_000
    m = Model()
    picks = m.input("picks", np.array([0, rows // 2, rows - 1]))
    vectors, offset = m.random(3, width), 2**31
    with (folder / "data").open("wb") as file:

        def sparse(name: str, height: int, length: int, filled: dict[int, np.ndarray]) -> str:
            nonlocal offset
            tensor = m.graph.initializer.add(name=name, dims=(height, length))
            tensor.data_type, tensor.data_location = TensorProto.FLOAT, TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="data")
            tensor.external_data.add(key="offset", value=str(offset))
            for row, values in filled.items():
                file.seek(offset + 4 * row * length)
                file.write(values.tobytes())
            offset += 4 * height * length
            return name

        table = sparse("table", rows, width, dict(zip(m.feeds[0].tolist(), vectors, strict=True)))
        x, expected = m.Gather(table, picks), []
        for name in ("first", "second"):
            ends = m.random(2, columns)
            m.output(m.MatMul(x, sparse(name, width, columns, {0: ends[0], width - 1: ends[1]})))
            expected.append(vectors[:, [0, -1]] @ ends)
    return m, expected


@pytest.mark.skipif(not os.environ.get("NNWELD_HUGE"), reason="NNWELD_HUGE is not set")
def test_three_gigabytes_of_weights() -> None:
    """It needs 3 GB of disk and 9 GB of memory, so pytest is not to keep its files."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        m, expected = huge_model(folder)
        path = m.save(folder / "net.onnx")
        assert_outputs(run(path, inputs=m.feeds), expected)
        program = build_generated(path, folder, "--weights=file")
        weights = folder / "src/net.weights"
        assert weights.stat().st_size > 3e9
        execute(program, "--weights", weights, "-o", folder, *save_inputs(m.feeds, folder))
        assert_outputs(load_outputs(folder), expected)
