"""What the tests share: small models, the oracle, the program under test and case folders.

A typical test builds a model and checks it against onnxruntime:

    m = Model()
    x = m.input("x", [1, 3, 8, 8])
    m.output(m.Relu(m.Conv(x, m.weight(4, 3, 3, 3), pads=[1, 1, 1, 1], name="conv")))
    check(m)
    check_generated(m, "--target", "portable")
    assert [step["nodes"] for step in inspect(m)["steps"]] == ...
"""

from .cases import Case, shared_folder
from .compare import Array, assert_close, assert_outputs
from .model import Model, ModelLike, model_path
from .oracle import oracle
from .program import (
    PROGRAM,
    build_generated,
    check,
    check_generated,
    inspect,
    load_outputs,
    nnweld,
    refusal,
    run,
    run_generated,
    save_inputs,
)
from .tools import ROOT, TARGETS, execute, require_target, require_tool, runs_here

__all__ = [
    "PROGRAM",
    "ROOT",
    "TARGETS",
    "Array",
    "Case",
    "Model",
    "ModelLike",
    "assert_close",
    "assert_outputs",
    "build_generated",
    "check",
    "check_generated",
    "execute",
    "inspect",
    "load_outputs",
    "model_path",
    "nnweld",
    "oracle",
    "refusal",
    "require_target",
    "require_tool",
    "run",
    "run_generated",
    "runs_here",
    "save_inputs",
    "shared_folder",
]
