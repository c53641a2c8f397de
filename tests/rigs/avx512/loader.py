"""Loads an ELF program and builds its first stack, as execve does."""

import os
import struct
from mmap import PROT_READ
from pathlib import Path
from typing import NamedTuple

from .bochs import Bochs, Frame, RigError
from .memory import LOWEST_ADDRESS, PAGE, Memory

_STACK_BYTES = 8 << 20
_HEADER = struct.Struct("<16sHHIQQQIHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_ET_DYN, _EM_X86_64 = 3, 62
_PT_LOAD, _PT_INTERP, _PF_W = 1, 3, 2
_AT_PHDR, _AT_PHENT, _AT_PHNUM, _AT_PAGESZ, _AT_RANDOM = 3, 4, 5, 6, 25


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_bytes: int
    memory_bytes: int
    alignment: int


def load(machine: Bochs, memory: Memory, arguments: list[str]) -> Frame:
    image = Path(arguments[0]).read_bytes()
    header = _HEADER.unpack_from(image.ljust(_HEADER.size))
    magic, kind, architecture, _, entry, table, _, _, _, _, count = header
    if not magic.startswith(b"\x7fELF") or architecture != _EM_X86_64:
        raise RigError(f"{arguments[0]} is not an x86-64 ELF program")
    segments = [
        Segment(*fields)
        for fields in _SEGMENT.iter_unpack(image[table : table + count * _SEGMENT.size])
    ]
    for segment in segments:
        if segment.kind == _PT_INTERP:
            # The dynamic linker can be started as a command, and then loads the program itself.
            linker = image[segment.offset : segment.offset + segment.file_bytes - 1].decode()
            program = str(Path(arguments[0]).absolute())
            return load(machine, memory, [linker, program, *arguments[1:]])

    base = LOWEST_ADDRESS if kind == _ET_DYN else 0
    loaded = [segment for segment in segments if segment.kind == _PT_LOAD]
    for segment in loaded:
        address = base + segment.address
        memory.map(address, segment.memory_bytes)
        machine.write(address, image[segment.offset : segment.offset + segment.file_bytes])
        if not segment.flags & _PF_W:
            memory.protect(address, segment.memory_bytes, PROT_READ)

    auxiliary = {
        _AT_PHDR: base + loaded[0].address + table,
        _AT_PHENT: _SEGMENT.size,
        _AT_PHNUM: count,
        _AT_PAGESZ: PAGE,
    }
    return Frame(rip=base + entry, rsp=_build_stack(machine, memory, arguments, auxiliary))


def _build_stack(
    machine: Bochs, memory: Memory, arguments: list[str], auxiliary: dict[int, int]
) -> int:
    top = memory.allocate(_STACK_BYTES) + _STACK_BYTES

    def push(data: bytes) -> int:
        nonlocal top
        top = (top - len(data)) // 16 * 16
        machine.write(top, data)
        return top

    # Lazy binding faults in Bochs 2.7, where the dynamic linker restores the vector registers.
    variables = os.environ | {"LD_BIND_NOW": "1"}
    environment = [f"{name}={value}" for name, value in variables.items()]
    words = [len(arguments)]
    for strings in (arguments, environment):
        words += [*(push(os.fsencode(string) + b"\0") for string in strings), 0]
    for pair in (*auxiliary.items(), (_AT_RANDOM, push(os.urandom(16))), (0, 0)):
        words += pair
    return push(struct.pack(f"<{len(words)}Q", *words))
