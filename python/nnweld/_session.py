"""A stand-in for the common calls of onnxruntime, under its names."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from numpy.typing import ArrayLike

from ._errors import UsageError, quoted, warn
from ._model import Model
from ._options import LoadOptions
from ._ports import Array, Port
from ._source import ModelLike

_PROVIDER = "CPUExecutionProvider"
_TYPE_NAMES = {"float32": "float", "float64": "double", "None": "undefined"}


class GraphOptimizationLevel(enum.IntEnum):
    __module__ = "nnweld"

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


@dataclass(slots=True)
class SessionOptions:
    """The first two count. The others tune parts that nnweld does not have."""

    __module__ = "nnweld"

    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    log_severity_level: int = -1
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def get_available_providers() -> list[str]:
    return [_PROVIDER]


def _argument(port: Port) -> NodeArg:
    element = _TYPE_NAMES.get(str(port.dtype), port.dtype)
    return NodeArg(port.name, f"tensor({element})", list(port.shape or ()))


class InferenceSession:
    """It also takes onnxruntime's own SessionOptions."""

    __module__ = "nnweld"

    def __init__(
        self,
        path_or_bytes: ModelLike,
        sess_options: SessionOptions | None = None,
        providers: Sequence[str | tuple[str, Mapping[str, object]]] | None = None,
        provider_options: Sequence[Mapping[str, object]] | None = None,
    ) -> None:
        names = [each if isinstance(each, str) else each[0] for each in providers or ()]
        if others := [name for name in names if name != _PROVIDER]:
            warn(f"there is no provider {quoted(others)}, so the model runs on the CPU")
        given = sess_options or SessionOptions()
        options: LoadOptions = {"threads": given.intra_op_num_threads or 1}
        if int(given.graph_optimization_level) == GraphOptimizationLevel.ORT_DISABLE_ALL:
            options["O"] = 0
        self._model = Model(path_or_bytes, **options)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: object = None,
    ) -> list[Array]:
        if not output_names:
            return self._model.run(input_feed)
        names = [port.name for port in self._model.outputs]
        if unknown := [name for name in output_names if name not in names]:
            raise UsageError(
                f"there is no output {quoted(unknown)}; the model's outputs are: {quoted(names)}"
            )
        outputs = self._model.run(input_feed)
        return [outputs[names.index(name)] for name in output_names]

    def get_inputs(self) -> list[NodeArg]:
        return list(map(_argument, self._model.inputs))

    def get_outputs(self) -> list[NodeArg]:
        return list(map(_argument, self._model.outputs))

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def get_modelmeta(self) -> ModelMetadata:
        """It needs an ONNX model, and the package onnx."""
        source = self._model._runner.source
        proto = import_module("onnx").load_from_string(source.files[source.path])
        return ModelMetadata(
            proto.producer_name,
            proto.graph.name,
            proto.graph.doc_string,
            proto.domain,
            proto.doc_string,
            proto.model_version,
            {entry.key: entry.value for entry in proto.metadata_props},
        )
