"""The stand-in for onnxruntime's session, and the back end for ONNX's test runner.

With NNWELD_ALL_TARGETS the runner takes all of its cases.
"""

import os
import re
import unittest
from importlib import import_module

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnx.backend.test import BackendTest
from support import Model, assert_outputs
from support.conformance import DISPUTED, NAMES, listed
from support.package import nnweld

backend = import_module("nnweld.backend")


def tagger() -> onnx.ModelProto:
    m = Model()
    tokens = m.input("tokens", [2, 3], np.int64, declared=["batch", "length"])
    mask = m.input("mask", [2, 3, 1], bool, declared=["batch", None, 1])
    gain = m.input("gain", [], np.float64)
    scaled = m.Mul(m.Gather(m.weight(10, 4), tokens), m.Cast(gain, to=TensorProto.FLOAT))
    m.Where(mask, scaled, 0.0, outputs=["scores"])
    m.ArgMax("scores", axis=2, keepdims=0, outputs=["tags"])
    m.graph.output.extend(
        [
            helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", "length", 4]),
            helper.make_tensor_value_info("tags", TensorProto.INT64, ["batch", "length"]),
        ]
    )
    proto = m.proto()
    proto.producer_name, proto.doc_string, proto.model_version = "maker", "It tags.", 7
    helper.set_model_props(proto, {"names": "cat, dog"})
    return proto


def use(module, options, path) -> tuple[list, list]:
    """Written for onnxruntime."""
    options.intra_op_num_threads = 2
    options.inter_op_num_threads = 1
    session = module.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    meta = session.get_modelmeta()
    facts = [
        *((port.name, port.type, port.shape) for port in session.get_inputs()),
        *((port.name, port.type, port.shape) for port in session.get_outputs()),
        session.get_providers(),
        (meta.producer_name, meta.graph_name, meta.description, meta.domain, meta.version),
        (meta.graph_description, meta.custom_metadata_map),
    ]
    m, outputs = Model(), []
    for shape, names in [((2, 3), None), ((1, 7), ["tags", "scores"]), ((2, 3), ["tags"])]:
        tokens, mask = m.random(*shape, dtype=np.int64), m.random(*shape, 1, dtype=bool)
        feed = {"mask": mask, "tokens": tokens, "gain": np.array(2.0)}
        outputs += session.run(output_names=names, input_feed=feed)
    return facts, outputs


@pytest.mark.parametrize("level", ["ORT_DISABLE_ALL", "ORT_ENABLE_ALL"])
def test_a_session_answers_as_onnxruntime_does(level: str, tmp_path) -> None:
    onnx.save(tagger(), path := tmp_path / "tagger.onnx")
    results = []
    for module, maker in [(onnxruntime, onnxruntime), (nnweld, nnweld), (nnweld, onnxruntime)]:
        options = maker.SessionOptions()
        options.graph_optimization_level = getattr(maker.GraphOptimizationLevel, level)
        results.append(use(module, options, str(path)))
    for facts, outputs in results[1:]:
        assert facts == results[0][0]
        assert_outputs(outputs, results[0][1])


def test_a_session_says_what_it_lacks() -> None:
    with pytest.warns(nnweld.Notice, match="no provider 'CUDAExecutionProvider'"):
        session = nnweld.InferenceSession(tagger(), providers=[("CUDAExecutionProvider", {})])
    with pytest.raises(nnweld.UsageError, match=r"no output 'tag'; .* 'scores', 'tags'"):
        session.run(["tag"], {})
    with pytest.raises(AttributeError):
        nnweld.SessionOptions().optimized_model_filepath = "optimized.onnx"


def test_the_back_end_runs_a_node_and_a_model() -> None:
    a, b = np.array([5, 7]), np.array([1, 2])
    result = backend.run_node(helper.make_node("Sub", ["a", "b"], ["y"]), [a, b])
    assert result["y"].tolist() == result[0].tolist() == [4, 5]
    m = Model()
    m.output(m.Neg(m.input("x", a)))
    for inputs in (a, [a], {"x": a}):
        assert backend.run_model(m.proto(), inputs, threads=2)[0].tolist() == [-5, -7]
    with pytest.raises(nnweld.UsageError, match="no device 'CUDA'"):
        backend.prepare(m.proto(), "CUDA")


@pytest.mark.filterwarnings("ignore")
def test_the_runner_passes_what_the_command_does() -> None:
    names = NAMES if os.environ.get("NNWELD_ALL_TARGETS") else NAMES[::5]
    names = [name for name in names if name not in DISPUTED]
    tests, passing, faults = BackendTest(backend).tests, listed(), []
    for name in names:
        result = unittest.TestResult()
        tests(f"{name.partition('/')[2]}_cpu").run(result)
        assert result.testsRun == 1 and not result.skipped
        said = "".join(text for _, text in result.errors + result.failures)
        is_refused = re.search(r"^nnweld\.Error: ", said, re.M)
        if said if name in passing else not is_refused:
            faults.append(f"{name}: {said or 'it passes, but is not listed'}")
    assert not faults, "\n".join(faults)
