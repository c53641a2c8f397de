"""A terse builder of small TFLite and Circle models, and TensorFlow Lite's reference kernels.

m = TfliteModel()
x = m.input([1, 8, 8, 3], np.int8, scale=0.5, zero_point=-3)
w = m.constant(m.random(4, 3, 3, 3, dtype=np.int8), scale=[0.1, 0.2, 0.3, 0.4])
m.output(m.CONV_2D(x, w, None, out=m.tensor(np.int8, scale=2), stride_w=1, stride_h=1))
check(m)
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from numpy.typing import ArrayLike, DTypeLike

from .compare import Array
from .seeds import record

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)

# Operators whose table of options is not named after them.
OPTION_TABLES = {
    "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D": "Pool2D",
    "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL": "Reducer",
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}
CIRCLE_SPELLINGS = {"adj_x": "adjoint_lhs", "adj_y": "adjoint_rhs"}
FIRST_VERSIONS = {"BROADCAST_TO": 2}

# The reference set lacks the first four. In the last, its window leaves out the last channel,
# unlike TensorFlow's and the default kernel's. A model with one runs on the default kernels.
NOT_IN_REFERENCE = ["CEIL", "CUMSUM", "ELU", "ROUND", "LOCAL_RESPONSE_NORMALIZATION"]


def schema(name: str) -> Any:
    """A class of Circle's schema, which holds TFLite's. A table comes as a plain object."""
    module = import_module(f"circle_schema.v0_10.circle.{name}")
    return getattr(module, f"{name}T", None) or getattr(module, name)


def table(name: str, /, **fields: object) -> Any:
    result = schema(name)()
    for key, value in fields.items():
        first, *others = CIRCLE_SPELLINGS.get(key, key).split("_")
        field = first + "".join(map(str.capitalize, others))
        assert hasattr(result, field), f"{name} has no {key}"
        setattr(result, field, value)
    return result


def type_code(dtype: DTypeLike) -> int:
    """Besides NumPy's types, there are "resource", "int4" and "string"."""
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return int(getattr(schema("TensorType"), name.upper()))


def _options_name(op: str) -> str:
    stem = next((name for ops, name in OPTION_TABLES.items() if op in ops.split()), op)
    wanted = stem.replace("_", "").lower() + "options"
    return next(str(name) for name in vars(schema("BuiltinOptions")) if name.lower() == wanted)


@dataclass(frozen=True)
class Tensor:
    index: int
    fields: Any  # The schema's Tensor, which a test may change.


Operand = Tensor | ArrayLike | None


class Subgraph:
    """Each builtin is a method: `m.ADD(x, 1.0, fused_activation_function=RELU)`.

    An operand may also be None (left out) or a literal, which becomes a constant. Keywords are
    options, but for `out` and `intermediates`. `out` is a tensor, a list of them, a count or a
    type. New outputs have the type and quantization of the first operand, and no stated shape.
    """

    def __init__(self, root: Any, rng: np.random.Generator) -> None:
        self.root = root
        self.rng = rng
        self.index = len(root.subgraphs)
        self.fields = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.feeds: list[Array] = []  # A value for each input.
        root.subgraphs.append(self.fields)

    def random(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        """Standard normal floats, any 8-bit or 16-bit integers, else integers from 0 to 9."""
        kind = np.dtype(dtype)
        if kind.kind == "f":
            return np.asarray(self.rng.standard_normal(shape), dtype)
        low, high = 0, 1 if kind.kind == "b" else 9
        if kind.kind != "b" and kind.itemsize <= 2:
            low, high = np.iinfo(kind.name).min, np.iinfo(kind.name).max
        return np.asarray(self.rng.integers(low, high, shape, endpoint=True), dtype)

    def tensor(
        self,
        dtype: DTypeLike = np.float32,
        shape: Sequence[int] = (),
        *,
        scale: ArrayLike | None = None,
        zero_point: ArrayLike = 0,
        axis: int = 0,
        data: bytes | None = None,
        **fields: object,
    ) -> Tensor:
        """Other keywords are the schema's, such as `name`, `is_variable` and `shape_signature`."""
        index = len(self.fields.tensors)
        fields = {"name": f"t{self.index}_{index}", **fields}
        tensor = table("Tensor", type=type_code(dtype), shape=list(shape), **fields)
        if scale is not None:
            scales = np.atleast_1d(scale).astype(np.float32)
            zeros = np.broadcast_to(zero_point, scales.shape).astype(np.int64)
            tensor.quantization = table(
                "QuantizationParameters", scale=scales, zero_point=zeros, quantized_dimension=axis
            )
        if data is not None:
            tensor.buffer = len(self.root.buffers)
            self.root.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        self.fields.tensors.append(tensor)
        return Tensor(index, tensor)

    def input(
        self,
        like: Sequence[int] | Array,
        dtype: DTypeLike = np.float32,
        **fields: Any,
    ) -> Tensor:
        """`like` is a shape, or the array to feed."""
        feed = like if isinstance(like, np.ndarray) else self.random(*like, dtype=dtype)
        tensor = self.tensor(feed.dtype, feed.shape, **fields)
        self.fields.inputs.append(tensor.index)
        self.feeds.append(feed)
        return tensor

    def constant(
        self,
        value: ArrayLike,
        dtype: DTypeLike | None = None,
        **fields: Any,
    ) -> Tensor:
        """Python's floats become float32 and its integers int32. NumPy's keep their type."""
        array = np.asarray(value, dtype)
        if dtype is None and not isinstance(value, np.ndarray | np.generic):
            array = array.astype({"f": np.float32, "i": np.int32, "b": bool}[array.dtype.kind])
        return self.tensor(array.dtype, array.shape, data=array.tobytes(), **fields)

    def weight(self, *shape: int) -> Tensor:
        return self.constant(self.random(*shape))

    def node(
        self,
        op: str,
        *operands: Operand,
        out: Tensor | list[Tensor] | int | type | None = None,
        intermediates: Sequence[Tensor] = (),
        **options: object,
    ) -> Any:
        inputs = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in operands]
        if isinstance(out, int):
            out = [self.like(inputs[0]) for _ in range(out)]
        elif not isinstance(out, Tensor | list):
            out = self.like(inputs[0]) if out is None else self.tensor(out)
        code = getattr(schema("BuiltinOperator"), op)
        self.root.operatorCodes.append(
            table("OperatorCode", deprecated_builtin_code=min(code, 127), builtin_code=code)
        )
        self.root.operatorCodes[-1].version = FIRST_VERSIONS.get(op, 1)
        node = table(
            "Operator",
            opcode_index=len(self.root.operatorCodes) - 1,
            inputs=[-1 if x is None else x.index for x in inputs],
            outputs=[y.index for y in (out if isinstance(out, list) else [out])],
            intermediates=[x.index for x in intermediates],
        )
        if options:
            node.builtinOptionsType = getattr(schema("BuiltinOptions"), _options_name(op))
            node.builtinOptions = table(_options_name(op), **options)
        self.fields.operators.append(node)
        return out

    def custom(
        self,
        name: str,
        *operands: Operand,
        options: bytes | dict[str, object] = b"",
        out: Tensor | list[Tensor] | int | type | None = None,
    ) -> Any:
        """A dictionary of options becomes a FlexBuffer."""
        result = self.node("CUSTOM", *operands, out=out)
        encoded = options if isinstance(options, bytes) else flexbuffers.Dumps(options)
        self.root.operatorCodes[-1].customCode = name
        self.fields.operators[-1].customOptions = list(encoded)
        return result

    def __getattr__(self, op: str) -> Callable[..., Any]:
        if not op.isupper():
            raise AttributeError(op)
        return partial(self.node, op)

    def output(self, *tensors: Tensor) -> None:
        self.fields.outputs += [tensor.index for tensor in tensors]

    def like(self, other: Tensor | None) -> Tensor:
        """A new tensor of the same type and quantization."""
        assert other
        tensor = self.tensor(quantization=other.fields.quantization)
        tensor.fields.type = other.fields.type
        return tensor


class TfliteModel(Subgraph):
    """A model, which is also its own first subgraph."""

    def __init__(self, seed: int = 0, circle: bool = False) -> None:
        root = table("Model", operator_codes=[], subgraphs=[], buffers=[table("Buffer")])
        root.version = 0 if circle else 3
        self.circle = circle
        super().__init__(root, np.random.default_rng(seed))

    def subgraph(self) -> Subgraph:
        """Options name it by its `index`."""
        return Subgraph(self.root, self.rng)

    def encode(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.root.Pack(builder), b"CIR0" if self.circle else b"TFL3")
        return bytes(builder.Output())

    def save(self, path: Path) -> Path:
        path.write_bytes(self.encode())
        record(path)
        return path


class Reference:
    """TensorFlow Lite's reference kernels. State lasts from run to run."""

    def __init__(self, model: TfliteModel | Path) -> None:
        self.content = model.read_bytes() if isinstance(model, Path) else model.encode()
        codes = [] if isinstance(model, Path) else model.root.operatorCodes
        lacking = {getattr(schema("BuiltinOperator"), op) for op in NOT_IN_REFERENCE}
        complete = all(code.builtinCode not in lacking for code in codes)
        self.kernels = "BUILTIN_REF" if complete else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
        self.reset()

    def reset(self) -> None:
        """Starts anew, since the interpreter's own reset leaves resource variables as they are."""
        lite = import_module("tensorflow.lite.python.interpreter")  # It takes seconds.
        with warnings.catch_warnings(action="ignore"):  # That the class is deprecated.
            self.interpreter = lite.Interpreter(
                model_content=self.content,
                experimental_op_resolver_type=lite.OpResolverType[self.kernels],
                num_threads=1,
                # Or it may work in place on a reshape's result, and so spoil the reshape's source.
                experimental_preserve_all_tensors=True,
            )
        self.interpreter.allocate_tensors()

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        interpreter = self.interpreter
        for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
            if tuple(port["shape"]) != array.shape:
                interpreter.resize_tensor_input(port["index"], array.shape)
                interpreter.allocate_tensors()
        for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        ports = interpreter.get_output_details()
        return [np.asarray(interpreter.get_tensor(port["index"])) for port in ports]
