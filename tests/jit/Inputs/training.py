"""Trains the transformer block of scripts/measure_training.py, and prints its losses.

usage: training.py plain|enable [graph]
The time of a step goes to stderr.
"""

import argparse
import sys
import time

import sdcopt
import torch
from measure_training import make_step
from torch._inductor import config

STEPS = 500

enabled = sys.argv[1] == "enable"
if enabled:
    sdcopt.enable()
config.deterministic = True
config.triton.autotune_pointwise = False
torch.set_float32_matmul_precision("high")
step, _ = make_step(torch, argparse.Namespace(batch=32, tokens=512, width=512))
print([step().item() for _ in range(5)])

if sys.argv[2:] == ["graph"]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def step():
        graph.replay()
        return loss


torch.cuda.synchronize()
start = time.perf_counter()
for _ in range(STEPS):
    last = step()
print(last.item())
print(f"{(time.perf_counter() - start) / STEPS * 1e6:.0f} us a step", file=sys.stderr)

with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as seen:
    step()
    torch.cuda.synchronize()
assert any(row.key.startswith("triton") for row in seen.key_averages())
if enabled:
    sdcopt.check()
    summary = sdcopt.summary()
    assert 0 < summary.protected_share < 0.9, summary
    assert any(not k.protected_launches and k.seconds for k in summary.unprotected)
