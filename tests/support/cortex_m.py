"""Generated code on QEMU's Cortex-M boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .compare import Array
from .model import ModelLike, feeds_for, model_path
from .program import STRICT_FLAGS, Inputs, load_outputs, nnweld, save_inputs
from .tools import ROOT, execute, require_building, require_tool

CORES = ("cortex-m4", "cortex-m55")
COMPILER = "arm-none-eabi-gcc"
RIG = ROOT / "tests" / "rigs" / "cortex_m"


@dataclass
class Measured:
    """One call of net_run. Instructions are not cycles."""

    outputs: list[Array]
    instructions: int
    stack_bytes: int


def board_flags(core: str) -> list[str | Path]:
    """What builds a program for the core's board, start-up code included."""
    return [
        *(f"-mcpu={core}", "-mthumb", "-mfloat-abi=hard", "--specs=rdimon.specs", "-nostartfiles"),
        *("-I", RIG, "-L", RIG, "-T", f"{core}.ld", RIG / "board.c"),
    ]


def build_for_core(core: str, program: Path, *arguments: str | Path) -> None:
    require_building()
    execute(require_tool(COMPILER), *board_flags(core), *arguments, "-lm", "-o", program)


def run_on_core(core: str, program: Path, *arguments: str) -> str:
    """What the program prints. It starts in its own folder."""
    require_tool("qemu-system-arm")
    return execute(RIG / "run", core, program.name, *arguments, cwd=program.parent).stdout


def code_bytes(model: ModelLike, core: str, *options: str | Path) -> int:
    """The instructions and tables of the generated files, without the weights."""
    with TemporaryDirectory(prefix="nnweld-") as name:
        folder = Path(name)
        nnweld(
            *("compile", model_path(model, folder), "-o", folder, "--name", "net"),
            *("--target", core, "--weights", "file", *options),
        )
        flags = (f"-mcpu={core}", "-mthumb", "-mfloat-abi=hard", "-O2", "-c")
        execute(require_tool(COMPILER), *flags, *folder.glob("*.c"), cwd=folder)
        sizes = execute("arm-none-eabi-size", "--totals", *folder.glob("*.o")).stdout
        return int(sizes.splitlines()[-1].split()[0])


def measure(
    model: ModelLike,
    core: str,
    *options: str | Path,
    inputs: Inputs = None,
    flags: Sequence[str] = STRICT_FLAGS,
) -> Measured:
    """Runs the model on a core, compiled for that core unless the options name another target."""
    with TemporaryDirectory(prefix="nnweld-") as name:
        folder = Path(name)
        out, program = folder / "src", folder / "program"
        target = () if "--target" in options else ("--target", core)
        path = model_path(model, folder)
        nnweld("compile", path, "-o", out, "--name", "net", "--main", *target, *options)
        sources = [*sorted(out.glob("*.c")), RIG / "measure.c"]
        build_for_core(core, program, *flags, "-I", out, *sources, "-Wl,--wrap=net_run")
        files = [file.name for file in save_inputs(feeds_for(model, inputs), folder)]
        weights = ["--weights", "src/net.weights"] if (out / "net.weights").exists() else []
        printed = run_on_core(core, program, *weights, "-o", ".", *files)
        return Measured(load_outputs(folder), *map(int, printed.split()))
