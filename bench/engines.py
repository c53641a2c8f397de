"""The engines: for each, how to build and start its worker."""

import importlib.metadata
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import onnx

from . import builds
from .builds import Settings
from .case import Case
from .worker import Command

PEAK_MULTIPLY_ADDS = 3 * 2**22
"""In one run of the peak's worker: whole passes of its loop, at any vector width."""


@dataclass(frozen=True)
class Engine:
    name: str
    prepare: Callable[[Case, Settings], Command]
    package: str | None = None
    """The Python package of a peer. nnweld's own engines have none."""
    suffix: str | None = None
    """Of the only models that a peer is given."""
    integer_slack: int = 0
    """How far its integer outputs may be off, where it rounds in its own way."""
    batch: int = 1

    def reads(self, case: Case) -> bool:
        return self.suffix in {None, case.model.suffix}


def _generated(case: Case, settings: Settings) -> Command:
    program, weights, code_bytes = builds.generated_worker(case, settings)
    return Command([program, weights, *case.variable_inputs()], case.folder, code_bytes=code_bytes)


def _runtime(case: Case, settings: Settings) -> Command:
    program = builds.runtime_worker(settings)
    options = [f"target={settings.target}", f"threads={settings.threads}"]
    inputs = [f"input={path}" for path in case.files("input")]
    return Command([program, case.model, *options, *inputs], case.folder)


def _onnxruntime(case: Case, settings: Settings) -> Command:
    wheel = importlib.metadata.distribution("onnxruntime")
    library = wheel.locate_file(f"onnxruntime/capi/libonnxruntime.so.{wheel.version}")
    program = builds.plain_worker("onnxruntime", settings)
    arguments: list[str | Path] = [program, str(library), case.model, str(settings.threads)]
    for path, array in zip(case.files("input"), case.arrays("input"), strict=True):
        element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        arguments += [",".join(map(str, (element_type, *array.shape))), path]
    return Command(arguments, case.folder)


def _peak(case: Case, settings: Settings) -> Command:
    program = builds.plain_worker("peak", settings, "-march=native", "-ffp-contract=fast")
    return Command([program, str(PEAK_MULTIPLY_ADDS)], case.folder)


def _peer(loader: str, **environment: str) -> Callable[[Case, Settings], Command]:
    def prepare(case: Case, settings: Settings) -> Command:
        arguments = ["-m", "bench.peer", loader, str(case.folder), str(settings.threads)]
        return Command([sys.executable, *arguments], builds.ROOT, environment)

    return prepare


PEAK = Engine("peak", _peak, suffix=".onnx")
"""Takes turns like an engine, but runs no model: it measures a core's multiply-add peak."""

ENGINES = {
    engine.name: engine
    for engine in (
        Engine("generated", _generated),
        Engine("generated-batch8", _generated, batch=8),
        Engine("run", _runtime),
        Engine("onnxruntime", _onnxruntime, package="onnxruntime", suffix=".onnx"),
        Engine("openvino", _peer("openvino"), package="openvino", suffix=".onnx"),
        Engine(
            "openvino-avx2",
            _peer("openvino", ONEDNN_MAX_CPU_ISA="AVX2"),
            package="openvino",
            suffix=".onnx",
        ),
        Engine(
            "litert", _peer("litert"), package="ai-edge-litert", suffix=".tflite", integer_slack=32
        ),
        PEAK,
    )
}
