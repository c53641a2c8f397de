"""The suites: which cases are timed, on which engines, and how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .builds import Settings
from .case import BenchError, Case
from .clblast import clblast_table
from .engines import ENGINES, Engine
from .measure import Trial, measure_runs, measure_start_up

SMALL = ("mnist_cntk", "unitree_g1_policy", "dtln_keras2onnx", "silero_vad")
INT8 = ("kws_int8", "ad01_int8", "resnet8_int8", "vww_int8")


@dataclass(frozen=True)
class Catalog:
    """Where the cases are."""

    networks: Path
    shared: Path | None

    def group(self, name: str) -> list[Path] | None:
        """None where the group is in the shared folder, and there is none."""
        if name in (listed := {"small": SMALL, "int8": INT8}):
            return [self.shared / "models" / case for case in listed[name]] if self.shared else None
        folder = {"networks": self.networks, "others": self.networks.with_name("bench-others")}
        return [path.parent for path in sorted(folder[name].glob("*/case.json"))]

    def find(self, name: str) -> Case:
        groups = map(self.group, ("networks", "others", "small", "int8"))
        known = {folder.name: folder for group in groups for folder in group or ()}
        if name not in known and not Path(name).is_dir():
            raise BenchError(f"{name} is neither a folder nor one of: {', '.join(known)}")
        return Case.load(known.get(name, Path(name)))


@dataclass(frozen=True)
class Suite:
    title: str
    engines: Sequence[Engine]
    group: str = "networks"
    only: Sequence[str] = ()
    """Names or folders that take the group's place."""
    threads: int = 1
    target: str = "native"
    measure: Callable[[Trial, int], None] = measure_runs
    table: Callable[[Sequence[Case], Settings, int], str] | None = None
    """In place of engines, for a suite that times parts of the cases."""

    def cases(self, catalog: Catalog) -> list[Case] | None:
        """None where they need the shared folder, and there is none."""
        if self.only:
            return [catalog.find(name) for name in self.only]
        folders = catalog.group(self.group)
        if folders == []:
            raise BenchError(f"the {self.group} are not exported: `make bench` exports them")
        return None if folders is None else [Case.load(folder) for folder in folders]


def _engines(*names: str) -> list[Engine]:
    return [ENGINES[name] for name in names]


_CONTEST = _engines("generated", "onnxruntime", "openvino", "peak")

AD_HOC = Suite("Times", _engines("generated", "run", "onnxruntime", "openvino", "litert", "peak"))

SUITES = {
    "one-thread": Suite("The ten networks on one thread", _CONTEST),
    "two-threads": Suite("The ten networks on two threads", _CONTEST, threads=2),
    "avx2": Suite("AVX2 alone", _engines("generated", "openvino-avx2"), target="avx2"),
    "small": Suite("Small real models", _engines("generated", "onnxruntime"), "small"),
    "others": Suite("Other architectures and sizes", _CONTEST, "others"),
    "batch": Suite("Batch 8 against batch 1, an item", _engines("generated-batch8", "generated")),
    "start-up": Suite(
        "From process start to first result",
        _engines("generated", "onnxruntime"),
        only=["resnet50"],
        measure=measure_start_up,
    ),
    "int8": Suite("int8", _engines("generated", "run", "litert"), "int8"),
    "opencl": Suite("The OpenCL matmul against CLBlast", (), table=clblast_table),
}
