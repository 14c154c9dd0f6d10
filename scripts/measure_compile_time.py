#!/usr/bin/env python3
"""Compares sdcopt's compile time with nvcc's on the benchmarks.

Times are the user and system CPU time of the whole process tree, which other
work on the machine disturbs least. Fails if sdcopt adds more than 35% in all.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

BENCHMARKS = Path(__file__).resolve().parent.parent / "benchmarks"
MOST_ADDED = 0.35


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(command: list[str]) -> float:
    before = children_seconds()
    subprocess.run(command, check=True)
    return children_seconds() - before


def print_row(name: str, plain: float, hardened: float) -> None:
    added = hardened / plain - 1
    print(f"{name:14}{plain:8.2f} s{hardened:8.2f} s{added:+8.0%}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="*", help="default: all")
    parser.add_argument("--sdcopt", default="sdcopt")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    plain_total = hardened_total = 0.0
    print(f"{'program':14}{'nvcc':>10}{'sdcopt':>10}{'added':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for source in arguments.sources or sorted(BENCHMARKS.glob("*/*.cu")):
            flags = ["-arch=sm_90", "-O2", "-c", str(source), "-o", f"{scratch}/out.o"]
            rounds = [
                (seconds(["nvcc", *flags]), seconds([arguments.sdcopt, *flags]))
                for _ in range(arguments.rounds)
            ]
            plain, hardened = map(median, zip(*rounds))
            print_row(source.stem, plain, hardened)
            plain_total += plain
            hardened_total += hardened
    print_row("all", plain_total, hardened_total)
    return 0 if hardened_total <= (1 + MOST_ADDED) * plain_total else 1


if __name__ == "__main__":
    sys.exit(main())
