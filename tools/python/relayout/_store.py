"""The cache's folder: files that are whole or absent, and few enough to fit a limit.

A file ends in a digest of its name and its contents, which the loader of libraries ignores. The
time of its last change is that of its last use.
"""

import fcntl
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from relayout._errors import Error
from relayout._image import copy_to_memory

KEY_LENGTH = 40
_DEFAULT_LIMIT_MIB = 2048
_DIGEST_BYTES = hashlib.sha256().digest_size
# The folder may hold other files, which are not ours to remove.
_OWN_NAME = re.compile(rf"[0-9a-f]{{{KEY_LENGTH}}}\.(so|json|lock|part)")


def _seal(name: str, file: BinaryIO) -> bytes:
    file.seek(0)
    digest = hashlib.sha256(name.encode())
    while block := file.read(2**20):
        digest.update(block)
    return digest.digest()


def _read_limit() -> int:
    text = os.environ.get("RELAYOUT_CACHE_MIB") or str(_DEFAULT_LIMIT_MIB)
    if not text.isdecimal():
        raise Error(f"RELAYOUT_CACHE_MIB must be a whole number, not '{text}'")
    return int(text) * 2**20


class Store:
    def __init__(self) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
        self._folder = Path(os.environ.get("RELAYOUT_CACHE") or home / "relayout" / "models")
        self._limit = _read_limit()

    @contextmanager
    def read(self, name: str) -> Iterator[BinaryIO | None]:
        """A copy of the file, or None if it is absent or damaged."""
        path = self._folder / name
        with ExitStack() as stack:
            try:
                copy = stack.enter_context(copy_to_memory(path))
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                copy = None
            if copy is not None:
                end = copy.seek(max(copy.seek(0, os.SEEK_END) - _DIGEST_BYTES, 0))
                digest = copy.read()
                copy.truncate(end)
                if digest == _seal(name, copy):
                    copy.seek(0)
                    # A cache may be read-only.
                    with suppress(OSError):
                        os.utime(path)
                else:
                    copy = None
            yield copy

    def add(self, name: str, path: Path) -> None:
        """Moves in a file from the folder that `reserve` gave."""
        with path.open("r+b") as file:
            file.write(_seal(name, file))
        path.replace(self._folder / name)

    @contextmanager
    def reserve(self, key: str) -> Iterator[Path]:
        """An empty folder to work in. Others who ask for the same key wait."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock(key, fcntl.LOCK_EX) as scratch:
                scratch.mkdir()
                yield scratch
        except OSError as error:
            if not str(error.filename).startswith(str(self._folder)):
                raise
            cause = f"cannot write to {self._folder}: {error.strerror}"
            raise Error(f"{cause}; set RELAYOUT_CACHE to another folder") from None

    @contextmanager
    def _lock(self, key: str, mode: int) -> Iterator[Path]:
        """Gives the path of the key's scratch folder, which exists neither before nor after."""
        lock, scratch = (self._folder / f"{key}.{kind}" for kind in ("lock", "part"))
        while True:
            with lock.open("w") as file:
                fcntl.flock(file, mode)
                try:
                    # Its last holder removes a lock, so one that was waited for may be gone.
                    if not _is_at(file.fileno(), lock):
                        continue
                    try:
                        shutil.rmtree(scratch, ignore_errors=True)
                        yield scratch
                        return
                    finally:
                        shutil.rmtree(scratch, ignore_errors=True)
                        lock.unlink(missing_ok=True)
                finally:
                    # Closing would not release it if a forked child had the file open too.
                    fcntl.flock(file, fcntl.LOCK_UN)

    def trim(self, keep: list[str]) -> None:
        """Removes what killed processes left, and the files used least recently, but for `keep`."""
        files = []
        for path in self._folder.iterdir():
            # Another process may hold the lock, or have removed the file.
            with suppress(OSError):
                if not _OWN_NAME.fullmatch(path.name):
                    continue
                if path.suffix in (".lock", ".part"):
                    with self._lock(path.stem, fcntl.LOCK_EX | fcntl.LOCK_NB):
                        continue
                status = path.stat()
                files.append((status.st_mtime_ns, max(status.st_size, 4096), path))
        excess = sum(size for _, size, _ in files) - self._limit
        for _, size, path in sorted(files):
            if excess > 0 and path.name not in keep:
                with suppress(OSError):
                    path.unlink()
                excess -= size


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
