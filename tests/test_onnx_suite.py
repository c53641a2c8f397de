"""The onnx package's own tests. Each must pass or be refused, and none may be wrong or crash.

onnx_suite_passing.txt lists those that pass. To rewrite it: python tests/test_onnx_suite.py
"""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import PROGRAM, Array, assert_outputs, oracle

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ("node", "pytorch-converted", "pytorch-operator", "simple")
CASES = sorted(f"{suite}/{case.name}" for suite in SUITES for case in (DATA / suite).iterdir())
PASSING = Path(__file__).with_name("onnx_suite_passing.txt")
SHARDS = 8

# With align_corners these expect the corners of a fractional output size. PyTorch, whose models
# ask for that mode, and onnxruntime both take the whole size, so onnxruntime is the judge here.
JUDGED_BY_ORACLE = {
    "node/test_resize_downsample_scales_cubic_align_corners",
    "node/test_resize_downsample_scales_linear_align_corners",
}


def load(folder: Path, stem: str) -> list[Array]:
    count = len(list(folder.glob(f"{stem}_*.pb")))
    return [
        numpy_helper.to_array(onnx.load_tensor(folder / f"{stem}_{i}.pb")) for i in range(count)
    ]


def run_case(model: Path, data: Path, backend: str, out: Path) -> bool:
    """False if it is refused. Inputs become constants only where a message asks for that."""
    graph = onnx.load(model).graph
    weights = {tensor.name for tensor in graph.initializer}
    names = [port.name for port in graph.input if port.name not in weights]
    constants: set[str] = set()
    while True:
        command: list[str | Path] = [PROGRAM, "run", model, "--backend", backend]
        for index, name in enumerate(names):
            command += ["--const"] * (name in constants) + [f"{name}={data}/input_{index}.pb"]
        result = subprocess.run(
            [*command, "--format", "pb", "-o", out], capture_output=True, text=True, timeout=60
        )
        if result.returncode == 0:
            return True
        assert result.returncode == 1, result.stderr
        assert not re.search("Sanitizer|runtime error|internal error", result.stderr), result.stderr
        asked = set(re.findall(r"--const (\S+)=FILE", result.stderr))
        if asked <= constants:
            return False
        constants |= asked


def assert_right(got: list[Array], want: list[Array]) -> None:
    """By ONNX's own tolerance for each element, with one rounding's room for 16-bit floats."""
    assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in want]
    for ours, theirs in zip(got, want, strict=True):
        if theirs.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, theirs)
        else:
            rtol = 2**-6 if theirs.dtype.name == "bfloat16" else 1e-3
            np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol, atol=1e-7)


def passes(case: str) -> bool:
    model, data = DATA / case / "model.onnx", DATA / case / "test_data_set_0"
    for backend in ("ref", "cpu"):
        with TemporaryDirectory() as folder:
            if not run_case(model, data, backend, Path(folder)):
                return False
            got = load(Path(folder), "output")
        if case in JUDGED_BY_ORACLE:
            assert_outputs(got, oracle(model, load(data, "input")))
        else:
            assert_right(got, load(data, "output"))
    return True


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_case_passes_or_is_refused(shard: int) -> None:
    listed = set(PASSING.read_text().split())
    assert listed <= set(CASES)
    faults = []
    for case in CASES[shard::SHARDS]:
        try:
            assert passes(case) or case not in listed, "it used to pass, and is now refused"
        except AssertionError as fault:
            faults.append(f"{case}: {fault}")
    assert not faults, "\n".join(faults)


if __name__ == "__main__":
    PASSING.write_text("".join(f"{case}\n" for case in CASES if passes(case)))
