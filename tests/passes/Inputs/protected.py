"""protected.py REPORT KERNEL OPCODE: prints how many of those are protected, of all."""

import json
import sys
from pathlib import Path

report, name, opcode = sys.argv[1:]
(kernel,) = (
    k for k in json.loads(Path(report).read_text())["kernels"] if name in k["name"]
)
chosen = [d["protected"] for d in kernel["decisions"] if d["opcode"].startswith(opcode)]
print(f"{sum(chosen)}/{len(chosen)}")
