"""Models, and applications in C, for the tests of generated code."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .model import Model, ModelLike, model_path
from .program import nnweld
from .quantized import I8, Dice
from .tflite import RELU6, SAME, VALID, Tensor
from .tools import execute, require_tool

WARNINGS = ("-Wall", "-Wextra", "-Werror")
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

PROLOGUE = """
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
"""


def affine(seed: int = 0) -> Model:
    """probabilities = softmax(image @ weights), the smallest model that has weights."""
    m = Model(seed=seed)
    scores = m.MatMul(m.input("image", (2, 3)), m.weight(3, 5), name="dense")
    return m.output(*m.Softmax(scores, name="normalize", outputs=["probabilities"]))


def medley() -> Model:
    """It needs most kernels, and operands of several types."""
    m = Model(opset=18)
    x = m.Relu(m.Conv(m.input("image", (1, 3, 9, 11)), m.weight(20, 3, 3, 3), m.weight(20)))
    x = m.Add(x, m.Sigmoid(m.Conv(x, m.weight(20, 1, 3, 3), group=20, pads=[1, 1, 1, 1])))
    x = m.MaxPool(m.Pad(x, [0, 0, 1, 1, 0, 0, 1, 0], mode="reflect"), kernel_shape=[2, 2])
    x = m.Resize(x, None, [1.0, 1.0, 0.5, 2.0], mode="linear")
    x = m.Concat(x, m.Tanh(m.Conv(x, m.weight(5, 20, 1, 1))), axis=1)
    rows = m.LayerNormalization(m.Reshape(x, [25, -1]), m.weight(72), m.weight(72))
    rows = m.Gather(rows, m.input("rows", (4,), np.int64))
    scores = m.Softmax(m.MatMul(rows, m.weight(72, 7)))
    counts = m.Mul(m.input("counts", (3,), np.int32), np.int32(-7))
    return m.output(scores, m.GlobalAveragePool(x), counts, m.Less(scores, 0.1))


def quantized_network() -> Dice:
    """The layers of small vision networks, with sizes that leave a remainder in every vector."""
    m = Dice(I8)

    def window(stride: int = 1, padding: int = SAME) -> dict[str, int]:
        return {"padding": padding, "stride_w": stride, "stride_h": stride}

    def layer(op: str, x: Tensor, *shape: int, axis: int = 0, **options: int) -> Tensor:
        w = m.weights(*shape, axis=axis)
        return m.node(op, x, w, m.bias(x, w, shape[axis]), out=m.result(8), **options)

    def depthwise(x: Tensor, stride: int) -> Tensor:
        options = {"depth_multiplier": 1, "fused_activation_function": RELU6, **window(stride)}
        return layer("DEPTHWISE_CONV_2D", x, 1, 3, 3, 19, axis=3, **options)

    x = layer("CONV_2D", m.data(1, 23, 13, 3), 19, 3, 3, 3, **window())
    x = m.ADD(x, layer("CONV_2D", depthwise(x, 1), 19, 1, 1, 19, **window()), out=m.result(16))
    x = layer("CONV_2D", depthwise(x, 2), 10, 3, 3, 19, **window())
    features = m.MAX_POOL_2D(x, filter_width=2, filter_height=2, **window(padding=VALID))
    x = m.AVERAGE_POOL_2D(features, filter_width=3, filter_height=3, **window(3, VALID))
    scores = layer("FULLY_CONNECTED", m.RESHAPE(x, [1, 60]), 11, 60)
    fractions = m.tensor(I8, scale=1 / 256, zero_point=-128)
    m.output(features, scores, m.SOFTMAX(scores, out=fractions, beta=1.0))
    return m


def generate(model: ModelLike, folder: Path, *options: str, name: str = "net") -> Path:
    """Compiles the model into folder/out, and returns that."""
    nnweld("compile", model_path(model, folder), "-o", folder / "out", "--name", name, *options)
    return folder / "out"


def sources_in(out: Path) -> list[Path]:
    return sorted(out.glob("*.c"))


def write_application(out: Path, body: str, suffix: str = ".c", before: str = "") -> Path:
    """A program beside `out`, with every header of that folder, whose main() has this body."""
    includes = "".join(f'#include "{header.name}"\n' for header in sorted(out.glob("*.h")))
    path = out.parent / f"app{suffix}"
    path.write_text(f"{includes}{PROLOGUE}{before}\nint main(void) {{\n{body}\nreturn 0;\n}}\n")
    return path


def run_application(
    out: Path,
    body: str,
    cc: str = "cc",
    flags: Sequence[str] = WARNINGS,
    before: str = "",
    runner: Sequence[str] = (),
) -> str:
    """Builds it as the manual says, runs it in `out`, and returns what it prints."""
    program = out.parent / "app"
    sources = [*sources_in(out), write_application(out, body, before=before)]
    execute(require_tool(cc), *flags, "-I", out, *sources, "-lm", "-o", program)
    return execute(*runner, program, cwd=out).stdout


def start(name: str = "net") -> str:
    """C that makes `the_NAME`, an instance with embedded weights, in memory that is not clear."""
    return f"""
    static union {{ char bytes[{name.upper()}_MEMORY_BYTES]; }}
        __attribute__((aligned({name.upper()}_MEMORY_ALIGN))) memory_of_{name};
    memset(&memory_of_{name}, 0xff, sizeof memory_of_{name});
    struct {name} *the_{name} = {name}_init(&memory_of_{name}, NULL);
    assert(the_{name});
    """


def run_affine(name: str, model: Model) -> str:
    """C that feeds the instance of an `affine` model, runs it, and prints its output."""
    values = ", ".join(float(value).hex() for value in model.feeds[0].flat)
    return f"""{{
        const float values[] = {{{values}}};
        memcpy({name}_input_image(the_{name}), values, sizeof values);
        assert({name}_run(the_{name}) == 0);
        for (int i = 0; i < {name.upper()}_OUTPUT_PROBABILITIES_ELEMENTS; i++)
            printf("%.9g ", {name}_output_probabilities(the_{name})[i]);
    }}"""
