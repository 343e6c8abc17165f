"""Keeps compiled models on disk, by all that decides their code.

A model with external data is known by two keys. The first, of the model's own bytes, names the
list of its files. The second also covers their contents, and names the library.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from relayout._compiler import Options, Source, make_flags, run_compiler
from relayout._errors import CompileError
from relayout._image import copy_to_memory
from relayout._library import Library
from relayout._programs import BUNDLE
from relayout._store import KEY_LENGTH, Store

# How often a compile starts, if its files keep changing under it.
_ATTEMPTS = 3


def _make_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:KEY_LENGTH]


def _describe_processor() -> list[str]:
    """The target `host` follows its instructions and its caches."""
    with Path("/proc/cpuinfo").open() as file:
        first = "".join(iter(file.readline, "\n"))
    return re.findall(r"(?m)^(?:model name|cache size|flags|CPU part|Features)\s*:(.*)", first)


def _stamp(path: Path) -> tuple[int, ...]:
    """Differs once a file has been written or replaced, even by its earlier contents."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()


def _digest(path: Path) -> str | None:
    """None for a file that cannot be read. The compiler says why, if it needs the file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _may_have_external_data(path: Path) -> bool:
    """ONNX names each such file under this word. Looking for it saves starting the compiler."""
    with path.open("rb") as file:
        tail = b""
        while block := file.read(2**20):
            if b"location" in tail + block:
                return True
            tail = block[-len(b"location") :]
    return False


class _Entry:
    """A model and its options, with its files as they were when first read."""

    def __init__(self, source: Source, options: Options, store: Store) -> None:
        self.source, self.options, self.store = source, options, store
        self.files: dict[Path, tuple[tuple[int, ...], str | None]] = {}
        own = options.copy()
        records = own.pop("records", None)
        # The thread count only chooses among records.
        threads = own.pop("threads", None)
        if isinstance(source, Path) and not self.read(source):
            cause = "it is no readable, regular file" if source.exists() else "there is none"
            raise CompileError(f"{source}: cannot read the file: {cause}")
        self.key = _make_key(
            (BUNDLE / "build-id").read_text(),
            self.read(source) if isinstance(source, Path) else hashlib.sha256(source).hexdigest(),
            make_flags(own),
            records and [self.read(Path(records)), threads or len(os.sched_getaffinity(0))],
            own.get("target", "host") == "host" and _describe_processor(),
        )
        self.listing = f"{self.key}.json"

    def read(self, path: Path) -> str | None:
        if path not in self.files:
            self.files[path] = _stamp(path), _digest(path)
        return self.files[path][1]

    def find_changed(self) -> Path | None:
        """Stamps alone would miss a write within one tick of the file system's clock."""
        for path, (stamp, digest) in self.files.items():
            if (_digest(path), _stamp(path)) != (digest, stamp):
                return path
        return None

    def name_library(self, external: list[str]) -> str:
        beside = self.source.parent if isinstance(self.source, Path) else Path()
        return f"{_make_key(self.key, [self.read(beside / name) for name in external])}.so"

    def find(self) -> Library | None:
        with self.store.read(self.listing) as listing:
            if not listing:
                return None
            name = self.name_library(json.load(listing))
        # The model may have been replaced while its external data was read.
        if any(_stamp(path) != stamp for path, (stamp, _) in self.files.items()):
            return None
        with self.store.read(name) as image:
            return Library(image, name) if image else None

    def list_external(self) -> list[str]:
        source = self.source
        if isinstance(source, Path) and _may_have_external_data(source):
            names = run_compiler("explain", source, ["--list-external"], progress=False).split()
            return [os.fsdecode(bytes.fromhex(name)) for name in names]
        return []

    def build(self, scratch: Path, progress: bool) -> Library | None:
        """None if a file changed meanwhile, so that the compiler may have read either version."""
        library, listing = scratch / f"{os.getpid()}.so", scratch / "listing"
        try:
            external = self.list_external()
            name = self.name_library(external)
            flags = [*make_flags(self.options), "-o", str(library)]
            run_compiler("compile", self.source, flags, progress)
        except CompileError:
            if self.find_changed():
                return None
            raise
        if self.find_changed():
            return None
        with copy_to_memory(library) as image:
            listing.write_text(json.dumps(external))
            self.store.add(name, library)
            self.store.add(self.listing, listing)
            self.store.trim(keep=[name, self.listing])
            return Library(image, name)


def compile_once(source: Source, options: Options, progress: bool) -> Library:
    """The library for a model, which is compiled unless some process has done so before."""
    store = Store()
    for _ in range(_ATTEMPTS):
        entry = _Entry(source, options, store)
        if library := entry.find():
            return library
        with store.reserve(entry.key) as scratch:
            if library := entry.find() or entry.build(scratch, progress):
                return library
    raise CompileError(f"{entry.find_changed() or 'a file'} keeps changing during the compile")
