"""same_scores.py WANTED REPORT: the report has the scores of that table."""

import csv
import json
import sys
from pathlib import Path

wanted, report = (Path(path).read_text() for path in sys.argv[1:])
scores = {
    (kernel["name"], decision["index"]): decision["score"]
    for kernel in json.loads(report)["kernels"]
    for decision in kernel["decisions"]
}
misses = [
    abs(scores[row["function"], int(row["index"])] - float(row["score"]))
    for row in csv.DictReader(wanted.splitlines())
]
assert max(misses) < 1e-3, max(misses)
