"""--backend opencl as a user meets it. tests/unit/test_opencl.c tries the kernels."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper
from support import (
    PROGRAM,
    Case,
    Model,
    check,
    execute,
    inspect,
    nnweld,
    require_tool,
    run,
    save_inputs,
)
from support.opencl import require_device
from support.program import is_sanitized
from support.tools import give_up

OPENCL = ("--backend", "opencl")
TRIALS = PROGRAM.with_name("test_opencl")


@pytest.fixture(autouse=True)
def device() -> None:
    require_device()


def relu() -> Model:
    m = Model()
    return m.output(m.Relu(m.input("x", [3, 20])))


def failure(m: Model, folder: Path, *options: str) -> str:
    files = save_inputs(m.feeds, folder)
    return nnweld("run", m.save(folder / "m.onnx"), *files, *OPENCL, *options, status=1).stderr


def use_pocl() -> tuple[str, str]:
    if "Portable Computing Language" not in nnweld("devices").stdout:
        give_up("PoCL is not installed")
    return ("--device", "Portable")


def test_a_device_is_chosen_by_number_or_name(tmp_path: Path) -> None:
    heading, first, *_ = (
        re.split(r"\s{2,}", line.strip()) for line in nnweld("devices").stdout.splitlines()
    )
    assert heading[:3] == ["device", "name", "kind"]
    check(relu(), *OPENCL, "--device", first[0])
    check(relu(), *OPENCL, "--device", first[1][1:])
    for choice in ("99", "abacus"):
        assert f"no OpenCL device '{choice}'" in failure(relu(), tmp_path, "--device", choice)
    assert "no OpenCL device" in failure(relu(), tmp_path, "--backend", "cpu", "--device", "99")
    assert "takes no operand" in nnweld("devices", "0", status=2).stderr


@pytest.mark.parametrize("options", [(), ("--optimize", "memory"), ("--threads", "2"), ("-O0",)])
def test_what_the_device_cannot_do_falls_back(options: tuple[str, ...]) -> None:
    m = Model()
    x = m.Relu(m.Conv(m.input("x", [1, 3, 9, 9]), m.weight(5, 3, 3, 3)))
    m.output(m.Sigmoid(m.CumSum(x, 2, name="sums")), x)
    steps = inspect(m, *OPENCL, *options)["steps"]
    assert [step["nodes"] for step in steps if step["backend"] == "cpu"][:1] == [["sums"]]
    assert "product_cl" in [step["kernel"] for step in steps]
    check(m, *OPENCL, *options)


def test_an_index_out_of_range_names_its_node(tmp_path: Path) -> None:
    m = Model()
    m.output(m.Relu(m.Gather(m.weight(4, 5), m.input("i", np.array([1, 2**32])), name="pick")))
    assert "'pick': an index is out of range" in failure(m, tmp_path)


def test_without_a_driver(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert "install your GPU's OpenCL driver" in failure(relu(), tmp_path)
    assert "pocl-opencl-icd" in nnweld("devices", status=1).stderr
    check(relu())


def test_generated_c_has_no_device(tmp_path: Path) -> None:
    model = relu().save(tmp_path / "m.onnx")
    said = nnweld("compile", model, "-o", tmp_path / "out", *OPENCL, status=1).stderr
    assert "generated C cannot use the back end opencl" in said


def test_a_failed_build_gives_the_compilers_words(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    options = use_pocl()
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dclamped=+")
    said = failure(relu(), tmp_path, *options)
    assert re.search(r"cannot build the kernel chain: CL_BUILD_PROGRAM_FAILURE.*error:", said, re.S)


@pytest.mark.parametrize(
    ("side", "cause"),
    [(9_000, "a tensor of 324000000 bytes exceeds the"), (20_000, "bytes on the OpenCL device")],
)
def test_what_the_device_cannot_hold_is_refused(
    side: int, cause: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    options = use_pocl()
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")
    m = Model()
    m.output(m.ReduceMax(m.Add(m.input("a", [side, 1]), m.input("b", [1, side]))))
    assert cause in failure(m, tmp_path, *options)


def test_the_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NNWELD_CACHE", "")
    check(relu(), *OPENCL)
    assert not (tmp_path / "nnweld").exists()

    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
    monkeypatch.delenv("NNWELD_CACHE")
    check(relu(), *OPENCL)
    (entry,) = (tmp_path / "nnweld" / "opencl-1").iterdir()
    written, whole = entry.stat().st_mtime_ns, entry.read_bytes()
    check(relu(), *OPENCL)
    assert entry.stat().st_mtime_ns == written

    for damaged in (b"", whole[:-100], whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]):
        entry.write_bytes(damaged)
        check(relu(), *OPENCL)
        assert entry.read_bytes() != damaged

    monkeypatch.setenv("NNWELD_CACHE", str(entry))  # Nothing can be written under a file.
    check(relu(), *OPENCL)


@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v2", "minilm_l6"])
def test_networks_leave_only_integers_to_the_host(name: str) -> None:
    if "NNWELD_NETWORKS" not in os.environ:
        pytest.skip("NNWELD_NETWORKS is not set")
    case = Case(Path(os.environ["NNWELD_NETWORKS"], name))
    steps = inspect(case.model, *case.options, *OPENCL)["steps"]
    assert {step["kernel"] for step in steps if step["backend"] != "opencl"} <= {"map_integer"}


def test_a_long_sum_stays_accurate() -> None:
    m = Model()
    m.output(m.ReduceMean(m.input("x", np.full([300_000, 2], 0.1, np.float32)), axes=[0]))
    np.testing.assert_allclose(run(m, *OPENCL)[0], 0.1, rtol=1e-4)


def test_teams_keep_their_local_memory_apart(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("NNWELD_OPENCL_STYLE", "gpu")
    assert "OK ] random_along_axes" in execute(TRIALS, "full", "random_along_axes").stdout


def oclgrind(*options: str, trials: str = "*", macros: str = "", status: int = 0) -> str:
    """Its reports, of which its exit status says nothing. It lacks an intrinsic of the inliner."""
    if is_sanitized():
        pytest.skip("Oclgrind and AddressSanitizer must both be loaded first")
    build = ("--build-options", f"-cl-opt-disable {macros}")
    checks = ("--data-races", "--check-api", "--max-errors", "3", "--num-threads", "1")
    command = (require_tool("oclgrind"), *build, *checks, *options, TRIALS, "tiny", trials)
    result = execute(*command, status=status)
    assert "RUN" in result.stdout
    return re.sub(r"\[  PASSED  \].*\n", "", result.stderr)


@pytest.mark.parametrize("style", ["gpu", "cpu"])
def test_oclgrind_reports_nothing(style: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("NNWELD_OPENCL_STYLE", style)
    assert oclgrind() == ""


def test_work_groups_shrink_to_the_devices_limit() -> None:
    assert oclgrind("--max-wgsize", "6", trials="random_along_axes") == ""


def test_oclgrind_reports_a_missing_barrier_and_an_overrun() -> None:
    assert "data race" in oclgrind(
        trials="masked_attention", macros="-Dbarrier=mem_fence", status=1
    )
    assert "Invalid" in oclgrind(trials="random_pool", macros="-Dmin=max", status=1)


@pytest.mark.parametrize("backend", ["opencl", "auto"])
def test_a_model_without_inputs(backend: str) -> None:
    """The product is too long to fold."""
    m = Model()
    ones = m.ConstantOfShape([512, 512], value=numpy_helper.from_array(np.ones(1, np.float32)))
    m.output(m.MatMul(ones, ones))
    np.testing.assert_array_equal(run(m, "--backend", backend)[0], np.full((512, 512), 512))
