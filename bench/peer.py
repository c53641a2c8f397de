"""The worker for engines that are driven from Python: `python -m bench.peer NAME CASE THREADS`.

Each binds its inputs and outputs beforehand, so that Python adds as little to a run as it can.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .case import Array, Case
from .worker import peak_resident_bytes


class Session(NamedTuple):
    run: Callable[[], object]
    output: Callable[[int], Array]


def load_openvino(case: Case, threads: int) -> Session:
    # OpenVINO reports its use over the network unless this import fails.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    inputs = case.arrays("input")
    model = core.read_model(case.model)
    model.reshape({index: openvino.PartialShape(array.shape) for index, array in enumerate(inputs)})
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",  # It would choose bfloat16 where the processor has it.
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,  # Or it may take fewer threads than it was given.
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for index, array in enumerate(inputs):
        request.get_input_tensor(index).data[...] = array
    return Session(
        run=lambda: request.infer(share_outputs=True),
        output=lambda index: request.get_output_tensor(index).data,
    )


def load_litert(case: Case, threads: int) -> Session:
    from ai_edge_litert.interpreter import Interpreter

    # It applies XNNPACK by default.
    interpreter = Interpreter(str(case.model), num_threads=threads)
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), case.arrays("input"), strict=True):
        interpreter.set_tensor(port["index"], array)
    outputs = interpreter.get_output_details()
    return Session(
        # invoke() adds checks in Python, which would be much of a small model's time.
        run=interpreter._interpreter.Invoke,
        output=lambda index: interpreter.get_tensor(outputs[index]["index"]),
    )


LOADERS = {"openvino": load_openvino, "litert": load_litert}


def take_turn(run: Callable[[], object], seconds: float) -> float:
    start = time.perf_counter()
    runs = 0
    while True:
        run()
        runs += 1
        if (elapsed := time.perf_counter() - start) >= seconds:
            return elapsed / runs


def serve(name: str, case: Case, threads: int) -> None:
    interpreter_bytes = peak_resident_bytes(os.getpid())
    session = LOADERS[name](case, threads)
    session.run()
    print("ready", interpreter_bytes, flush=True)
    for line in sys.stdin:
        match line.split():
            case ["output", index, _]:
                data = session.output(int(index)).tobytes()
                sys.stdout.buffer.write(b"%d\n%b" % (len(data), data))
            case ["turn", seconds]:
                print(take_turn(session.run, float(seconds)))
            case _:
                sys.exit(f"unknown request: {line}")
        sys.stdout.flush()


if __name__ == "__main__":
    name, folder, thread_count = sys.argv[1:]
    serve(name, Case.load(Path(folder)), int(thread_count))
