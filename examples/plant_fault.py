"""Copies an object, with a transient fault planted in its device code.

One bit flips in the result of the first `fma` of the object's PTX, in thread 17 of
block 3, the 25th time that this thread runs it. Nothing else changes, so it is
for the checks, if there are any, to notice.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CLOCK = ".global .align 4 .u32 fault_clock;\n"
FLIP = """
	{ .reg .pred %hit; .reg .b32 %which;
	mov.u32 %which, %ctaid.x; setp.eq.u32 %hit, %which, 3;
	mov.u32 %which, %tid.x; setp.eq.and.u32 %hit, %which, 17, %hit;
	@%hit atom.global.add.u32 %which, [fault_clock], 1;
	setp.eq.and.u32 %hit, %which, 24, %hit;
	@%hit xor.b32 RESULT, RESULT, 0x400000; }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path)
    parser.add_argument("object")
    parser.add_argument("output")
    arguments = parser.parse_args()

    text = arguments.ptx.read_text()
    head = re.search(r"\.target (\w+).*?\.address_size 64\n", text, re.DOTALL)
    victim = re.search(r"fma\.rn\.f32\s+(%\w+),[^;]*;", text)
    if not head or not victim:
        sys.exit(f"{arguments.ptx}: not 64-bit PTX with an fma.rn.f32")
    with tempfile.TemporaryDirectory() as scratch:
        ptx, code = Path(scratch, "faulty.ptx"), Path(scratch, "faulty.fatbin")
        ptx.write_text(
            text[: head.end()]
            + CLOCK
            + text[head.end() : victim.end()]
            + FLIP.replace("RESULT", victim[1])
            + text[victim.end() :]
        )
        for command in (
            ["nvcc", f"-arch={head[1]}", "-fatbin", str(ptx), "-o", str(code)],
            [
                "objcopy",
                f"--update-section=.nv_fatbin={code}",
                arguments.object,
                arguments.output,
            ],
        ):
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
