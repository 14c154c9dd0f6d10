"""field.py REPORT NAME: prints that field of each kernel, then of each function."""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text())
print(*(entry[sys.argv[2]] for entry in report["kernels"] + report["functions"]))
