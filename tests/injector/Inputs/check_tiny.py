"""Works out what each fault in tests/programs/tiny.cu must do to its sum."""

import collections
import csv
import json
import math
import sys
from pathlib import Path

folder = Path(sys.argv[1])
campaign = json.loads((folder / "campaign.json").read_text())
rows = list(csv.DictReader((folder / "trials.csv").open()))
LANES = range(32)


def product(lane):
    return 7 * lane + 1000


def choice(lane, below_eight):
    return lane if below_eight else 300


def common(change_sum=None, change_test=None, in_round=None):
    value = 1000
    for round_ in range(3):
        other = round_ != 1
        if round_ == in_round:
            other = change_test(other)
        if other:
            value ^= round_
        else:
            value = change_sum(value + 5000) if change_sum else value + 5000
    return value


TOTAL = sum(product(n) + choice(n, n < 8) + common() for n in LANES)


def expected_change(row):
    """Gives the kind of target and the change in the sum, or None."""

    def corrupt(value):
        return (int(value) & int(row["keep"])) ^ int(row["flip"])

    lanes = LANES if campaign["fault_model"] == "warp" else [int(row["thread"])]
    text = row["sass"] or row["ptx"]
    if text.startswith(("IMAD R", "mad.lo.u32")):
        return "register", sum(corrupt(product(n)) - product(n) for n in lanes)
    if text.startswith("setp.lt.u32 p"):
        changed = [choice(n, corrupt(n < 8)) - choice(n, n < 8) for n in lanes]
        return "predicate", sum(changed)
    if text.startswith("ISETP.GE.U32") and "0x8" in text:
        changed = [choice(n, not corrupt(n >= 8)) - choice(n, n < 8) for n in lanes]
        return "predicate", sum(changed)
    if text.startswith("UIADD3") and "0x1388" in text:
        return "uniform register", 32 * (common(change_sum=corrupt) - common())
    if text.startswith("UISETP.NE"):
        in_round = uniform_tests.index(int(row["execution"]))
        changed = common(change_test=corrupt, in_round=in_round)
        return "uniform predicate", 32 * (changed - common())
    return None


uniform_tests = sorted(
    {int(row["execution"]) for row in rows if row["sass"].startswith("UISETP.NE")}
)
checked = collections.Counter()
for row in rows:
    if found := expected_change(row):
        kind, change = found
        checked[kind] += 1
        assert row["outcome"] == ("sdc" if change else "masked"), (row, change)
        assert round(float(row["error"] or 0) * TOTAL) == abs(change), (row, change)
        assert row["source_file"].endswith("tiny.cu") and row["source_line"], row
assert len(checked) == (4 if campaign["level"] == "sass" else 2), checked

# These run once in each lane, and once for the warp.
executions = campaign["launches"][0]["executions"]
for kind, runs in ("register", 32), ("predicate", 32), ("uniform register", 1):
    mean = len(rows) * runs / executions
    if kind in checked:
        assert abs(checked[kind] - mean) < 5 * math.sqrt(mean), (kind, checked, mean)
print(folder, dict(checked))
