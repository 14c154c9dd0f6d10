"""Libraries that were imported before enable() have read their variables. This
brings them up to date, so that plain and hardened kernels stay apart."""

import os
import sys
from collections.abc import Callable
from typing import Any


def _triton(compiler: Any) -> None:
    for function in (compiler.get_ptxas_version, compiler.CUDABackend.hash):
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def _torch(config: Any) -> None:
    if hasattr(config, "cache_key_tag"):
        config.cache_key_tag = os.environ["TORCH_COMPILE_CACHE_KEY_TAG"]


def _inductor(async_compile: Any) -> None:
    # Its workers have the old variables. It starts others when it needs them.
    async_compile.shutdown_compile_workers()


def _cupy(compiler: Any) -> None:
    # Older releases read the variable each time.
    if hasattr(compiler, "_kernel_cache_backend"):
        compiler._kernel_cache_backend = compiler._DiskKernelCacheBackend()


def _numba(dispatcher: Any) -> None:
    # Each kernel has chosen its cache's folder when it was decorated.
    cache, run = dispatcher.CUDACache, os.path.basename(os.environ["SDCOPT_RUN"])
    plain_key = cache._index_key
    cache._index_key = lambda *arguments: (*plain_key(*arguments), run)


def _jax(library: Any) -> None:
    library.cuda_path = os.environ.get("CUDA_ROOT", library.cuda_path)


UPDATES: dict[str, Callable[[Any], None]] = {
    "triton.backends.nvidia.compiler": _triton,
    "torch.compiler.config": _torch,
    "torch._inductor.async_compile": _inductor,
    "cupy.cuda.compiler": _cupy,
    "numba.cuda.dispatcher": _numba,
    "jax._src.lib": _jax,
}


def leave_plain_caches() -> None:
    for name, update in UPDATES.items():
        try:
            if name in sys.modules:
                update(sys.modules[name])
        except AttributeError as problem:
            package = name.partition(".")[0]
            raise RuntimeError(
                f"call sdcopt.enable() before importing this release of {package}"
            ) from problem
