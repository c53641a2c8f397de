"""The emulator: reads its memory through the debugger, and writes it through rom.S's disk."""

import dataclasses
import os
import struct
import subprocess
from pathlib import Path

MEMORY_BYTES = 1 << 30
PAGE_TABLES = 0x200000
SYSTEM_CALL = 256

_FRAME = struct.Struct("<17Q")
_FRAME_ADDRESS = 0x9000 - _FRAME.size
_RECORD = struct.Struct("<3I")
_WAIT, _COPY, _CLEAR, _RESUME = range(4)
_MESSAGE_BYTES = 8 << 20
_CYLINDERS, _HEADS, _SECTORS = 80, 16, 63

# A slow emulated clock shortens the wait for the disk, and a slow keyboard is seldom polled.
_CONFIGURATION = f"""
display_library: term
memory: guest={MEMORY_BYTES >> 20}, host={MEMORY_BYTES >> 20}
cpu: model={{cpu}}, ips=2000000, reset_on_triple_fault=0
romimage: file=rom.bin
vgaromimage: file=/usr/share/vgabios/vgabios.bin
ata0-master: type=disk, path=disk, cylinders={_CYLINDERS}, heads={_HEADS}, spt={_SECTORS}
keyboard: serial_delay=1000000
pci: enabled=0
plugin_ctrl: speaker=0, serial=0, parallel=0
sound: driver=dummy
magic_break: enabled=1
log: log
panic: action=fatal
error: action=ignore
info: action=ignore
"""


class RigError(Exception):
    """The rig failed, as opposed to the program."""


@dataclasses.dataclass
class Frame:
    """The stopped program's registers, in the order in which rom.S leaves them."""

    fs_base: int = 0
    fault_address: int = 0
    rcx: int = 0
    r9: int = 0
    r8: int = 0
    r10: int = 0
    rdx: int = 0
    rsi: int = 0
    rdi: int = 0
    rax: int = 0
    vector: int = 0
    error_code: int = 0
    rip: int = 0
    cs: int = 0x23
    rflags: int = 2
    rsp: int = 0
    ss: int = 0x1B


class Bochs:
    def __init__(self, cpu: str, folder: Path) -> None:
        self._folder = folder
        self._message = bytearray()
        source = Path(__file__).with_name("rom.S")
        subprocess.run(["cc", "-c", source, "-o", "rom.o"], cwd=folder, check=True)
        extract = ["objcopy", "-O", "binary", "-j", ".text", "rom.o", "rom.bin"]
        subprocess.run(extract, cwd=folder, check=True)
        (folder / "bochsrc").write_text(_CONFIGURATION.format(cpu=cpu))
        self._disk = os.open(folder / "disk", os.O_WRONLY | os.O_CREAT)
        os.ftruncate(self._disk, _CYLINDERS * _HEADS * _SECTORS * 512)
        self._process = subprocess.Popen(
            ["bochs", "-q", "-f", "bochsrc"],
            cwd=folder,
            env=os.environ | {"TERM": "vt100"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self._wait_for_prompt()
        self._command("continue")

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        os.close(self._disk)

    def read(self, address: int, length: int) -> bytes:
        """Does not see writes made since the last `resume`."""
        if length == 0:
            return b""
        self._command(f'writemem "dump" {address:#x} {length:#x}')
        return (self._folder / "dump").read_bytes()

    def write(self, address: int, data: bytes) -> None:
        for offset in range(0, len(data), _MESSAGE_BYTES):
            piece = data[offset : offset + _MESSAGE_BYTES]
            self._message += _RECORD.pack(_COPY, address + offset, len(piece))
            self._message += piece + bytes(4 - len(piece) % 4)
            if len(self._message) >= _MESSAGE_BYTES:
                self._send(_WAIT)

    def clear(self, address: int, length: int) -> None:
        """The length is a multiple of 8."""
        self._message += _RECORD.pack(_CLEAR, address, length)

    def resume(self, frame: Frame) -> Frame:
        """Runs the program to its next system call or fault."""
        self.write(_FRAME_ADDRESS, _FRAME.pack(*vars(frame).values()))
        self._send(_RESUME)
        return Frame(*_FRAME.unpack(self.read(_FRAME_ADDRESS, _FRAME.size)))

    def _send(self, last_record: int) -> None:
        os.pwrite(self._disk, self._message + _RECORD.pack(last_record, 0, 0), 0)
        self._message.clear()
        self._command("continue")

    def _command(self, line: str) -> None:
        assert self._process.stdin
        os.write(self._process.stdin.fileno(), f"{line}\n".encode())
        self._wait_for_prompt()

    def _wait_for_prompt(self) -> None:
        assert self._process.stdout
        text = b""
        while not (text.endswith(b"> ") and b"<bochs:" in text):
            more = os.read(self._process.stdout.fileno(), 65536)
            if not more:
                raise RigError(f"Bochs stopped:\n{text.decode(errors='replace')}")
            text += more
