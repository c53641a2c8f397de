"""Real models and known traps, through `run` and through generated C."""

import os
import platform
from pathlib import Path

import pytest
from support import (
    ROOT,
    TARGETS,
    Case,
    build_generated,
    inspect,
    require_tool,
    run,
    run_generated,
    runs_here,
    shared_folder,
)
from support.program import STRICT_FLAGS

# Its recorded output is 1.5e-4 from the result in float64, which is beyond the tolerance.
NOT_YET = {"magika"}

# Small cases that between them use most kernels. NNWELD_ALL_TARGETS takes every case everywhere.
ON_EVERY_TARGET = {
    "conv_auto_pad_odd_total",
    "kws_int8",
    "mnist_cntk",
    "mnist_lstm_float",
    "nonfinite_constants",
    "unitree_g1_policy",
}

# The emulator is thousands of times slower than a processor.
MOST_EMULATED_MACS = 150_000_000


def folders_under(variable: str, *patterns: str) -> list[Path]:
    root = os.environ.get(variable)
    found = [path.parent for p in patterns for path in Path(root or "").resolve().glob(p) if root]
    assert found or not root, f"{root} holds no case"
    return sorted(found)


def case_parameters() -> list[object]:
    """The cases under NNWELD_SHARED, and those of `make test-networks` and `make test-exports`."""
    shared = folders_under("NNWELD_SHARED", "models/*/case.json", "edge-cases/*/case.json")
    networks = folders_under("NNWELD_NETWORKS", "*/case.json")
    exports = folders_under("NNWELD_EXPORTS", "*/case.json")
    unset = pytest.mark.skip(reason="NNWELD_SHARED is not set")
    return [
        *(pytest.param(path, id=path.name) for path in shared if path.name not in NOT_YET),
        *(pytest.param(path, id=f"network-{path.name}") for path in networks),
        *(pytest.param(path, id=f"export-{path.name}") for path in exports),
        *([] if shared else [pytest.param(None, id="shared", marks=unset)]),
    ]


@pytest.fixture(params=case_parameters())
def case(request: pytest.FixtureRequest) -> Case:
    return Case(request.param)


@pytest.mark.parametrize("name", sorted(NOT_YET))
def test_cases_that_are_left_out_still_fail(name: str) -> None:
    (folder,) = shared_folder().glob(f"*/{name}")
    case = Case(folder)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        case.check(run(case.model, inputs=case.inputs))


@pytest.mark.parametrize("backend", ["cpu", "ref"])
def test_run(case: Case, backend: str) -> None:
    case.check(run(case.model, "--backend", backend, inputs=case.inputs))


@pytest.mark.parametrize("target", TARGETS)
def test_generated_c(case: Case, target: str, tmp_path: Path) -> None:
    options = [*case.options, "--target", target]
    everywhere = os.environ.get("NNWELD_ALL_TARGETS") or os.environ.get("NNWELD_NETWORKS")
    if target != "native" and case.folder.name not in ON_EVERY_TARGET and not everywhere:
        pytest.skip("NNWELD_ALL_TARGETS is not set")
    if runs_here(target):
        case.check(run_generated(case.model, *options, inputs=case.free_inputs))
    elif platform.machine() != "x86_64":
        pytest.skip(f"this machine's compiler does not build for {target}")
    elif inspect(case.model, *options)["macs"] <= MOST_EMULATED_MACS:
        require_tool("bochs")
        flags, rig = [*STRICT_FLAGS, "-static"], [ROOT / "tests" / "rigs" / "run-avx512"]
        case.check(
            run_generated(case.model, *options, inputs=case.free_inputs, flags=flags, runner=rig)
        )
    else:
        build_generated(case.model, tmp_path, *options)
        pytest.skip(f"it builds for {target}, but is too large to emulate")
