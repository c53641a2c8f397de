"""What the passes make of a model, read from the text that --dump-passes writes."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from .model import Model
from .program import check

_NODE = re.compile(r"^%\d+ = (\w+)\((.*?)\)(.*?) : ", re.MULTILINE)
_FUNCTION = re.compile(r" ([a-z_]+)(?:\(.*\))?$")
_PRODUCTS = ("conv", "conv_transpose", "matmul")


def start(*shape: int) -> tuple[Model, str]:
    """A new model and its input."""
    m = Model()
    return m, m.input("x", shape)


def conv(m: Model, x: str, activation: str | None = None) -> str:
    """A pointwise convolution from four channels to four, with no bias."""
    y = m.Conv(x, m.weight(4, 4, 1, 1))
    return str(m.node(activation, y) if activation else y)


def dumps(m: Model, *options: str) -> list[tuple[str, str]]:
    """Each pass that changed the graph, with the text after it. Also checks the model's values."""
    with TemporaryDirectory(prefix="nnweld-") as folder:
        check(m, "--dump-passes", folder, *options)
        paths = sorted(Path(folder).glob("*.txt"))
        return [(path.stem.partition("-")[2], path.read_text()) for path in paths]


def _name(op: str, operands: str, attributes: str) -> str:
    function = _FUNCTION.findall(attributes)
    if op == "map":
        return str(function[0])
    if op not in _PRODUCTS:
        return op
    extras = zip(("bias", "residual"), operands.split(", ")[2:], strict=True)
    return "+".join([op, *(role for role, operand in extras if operand != "-"), *function])


def ops_of(text: str) -> str:
    """The nodes in order, as in "conv+bias+clamp add": a map goes by its function."""
    return " ".join(_name(*node) for node in _NODE.findall(text))


def rewritten(m: Model) -> str:
    """The nodes that are left before maps are joined into chains."""
    return ops_of([text for name, text in dumps(m) if name != "fuse_chains"][-1])


def rewritten_inside(m: Model) -> str:
    """The same, between the transposes into and out of channels last, which must be there."""
    first, *inside, last = rewritten(m).split()
    assert first == last == "transpose", [first, *inside, last]
    return " ".join(inside)
