"""Builds generated C++ against the real Arm Compute Library, and runs it under an emulator."""

import os
from collections.abc import Sequence
from pathlib import Path

import pytest

from .compare import Array
from .model import ModelLike, feeds_for, model_path
from .program import Inputs, load_outputs, nnweld, save_inputs
from .tools import ROOT, execute, give_up, require_building, require_tool

RIG = ROOT / "tests" / "rigs" / "acl"
COMPILER = "aarch64-linux-gnu-g++"
FLAGS = ("-std=c++17", "-Wall", "-Wextra", "-Werror")
POCL_SECONDS = 7200

# `make test-acl` sets it.
thorough = pytest.mark.skipif(
    not os.environ.get("NNWELD_ALL_ACL"), reason="NNWELD_ALL_ACL is not set"
)


def sysroot() -> Path:
    require_building()
    root = Path(os.environ.get("NNWELD_ACL_SYSROOT", ROOT / "build" / "acl-sysroot")).resolve()
    if not root.is_dir():
        give_up(f"{root} is missing")
    return root


def generate(model: ModelLike, folder: Path, target: str, *options: str | Path) -> Path:
    """Writes the class `net`, unless the options name another, into folder/out."""
    named = () if "--name" in options else ("--name", "net")
    out = folder / "out"
    nnweld("compile", model_path(model, folder), "-o", out, "--target", target, *named, *options)
    return out


def compile_cxx(*arguments: str | Path) -> None:
    execute(require_tool(COMPILER), f"--sysroot={sysroot()}", *FLAGS, *arguments)


def build(out: Path, target: str, *more: str | Path) -> Path:
    """Links the folder's sources as the manual says, and for PoCL with its shim."""
    program = out.parent / "program"
    shim = [RIG / "pocl_shim.cpp", "-lOpenCL"] if target == "acl-cl" else []
    sources = sorted(out.glob("*.cpp"))
    compile_cxx(
        "-I", out, *sources, *more, *shim, "-larm_compute", "-larm_compute_core", "-o", program
    )
    return program


def emulate(
    program: Path, target: str, *arguments: str | Path, status: int = 0, cpu: str = "cortex-a72"
) -> str:
    """What the program prints, on both streams."""
    root, emulator = sysroot(), require_tool("qemu-aarch64")
    runner: Sequence[str | Path] = [emulator, "-cpu", cpu, "-L", root]
    if target == "acl-cl":
        runner = [RIG / "run-on-pocl", root, root / "pocl-cache"]
    result = execute(*runner, program, *arguments, status=status, seconds=POCL_SECONDS)
    return result.stdout + result.stderr


def run_on_acl(
    model: ModelLike, folder: Path, target: str, *options: str | Path, inputs: Inputs = None
) -> list[Array]:
    out = generate(model, folder, target, "--main", *options)
    program = build(out, target)
    files = save_inputs(feeds_for(model, inputs), folder)
    emulate(program, target, "--weights", out / "net.weights", "-o", folder / "results", *files)
    return load_outputs(folder / "results")
