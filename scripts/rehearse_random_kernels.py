#!/usr/bin/env python3
"""Runs random kernels as nvcc builds them, and with rehearsal forced.

On a GPU, each must give nvcc's bits and raise no alarm; a kernel may differ only if
sdcopt warned of its rounding. Every other program is built with fast math.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import random_kernels as kernels

KERNELS_PER_PROGRAM = 50

# Each kernel runs twice, so that it also reads what it has written before.
MAIN = f"""
#include <cstdio>
static void run(const char *name, void (*kernel)(const unsigned *, unsigned *)) {{
  static unsigned *in, *out, words[{kernels.OUTPUT_WORDS}];
  if (!in) {{
    unsigned state = 1;
    for (unsigned &word : words) word = state = state * 2891336453u + 12345;
    cudaMalloc(&in, sizeof words);
    cudaMalloc(&out, sizeof words);
    cudaMemcpy(in, words, sizeof words, cudaMemcpyHostToDevice);
  }}
  cudaMemset(out, 0, sizeof words);
  for (int round = 0; round < 2; ++round)
    kernel<<<{kernels.BLOCKS}, {kernels.THREADS}>>>(in, out);
  cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
  wide sum = 0;
  for (unsigned word : words) sum = sum * 1000003 + word;
  printf("%s %llx %s\\n", name, sum, cudaGetErrorName(cudaGetLastError()));
}}
"""


def run(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, **variables},
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done


def compare(seeds: range, folder: Path, arch: str) -> dict[str, set[str]]:
    """Gives the kernels of each kind."""
    stem = folder / str(seeds.start)
    source, plain, hardened, log = map(stem.with_suffix, (".cu", ".a", ".b", ".log"))
    calls = "".join(f'run("k{seed}", k{seed});\n' for seed in seeds)
    source.write_text(f"{kernels.source(seeds)}{MAIN}int main() {{\n{calls}}}\n")
    flags = [f"-arch={arch}", str(source)]
    flags += ["--use_fast_math"] * (seeds.start // KERNELS_PER_PROGRAM % 2)
    run("nvcc", *flags, "-o", plain)
    warnings = run("sdcopt", *flags, "-o", hardened).stderr
    wanted = run(plain).stdout.splitlines()
    got = run(hardened, SDC_SCHEME="rehearsal", SDC_SUMMARY="1", SDC_LOG=str(log))
    rows = map(json.loads, log.read_text().splitlines())
    return {
        "rehearsed": {row["kernel"] for row in rows if row.get("rehearsed_launches")},
        "inconclusive": set(re.findall(r"some blocks of (k\d+)", got.stderr)),
        "warned of": set(re.findall(r"(k\d+): may round differently", warnings)),
        "differ": {line.split()[0] for line in {*got.stdout.splitlines()} ^ {*wanted}},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--arch", default="sm_90")
    args = parser.parse_args()
    every = range(args.first_seed, args.first_seed + args.count)
    programs = [
        every[start : start + KERNELS_PER_PROGRAM]
        for start in range(0, len(every), KERNELS_PER_PROGRAM)
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        parts = list(pool.map(lambda s: compare(s, Path(folder), args.arch), programs))
    found = {kind: set[str]().union(*(p[kind] for p in parts)) for kind in parts[0]}
    silent = sorted(found["differ"] - found["warned of"])
    counts = ", ".join(f"{len(names)} {kind}" for kind, names in found.items())
    print(f"{len(every)} kernels, no alarm: {counts}")
    print(f"{len(silent)} differ without a warning", *silent)
    sys.exit(bool(silent))


if __name__ == "__main__":
    main()
