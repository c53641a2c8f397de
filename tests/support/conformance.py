"""The onnx package's own tests: which there are, and how one is run and judged."""

import re
import subprocess
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from .compare import Array, assert_outputs
from .oracle import oracle
from .program import PROGRAM, load_outputs, save_inputs
from .seeds import record
from .tools import ROOT, execute

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ("node", "pytorch-converted", "pytorch-operator", "simple")
NAMES = sorted(f"{suite}/{case.name}" for suite in SUITES for case in (DATA / suite).iterdir())
PASSING = ROOT / "tests" / "onnx_suite_passing.txt"

INTEGER_TYPES = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
PLAIN_TYPES = set(
    map(TensorProto.DataType.Value, ["BOOL", "FLOAT16", "FLOAT", "DOUBLE", *INTEGER_TYPES])
)
NOT_INFERENCE = re.compile("training|bernoulli|image_decoder")

# docs/onnx.md says what is amiss with the outputs that these expect. They must agree with
# onnxruntime, and do not count as passed.
DISPUTED = {
    "node/test_dft_inverse",
    "node/test_dft_inverse_opset19",
    "node/test_maxunpool_export_with_output_shape",
    "node/test_resize_downsample_scales_cubic_align_corners",
    "node/test_resize_downsample_scales_linear_align_corners",
}

Ways = dict[str, list[str]]


def listed() -> Ways:
    """The cases that pass, and the words that say how."""
    return {name: ways for name, *ways in map(str.split, PASSING.read_text().splitlines())}


def load_tensors(folder: Path, stem: str) -> list[Array]:
    count = len(list(folder.glob(f"{stem}_*.pb")))
    return [
        numpy_helper.to_array(onnx.load_tensor(folder / f"{stem}_{i}.pb")) for i in range(count)
    ]


def assert_right(got: Sequence[Array], want: Sequence[Array]) -> None:
    """By ONNX's own tolerances for each element."""
    assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in want]
    for ours, theirs in zip(got, want, strict=True):
        if theirs.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, theirs)
        else:
            rtol = 2**-6 if theirs.dtype.name == "bfloat16" else 1e-3
            np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol, atol=1e-7)


class OfficialCase:
    def __init__(self, name: str) -> None:
        self.name = name
        self.path = DATA / name / "model.onnx"
        self.data = DATA / name / "test_data_set_0"
        self.model = onnx.load(self.path)
        weights = {tensor.name for tensor in self.model.graph.initializer}
        inputs = [port.name for port in self.model.graph.input if port.name not in weights]
        self.files = {port: self.data / f"input_{i}.pb" for i, port in enumerate(inputs)}
        self.constants: set[str] = set()  # The inputs for which a message has asked for --const.

    @property
    def is_plain(self) -> bool:
        """Inference on tensors of NumPy's own numeric types. The shares are of these."""
        graph = self.model.graph
        types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
        words = " ".join([self.name, *(node.domain for node in graph.node)])
        return types <= PLAIN_TYPES and not NOT_INFERENCE.search(words)

    @cached_property
    def inputs(self) -> dict[str, Array]:
        return dict(zip(self.files, load_tensors(self.data, "input"), strict=True))

    def passes_run(self) -> bool:
        """False if it is refused. A wrong result or a crash raises AssertionError."""
        return all(self._judge(self._run, backend) for backend in ("ref", "cpu"))

    def passes_generated(self, target: str, compiler: Sequence[str]) -> bool:
        return self._judge(self._generate, target, *compiler)

    def _judge(self, produce: Callable[..., list[Array] | None], *arguments: str) -> bool:
        with TemporaryDirectory() as folder:
            got = produce(Path(folder), *arguments)
        if got is not None and self.name in DISPUTED:
            assert_outputs(got, oracle(self.path, list(self.inputs.values())))
        elif got is not None:
            assert_right(got, load_tensors(self.data, "output"))
        return got is not None and self.name not in DISPUTED

    def _accepts(self, command: str, *options: str | Path) -> bool:
        while True:
            words = [PROGRAM, command, self.path, *options]
            for port, file in self.files.items():
                if port in self.constants or command == "run":
                    words += ["--const"] * (port in self.constants) + [f"{port}={file}"]
            record(*words[2:])
            result = subprocess.run(words, capture_output=True, text=True, timeout=60)
            if result.returncode == 0:
                return True
            assert result.returncode == 1, result.stderr
            assert "internal error" not in result.stderr, result.stderr
            asked = set(re.findall(r"--const (\S+)=FILE", result.stderr))
            if asked <= self.constants:
                return False
            self.constants |= asked

    def _run(self, out: Path, backend: str) -> list[Array] | None:
        if not self._accepts("run", "--backend", backend, "--format", "pb", "-o", out):
            return None
        return load_tensors(out, "output")

    def _generate(self, out: Path, target: str, *compiler: str) -> list[Array] | None:
        if not self._accepts("compile", "--target", target, "--main", "-o", out, *self._shapes()):
            return None
        execute(*compiler, *out.glob("*.c"), "-lm", "-o", out / "program")
        fed = [array for port, array in self.inputs.items() if port not in self.constants]
        execute(out / "program", "-o", out, *save_inputs(fed, out))
        bfloat16 = onnx.helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
        return [y.view(bfloat16) if y.dtype.kind == "V" else y for y in load_outputs(out)]

    def _shapes(self) -> list[str]:
        """`compile` reads no input files, so it is told the shapes that the model leaves open."""
        words = []
        for port in self.model.graph.input:
            if any(not dim.dim_value for dim in port.type.tensor_type.shape.dim):
                shape = onnx.load_tensor(self.files[port.name]).dims
                words += ["--shape", f"{port.name}={'x'.join(map(str, shape))}"]
        return words
