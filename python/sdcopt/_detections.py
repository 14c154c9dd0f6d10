"""Turns the runtime's detections into exceptions."""

import ctypes
import json
from typing import Any

from ._runtime import library


class CorruptionError(Exception):
    """A check has failed, so what the GPU computed since the last `check()` may be
    wrong. CUDA stays usable.

    It is no RuntimeError, which programs catch to retry with less memory.
    """

    def __init__(self, record: dict[str, Any], count: int) -> None:
        super().__init__(record, count)
        self.record = record
        """The first detection, with the fields of SDC_LOG's records."""
        self.count = count
        """The checks that have failed since the last exception."""
        self.kernel: str | None = record.get("kernel")
        self.device: int | None = record.get("device")
        self.gpu_name: str | None = record.get("gpu_name")
        self.gpu_uuid: str | None = record.get("gpu_uuid")
        self.rank: int | None = record.get("rank")

    def __str__(self) -> str:
        text = "silent data corruption detected"
        if self.kernel:
            text += f" in {self.kernel}"
        if self.device is not None:
            text += f" on GPU {self.device} ({self.gpu_name}, {self.gpu_uuid})"
            text += f" of {self.record.get('host')}"
        if self.rank is not None:
            text += f", rank {self.rank}"
        if self.record.get("selftest"):
            text += " (self-test, forced by SDC_SELFTEST=1)"
        return text


def check() -> None:
    """Waits for the GPUs, and raises CorruptionError if a check has failed since
    the last one was raised. Call it before saving."""
    status = library().sdcopt_jit_synchronise()
    record = ctypes.c_char_p()
    count = library().sdcopt_jit_take_unraised(ctypes.byref(record))
    if count:
        raise CorruptionError(json.loads(record.value or b"{}"), count)
    if status:
        raise RuntimeError(f"cannot wait for the GPU: CUDA error {status}")
