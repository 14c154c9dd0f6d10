"""python_model.py FEATURES REPORT MODEL: the pass's scores are Python's."""

import json
import sys
from pathlib import Path

import pandas as pd
import xgboost

features, report, model = sys.argv[1:]
table = pd.read_csv(features)
booster = xgboost.Booster(model_file=model)
wanted = booster.predict(xgboost.DMatrix(table[booster.feature_names])).clip(0, 1)
scores = {
    (kernel["name"], decision["index"]): decision["score"]
    for kernel in json.loads(Path(report).read_text())["kernels"]
    for decision in kernel["decisions"]
}
got = [scores[key] for key in zip(table.function, table["index"])]
assert wanted.max() - wanted.min() > 0.3
assert abs(wanted - got).max() < 1e-3, abs(wanted - got).max()
print("alike under XGBoost", xgboost.__version__)
