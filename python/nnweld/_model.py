"""A model that runs on NumPy arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ._callbacks import notices
from ._errors import Error
from ._library import VERSION
from ._options import LoadOptions
from ._ports import Array, Port, as_array, in_order
from ._runner import Runner
from ._source import ModelLike, Source, outline_of, source_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_PICKLE_VERSION = 1


class Model:
    """What `load` gives. Any number of threads may share one, and it can be pickled."""

    __module__ = "nnweld"

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(self, model: ModelLike, /, **options: Unpack[LoadOptions]) -> None:
        self._open(source_of(model, options))

    def _open(self, source: Source) -> None:
        with notices:
            outline = outline_of(source)
        self.inputs, self.outputs = outline.inputs, outline.outputs
        self._names = [port.name for port in self.inputs]
        self._runner = Runner(outline)
        if outline.is_settled:
            shapes = [cast("tuple[int, ...]", port.shape) for port in self.inputs]
            self._runner.prepare([np.broadcast_to(False, shape) for shape in shapes])

    @overload
    def run(self, arrays: Mapping[str, ArrayLike], /) -> list[Array]: ...
    @overload
    def run(self, *arrays: ArrayLike) -> list[Array]: ...
    def run(self, *arrays: Any) -> list[Array]:
        """Takes an array for each input, in order or in one mapping, and gives new arrays."""
        if len(arrays) == len(self._names):
            for array in arrays:
                if type(array) is not np.ndarray:
                    break
            else:
                return self._runner.run(arrays)
        return self._runner.run(list(map(as_array, in_order(arrays, self._names))))

    def reset(self) -> None:
        """Gives the state that lasts from run to run its first value again."""
        self._runner.reset()

    def close(self) -> None:
        """Frees the memory and the threads now. Runs that are under way finish."""
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        def listed(ports: tuple[Port, ...]) -> str:
            return ", ".join(f"{port.name!r}: {port.dtype} {port.shape}" for port in ports)

        return f"<nnweld.Model {listed(self.inputs)} -> {listed(self.outputs)}>"

    def __getstate__(self) -> dict[str, Any]:
        source = self._runner.source
        return {
            "version": _PICKLE_VERSION,
            "path": source.path,
            "files": dict(source.files),
            "options": list(source.words),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored["version"] != _PICKLE_VERSION:
            raise Error(
                f"this model is pickled in format {stored['version']}, and nnweld {VERSION} reads "
                f"format {_PICKLE_VERSION}; upgrade nnweld"
            )
        self._open(Source(stored["path"], stored["files"], tuple(stored["options"])))


def load(model: ModelLike, /, **options: Unpack[LoadOptions]) -> Model:
    """Reads an ONNX, TFLite, Circle, Caffe or Caffe2 model. The options are the command's."""
    return Model(model, **options)
