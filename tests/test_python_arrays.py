"""The arrays that the Python package takes, and those that it refuses."""

import ml_dtypes
import numpy as np
import pytest
from support import Model, assert_outputs, run
from support.package import nnweld
from support.tflite import TfliteModel

pytestmark = pytest.mark.filterwarnings("error")

BFLOAT16 = ml_dtypes.bfloat16
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]


def identity(dtype) -> nnweld.Model:
    """Of any shape."""
    m = Model()
    m.output(m.Identity(m.input("x", np.zeros(1, dtype))))
    m.graph.input[0].type.tensor_type.ClearField("shape")
    return nnweld.load(m.proto())


@pytest.mark.parametrize("dtype", [*INTEGERS, "f2", "f4", "f8", BFLOAT16, bool])
def test_every_layout_and_source_gives_the_clean_result(dtype) -> None:
    model = identity(dtype)
    assert model.inputs == (nnweld.Port("x", np.dtype(dtype), None),)
    clean = (np.arange(6).reshape(2, 3) * 5 % 6).astype(dtype)
    unaligned = np.frombuffer(b"\0" + clean.tobytes(), dtype, offset=1).reshape(2, 3)
    plain = clean.astype(np.int16)
    for given in [
        *[clean, unaligned, np.asfortranarray(clean), np.repeat(clean, 2, 1)[:, ::2]],
        *[clean[::-1].copy()[::-1], plain.tolist(), plain.astype(float).tolist()],
        *(plain.astype(other) for other in (">f4", ">i8", "f8", "f2", "u1", BFLOAT16)),
    ]:
        [got] = model.run(given)
        assert (got.dtype, got.shape, got.tobytes()) == (clean.dtype, (2, 3), clean.tobytes())
    for scalar in (1, 1.0, True, np.float64(1), np.int8(1), np.array(1)):
        [got] = model.run(scalar)
        assert (type(got), got.dtype, got.shape, float(got)) == (np.ndarray, clean.dtype, (), 1)
    [got] = model.run([[], []])
    assert (got.dtype, got.shape) == (clean.dtype, (2, 0))


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("f4", [1e39]),
        ("f2", np.array([70000], "f4")),
        ("f4", [2**24 + 1]),
        ("f4", np.array([2**24 + 1], "i4")),
        ("f8", [2**53 + 1]),
        ("f2", np.array([2049], "i2")),
        (BFLOAT16, np.array([257], "i2")),
        (BFLOAT16, [1e39]),
        ("i4", [2**31]),
        ("i4", [0.5]),
        ("i4", [np.nan]),
        ("i8", [2.0**63]),
        ("i8", [2**63]),
        ("u8", [-1]),
        ("u1", np.array([-1], "i1")),
        ("i1", np.array([128], "u1")),
        (bool, [2]),
    ],
)
def test_what_would_lose_values_is_refused(dtype, values) -> None:
    with pytest.raises(nnweld.UsageError, match=r"input 'x' is .*, which does not fit"):
        identity(dtype).run(values)


@pytest.mark.parametrize("values", [["1"], [1j], [None], None, [2**64], np.datetime64(1, "s")])
def test_what_is_not_real_numbers_is_refused(values) -> None:
    with pytest.raises(nnweld.UsageError, match="give an array of numbers"):
        identity("f4").run(values)


def test_floats_are_rounded_and_keep_what_is_not_finite() -> None:
    values = [0.1, -np.inf, np.nan, 1e-60]
    assert identity("f4").run(values)[0].tobytes() == np.array(values, "f4").tobytes()


def test_any_true_byte_is_one() -> None:
    m = Model()
    model = nnweld.load(m.output(m.Cast(m.input("x", [3], bool), to=6)).proto())
    assert model.run(np.frombuffer(b"\0\1\xff", bool))[0].tolist() == [0, 1, 1]


def test_floats_are_quantized_as_by_the_command() -> None:
    x = np.concatenate([np.arange(-300, 300) * 0.05, [np.inf, -np.inf]]).astype(np.float32)
    t = TfliteModel()
    t.output(t.RESHAPE(t.input([602], np.int8, scale=0.1, zero_point=-3), np.array([602], "i4")))
    model = nnweld.load(t.encode())
    with pytest.warns(nnweld.Notice, match="is quantized for input .* out of range"):
        assert_outputs(model.run(x), run(t, inputs=[x]))
    assert model.run([7] * 602)[0].tolist() == [7] * 602
    with pytest.raises(nnweld.UsageError, match="NaN"):
        model.run(x * np.nan)
