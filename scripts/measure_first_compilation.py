#!/usr/bin/env python3
"""Prints what `sdctool run` adds to the compilation of each PTX file, with no GPU.

A library's cache is a good place to find them: Triton's has one for each kernel.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ptxas = shutil.which("ptxas") or parser.error("cannot find ptxas in PATH")
    # The stand-in for Triton keeps nothing, so each round is a first compilation.
    ask = ["env", f"TRITON_PTXAS_PATH={ptxas}", "sdctool", "run", "--print-environment"]
    stand_in = json.loads(subprocess.check_output(ask))["environment"][
        "TRITON_PTXAS_PATH"
    ]
    with tempfile.NamedTemporaryFile() as cubin:
        for path in arguments.ptx:
            text = path.read_text()
            target = re.findall(r"\.target (\w+)", text)[0]
            words = [f"-arch={target}", str(path.absolute()), "-o", cubin.name]
            plain, hardened = (
                median(seconds([tool, *words]) for _ in range(arguments.rounds))
                for tool in (ptxas, stand_in)
            )
            print(
                f"{path.name}: {text.count(';')} statements, ptxas {plain:.2f} s, "
                f"hardening adds {hardened - plain:.2f} s"
            )


if __name__ == "__main__":
    main()
