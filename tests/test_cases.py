"""Real models and known traps, through `run` and through generated C."""

import os
from pathlib import Path

import pytest
from support import TARGETS, Case, assert_outputs, require_target, run, run_generated, shared_folder
from support.machines import Machine, on_every_machine
from support.opencl import require_device
from support.program import STRICT_FLAGS
from support.tools import SKIPS_BUILDING

# Its recorded output is 1.5e-4 from the result in float64, which is beyond the tolerance.
MISRECORDED = "magika"

# Small cases that between them use most kernels. NNWELD_ALL_TARGETS takes every case everywhere.
ON_EVERY_TARGET = {
    "conv_auto_pad_odd_total",
    "kws_int8",
    "mnist_cntk",
    "mnist_lstm_float",
    "nonfinite_constants",
    "unitree_g1_policy",
}

EVERYWHERE = os.environ.get("NNWELD_ALL_TARGETS") or os.environ.get("NNWELD_NETWORKS")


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
        *(pytest.param(path, id=path.name) for path in shared if path.name != MISRECORDED),
        *(pytest.param(path, id=f"network-{path.name}") for path in networks),
        *(pytest.param(path, id=f"export-{path.name}") for path in exports),
        *([] if shared else [pytest.param(None, id="shared", marks=unset)]),
    ]


@pytest.fixture(params=case_parameters())
def case(request: pytest.FixtureRequest) -> Case:
    return Case(request.param)


@pytest.mark.skipif(SKIPS_BUILDING, reason="ref is slow on it under the sanitizers")
def test_the_misrecorded_case_is_held_to_ref() -> None:
    case = Case(shared_folder("models", MISRECORDED))
    exact = run(case.model, "--backend", "ref", inputs=case.inputs)
    assert_outputs(exact, case.outputs, 2 * case.tolerance)
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        case.check(exact)
    assert_outputs(run(case.model, inputs=case.inputs), exact, case.tolerance)


@pytest.mark.parametrize("backend", ["cpu", "ref", "opencl", "auto"])
def test_run(case: Case, backend: str, monkeypatch: pytest.MonkeyPatch) -> None:
    if backend == "cpu" and SKIPS_BUILDING:  # The sanitized run.
        monkeypatch.setenv("NNWELD_GUARD", "1")
    if backend == "auto" and not EVERYWHERE:
        pytest.skip("NNWELD_ALL_TARGETS is not set")
    if backend in ("opencl", "auto"):
        require_device()
    case.check(run(case.model, "--backend", backend, inputs=case.inputs))


@pytest.mark.parametrize("target", TARGETS)
def test_generated_c(case: Case, target: str) -> None:
    if target != "native" and case.folder.name not in ON_EVERY_TARGET and not EVERYWHERE:
        pytest.skip("NNWELD_ALL_TARGETS is not set")
    require_target(target)
    options = [*case.options, "--target", target]
    # Optimizing the kernels is most of a build, so it is done once for each instruction set.
    is_optimized = case.folder.name in ON_EVERY_TARGET and target not in ("native", "x86-64")
    level = "-O2" if is_optimized or EVERYWHERE else "-Og"
    flags = [*STRICT_FLAGS, level]
    case.check(run_generated(case.model, *options, inputs=case.free_inputs, flags=flags))


@pytest.mark.skipif(not EVERYWHERE, reason="NNWELD_ALL_TARGETS is not set")
@on_every_machine
@pytest.mark.parametrize("goal", ["speed", "memory"])
def test_emulated(case: Case, goal: str, machine: Machine) -> None:
    options = [*case.options, "--optimize", goal]
    machine.require_fit(case.model, *options)
    case.check(machine.run(case.model, *options, inputs=case.free_inputs))
