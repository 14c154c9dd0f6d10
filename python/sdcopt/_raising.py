"""Makes libraries' launches and synchronisations raise what has been detected."""

import functools
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ._detections import check
from ._imports import when_imported
from ._runtime import library

# By module. A release that lacks one of them raises in the others.
CALLS = {
    "torch": ["cuda.synchronize"],
    "triton": ["runtime.jit.JITFunction.run"],
    "cupy": ["asnumpy", "cuda.Stream.synchronize", "cuda.runtime.deviceSynchronize"],
    "numba.cuda": ["synchronize", "dispatcher._Kernel.launch"],
    "jax": ["block_until_ready", "device_get"],
}
# They launch kernels to tune them, and take any exception for a bad candidate.
COMPILERS = ("torch._inductor", "torch._dynamo.output_graph")


def _raise_if_detected(*_: object) -> None:
    torch = sys.modules.get("torch")
    # torch.compile may be tracing this very function, and cannot trace the rest.
    if torch is not None and torch.compiler.is_compiling():
        return
    if library().sdcopt_jit_has_unraised() and not any(
        frame.f_globals.get("__name__", "").startswith(COMPILERS)
        for frame, _line in traceback.walk_stack(sys._getframe())
    ):
        check()


def _raising(call: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(call)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        result = call(*arguments, **keywords)
        _raise_if_detected()
        return result

    return wrapper


def _wrap_calls(paths: list[str], module: Any) -> None:
    for path in paths:
        *owners, name = path.split(".")
        try:
            owner = functools.reduce(getattr, owners, module)
            setattr(owner, name, _raising(getattr(owner, name)))
        except (AttributeError, TypeError):
            continue


def _guard_optimizers(_: Any) -> None:
    optimizer = import_module("torch.optim.optimizer")
    optimizer.register_optimizer_step_pre_hook(_raise_if_detected)


def raise_in_libraries() -> None:
    for name, paths in CALLS.items():
        when_imported(name, functools.partial(_wrap_calls, paths))
    when_imported("torch", _guard_optimizers)
