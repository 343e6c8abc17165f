"""Stands in for the C compiler that `relayout compile` links with, by the bundled LLD."""

import os
import re
import sys
from pathlib import Path

BUNDLE = Path(__file__).with_name("_bundle")


def find_c_libraries() -> list[str]:
    """Those that this process runs on, as a machine without a compiler has no others."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    libc = Path(re.findall(r"/.*/libc\.so\.6", maps)[0])
    return [str(libc.with_name("libm.so.6")), str(libc), re.findall(r"/.*/ld-linux.*", maps)[0]]


def read_machine(path: str) -> bytes:
    """The field of an ELF file that names its processor."""
    with Path(path).open("rb") as file:
        return file.read(20)[18:]


def main() -> None:
    arguments = []
    for word in sys.argv[1:]:
        if word.startswith("-Wl,"):
            arguments += word.split(",")[1:]
        elif word not in ("-pthread", "-ldl", "-lm"):
            arguments.append(word)
    if "-shared" in arguments:
        begin, end, support = (
            str(BUNDLE / "lib" / name) for name in ("crtbeginS.o", "crtendS.o", "libc_nonshared.a")
        )
        if read_machine(begin) != read_machine(arguments[0]):
            sys.exit(
                "the Python package has the C library only for this processor; "
                "use --emit=object, or a relayout that is built from source"
            )
        libraries = ["--as-needed", *find_c_libraries()]
        arguments = ["--eh-frame-hdr", begin, *arguments, support, *libraries, end]
    os.execv(BUNDLE / "bin" / "ld.lld", ["ld.lld", *arguments])


if __name__ == "__main__":
    main()
