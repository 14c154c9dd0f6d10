#!/usr/bin/env python3
"""Gives each kernel's floor beside its time, from Nsight Compute's counters.

It reads what `sdctool bench --keep FOLDER -o JSON` left. Each figure is the time for
which a part of the GPU was busy in the hardened build, over the time of nvcc's build.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

DURATION = "gpu__time_duration.sum"
SHARE = ".avg.pct_of_peak_sustained_elapsed"
UNITS = {
    "memory": "dram__throughput" + SHARE,
    "issue": "sm__issue_active" + SHARE,
    "L1": "l1tex__data_pipe_lsu_wavefronts" + SHARE,
    "texture": "l1tex__f_wavefronts" + SHARE,
    "constants": "sm__inst_executed_pipe_adu" + SHARE,
}


def busy_shares(program: Path) -> dict[str, dict[str, float]]:
    """For each kernel and unit, over all launches."""
    metrics = ",".join([DURATION, *UNITS.values()])
    flags = ["--clock-control=none", "--csv", "--print-units=base"]
    done = subprocess.run(
        ["ncu", *flags, f"--metrics={metrics}", str(program), "--size=timing"],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"ncu failed on {program}:\n{done.stdout[-1000:]}{done.stderr}")
    launches: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for row in csv.DictReader(x for x in done.stdout.splitlines() if x[:1] == '"'):
        launch = launches[row["Kernel Name"].split("(")[0]].setdefault(row["ID"], {})
        launch[row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    return {
        kernel: {
            unit: sum(x[metric] * x[DURATION] for x in each.values())
            / sum(100 * x[DURATION] for x in each.values())
            for unit, metric in UNITS.items()
        }
        for kernel, each in launches.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("json", type=Path)
    parser.add_argument("--build", default="full")
    args = parser.parse_args()
    times = {
        program["name"]: {
            build["build"]: build["kernel_milliseconds"] for build in program["builds"]
        }
        for program in json.loads(args.json.read_text())["programs"]
        if program["builds"][0]["kernel_milliseconds"]
    }
    if not times:
        sys.exit(f"{args.json}: it holds no times; run sdctool bench on a GPU")
    # ncu takes turns on the device; the programs make their inputs meanwhile.
    with ThreadPoolExecutor(4) as pool:
        shares = list(
            pool.map(busy_shares, (args.folder / args.build / p for p in times))
        )
    print("| Kernel | Time | Memory | Issue | Busiest other unit | Floor |")
    print("|---|---|---|---|---|---|")
    logarithms = []
    for builds, kernels in zip(times.values(), shares):
        total = 0.0
        for kernel, plain in builds["nvcc"].items():
            ratio = builds[args.build][kernel] / plain
            busy = {unit: ratio * share for unit, share in kernels[kernel].items()}
            other = max(list(UNITS)[2:], key=busy.__getitem__)
            floor = max(busy.values())
            total += max(floor, 1) * plain
            print(
                f"| {kernel} | {ratio:.2f} | {busy['memory']:.2f} | {busy['issue']:.2f} "
                f"| {busy[other]:.2f}, {other} | {floor:.2f} |"
            )
        logarithms.append(math.log(total / sum(builds["nvcc"].values())))
    mean = math.exp(sum(logarithms) / len(logarithms))
    print(f"\nWith each kernel at its floor, and none below 1: {mean:.2f}x")


if __name__ == "__main__":
    main()
