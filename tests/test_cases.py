"""Real models and known traps, through `run` and through generated C on every target."""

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

MODELS = [
    "ad01_int8",
    "coco_ssd_uint8",
    "ds_cnn_int16x8",
    "hello_world_int8",
    "kws_dynamic_range",
    "kws_int8",
    "micro_kws_qdq",
    "micro_kws_qoperator",
    "micro_speech_int8",
    "mnist_cntk",
    "mnist_external_data",
    "mobilenet_v1_025_uint8",
    "person_detect_int8",
    "ppocr_v3_det",
    "resnet8_int8",
    "squeezenet_caffe2",
    "super_resolution_espcn",
    "transistor_mlp_caffe2",
    "ultraface_rfb_320",
    "unitree_g1_policy",
    "vww_int8",
]

EDGE_CASES = [
    "broadcast_both_ways_constant_first",
    "concat_zero_size_operands",
    "conv_auto_pad_odd_total",
    "external_data_implicit_kernel",
    "fusion_intermediate_is_output",
    "initializers_listed_as_inputs",
    "names_collide_in_c",
    "nonfinite_constants",
    "outputs_without_a_producer",
    "pool_ceil_mode_last_window",
    "qdq_scalar_constant_nodes",
    "resize_coordinate_below_zero",
    "shape_chain_symbolic_batch",
    "slice_after_broadcast_add",
    "softmax_before_opset_13",
    "tflite_concat_different_scales",
    "tflite_fully_connected_per_channel",
]

# The emulator is thousands of times slower than a processor.
MOST_EMULATED_MACS = 150_000_000


def case_parameters() -> list[object]:
    """Paths under NNWELD_SHARED, and the networks that `make test-networks` points at."""
    shared = [f"models/{name}" for name in MODELS] + [f"edge-cases/{name}" for name in EDGE_CASES]
    parameters: list[object] = [pytest.param(path, id=Path(path).name) for path in shared]
    if networks := os.environ.get("NNWELD_NETWORKS"):
        folders = [path.parent for path in sorted(Path(networks).resolve().glob("*/case.json"))]
        assert folders, f"{networks} holds no case"
        parameters += [pytest.param(folder, id=f"network-{folder.name}") for folder in folders]
    return parameters


@pytest.fixture(params=case_parameters())
def case(request: pytest.FixtureRequest) -> Case:
    place = request.param
    return Case(place if isinstance(place, Path) else shared_folder(place))


@pytest.mark.parametrize("backend", ["cpu", "ref"])
def test_run(case: Case, backend: str) -> None:
    case.check(run(case.model, "--backend", backend, inputs=case.inputs))


@pytest.mark.parametrize("target", TARGETS)
def test_generated_c(case: Case, target: str, tmp_path: Path) -> None:
    options = [*case.options, "--target", target]
    if runs_here(target):
        case.check(run_generated(case.model, *options, inputs=case.inputs))
    elif platform.machine() != "x86_64":
        pytest.skip(f"this machine's compiler does not build for {target}")
    elif inspect(case.model, *options)["macs"] <= MOST_EMULATED_MACS:
        require_tool("bochs")
        flags, rig = [*STRICT_FLAGS, "-static"], [ROOT / "tests" / "rigs" / "run-avx512"]
        case.check(run_generated(case.model, *options, inputs=case.inputs, flags=flags, runner=rig))
    else:
        build_generated(case.model, tmp_path, *options)
        pytest.skip(f"it builds for {target}, but is too large to emulate")
