"""Writes what NVRTC and nvJitLink give into a folder; or compares two folders."""

import sys
from pathlib import Path

from cuda_calls import LTOIR, PTX, compile_source, link, machine_code

HELPER = "__device__ __noinline__ float helper(float A) { return A * A + 1 / A; }\n"
KERNEL = """__device__ float helper(float);
extern "C" __global__ void mix(float *A, const float *B, int Count) {
  const int At = blockIdx.x * blockDim.x + threadIdx.x;
  if (At < Count) A[At] = B[At] * A[At] + B[At] / 3 + CALL(B[At]);
}
"""
ALONE, CALLING = (KERNEL.replace("CALL", name) for name in ("sinf", "helper"))


def apart(what, *options):
    return [
        compile_source(text, what, "-rdc=true", *options) for text in (CALLING, HELPER)
    ]


def operations(code):
    """Each opcode with its first registers. Addresses differ, and come later."""
    return [code[at : at + 4] for at in range(0, len(code), 16)]


BUILDS = {
    "default": lambda: compile_source(ALONE),
    "unfused": lambda: compile_source(ALONE, "CUBIN", "--fmad=false", "-lineinfo"),
    "tuned": lambda: compile_source(
        ALONE, "CUBIN", "--use_fast_math", "-maxrregcount=24", "-Xptxas", "-O1"
    ),
    # Its facts outgrow the room that is kept for them.
    "long": lambda: compile_source(ALONE + ALONE.replace("mix", "m" * 2000)),
    "ptx": lambda: link([(PTX, compile_source(ALONE, "PTX"))]),
    "lto": lambda: link([(LTOIR, ir) for ir in apart("LTOIR", "-dlto")], "-lto"),
    "lto-unfused": lambda: link(
        [(LTOIR, compile_source(ALONE, "LTOIR", "-dlto", "--fmad=false"))], "-lto"
    ),
    "two-ptx": lambda: link([(PTX, ptx) for ptx in apart("PTX")]),
    "two-cubins": lambda: link([(1, cubin) for cubin in apart("CUBIN")]),
}

if sys.argv[1] == "compare":
    # The same ptxas with the same flags is what keeps the bits.
    for name in BUILDS:
        plain, hardened = (Path(folder, name).read_bytes() for folder in sys.argv[2:])
        assert hardened.count(b"sdcopt facts 1:") == 1 + name.startswith("two"), name
        before, after = (
            machine_code(plain, "mix"),
            machine_code(hardened, "mix_sdc_plain"),
        )
        assert operations(before) == operations(after), name
else:
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for name in sys.argv[2:] or BUILDS:
        Path(sys.argv[1], name).write_bytes(BUILDS[name]())
