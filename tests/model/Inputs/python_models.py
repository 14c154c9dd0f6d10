"""python_models.py FEATURES LABELS: saves models as users of XGBoost train them.

Beside each that sdcopt must accept, NAME.wanted holds Python's own scores.
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

table = pd.read_csv(sys.argv[1])
rows = table.merge(pd.read_csv(sys.argv[2]), on="line")
columns = list(table.loc[:, "opcode_class":"spreads_by_shuffle"])
rates = rows.sdcs / rows.trials


def train(labels=rates, data=rows[columns], missing=np.nan, **parameters):
    matrix = xgboost.DMatrix(data, labels, missing=missing, enable_categorical=True)
    usual = {"objective": "reg:logistic", "max_depth": 3, "nthread": 1}
    return xgboost.train(usual | parameters, matrix, 30)


def accept(name, booster, missing=np.nan, rounds=0):
    booster.save_model(f"{name}.json")
    matrix = xgboost.DMatrix(table[columns], missing=missing)
    scores = booster.predict(matrix, iteration_range=(0, rounds)).clip(0, 1)
    table.assign(score=scores).to_csv(f"{name}.wanted")
    return scores


for objective in ("squarederror", "squaredlogerror", "absoluteerror", "tweedie"):
    accept(objective, train(objective=f"reg:{objective}"))
accept("quantile", train(objective="reg:quantileerror", quantile_alpha=0.7))
accept("exact", train(tree_method="exact"))
accept("overshoot", train(rates * 1.3 - 0.2, objective="reg:squarederror"))

stopped = xgboost.train(
    {"objective": "reg:logistic", "num_parallel_tree": 2, "nthread": 1},
    xgboost.DMatrix(rows[columns], rates),
    100,
    evals=[(xgboost.DMatrix(rows[columns], (rates + rates.mean()) / 2), "held")],
    early_stopping_rounds=10,
    verbose_eval=False,
)
whole = accept("stopped", stopped)
# What XGBRegressor.save_model adds, and the rounds that its predict uses.
stopped.set_attr(scikit_learn='{"_estimator_type": "regressor"}')
best = accept("estimator", stopped, rounds=stopped.best_iteration + 1)
assert abs(whole - best).max() > 0.05

zeros = train(missing=0)
zeros.save_model("zeros.json")
zeros.set_attr(sdcopt_missing="0")
declared = accept("declared", zeros, missing=0)
assert abs(declared - zeros.predict(xgboost.DMatrix(table[columns]))).max() > 0.05

train(rates * 100, objective="reg:squarederror").save_model("percent.json")
train(rates * 100, objective="reg:squarederror", base_score=0).save_model("far.json")
train(objective="binary:logitraw").save_model("raw.json")
train(rates > 0.5, objective="rank:pairwise").save_model("rank.json")
train(rates > 0.5, objective="multi:softprob", num_class=2).save_model("classes.json")
train(np.c_[rates, rates]).save_model("outputs.json")
train(booster="dart").save_model("dart.json")
kinds = rows[["opcode_class"]].astype(int).astype("category")
train(data=kinds).save_model("categories.json")
usual = train()
usual.dump_model("dump.json", dump_format="json")
Path("config.json").write_text(usual.save_config())
Path("binary.json").write_bytes(usual.save_raw("ubj"))
Path("pickle.json").write_bytes(pickle.dumps(usual))
Path("gzip.json").write_bytes(gzip.compress(usual.save_raw("json")))
