"""Whole networks on the Arm Compute Library."""

import os
from pathlib import Path

import pytest
from support import ROOT, Array, Case, Model, assert_outputs, inspect, run, shared_folder
from support.acl import build, emulate, generate, run_on_acl, thorough
from support.acl_operators import conv, fed

REAL = [
    "mnist_cntk",
    "resnet8_float",
    "ultraface_rfb_320",
    "mtcnn_onet",
    "squeezenet_caffe2",
    "speech_recognition_circle",
]
NETWORKS = ["mobilenet_v2", "inception_v3", "squeezenet1_1"]


def network(name: str) -> Case:
    if "NNWELD_NETWORKS" not in os.environ:
        pytest.skip("NNWELD_NETWORKS is not set")
    return Case(Path(os.environ["NNWELD_NETWORKS"], name).resolve())


def outputs_of(case: Case, folder: Path, target: str) -> list[Array]:
    return run_on_acl(case.model, folder, target, *case.options, inputs=case.free_inputs)


def backends_of(case: Case) -> set[str]:
    steps = inspect(case.model, "--target", "acl-neon", *case.options)["steps"]
    return {step["backend"] for step in steps}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name == "mtcnn_onet" else thorough) for name in REAL]
)
def test_real_models_on_neon(name: str, tmp_path: Path) -> None:
    case = Case(shared_folder("models", name))
    case.check(outputs_of(case, tmp_path, "acl-neon"))


@pytest.mark.parametrize("name", ["kws_int8", pytest.param("vww_int8", marks=thorough)])
def test_int8_models_on_neon(name: str, tmp_path: Path) -> None:
    """On these inputs, ACL's rounding leaves the outputs exact."""
    case = Case(shared_folder("models", name))
    case.check(outputs_of(case, tmp_path, "acl-neon"))


@thorough
@pytest.mark.parametrize("name", NETWORKS)
def test_networks_on_neon(name: str, tmp_path: Path) -> None:
    case = network(name)
    assert backends_of(case) == {"acl"}
    case.check(outputs_of(case, tmp_path, "acl-neon"))


@thorough
def test_the_sizes_of_mobilenet(tmp_path: Path) -> None:
    parameter_bytes, whole_tensor_bytes = 4 * 3_487_816, 4 * 96 * (112 * 112 + 56 * 56)
    out = generate(network("mobilenet_v2").model, tmp_path, "acl-neon")
    program = build(out, "acl-neon", ROOT / "tests/programs/acl_memory.cpp")
    tensors, workspace, host = map(int, emulate(program, "acl-neon", out / "net.weights").split())
    assert tensors + host <= 1.3 * whole_tensor_bytes
    assert workspace < 4 * 96 * 112 * 112  # No layer copies the largest tensor.
    assert (out / "net.weights").stat().st_size <= 1.02 * parameter_bytes


@thorough
@pytest.mark.parametrize("name", ["mnist_cntk", "resnet8_float"])
def test_real_models_on_opencl(name: str, tmp_path: Path) -> None:
    case = Case(shared_folder("models", name))
    case.check(outputs_of(case, tmp_path, "acl-cl"))


@thorough
def test_concats_on_opencl(tmp_path: Path) -> None:
    """The first is sub-tensors, and the second a layer."""
    m = Model()
    x = m.Relu(conv(m, fed(m, 1, 3, 6, 5), 16, 3, 1, 1))
    x = m.Concat(m.MaxPool(x, kernel_shape=[3, 3]), m.Relu(conv(m, x, 16, 16, 3, 3)), axis=1)
    m.output(m.Concat(conv(m, x, 5, 32, 1, 1), x, axis=1))
    assert_outputs(run_on_acl(m, tmp_path, "acl-cl"), run(m, "--backend", "ref"))


def test_a_few_layers_on_opencl(tmp_path: Path) -> None:
    """PoCL builds each kernel under the emulator, so these are three, between padded tensors."""
    m = Model()
    m.output(m.Max(m.Relu(m.Sub(fed(m, 3, 5), m.weight(5))), m.weight(3, 1)))
    assert_outputs(run_on_acl(m, tmp_path, "acl-cl"), run(m, "--backend", "ref"))
