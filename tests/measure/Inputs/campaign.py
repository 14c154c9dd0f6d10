"""campaign.py FOLDER EXECUTIONS SDCS-IN-SUM SDCS-IN-SCALE OTHERWISE: makes one up."""

import json
import sys
from pathlib import Path

folder, executions, in_sum, in_scale, otherwise = sys.argv[1:]
model = Path(__file__).parents[2] / "report/Inputs/campaign"
description = json.loads((model / "campaign.json").read_text())
description["trials"] = 200
rows = (model / "trials.csv").read_text().splitlines()[:1]
for index, sdcs in enumerate([int(in_scale), int(in_sum)]):
    launch = description["launches"][index]
    launch["executions"] = int(executions)
    for trial in range(100):
        outcome = "sdc,0.25" if trial < sdcs else f"{otherwise},"
        rows.append(
            f"{100 * index + trial},{index},{launch['kernel']},m,0,1,16,MOV,R0,0,1,"
            f"{outcome},,,,"
        )
Path(folder).mkdir()
Path(folder, "campaign.json").write_text(json.dumps(description))
Path(folder, "trials.csv").write_text("\n".join(rows) + "\n")
