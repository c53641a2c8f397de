"""nnweld.h, through ctypes, which releases the GIL in every call."""

import ctypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_float, c_int, c_int32, c_int64, c_size_t
from ctypes import c_void_p as Handle
from ctypes import py_object as User
from pathlib import Path
from typing import Any

from ._errors import UsageError, failure

COMMAND = Path(__file__).with_name("nnweld")
_LIBRARY = ctypes.CDLL(str(COMMAND.with_name("libnnweld.so.1")))

_ELEMENTS = (("rank", c_int32), ("dtype", c_int32), ("scale", c_float), ("zero_point", c_int32))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", Handle),
        ("bytes", c_size_t),
        ("capacity", c_size_t),
        ("shape", POINTER(c_int64)),
        *_ELEMENTS,
    )


class OpenPort(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("shape", POINTER(c_int64)),
        ("axis_names", POINTER(c_char_p)),
        *_ELEMENTS,
    )


class File(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("bytes", Handle), ("size", c_size_t))


class Outline(ctypes.Structure):
    _fields_ = (
        ("path", c_char_p),
        ("inputs", POINTER(POINTER(OpenPort))),
        ("outputs", POINTER(POINTER(OpenPort))),
        ("files", POINTER(POINTER(File))),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("file_count", c_int32),
        ("is_settled", c_int32),
    )


Listener = CFUNCTYPE(None, User, c_char_p)
Writer = CFUNCTYPE(c_int, User, c_char_p)  # The size that follows is not needed.
OutlineReader = CFUNCTYPE(None, User, POINTER(Outline))


def _function(name: str, result: type[Any] | None, *parameters: type[Any]) -> Callable[..., Any]:
    function = _LIBRARY[f"nnweld_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


_REQUEST = (Handle, c_char_p, POINTER(c_char_p))

_message = _function("message", c_char_p)
_setup_new = _function("setup_new", c_int, POINTER(Handle))
_setup_free = _function("setup_free", None, Handle)
setup_listen = _function("setup_listen", None, Handle, Listener, User)
_setup_add_file = _function("setup_add_file", c_int, Handle, c_char_p, c_char_p, c_size_t)
load = _function("load", c_int, *_REQUEST, POINTER(Handle))
model_free = _function("model_free", None, Handle)
compile_model = _function("compile", c_int, *_REQUEST, Writer, User)
inspect_model = _function("inspect", c_int, *_REQUEST, Writer, User)
read_outline = _function("read_outline", c_int, *_REQUEST, OutlineReader, User)
context_new = _function("context_new", c_int, Handle, POINTER(Handle))
context_free = _function("context_free", None, Handle)
input_count = _function("input_count", c_int, Handle)
output_count = _function("output_count", c_int, Handle)
input_tensor = _function("input", POINTER(Tensor), Handle, c_int)
output_tensor = _function("output", POINTER(Tensor), Handle, c_int)
reshape = _function("reshape", c_int, Handle, POINTER(c_char_p))
run = _function("run", c_int, Handle)
has_state = _function("has_state", c_int, Handle)
reset = _function("reset", None, Handle)

VERSION: str = _function("version", c_char_p)().decode()


def decode(text: bytes) -> str:
    """A name that is not UTF-8 survives the way back."""
    return text.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    if "\0" in text:
        raise UsageError(f"{text!r} holds a zero character, which no name or path can")
    return text.encode(errors="surrogateescape")


def strings(words: Sequence[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * (len(words) + 1))(*map(encode, words))


def memory(address: int | None, size: int) -> memoryview:
    """The library's bytes, in place."""
    return memoryview((ctypes.c_ubyte * size).from_address(address or 0) if size else bytearray())


def check(status: int) -> None:
    if status:
        raise failure(status, decode(_message()))


@contextmanager
def setup_with(files: Mapping[str, bytes]) -> Iterator[Handle]:
    setup = Handle()
    check(_setup_new(setup))
    try:
        for name, content in files.items():
            check(_setup_add_file(setup, encode(name), content, len(content)))
        yield setup
    finally:
        _setup_free(setup)
