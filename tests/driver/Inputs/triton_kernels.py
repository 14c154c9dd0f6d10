"""Three Triton kernels. With "run", prints a digest of their output on the GPU."""

import hashlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def softmax(x, y, out, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    inside = tl.arange(0, N) < N - 3
    row = tl.load(x + at, inside, -1e30) * tl.load(y + at, inside, 1.0)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(out + at, weights / tl.sum(weights, 0), inside)


@triton.jit
def product(x, y, out, N: tl.constexpr):
    rows, columns = tl.arange(0, N)[:, None], tl.arange(0, N)[None, :]
    at = (tl.program_id(0) * N + rows) * N + columns
    a, b = tl.load(x + at).to(tl.float16), tl.load(y + at).to(tl.float16)
    tl.store(out + at, tl.dot(a, b) + 1)


@triton.jit
def update(x, y, out, N: tl.constexpr):
    # Fewer values than threads: other warps read what the first one overwrites.
    at = tl.program_id(0) * 8 + tl.arange(0, 8)
    tl.store(out + at, tl.load(x + at) - 0.5 * tl.load(y + at))


KERNELS = (softmax, product, update)

if sys.argv[1] == "run":
    import torch

    torch.manual_seed(1)
    for kernel in KERNELS:
        x, y = torch.randn(2, 1024 * 64 * 64).cuda()
        out = x if kernel is update else torch.zeros_like(x)
        kernel[(1024,)](x, y, out, N=64)
        print(kernel.__name__, hashlib.sha256(out.cpu().numpy().tobytes()).hexdigest())
else:
    types = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "N": "constexpr"}
    for kernel in KERNELS:
        source = triton.compiler.ASTSource(kernel, types, {"N": 64})
        triton.compile(source, target=GPUTarget("cuda", 90, 32))
