"""Keeps compiled models on disk, by all that decides their code.

A model with external data is known by two keys. The first, of the model's own bytes, names the
list of its files. The second also covers their contents, and names the library.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relayout._compiler import Options, Source, make_flags, run_compiler
from relayout._errors import CompileError, Error
from relayout._programs import BUNDLE


def get_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    return Path(os.environ.get("RELAYOUT_CACHE") or home / "relayout" / "models")


def _digest(source: Source) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    try:
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise CompileError(f"{source}: cannot read the file: {error.strerror}") from None


def _make_key(*parts: object) -> str:
    return _digest(json.dumps(parts).encode())[:40]


def _describe_processor() -> list[str]:
    """The target `host` follows its instructions and its caches."""
    with Path("/proc/cpuinfo").open() as file:
        first = "".join(iter(file.readline, "\n"))
    return re.findall(r"(?m)^(?:model name|cache size|flags)\s*:(.*)", first)


class _Entry:
    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.folder = source, get_folder()
        own = options.copy()
        records = own.pop("records", None)
        # The thread count only chooses among records.
        threads = own.pop("threads", None)
        self.key = _make_key(
            (BUNDLE / "build-id").read_text(),
            _digest(source),
            make_flags(own),
            records and [_digest(Path(records)), threads or len(os.sched_getaffinity(0))],
            own.get("target", "host") == "host" and _describe_processor(),
        )

    def name_library(self, listing: Path) -> Path:
        beside = self.source.parent if isinstance(self.source, Path) else Path()
        external = [_digest(beside / name) for name in json.loads(listing.read_bytes())]
        return self.folder / f"{_make_key(self.key, external)}.so"

    def find(self) -> Path | None:
        listing = self.folder / f"{self.key}.json"
        library = self.name_library(listing) if listing.exists() else None
        return library if library and library.exists() else None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Whoever compiles holds this, so that others wait for the result."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = (self.folder / f"{self.key}.lock").open("w")
        except OSError as error:
            cause = f"cannot write to {self.folder}: {error.strerror}"
            raise Error(f"{cause}; set RELAYOUT_CACHE to another folder") from None
        with file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                # Closing would not release it if a forked child had the file open too.
                fcntl.flock(file, fcntl.LOCK_UN)

    def build(self, options: Options, progress: bool) -> Path:
        # What a killed process left here goes first.
        scratch = self.folder / f"{self.key}.part"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        library, listing = (scratch / f"{os.getpid()}.{kind}" for kind in ("so", "json"))
        try:
            flags = [*make_flags(options), f"--list-external={listing}", "-o", str(library)]
            run_compiler("compile", self.source, flags, progress)
            # A crash of the machine must not leave a name without its contents.
            for path in (library, listing):
                with path.open("rb") as file:
                    os.fsync(file)
            library = library.replace(self.name_library(listing))
            listing.replace(self.folder / f"{self.key}.json")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        return library


def compile_once(source: Source, options: Options, progress: bool) -> Path:
    """The library for a model, which is compiled unless some process has done so before."""
    entry = _Entry(source, options)
    if library := entry.find():
        return library
    with entry.lock():
        return entry.find() or entry.build(options, progress)
