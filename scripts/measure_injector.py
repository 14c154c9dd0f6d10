#!/usr/bin/env python3
"""Injects faults into nvcc's builds of the benchmarks, at both levels.

Prints the outcomes side by side, the trials a second, and the ratio of that to
running the program once for each fault, with no injector in it at all.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent.parent / "benchmarks"
OUTCOMES = ("masked", "sdc", "crash", "hang")


@dataclass
class Campaign:
    shares: list[float]
    untargeted: float
    # While trials run; and over the whole command, which starts the program twice.
    rate: float
    overall_rate: float

    def __str__(self) -> str:
        shares = " ".join(f"{share:6.1%}" for share in self.shares)
        return f"{shares} {self.rate:8.0f}"


def timed(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def inject(program: Path, level: str, trials: int) -> Campaign:
    folder = program.with_suffix("." + level)
    flags = ["-o", str(folder), "--level", level, "--trials", str(trials)]
    seconds = timed(["sdctool", "inject", *flags, "--", str(program)])
    description = json.loads((folder / "campaign.json").read_text())
    launches = description["launches"]
    if declined := [launch for launch in launches if launch["declined"]]:
        raise SystemExit(f"{program.name}: {declined[0]}")
    with (folder / "trials.csv").open() as table:
        counts = Counter(row["outcome"] for row in csv.DictReader(table))
    untargeted = sum(launch["untargeted"] for launch in launches)
    return Campaign(
        [counts[name] / (trials - counts["unreached"]) for name in OUTCOMES],
        untargeted / (untargeted + sum(launch["executions"] for launch in launches)),
        trials / description["seconds"],
        trials / seconds,
    )


def build(source: Path, folder: str) -> Path:
    program = Path(folder, source.stem)
    subprocess.run(["nvcc", "-arch=sm_90", "-O2", source, "-o", program], check=True)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20000)
    parser.add_argument("--ptx-trials", type=int, default=2000)
    arguments = parser.parse_args()
    heading = " ".join(f"{name:>6}" for name in OUTCOMES) + "  per sec"
    print(f"{'':13}{'machine level':37}| PTX level\n{'':13}{heading} | {heading}")
    campaigns, ratios = [], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        sources = sorted(BENCHMARKS.glob("[ab]*/*.cu"))
        for program in list(pool.map(lambda source: build(source, folder), sources)):
            alone = timed([str(program)])
            sass = inject(program, "sass", arguments.trials)
            ptx = inject(program, "ptx", arguments.ptx_trials)
            print(f"{program.name:13}{sass} | {ptx}", flush=True)
            campaigns.append(sass)
            ratios.append(sass.rate * alone)
    print(
        "At the machine level, medians: "
        f"{statistics.median(c.rate for c in campaigns):.0f} trials a second, "
        f"{statistics.median(c.overall_rate for c in campaigns):.0f} with start-up; "
        f"{statistics.median(ratios):.0f} times a process for each. "
        f"Untargeted: at most {max(c.untargeted for c in campaigns):.3%}."
    )


if __name__ == "__main__":
    main()
