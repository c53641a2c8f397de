"""Arrays of another type or with no batch axis, as inputs and as constants."""

from pathlib import Path

import numpy as np
import pytest
from numpy.typing import DTypeLike
from support import Array, Model, nnweld
from support.images import passing

pytestmark = pytest.mark.parametrize("given", [["a.npy"], ["--const", "x=a.npy"]], ids=str)


def give(folder: Path, model: Model, array: Array, given: list[str], status: int = 0) -> str:
    np.save(folder / "a.npy", array)
    path = model.save(folder / "m.onnx")
    return nnweld("run", path, *given, "-o", ".", cwd=folder, status=status).stderr


@pytest.mark.parametrize(
    ("array", "wanted"),
    [
        (np.float64([0.1, -3e38, 1e-60, np.inf, np.nan]), np.float32),
        (np.float32([0.1, 65504]), np.float16),
        (np.float32([0.1]), np.float64),
        (np.int64([-(2**31), 2**31 - 1]), np.int32),
        (np.int32([-5]), np.int64),
        (np.int64([0, 255]), np.uint8),
        (np.int64([2**24, -7]), np.float32),
        (np.float64([3, -4]), np.int64),
        (np.int64([0, 1]), np.bool_),
        (np.bool_([True, False]), np.float32),
    ],
)
def test_values_that_fit(array: Array, wanted: DTypeLike, given: list[str], tmp_path: Path) -> None:
    [notice] = give(tmp_path, passing(array.shape, wanted), array, given).splitlines()
    assert f"holds {array.dtype}, and is converted to {np.dtype(wanted)} for input 'x'" in notice
    got = np.load(tmp_path / "output_0.npy")
    np.testing.assert_array_equal(got, array.astype(wanted), strict=True)


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (np.float64(1e39), np.float32),
        (np.int64(2**31), np.int32),
        (np.int64(-1), np.uint64),
        (np.uint64(2**63), np.int64),
        (np.int64(256), np.uint8),
        (np.int64(2**24 + 1), np.float32),
        (np.int64(2**53 + 1), np.float64),
        (np.float64(3.0000001), np.int64),
        (np.float64(np.nan), np.int32),
        (np.int64(2), np.bool_),
    ],
)
def test_values_that_do_not(
    value: np.generic, wanted: DTypeLike, given: list[str], tmp_path: Path
) -> None:
    array = np.zeros((2, 3), value.dtype)
    array[1, 2] = value
    message = give(tmp_path, passing([2, 3], wanted), array, given, status=1)
    assert f"is {np.dtype(wanted)}, which cannot hold the {value} at [1,2] of 'a.npy'" in message


def test_all_at_once(given: list[str], tmp_path: Path) -> None:
    array = np.arange(6.0).reshape(2, 3)
    notices = give(tmp_path, passing(["n", 2, 3]), np.asfortranarray(array.astype(">f8")), given)
    for words in ["Fortran order and big-endian", "no batch axis", "converted to float32"]:
        assert words in notices
    assert np.load(tmp_path / "output_0.npy").tolist() == [array.tolist()]


def test_only_a_batch_of_one_is_added(given: list[str], tmp_path: Path) -> None:
    assert "the shape 2x3" in give(tmp_path, passing([2, 3]), np.zeros(3), given, status=1)


def test_reals_never_pass_for_quantized_codes(given: list[str], tmp_path: Path) -> None:
    m = Model()
    m.output(m.DequantizeLinear(m.input("x", [2], np.int8), 0.5, np.int8(0)))
    assert "convert it to int8" in give(tmp_path, m, np.uint8([1, 2]), given, status=1)
    if "--const" in given:
        assert "convert it to int8" in give(tmp_path, m, np.float64([1, 2]), given, status=1)
    else:
        give(tmp_path, m, np.float64([1, 2]), given)
        assert np.load(tmp_path / "output_0.npy").tolist() == [1, 2]


def test_pickled_objects(given: list[str], tmp_path: Path) -> None:
    message = give(tmp_path, passing([1]), np.array([{"x": 1}]), given, status=1)
    assert "pickled Python objects" in message
