"""Runs one library's kernels on the GPU, and prints a digest of their results.

usage: on_gpu.py LIBRARY [enable]
With "enable", it also prints the summary, or the exception of a detection.
"""

import hashlib
import os
import sys

import numpy

DATA = numpy.random.default_rng(1).standard_normal((256, 1024), dtype="float32")


def with_triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def softmax(x, out):
        at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
        row = tl.load(x + at) * 1.5 + 1
        weights = tl.exp(row - tl.max(row, 0))
        tl.store(out + at, weights / tl.sum(weights, 0))

    x = torch.from_numpy(DATA).cuda()
    out = torch.empty_like(x)

    def step():
        softmax[(256,)](x, out)
        return [out.cpu().numpy(), (x @ x.T).cpu().numpy()]

    return step


def with_cupy():
    import cupy

    x = cupy.asarray(DATA)
    source = """extern "C" __global__ void raw(const float *X, float *Y) {
      const int At = blockIdx.x * 1024 + threadIdx.x; Y[At] = X[At] * X[At] + sinf(X[At]); }"""
    raw = cupy.RawKernel(source, "raw")
    each = cupy.ElementwiseKernel("T x", "T y", "y = x * x + x / 3", "each")
    norm = cupy.ReductionKernel(
        "T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "length"
    )

    def step():
        y = cupy.empty_like(x)
        raw((256,), (1024,), (x, y))
        return [y.get(), each(x).get(), norm(x, axis=1).get(), (x * 3 + y).sum(0).get()]

    return step


def with_numba():
    # numba-cuda still looks for this name, which NumPy 2.5 has dropped.
    numpy.row_stack = numpy.vstack
    from numba import cuda

    globals()["cuda"] = cuda

    @cuda.jit
    def scale(x, y):
        at = cuda.grid(1)
        y[at] = x[at] * x[at] + x[at]

    x = cuda.to_device(DATA.ravel())
    y = cuda.device_array_like(x)

    def step():
        scale[1024, 256](x, y)
        return [y.copy_to_host()]

    return step


def with_jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    @jax.jit
    def mix(x):
        for _ in range(4):
            x = jax.numpy.sin(x.T * 1.5 + 1).cumsum(0) * 0.01
        return x

    x = jax.device_put(DATA)
    return lambda: [numpy.asarray(mix(x))]


def run(library):
    step, digest = globals()["with_" + library](), hashlib.sha256()
    for _ in range(200):
        for result in step():
            digest.update(result.tobytes())
    print("digest", digest.hexdigest()[:16])


if sys.argv[2:]:
    import sdcopt

    sdcopt.enable()
    try:
        run(sys.argv[1])
        sdcopt.check()
    except sdcopt.CorruptionError as error:
        print("raised:", error)
        sdcopt.check()
        print("CUDA is still usable")
    print(sdcopt.summary())
else:
    run(sys.argv[1])
