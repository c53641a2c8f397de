"""The machines that generated C is tested on under an emulator."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import pytest

from . import cortex_m
from .compare import Array
from .model import ModelLike
from .program import STRICT_FLAGS, Inputs, inspect, run_generated
from .tools import ROOT, require_tool

RIGS = ROOT / "tests" / "rigs"


@dataclass(frozen=True)
class Machine:
    name: str
    target: str
    compiler: str
    flags: Sequence[str | Path]  # Besides STRICT_FLAGS. They may name start-up files.
    emulator: str  # The tool that must be installed.
    runner: Sequence[str | Path]  # The command that the program and its arguments are added to.
    host: str | None = None  # The one processor that can build and emulate it.
    is_routine: bool = True  # Otherwise it runs only under NNWELD_ALL_TARGETS.

    # Upper limits for the totals of `nnweld inspect`: what ends in fair time, and what fits.
    macs: float = inf
    memory_bytes: float = inf
    weights_bytes: float = inf

    def require_fit(self, model: ModelLike, *options: str | Path) -> None:
        report = inspect(model, "--target", self.target, *options)
        for total in ("macs", "memory_bytes", "weights_bytes"):
            if report[total] > getattr(self, total):
                pytest.skip(f"{report[total]} {total} are too many for {self.name}")

    def run(self, model: ModelLike, *options: str | Path, inputs: Inputs = None) -> list[Array]:
        """The outputs of generated C on this machine."""
        if self.host not in (None, platform.machine()):
            pytest.skip(f"{self.name} is emulated only on {self.host}")
        if not self.is_routine and not os.environ.get("NNWELD_ALL_TARGETS"):
            pytest.skip("NNWELD_ALL_TARGETS is not set")
        require_tool(self.emulator)
        return run_generated(
            model,
            *("--target", self.target, *options),
            inputs=inputs,
            cc=self.compiler,
            flags=[*STRICT_FLAGS, *map(str, self.flags)],
            runner=self.runner,
        )


MACHINES = [
    Machine(
        "avx512",
        target="avx512",
        compiler="cc",
        flags=["-static"],
        emulator="bochs",
        runner=[RIGS / "run-avx512"],
        host="x86_64",
        macs=150e6,
    ),
    *(
        Machine(
            f"aarch64-{processor}",
            target="aarch64",
            compiler="aarch64-linux-gnu-gcc",
            flags=["-static"],
            emulator="qemu-aarch64",
            runner=["qemu-aarch64", "-cpu", processor],
            is_routine=processor == "max",
            macs=2e9,
        )
        for processor in ("max", "cortex-a76", "cortex-a53")
    ),
    Machine(
        "armv7",
        target="armv7",
        compiler="arm-linux-gnueabihf-gcc",
        flags=["-static"],
        emulator="qemu-arm",
        runner=["qemu-arm", "-cpu", "cortex-a7"],
        macs=2e9,
    ),
    Machine(
        "riscv64",
        target="portable",
        compiler="riscv64-linux-gnu-gcc",
        flags=["-static"],
        emulator="qemu-riscv64",
        runner=["qemu-riscv64"],
        macs=2e9,
    ),
    Machine(
        "wasm",
        target="wasm",
        compiler="clang",
        # With the stack first, overflowing its default size is a trap.
        flags=["--target=wasm32-wasi", "-msimd128", "-Wl,--stack-first"],
        emulator="node",
        runner=["node", RIGS / "run-wasi.mjs"],
    ),
    *(
        Machine(
            core,
            target=core,
            compiler=cortex_m.COMPILER,
            flags=cortex_m.board_flags(core),
            emulator="qemu-system-arm",
            runner=[cortex_m.RIG / "run", core],
            macs=200e6,
            memory_bytes=4e6,
            weights_bytes=16e6,
        )
        for core in cortex_m.CORES
    ),
]

on_every_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.name)
