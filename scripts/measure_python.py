#!/usr/bin/env python3
"""Times a training step and a matrix product, plain and under `sdctool run`.

Prints each way's wall time over the plain one's, and fails unless they give the same
bits. Each way lives in a process of its own, and they take turns on the GPU.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from statistics import median
from typing import Any

from measure_training import answer, make_step, program, timed

ROUNDS = 5
SIZE = 4096
# For each job, how often a round repeats it, and the flags of each way but the plain.
JOBS = {
    "training": (250, [[], ["--run-budget", "2%"]]),
    "product": (50, [[], ["--races", "own"]]),
    "cublas": (50, []),
}
tl: Any = None


def multiply(left: "Any", right: "Any", out: "Any") -> None:
    """A Triton kernel, for matrices of SIZE. Triton refuses other annotations."""
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    inner = tl.arange(0, 64)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, 4096, 64):
        across = tl.load(left + rows * 4096 + start + inner[None, :])
        down = tl.load(right + (start + inner[:, None]) * 4096 + columns)
        total = tl.dot(across, down, total)
    tl.store(out + rows * 4096 + columns, total.to(tl.float16))


def prepare(torch: Any, job: str) -> Callable[[], Any]:
    if job == "training":
        config: Any = import_module("torch._inductor.config")
        config.deterministic = True
        config.triton.autotune_pointwise = False
        torch.set_float32_matmul_precision("high")
        return make_step(torch, argparse.Namespace(batch=32, tokens=512, width=512))[0]
    torch.manual_seed(1)
    left, right, out = (torch.randn(SIZE, SIZE).half().cuda() for _ in range(3))
    if job == "cublas":
        return lambda: torch.matmul(left, right, out=out)
    globals()["tl"] = import_module("triton.language")
    kernel = import_module("triton").jit(multiply)

    def step() -> Any:
        kernel[SIZE // 128, SIZE // 128](left, right, out, num_warps=8)
        return out

    return step


def serve(job: str) -> None:
    """Times a round for each line of standard input."""
    # Whatever the compilers print must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    torch = import_module("torch")
    step, repeats = prepare(torch, job), JOBS[job][0]
    step().cpu()
    print("null", file=answers)
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(repeats):
            result = step()
        torch.cuda.synchronize()
        seconds = (time.perf_counter() - start) / repeats
        digest = hashlib.sha256(result.cpu().numpy().tobytes()).hexdigest()
        print(json.dumps([seconds, digest]), file=answers)


def main() -> int:
    ways = [(job, flags) for job, (_, some) in JOBS.items() for flags in [None, *some]]
    with ExitStack() as stack:
        workers = []
        for job, flags in ways:
            run = [] if flags is None else [program("sdctool"), "run", *flags, "--"]
            worker = subprocess.Popen(
                [*run, sys.executable, __file__, job],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            workers.append(stack.enter_context(worker))
        for worker in workers:
            answer(worker)
        rounds = [[timed(worker) for worker in workers] for _ in range(ROUNDS)]

    all_same = True
    for index, (job, flags) in enumerate(ways):
        pairs = [(row[index], row[ways.index((job, None))]) for row in rounds]
        same = all(own[1] == plain[1] for own, plain in pairs)
        all_same &= same
        print(
            f"{job}, {'plain' if flags is None else ' '.join(['run', *flags])}:",
            f"{median(own[0] for own, _ in pairs) * 1e6:.0f} us,",
            f"{median(own[0] / plain[0] for own, plain in pairs):.3f}x,",
            "identical" if same else "DIFFERENT",
        )
    return 0 if all_same else 1


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(sys.argv[1])
    else:
        sys.exit(main())
