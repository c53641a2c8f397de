"""The first layers of a large batch run an item at a time."""

import pytest
from support import Model, check, inspect
from support.passes import rewritten


def large(m):
    x = m.input("x", (3, 3, 128, 128))
    return m.Relu(m.Conv(x, m.weight(32, 3, 1, 1), name="first"))


def head(m, x):
    pooled = m.MaxPool(x, kernel_shape=[16, 16], strides=[16, 16], name="pool")
    return m.output(m.MatMul(m.Flatten(pooled), m.weight(2048, 500), name="dense"))


def test_large_tensors_are_looped_over_and_large_weights_are_not():
    m = Model()
    head(m, large(m))
    check(m)
    report = inspect(m)
    order = [name for step in report["steps"] for name in [step["kernel"], *step["nodes"]]]
    marks = ["while", "first", "pool", "end", "dense"]
    assert [name for name in order if name in marks] == marks
    assert report["macs"] == 3 * (128 * 128 * 3 * 32 + 2048 * 500)
    assert report["memory_bytes"] < 3 * 128 * 128 * 32 * 4


@pytest.mark.parametrize(
    "mix",
    [
        lambda m, x: m.Softmax(x, axis=0),
        lambda m, x: m.Slice(x, [2], [-4], [0], [-1]),
        lambda m, x: m.Sub(x, m.ReduceMean(x, axes=[0])),
        lambda m, x: m.Mul(x, m.weight(3, 1, 1, 1)),
        lambda m, x: m.Add(x, m.input("other", (3, 32, 1, 1))),
        lambda m, x: m.Pad(m.Slice(x, [1], [3], [0]), [1, 0, 0, 0, 0, 0, 0, 0]),
    ],
    ids=["softmax", "reversal", "mean", "constant", "input", "shift"],
)
def test_what_mixes_or_tells_items_apart_stays_outside(mix):
    m = Model()
    check(head(m, mix(m, large(m))))


def test_a_small_batch_is_left_alone():
    m = Model()
    m.output(m.Conv(m.input("x", (4, 3, 16, 16)), m.weight(8, 3, 3, 3)))
    assert "while" not in rewritten(m)
