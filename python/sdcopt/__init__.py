"""Protects the CUDA kernels that a Python program compiles against silent data
corruption.

    import sdcopt
    sdcopt.enable(budget="2%")
    ...
    sdcopt.check()  # before each checkpoint
"""

from ._detections import CorruptionError, check
from ._enabling import enable
from ._summary import KernelSummary, Summary, summary

__all__ = ["CorruptionError", "KernelSummary", "Summary", "check", "enable", "summary"]
