"""Checks the reports of one module under none, sdc and full, in that order."""

import json
import sys
from pathlib import Path

totals = []
for path in sys.argv[1:]:
    report = json.loads(Path(path).read_text())
    functions = report["kernels"] + report["functions"]
    for function in functions:
        counted = function["protected"] + sum(function["left_out"].values())
        assert counted == function["instructions"], function
    totals.append(sum(function["protected"] for function in functions))
none, sdc, full = totals
assert none == 0 and sdc <= full and full > 0, totals
