"""The library's two handles: a loaded model, and a context that runs it."""

from collections.abc import Sequence
from ctypes import c_void_p, cast

import numpy as np

from . import _library
from ._callbacks import notices
from ._library import Tensor, check
from ._ports import Array, converted, dtype_of, port_of
from ._source import Source


class Loaded:
    def __init__(self, source: Source) -> None:
        self.source = source  # The library reads these bytes again for each new plan.
        self.handle = c_void_p()
        self.heard: list[bytes] = []
        source.call(self.heard, _library.load, self.handle)

    def __del__(self) -> None:
        _library.model_free(self.handle)


class Context:
    """It serves one thread at a time. Only `free` frees it, since that takes the model's mutex."""

    def __init__(self, loaded: Loaded, shapes: Sequence[str], names: list[str]) -> None:
        """`names` are those of a run's arrays. The plan may hold some of them as constants."""
        self._loaded = loaded
        self._handle = handle = c_void_p()
        check(_library.context_new(loaded.handle, handle))
        try:
            with notices.taken_from(loaded.heard):
                check(_library.reshape(handle, _library.strings(shapes)))
        except BaseException:
            self.free()
            raise
        self.has_state = bool(_library.has_state(handle))

        # All that a run needs is made here, as a call through ctypes costs as much as a tiny model.
        places = {name: place for place, name in enumerate(names)}
        self._inputs = []
        for index in range(_library.input_count(handle)):
            tensor = _library.input_tensor(handle, index)[0]
            view, port = _view(tensor), port_of(tensor)
            ready = None if view.dtype == bool else view.dtype
            self._inputs.append((places[port.name], view, ready, port))
        self._outputs = []
        for index in range(_library.output_count(handle)):
            tensor = _library.output_tensor(handle, index)[0]
            sizes = _library.memory(cast(tensor.shape, c_void_p).value, 8 * tensor.rank).cast("B")
            self._outputs.append((_view(tensor), sizes, bytes(sizes), tensor))

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        for index, view, ready, port in self._inputs:
            array = arrays[index]
            view[...] = array if array.dtype is ready else converted(array, port)
        if status := _library.run(self._handle):
            check(status)
        return [
            (view if sizes == room else _view(tensor)).copy()
            for view, sizes, room, tensor in self._outputs
        ]

    def reset(self) -> None:
        _library.reset(self._handle)

    def free(self) -> None:
        _library.context_free(self._handle)


def _view(tensor: Tensor) -> Array:
    elements = np.frombuffer(_library.memory(tensor.data, tensor.bytes), dtype_of(tensor))
    return elements.reshape(tensor.shape[: tensor.rank])
