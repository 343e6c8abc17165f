"""What the processor that runs the tests can execute."""

from pathlib import Path

_REQUIRED_FLAGS = {
    "avx2": {"avx2", "fma"},
    "avx512": {"avx2", "fma", "avx512f", "avx512vl", "avx512bw", "avx512dq"},
}


def instruction_sets() -> set[str]:
    """Those of `avx2` and `avx512` that this machine has."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return {name for name, required in _REQUIRED_FLAGS.items() if required <= flags}
