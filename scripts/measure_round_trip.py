#!/usr/bin/env python3
"""Compares each kernel's machine code before and after `--policy none`.

Fails unless 98% of the kernels stay within 2% of their instruction count.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

INSTRUCTION = re.compile(r"^\s+/\*[0-9a-f]{4,}\*/\s+(?!NOP)\S")
SECTION = re.compile(r"^\s*\.section\s+\.text\.([^,]+),")


def instruction_counts(ptx: Path, cubin: Path) -> Counter[str]:
    """Assembles for the module's own target, and counts all but padding."""
    text = ptx.read_text()
    target = re.findall(r"^\.target\s+(sm_\w+)", text, re.MULTILINE)[0]
    command = ["ptxas", f"-arch={target}", str(ptx), "-o", str(cubin)]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        subprocess.run([*command, "--compile-only"], check=True)
    counts: Counter[str] = Counter()
    if b".text." not in cubin.read_bytes():
        return counts
    kernel = ""
    listing = subprocess.check_output(["nvdisasm", "-c", str(cubin)], text=True)
    for line in listing.splitlines():
        if section := SECTION.match(line):
            kernel = section[1]
        elif INSTRUCTION.match(line):
            counts[kernel] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path, nargs="+")
    parser.add_argument("--sdctool", default="sdctool")
    arguments = parser.parse_args()
    kernels = exact = close = 0
    with tempfile.TemporaryDirectory() as scratch:
        lifted, cubin = Path(scratch, "lifted.ptx"), Path(scratch, "out.cubin")
        for ptx in arguments.ptx:
            subprocess.run(
                [arguments.sdctool, "harden", "--policy=none", ptx, "-o", lifted],
                check=True,
            )
            after = instruction_counts(lifted, cubin)
            for kernel, before in instruction_counts(ptx, cubin).items():
                kernels += 1
                exact += after[kernel] == before
                if abs(after[kernel] - before) <= 0.02 * before:
                    close += 1
                else:
                    print(f"{ptx.name}: {kernel}: {before} became {after[kernel]}")
    print(f"{kernels} kernels: {exact} exact, {close} within 2%")
    return 0 if kernels and close >= 0.98 * kernels else 1


if __name__ == "__main__":
    sys.exit(main())
