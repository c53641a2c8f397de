"""The engines: for each, how to build and start its worker."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from . import builds
from .builds import Settings
from .case import BenchError, Case
from .worker import Command


@dataclass(frozen=True)
class Engine:
    name: str
    prepare: Callable[[Case, Settings], Command]
    package: str | None = None
    """The Python package of a peer. nnweld's own engines have none."""
    by_default: bool = True
    suffix: str | None = None
    """Of the only models that a peer is given."""
    integer_slack: int = 0
    """How far its integer outputs may be off, where it rounds in its own way."""

    def reads(self, case: Case) -> bool:
        return self.suffix in {None, case.model.suffix}


def _generated(case: Case, settings: Settings) -> Command:
    program, weights = builds.generated_worker(case, settings)
    return Command([program, weights, *case.variable_inputs()], case.folder)


def _runtime(case: Case, settings: Settings) -> Command:
    if settings.threads > 1:
        raise BenchError("the library runs on one thread")
    program = builds.runtime_worker(settings)
    return Command([program, case.model, settings.target, *case.files("input")], case.folder)


def _peer(loader: str, **environment: str) -> Callable[[Case, Settings], Command]:
    def prepare(case: Case, settings: Settings) -> Command:
        arguments = ["-m", "bench.peer", loader, str(case.folder), str(settings.threads)]
        return Command([sys.executable, *arguments], builds.ROOT, environment)

    return prepare


ENGINES = {
    engine.name: engine
    for engine in (
        Engine("generated", _generated),
        Engine("run", _runtime),
        Engine("onnxruntime", _peer("onnxruntime"), package="onnxruntime", suffix=".onnx"),
        Engine("openvino", _peer("openvino"), package="openvino", suffix=".onnx"),
        Engine(
            "openvino-avx2",
            _peer("openvino", ONEDNN_MAX_CPU_ISA="AVX2"),
            package="openvino",
            suffix=".onnx",
            by_default=False,
        ),
        Engine(
            "litert", _peer("litert"), package="ai-edge-litert", suffix=".tflite", integer_slack=32
        ),
    )
}
