"""Names that programs written for ONNX Runtime use. Only the thread count has an effect."""

import enum
from typing import Any

CPU_PROVIDER = "CPUExecutionProvider"


class GraphOptimizationLevel(enum.Enum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.Enum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class _Settings:
    def __setattr__(self, name: str, value: Any) -> None:
        """Tells type checkers that any setting may be made."""
        super().__setattr__(name, value)


class SessionOptions(_Settings):
    intra_op_num_threads: int = 0

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Has no effect."""


class RunOptions(_Settings):
    """Has no effect."""


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(level: int) -> None:
    """Has no effect, as the compiler's warnings are Python's."""
