"""same_outcomes.py A.csv B.csv SHARE: that share of the trials has one outcome and error."""

import csv
import sys
from pathlib import Path

first, second = (
    list(csv.DictReader(Path(name).read_text().splitlines())) for name in sys.argv[1:3]
)
assert {"sdc", "crash"} <= {row["outcome"] for row in first}
same = 0
for one, other in zip(first, second, strict=True):
    assert all(one[key] == other[key] for key in ("thread", "execution", "offset"))
    same += all(one[key] == other[key] for key in ("outcome", "error"))
print(f"{same} of {len(first)} agree")
assert same >= float(sys.argv[3]) * len(first)
