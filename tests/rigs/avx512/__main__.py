"""Run an x86-64 Linux program on an emulated processor with AVX-512."""

import argparse
import contextlib
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from .bochs import SYSTEM_CALL, Bochs, RigError
from .linux import Linux
from .loader import load
from .memory import Memory

RIG_FAILED = 125
CPUS = {"skylake": "corei7_skylake_x", "icelake": "corei7_icelake_u"}
FAULTS = {
    0: ("division error", signal.SIGFPE),
    6: ("invalid instruction", signal.SIGILL),
    13: ("misaligned or invalid access", signal.SIGSEGV),
    14: ("page fault on {address:#x}", signal.SIGSEGV),
}


def run(machine: Bochs, arguments: list[str]) -> int:
    memory = Memory(machine)
    linux = Linux(machine, memory)
    frame = load(machine, memory, arguments)
    while (frame := machine.resume(frame)).vector == SYSTEM_CALL:
        linux.serve(frame)
    cause, number = FAULTS.get(frame.vector, (f"exception {frame.vector}", signal.SIGSEGV))
    cause = cause.format(address=frame.fault_address)
    print(f"run-avx512: {cause} at instruction {frame.rip:#x}", file=sys.stderr)
    return 128 + number


def main() -> int:
    parser = argparse.ArgumentParser(prog="run-avx512", description=__doc__)
    parser.add_argument("--cpu", choices=CPUS, default="skylake", help="icelake adds VNNI")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    # Leave through the clean-up below, or the emulator would outlive us.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if not shutil.which("bochs"):
            raise RigError("install the Debian packages bochs, bochs-term, bochsbios and vgabios")
        with (
            tempfile.TemporaryDirectory(prefix="run-avx512-") as folder,
            contextlib.closing(Bochs(CPUS[options.cpu], Path(folder))) as machine,
        ):
            return run(machine, [options.program, *options.arguments])
    except (RigError, OSError, subprocess.CalledProcessError) as error:
        print(f"run-avx512: {error}", file=sys.stderr)
        return RIG_FAILED


sys.exit(main())
