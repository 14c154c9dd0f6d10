"""check_evaluation.py JSON: the orderings that make the model worth having."""

import json
import sys
from pathlib import Path

result = json.loads(Path(sys.argv[1]).read_text())
level = result["coverage_levels"].index(0.9)
cost = {method["name"]: method["costs"][level] for method in result["methods"]}
simple = min(cost["random"], cost["execution count"], cost["opcode class"])
assert cost["oracle"] < cost["model"] < simple, cost
accuracy = result["methods"][0]["accuracy"]
assert accuracy["f1"] > accuracy["all_prone_f1"] + 0.05, accuracy
refined = result["refinement"][-1]
assert refined["after"]["mean_error"] < refined["before"]["mean_error"], refined
