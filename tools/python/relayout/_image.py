"""Loads a shared library from a private copy, which nothing that befalls its file can change."""

import ctypes
import os
import secrets
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from relayout._errors import Error

ELF_MARK = b"\x7fELF"
_CLOSE_ON_EXEC = 1
# The table of sections, which a linker writes last: its place, an entry's size, and their count.
_SECTION_TABLE = struct.Struct("<40xQ10xHH")


@contextmanager
def copy_to_memory(source: Path | bytes) -> Iterator[BinaryIO]:
    label = ascii(source.name)[1:-1][:200] if isinstance(source, Path) else "model"
    # A Python that was built for an old C library, as conda's is, lacks os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(label.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise Error(f"cannot make a file in memory: {os.strerror(ctypes.get_errno())}")
    with os.fdopen(descriptor, "w+b") as image:
        if isinstance(source, bytes):
            image.write(source)
        else:
            with source.open("rb") as file:
                shutil.copyfileobj(file, image)
        image.seek(0)
        yield image


def _is_whole(image: BinaryIO) -> bool:
    """The loader maps a file without checking its length, and then dies of SIGBUS."""
    header = os.pread(image.fileno(), _SECTION_TABLE.size, 0)
    if len(header) < _SECTION_TABLE.size:
        return False
    start, size, count = _SECTION_TABLE.unpack(header)
    return bool(start + size * count <= os.fstat(image.fileno()).st_size)


def load(image: BinaryIO, origin: str) -> ctypes.CDLL:
    """`image` may be closed afterwards. Errors call it `origin`."""
    if not _is_whole(image):
        raise Error(f"{origin} is truncated")
    # Given a name that it has seen, the loader returns the library that had it, and descriptors are
    # reused. So each path spells a random number, in steps that lead nowhere.
    detour = "".join("/." if bit == "1" else "//" for bit in f"{secrets.randbits(96):b}")
    path = f"/proc/self/fd{detour}/{image.fileno()}"
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise Error(str(error).replace(path, origin)) from None


def unload(code: ctypes.CDLL) -> None:
    ctypes.CDLL(None).dlclose(ctypes.c_void_p(code._handle))
