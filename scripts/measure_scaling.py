#!/usr/bin/env python3
"""Measures how the time and memory of `sdctool harden` grow with a kernel.

ptxas can take many minutes on such kernels, and is not ours to measure. So a
stand-in hands back the cubin of an empty kernel, and rounding is then pinned by
the usual rules. Fails if a run needs 1 GiB, or if the time for each instruction
more than doubles from the small kernel to the large.

It then builds a file of many small kernels, with the real ptxas, and fails if
sdcopt takes more than four times nvcc's time.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MODULE = """.version 8.0
.target sm_90
.address_size 64
.visible .entry large(.param .u64 in, .param .u64 out)
{{
.reg .pred %p<{count}>;
.reg .b32 %r<{count}>, %n, %s;
.reg .f32 %f<{count}>, %x, %y;
.reg .b64 %a<{count}>, %in, %out;
.shared .align 4 .b8 tile[4096];
ld.param.u64 %in, [in];
ld.param.u64 %out, [out];
mov.u32 %n, %tid.x;
mov.u32 %s, %ctaid.x;
ld.global.f32 %x, [%in];
ld.global.f32 %y, [%in+4];
{body}
DONE:
st.global.f32 [%out], %x;
st.global.u32 [%out+4], %s;
ret;
}}
"""


def straight(i: int) -> str:
    """One block of arithmetic."""
    return f"""mul.f32 %f{i}, %x, %y;
add.f32 %x, %f{i}, 0f3F800000;
mad.lo.s32 %r{i}, %s, {i}, %n;
xor.b32 %s, %r{i}, %s;
fma.rn.f32 %y, %x, %y, %y;
"""


def branches(i: int) -> str:
    """A loop around a conditional, with registers of its own as nvcc writes."""
    return f"""mov.u32 %r{i}, 0;
LOOP{i}:
setp.gt.f32 %p{i}, %x, %y;
@%p{i} bra SKIP{i};
fma.rn.f32 %x, %x, %y, %y;
add.s32 %s, %s, %r{i};
SKIP{i}:
add.s32 %r{i}, %r{i}, 1;
setp.lt.s32 %p{i}, %r{i}, %n;
@%p{i} bra LOOP{i};
"""


def exits(i: int) -> str:
    """Every block may leave for the same last one."""
    return f"""mad.lo.s32 %s, %s, {i}, %n;
fma.rn.f32 %x, %x, %y, %y;
setp.eq.s32 %p{i}, %s, 7;
@%p{i} bra DONE;
"""


def memory(i: int) -> str:
    """Loads and stores, of which the last load may race."""
    return f"""mad.wide.u32 %a{i}, %n, {4 * i}, %in;
ld.global.f32 %f{i}, [%a{i}];
st.shared.f32 [tile+{4 * (i % 1024)}], %f{i};
bar.sync 0;
ld.shared.f32 %y, [tile+{4 * (7 * i % 1024)}];
bar.sync 0;
ld.global.f32 %x, [%out+{4 * i}];
add.f32 %x, %x, %y;
st.global.f32 [%out+{8 * i}], %x;
"""


def switch(i: int) -> str:
    """One case of many, which all meet at the end of a loop's round."""
    return f"""setp.ne.s32 %p{i}, %s, {i};
@%p{i} bra NEXT{i};
fma.rn.f32 %x, %x, 0f{0x3F000000 + 7919 * i:08X}, %y;
ld.global.f32 %f{i}, [%in+{4 * i}];
mul.f32 %y, %y, %f{i};
sub.f32 %y, %y, %x;
bra AGAIN;
NEXT{i}:
"""


SHAPES = {s.__name__: s for s in (straight, branches, exits, memory, switch)}
ROUNDS = """ROUND:
mad.wide.u32 %a0, %n, 4, %in;
ld.global.u32 %s, [%a0];
{cases}AGAIN:
sub.s32 %n, %n, 1;
setp.gt.s32 %p0, %n, 0;
@%p0 bra ROUND;
"""
SMALL_KERNEL = """__global__ void k{i}(const float *a, float *b, int n) {{
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t < n) b[t] = a[t] * {i}.5f + a[t + {i}];
}}
"""


def kernel(shape: Callable[[int], str], instructions: int) -> str:
    count = instructions // shape(0).count(";")
    body = "".join(map(shape, range(count)))
    if shape is switch:
        body = ROUNDS.format(cases=body)
    return MODULE.format(count=count + 1, body=body)


def write_stand_in(folder: Path) -> Path:
    ptx, cubin, script = (folder / name for name in ("e.ptx", "e.cubin", "ptxas"))
    ptx.write_text(kernel(straight, 0))
    subprocess.run(["ptxas", "-arch=sm_90", ptx, "-o", cubin], check=True)
    script.write_text(
        '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n'
        f'exec cp {shlex.quote(str(cubin))} "$2"\n'
    )
    script.chmod(0o755)
    return script


def measure(command: list[str]) -> tuple[float, float]:
    """Gives the command's CPU seconds and peak MiB."""
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def many_kernels(folder: Path, count: int) -> bool:
    source = folder / "many.cu"
    source.write_text("".join(SMALL_KERNEL.format(i=i + 2) for i in range(count)))
    flags = ["-arch=sm_90", "-c", str(source), "-o", str(folder / "many.o")]
    plain, hardened = (measure([name, *flags])[0] for name in ("nvcc", "sdcopt"))
    print(
        f"{count} kernels: nvcc {plain:.1f} s, sdcopt {hardened / plain:.1f} times that"
    )
    return hardened <= 4 * plain


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sdctool", default="sdctool")
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--policies", nargs="+", default=["none", "sdc", "full"])
    parser.add_argument("--kernels", type=int, default=1000, help="0 for none")
    arguments = parser.parse_args()
    small, large = arguments.sizes

    passed = True
    print(f"{'shape':9}{'policy':7}{small:>19,}{large:>19,}   time  memory")
    with tempfile.TemporaryDirectory() as scratch:
        ptx = Path(scratch, "large.ptx")
        harden = [arguments.sdctool, "harden", str(ptx), "-o", f"{scratch}/out.ptx"]
        harden.append(f"--ptxas={write_stand_in(Path(scratch))}")
        for shape in arguments.shapes:
            for policy in arguments.policies:
                runs = []
                for size in (small, large):
                    ptx.write_text(kernel(SHAPES[shape], size))
                    runs.append(measure([*harden, f"--policy={policy}"]))
                slower, larger = (after / before for before, after in zip(*runs))
                cells = "".join(f"{time:8.2f} s{peak:5.0f} MiB" for time, peak in runs)
                ratios = f"{slower:6.1f}x{larger:7.1f}x"
                print(f"{shape:9}{policy:7}{cells}{ratios}", flush=True)
                passed &= slower <= 2 * large / small and runs[1][1] < 1024
        if arguments.kernels:
            passed &= many_kernels(Path(scratch), arguments.kernels)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
