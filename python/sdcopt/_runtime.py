"""The runtime's library, of which jit/ForPython.cpp is our side."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_longlong
from typing import Any

from ._tools import tree


SIGNATURES: dict[str, tuple[Any, ...]] = {
    "sdcopt_jit_start": (c_bool, c_bool),
    "sdcopt_jit_synchronise": (c_int,),
    "sdcopt_jit_has_unraised": (c_bool,),
    "sdcopt_jit_take_unraised": (c_longlong, POINTER(c_char_p)),
    "sdcopt_jit_summary": (c_char_p,),
    "sdcopt_set_budget": (c_int, c_char_p),
    "sdcopt_set_continue": (None, c_int),
}

_loaded: ctypes.CDLL | None = None


def load() -> ctypes.CDLL:
    """From here on, it stands in front of CUDA's libraries."""
    global _loaded
    # That of `sdctool run` may be from another installation.
    found = ctypes.CDLL(None)
    if not hasattr(found, "sdcopt_jit_start"):
        found = ctypes.CDLL(str(tree() / "lib" / "libsdc_jit.so"))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(found, name)
        function.restype, function.argtypes = result, arguments
    _loaded = found
    return found


def library() -> ctypes.CDLL:
    if not _loaded:
        raise RuntimeError("nothing is protected until sdcopt.enable() is called")
    return _loaded
