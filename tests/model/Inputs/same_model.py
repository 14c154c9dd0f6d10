"""Fails unless two model files hold the same features and trees."""

import json
import math
import sys
from pathlib import Path

learners = [json.loads(Path(path).read_text())["learner"] for path in sys.argv[1:]]
for key in ("feature_names", "attributes"):
    assert learners[0][key] == learners[1][key], key
forests = [learner["gradient_booster"]["model"]["trees"] for learner in learners]
for ours, theirs in zip(*forests, strict=True):
    for key in ("left_children", "split_indices", "split_conditions"):
        for left, right in zip(ours[key], theirs[key], strict=True):
            assert math.isclose(left, right, abs_tol=1e-4), (ours["id"], key)
