"""Linux's system calls, as far as a single-threaded C program that works on files needs them."""

import ctypes
import errno
import mmap
import os
import sys
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from .bochs import Bochs, Frame
from .memory import PAGE, Memory

_MAP_FIXED = 0x10
_ARCH_SET_FS = 0x1002
_SYSCALL = ctypes.CDLL(None, use_errno=True).syscall
_SYSCALL.restype = ctypes.c_long


class Argument(Enum):
    NUMBER = "passed as it is"
    PATH = "a string that the call reads"
    SOURCE = "bytes that the call reads; the next argument counts them"
    DESTINATION = "room that the call fills; the next argument sizes it, the result counts it"


class Result(NamedTuple):
    """A pointer to a structure that the call fills."""

    size: int


NUMBER, PATH, SOURCE, DESTINATION = Argument
STAT, TIMESPEC = Result(144), Result(16)

# The host has the same interface, so these go to it with their pointers translated.
_FORWARDED: dict[int, tuple[Argument | Result, ...]] = {
    0: (NUMBER, DESTINATION, NUMBER),  # read
    1: (NUMBER, SOURCE, NUMBER),  # write
    2: (PATH, NUMBER, NUMBER),  # open
    3: (NUMBER,),  # close
    4: (PATH, STAT),  # stat
    5: (NUMBER, STAT),  # fstat
    8: (NUMBER, NUMBER, NUMBER),  # lseek
    17: (NUMBER, DESTINATION, NUMBER, NUMBER),  # pread64
    21: (PATH, NUMBER),  # access
    39: (),  # getpid
    63: (Result(390),),  # uname
    79: (DESTINATION, NUMBER),  # getcwd
    82: (PATH, PATH),  # rename
    83: (PATH, NUMBER),  # mkdir
    84: (PATH,),  # rmdir
    87: (PATH,),  # unlink
    96: (TIMESPEC, Result(8)),  # gettimeofday
    186: (),  # gettid
    201: (Result(8),),  # time
    228: (NUMBER, TIMESPEC),  # clock_gettime
    257: (NUMBER, PATH, NUMBER, NUMBER),  # openat
    262: (NUMBER, PATH, STAT, NUMBER),  # newfstatat
    318: (DESTINATION, NUMBER, NUMBER),  # getrandom
}

# rt_sigaction, rt_sigprocmask and madvise. No signal is ever delivered: a fault ends the program.
_WITHOUT_EFFECT = {13, 14, 28}

# The C library tries these and does without: brk, ioctl, mremap, readlink, sysinfo,
# set_tid_address, set_robust_list, prlimit64 and rseq.
_OPTIONAL = {12, 16, 25, 89, 99, 218, 273, 302, 334}


class Linux:
    def __init__(self, machine: Bochs, memory: Memory) -> None:
        self._machine = machine
        self._memory = memory
        self._emulated: dict[int, Callable[[Frame], int]] = {
            9: self._mmap,
            10: self._mprotect,
            11: self._munmap,
            20: self._writev,
            60: self._exit,
            158: self._arch_prctl,
            231: self._exit,
            234: self._tgkill,
        }

    def serve(self, frame: Frame) -> None:
        """Does the call and leaves its result in the frame. Raises SystemExit at the end."""
        try:
            frame.rax = self._dispatch(frame)
        except OSError as error:
            frame.rax = -(error.errno or errno.EIO) % 2**64

    def _dispatch(self, frame: Frame) -> int:
        number = frame.rax
        if number in self._emulated:
            return self._emulated[number](frame)
        if number in _FORWARDED:
            return self._forward(number, [frame.rdi, frame.rsi, frame.rdx, frame.r10])
        if number in _WITHOUT_EFFECT:
            return 0
        if number not in _OPTIONAL:
            print(f"run-avx512: system call {number} is not supported", file=sys.stderr)
        raise OSError(errno.ENOSYS, "not supported")

    def _forward(self, number: int, values: list[int]) -> int:
        kinds = _FORWARDED[number]
        passed = [self._translate(kind, values[index:]) for index, kind in enumerate(kinds)]
        result = int(_SYSCALL(ctypes.c_long(number), *passed))
        if result < 0:
            raise OSError(ctypes.get_errno(), "the host refused")
        for kind, address, buffer in zip(kinds, values, passed, strict=False):
            if isinstance(buffer, ctypes.Array):
                self._machine.write(address, buffer.raw[: result if kind is DESTINATION else None])
        return result

    def _translate(
        self, kind: Argument | Result, values: list[int]
    ) -> ctypes.c_ulong | bytes | ctypes.Array[ctypes.c_char]:
        if kind is NUMBER or values[0] == 0:
            return ctypes.c_ulong(values[0])
        if isinstance(kind, Result):
            return ctypes.create_string_buffer(kind.size)
        if kind is DESTINATION:
            return ctypes.create_string_buffer(values[1])
        if kind is SOURCE:
            return self._machine.read(values[0], values[1])
        return self._read_string(values[0])

    def _read_string(self, address: int) -> bytes:
        text, end, _ = self._machine.read(address, PAGE - address % PAGE).partition(b"\0")
        return text if end else text + self._read_string(address + len(text))

    def _writev(self, frame: Frame) -> int:
        words = memoryview(self._machine.read(frame.rsi, 16 * frame.rdx)).cast("Q")
        return os.writev(frame.rdi, list(map(self._machine.read, words[::2], words[1::2])))

    def _mmap(self, frame: Frame) -> int:
        address, length, protection, flags = frame.rdi, frame.rsi, frame.rdx, frame.r10
        content = b""
        if not flags & mmap.MAP_ANONYMOUS:
            if flags & mmap.MAP_SHARED and protection & mmap.PROT_WRITE:
                raise OSError(errno.ENODEV, "a mapped file is a copy")
            content = os.pread(frame.r8, length, frame.r9)
        if flags & _MAP_FIXED:
            self._memory.map(address, length)
        else:
            address = self._memory.allocate(length)
        self._machine.write(address, content)
        self._memory.protect(address, length, protection)
        return address

    def _mprotect(self, frame: Frame) -> int:
        self._memory.protect(frame.rdi, frame.rsi, frame.rdx)
        return 0

    def _munmap(self, frame: Frame) -> int:
        self._memory.unmap(frame.rdi, frame.rsi)
        return 0

    def _arch_prctl(self, frame: Frame) -> int:
        if frame.rdi != _ARCH_SET_FS:
            raise OSError(errno.EINVAL, "only the FS base can be set")
        frame.fs_base = frame.rsi
        return 0

    def _exit(self, frame: Frame) -> int:
        raise SystemExit(frame.rdi & 0xFF)

    def _tgkill(self, frame: Frame) -> int:
        print(f"run-avx512: the program raised signal {frame.rdx}", file=sys.stderr)
        raise SystemExit(128 + frame.rdx)
