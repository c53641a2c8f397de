"""The program's address space. Virtual addresses equal physical ones."""

import errno
import mmap
import struct

from .bochs import MEMORY_BYTES, PAGE_TABLES, Bochs

PAGE = 4096
LOWEST_ADDRESS = 0x400000
READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE

_PRESENT, _WRITABLE, _USER = 1, 2, 4


def _pages(address: int, length: int) -> range:
    pages = range(address // PAGE, -(-(address + length) // PAGE))
    if address < LOWEST_ADDRESS or pages.stop > MEMORY_BYTES // PAGE:
        raise OSError(errno.ENOMEM, f"{length} bytes at {address:#x} are outside the rig's memory")
    return pages


class Memory:
    def __init__(self, machine: Bochs) -> None:
        self._machine = machine
        self._mapped = bytearray(MEMORY_BYTES // PAGE)
        self._first_untouched_page = 0

    def allocate(self, length: int) -> int:
        """Maps zeroed pages between two unmapped ones, so that an overrun faults."""
        gap = self._mapped.find(bytes(-(-length // PAGE) + 2), LOWEST_ADDRESS // PAGE)
        if gap < 0:
            raise OSError(errno.ENOMEM, "the rig's memory is full")
        address = (gap + 1) * PAGE
        self.map(address, length)
        return address

    def map(self, address: int, length: int) -> None:
        pages = _pages(address, length)
        self._mapped[pages.start : pages.stop] = b"\1" * len(pages)
        self.protect(address, length, READ_WRITE)
        reused_pages = min(pages.stop, self._first_untouched_page) - pages.start
        if reused_pages > 0:
            self._machine.clear(pages.start * PAGE, reused_pages * PAGE)
        self._first_untouched_page = max(self._first_untouched_page, pages.stop)

    def unmap(self, address: int, length: int) -> None:
        pages = _pages(address, length)
        self._mapped[pages.start : pages.stop] = bytes(len(pages))
        self.protect(address, length, 0)

    def protect(self, address: int, length: int, protection: int) -> None:
        pages = _pages(address, length)
        flags = _USER
        flags |= _PRESENT if protection else 0
        flags |= _WRITABLE if protection & mmap.PROT_WRITE else 0
        entries = struct.pack(f"<{len(pages)}Q", *(page * PAGE | flags for page in pages))
        self._machine.write(PAGE_TABLES + 8 * pages.start, entries)
