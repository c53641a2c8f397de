"""Runs models with state many times in a row, then resets them and does the same again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .compare import Array, assert_close
from .generated import run_application, start
from .program import PROGRAM, nnweld
from .tflite import Reference, TfliteModel
from .tools import execute, require_building

# The inputs, or the outputs, of each run.
Runs = Sequence[Sequence[Array]]

# A second instance runs in between. It would disturb the first if they shared any state.
APPLICATION = """
    static _Alignas(NET_MEMORY_ALIGN) char other_memory[NET_MEMORY_BYTES];
    net *other = net_init(other_memory, NULL);
    const size_t input_bytes[] = {%s}, output_bytes[] = {%s};
    FILE *outputs = fopen("../outputs", "wb");
    for (int turn = 0; turn < 2; turn++) {
        FILE *inputs = fopen("../inputs", "rb");
        for (int run = 0; run < %d; run++) {
            for (int i = 0; i < NET_INPUT_COUNT; i++) {
                assert(fread(net_input(the_net, i), input_bytes[i], 1, inputs) == 1);
                memcpy(net_input(other, i), net_input(the_net, i), input_bytes[i]);
            }
            assert(net_run(other) == 0 && net_run(the_net) == 0);
            for (int i = 0; i < NET_OUTPUT_COUNT; i++)
                fwrite(net_output(the_net, i), output_bytes[i], 1, outputs);
        }
        fclose(inputs);
        net_reset(the_net);
    }
    fclose(outputs);
"""


def reference_stream(model: TfliteModel, count: int = 12) -> tuple[Runs, Runs]:
    """Random inputs for consecutive runs, and what TensorFlow Lite gives for them."""
    inputs = [[model.random(*x.shape, dtype=x.dtype) for x in model.feeds] for _ in range(count)]
    reference = Reference(model)
    return inputs, [reference.run(run) for run in inputs]


def _save(inputs: Runs, folder: Path) -> None:
    (folder / "inputs").write_bytes(b"".join(array.tobytes() for run in inputs for array in run))


def _compare(folder: Path, wanted: Runs) -> None:
    with (folder / "outputs").open("rb") as file:
        for number, run in enumerate([*wanted, *wanted]):
            for index, want in enumerate(run):
                got = np.frombuffer(file.read(want.nbytes), want.dtype).reshape(want.shape)
                assert_close(got, want, what=f"run {number}, output {index}")
        assert file.read() == b""


def check_stream(model: Path, inputs: Runs, wanted: Runs) -> None:
    """Through both back ends of the runtime. Its files go beside the model."""
    folder = model.parent
    _save(inputs, folder)
    for backend in ("cpu", "ref"):
        program = PROGRAM.with_name("run_repeatedly")
        execute(program, model, folder / "inputs", folder / "outputs", f"backend={backend}")
        _compare(folder, wanted)


def check_generated_stream(
    model: Path, inputs: Runs, wanted: Runs, target: str, cc: str, flags: Sequence[str]
) -> None:
    folder = model.parent
    _save(inputs, folder)
    nnweld("compile", model, "-o", folder / "out", "--name", "net", "--target", target)
    require_building()
    sizes = [", ".join(str(array.nbytes) for array in runs[0]) for runs in (inputs, wanted)]
    run_application(folder / "out", start() + APPLICATION % (*sizes, len(inputs)), cc, flags)
    _compare(folder, wanted)
