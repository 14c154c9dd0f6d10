"""Has a library compile for an H100, with no GPU, and keeps the cubins in FOLDER.

usage: producers.py LIBRARY FOLDER [late]
With "late", the library compiles once before sdcopt.enable(), and once after.
"""

import os
import runpy
import sys
from pathlib import Path


def with_triton():
    import triton
    from triton.backends.compiler import GPUTarget

    path = Path(__file__).parents[2] / "driver/Inputs/triton_kernels.py"
    sys.argv[1:] = ["compile"]
    kernel = runpy.run_path(str(path))["softmax"]
    types = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "N": "constexpr"}
    source = triton.compiler.ASTSource(kernel, types, {"N": 64})
    return [triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]]


def with_cupy():
    from cupy.cuda import compiler

    # It would ask the GPU.
    compiler._get_arch_for_options_for_nvrtc = lambda _: ("-arch=sm_90", "cubin")
    source = 'extern "C" __global__ void f(float *P) { P[threadIdx.x] *= P[0] + 3; }'
    cubin = compiler._kernel_cache_backend.load("f")
    if not cubin:
        cubin, _ = compiler._compile_using_nvrtc_no_warning(source, arch="90")
        compiler._kernel_cache_backend.save("f", cubin, source)
    return [cubin]


def with_numba():
    from numba import cuda, types
    from numba.cuda.cudadrv import driver

    def scale(values):
        values[cuda.grid(1)] *= values[0] + 3

    cubins = []
    for kind in ("ltoir", "ptx"):
        code, _ = cuda.compile(
            scale,
            (types.float32[:],),
            device=False,
            abi="numba",
            cc=(9, 0),
            output=kind,
        )
        linker = driver._Linker(cc=(9, 0), lto=kind == "ltoir")
        getattr(linker, "add_" + kind)(code if kind == "ltoir" else code.encode())
        cubins.append(bytes(linker.complete().code))
    return cubins


def with_jax():
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    from jax.experimental import topologies

    gpu = """platform_name: "CUDA" device_description_str: "NVIDIA H100"
      gpu_device_info { cuda_compute_capability { major: 9 } core_count: 132
        threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
        block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
        shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
        shared_memory_per_core: 233472 fpus_per_core: 128 clock_rate_ghz: 1.98
        registers_per_core_limit: 65536 registers_per_block_limit: 65536
        memory_bandwidth: 3352320000000 l2_cache_size: 52428800
        device_memory_size: 84978434048 }"""
    jax.config.update("jax_compilation_cache_dir", "jax-cache")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    made = topologies.get_topology_desc("", "cuda", target_config=gpu, topology="1x1x1")
    where = jax.sharding.SingleDeviceSharding(made.devices[0])
    shape = jax.ShapeDtypeStruct((64, 1000), "float32", sharding=where)
    jax.jit(lambda x: x * x + 3).lower(shape).compile()
    # It hands out no cubin.
    return []


library, folder, *late = sys.argv[1:]
build = globals()["with_" + library]
if late:
    import sdcopt

    build()
    sdcopt.enable()
os.makedirs(folder, exist_ok=True)
for number, cubin in enumerate(build()):
    Path(folder, f"{number}.cubin").write_bytes(cubin)
