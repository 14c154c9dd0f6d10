#!/usr/bin/env python3
"""Builds random kernels with nvcc and under every policy, and compares them.

On a GPU, each build must give nvcc's bits and raise no alarm; a kernel may differ
only if sdcopt warned of its rounding. Every other file is built with fast math.
With --no-run, ptxas must accept each build.
"""

import argparse
import ctypes
import json
import lzma
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import random_kernels as kernels
import repeating_kernels

BUILDS = ["none", "severe", "sdc", "full", "full --check=store --races=any"]
KERNELS_PER_FILE = 25


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stderr


Built = tuple[list[bytes], set[str]]


def build(seeds: range, folder: Path, arch: str, repeating: bool) -> Built:
    """Gives nvcc's cubin and each build's, and the kernels that were warned of."""
    stem = folder / str(seeds.start)
    source, plain, cubin = (stem.with_suffix(s) for s in (".cu", ".ptx", ".cubin"))
    if repeating:
        plain.write_text(repeating_kernels.source(seeds, arch))
    else:
        source.write_text(kernels.source(seeds))
        fast = ["--use_fast_math"] * (seeds.start // KERNELS_PER_FILE % 2)
        run("nvcc", f"-arch={arch}", *fast, "-ptx", source, "-o", plain)
    cubins, warnings = [], ""
    for flags in [None, *BUILDS]:
        command = ["ptxas"]
        if flags:
            own = f"--races=own --policy={flags}".replace("--", "--sdc-")
            command = ["sdcopt-ptxas", *own.split()]
        warnings += run(*command, f"-arch={arch}", plain, "-o", cubin)
        cubins.append(cubin.read_bytes())
    # Only a recursive function has a reason to give way.
    if refusals := re.findall(r".*ptxas would say.*", warnings):
        sys.exit(refusals[0])
    return cubins, set(re.findall(r"(k\d+): may round differently", warnings))


def build_once(seeds: range, folder: Path, args: argparse.Namespace) -> Built:
    if not args.keep:
        return build(seeds, folder, args.arch, args.repeating)
    kind = "repeating-" if args.repeating else ""
    path = args.keep / f"{kind}{args.arch}-{seeds.start}-{seeds.stop}.xz"
    if not path.exists():
        cubins, warned = build(seeds, folder, args.arch, args.repeating)
        head = json.dumps([[len(cubin) for cubin in cubins], sorted(warned)]) + "\n"
        part = path.with_suffix(".part")
        part.write_bytes(lzma.compress(head.encode() + b"".join(cubins)))
        part.rename(path)
    with lzma.open(path) as kept:
        sizes, names = json.loads(kept.readline())
        return [kept.read(size) for size in sizes], set(names)


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.doing = "starting"
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.size = ctypes.c_size_t(4 * kernels.OUTPUT_WORDS)
        self.input, self.output = ctypes.c_void_p(), ctypes.c_void_p()
        data = random.Random(1).randbytes(self.size.value)
        for buffer in (self.input, self.output):
            self.call("cuMemAlloc_v2", ctypes.byref(buffer), self.size)
        self.call("cuMemcpyHtoD_v2", self.input, data, self.size)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.driver, name)(*arguments):
            sys.exit(f"{self.doing}: {name} gave error {status}")

    def outputs(self, cubin: bytes, seeds: range, label: str) -> list[bytes]:
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), cubin)
        pointers = (ctypes.c_void_p * 2)(
            ctypes.addressof(self.input), ctypes.addressof(self.output)
        )
        shape = kernels.BLOCKS, 1, 1, kernels.THREADS, 1, 1
        results = []
        for seed in seeds:
            self.doing = f"k{seed}, {label}"
            result = ctypes.create_string_buffer(self.size.value)
            name = f"k{seed}".encode()
            self.call("cuModuleGetFunction", ctypes.byref(kernel), module, name)
            self.call("cuMemsetD8_v2", self.output, 0, self.size)
            self.call("cuLaunchKernel", kernel, *shape, 0, None, pointers, None)
            self.call("cuMemcpyDtoH_v2", result, self.output, self.size)
            results.append(result.raw)
        self.call("cuModuleUnload", module)
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--no-run", action="store_true")
    parser.add_argument(
        "--repeating", action="store_true", help="use PTX that repeats its arithmetic"
    )
    parser.add_argument(
        "--keep", type=Path, help="a folder for the builds; those in it are not remade"
    )
    args = parser.parse_args()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    every = range(args.first_seed, args.first_seed + args.count)
    files = [
        every[start : start + KERNELS_PER_FILE]
        for start in range(0, len(every), KERNELS_PER_FILE)
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        built = list(pool.map(lambda s: build_once(s, Path(folder), args), files))
    warned = set[str]().union(*(names for _, names in built))
    print(f"{len(every)} kernels, {len(BUILDS)} builds each; {len(warned)} warned of")
    if args.no_run:
        return
    gpu, differing = Gpu(), set()
    for seeds, ((plain, *others), _) in zip(files, built):
        wanted = gpu.outputs(plain, seeds, "nvcc")
        for label, cubin in zip(BUILDS, others):
            for seed, want, got in zip(seeds, wanted, gpu.outputs(cubin, seeds, label)):
                if want != got:
                    differing.add(f"k{seed}")
                    print(f"k{seed} differs under {label}")
    silent = sorted(differing - warned)
    print(
        f"no alarm; {len(differing)} differ, {len(silent)} without a warning", *silent
    )
    sys.exit(bool(silent))


if __name__ == "__main__":
    main()
