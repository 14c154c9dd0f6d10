"""Two campaigns must hold the same faults, row for row.

A store that a fault sends astray can race with another thread's, so a few
outcomes and errors may differ.
"""

import csv
import sys
from pathlib import Path

first, second = (
    list(csv.DictReader(Path(folder, "trials.csv").open())) for folder in sys.argv[1:]
)
assert first and len(first) == len(second), (len(first), len(second))
differing = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
print(len(differing), "of", len(first), "rows differ")
for a, b in differing:
    print(a["sass"], a["flip"], a["outcome"], a["error"], b["outcome"], b["error"])
    ignored = {"outcome": None, "error": None}
    assert a | ignored == b | ignored, (a, b)
assert len(differing) <= len(first) / 1000
