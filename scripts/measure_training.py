#!/usr/bin/env python3
"""Trains a small transformer under torch.compile, plain and through sdcopt-ptxas.

Prints each build's time over the plain one's, and fails unless all of them reach
the same losses and weights, bit for bit. Each build lives in a process of its
own, and they take turns on the GPU. Only Triton's kernels are hardened, not
cuBLAS's, so their time is also given apart.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

STEPS = 5
HEADS = 4


def make_step(torch: Any, size: argparse.Namespace) -> tuple[Callable[[], Any], Any]:
    """Gives a function that trains for a step and returns the loss; and the weights."""
    functional = torch.nn.functional
    width = size.width
    torch.manual_seed(1)
    shapes = [(3 * width, width), (4 * width, width), (width, 4 * width), (64, width)]
    weights = [
        (torch.randn(shape) * width**-0.5).cuda().requires_grad_() for shape in shapes
    ]
    inputs = torch.randn(size.batch, size.tokens, width).cuda()
    targets = torch.randn(size.batch, size.tokens, 64).softmax(-1).cuda()

    def loss_of(x: Any) -> Any:
        attend, expand, shrink, classify = weights
        mixed = functional.linear(functional.layer_norm(x, [width]), attend)
        q, k, v = mixed.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attention = (q @ k.mT * (width / HEADS) ** -0.5).softmax(-1)
        x = x + (attention @ v).transpose(1, 2).flatten(2)
        hidden = functional.linear(functional.layer_norm(x, [width]), expand)
        x = x + functional.linear(functional.gelu(hidden), shrink)
        return (
            -(functional.linear(x, classify).log_softmax(-1) * targets).sum(-1).mean()
        )

    def descend(gradients: Any) -> None:
        for weight, gradient in zip(weights, gradients):
            weight.sub_(0.05 * gradient)

    compiled_loss, compiled_descent = torch.compile(loss_of), torch.compile(descend)

    def step() -> Any:
        loss = compiled_loss(inputs)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            compiled_descent(gradients)
        return loss.detach()

    return step, weights


def kernel_times(torch: Any, step: Callable[[], Any]) -> dict[str, float]:
    """Microseconds on the GPU, with no host time to dilute them."""
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        for _ in range(STEPS):
            step()
        torch.cuda.synchronize()
    times = {
        row.key: row.self_device_time_total
        for row in profile.key_averages()
        if row.device_type == torch.autograd.DeviceType.CUDA
    }
    triton = sum(time for name, time in times.items() if name.startswith("triton"))
    return {"triton": triton / STEPS, "all": sum(times.values()) / STEPS}


def serve(size: argparse.Namespace) -> None:
    """Trains, and then times some steps for each line of standard input."""
    # Whatever the compilers print must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    torch = import_module("torch")
    torch.set_float32_matmul_precision("high")
    # Timing the candidates could give two builds different orders of summation.
    config: Any = import_module("torch._inductor.config")
    config.deterministic = True
    config.dynamic_scale_rblock = False
    config.triton.autotune_pointwise = False
    step, weights = make_step(torch, size)
    losses = [step().item() for _ in range(STEPS)]
    digest = hashlib.sha256()
    for weight in weights:
        digest.update(weight.detach().cpu().numpy().tobytes())
    print(json.dumps({"losses": losses, "weights": digest.hexdigest()}), file=answers)
    for _ in sys.stdin:
        print(json.dumps(kernel_times(torch, step)), file=answers)


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"cannot find {name} in PATH")


def start(flags: str, cache: Path) -> subprocess.Popen[str]:
    ptxas = program("ptxas")
    return subprocess.Popen(
        [sys.executable, __file__, "--serve", *sys.argv[1:]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={
            **os.environ,
            "TRITON_PTXAS_PATH": program("sdcopt-ptxas") if flags else ptxas,
            "SDCOPT_FLAGS": f'"--sdc-ptxas={ptxas}" {flags}',
            "TORCHINDUCTOR_CACHE_DIR": str(cache),
            "TRITON_CACHE_DIR": str(cache / "triton"),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        },
    )


def answer(worker: subprocess.Popen[str]) -> Any:
    assert worker.stdout
    return json.loads(worker.stdout.readline() or sys.exit("a build failed"))


def timed(worker: subprocess.Popen[str]) -> Any:
    print(file=worker.stdin, flush=True)
    return answer(worker)


def count_hardened(cache: Path) -> tuple[int, int]:
    """Of the kernels that Triton built, those that are hardened; and all."""
    cubins = [str(path) for path in cache.rglob("*.cubin")]
    audit = subprocess.run(
        [program("sdctool"), "audit", *cubins], capture_output=True, text=True
    )
    return audit.stdout.count("\n  hardened "), len(cubins)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build",
        action="append",
        metavar="FLAGS",
        help="as in --build='--sdc-policy=full' (default: severe, sdc and full)",
    )
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--tokens", type=int, default=512)
    parser.add_argument("--width", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=5, help="0 to time nothing")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments)
        return 0

    policies = [f"--sdc-policy={name}" for name in ("severe", "sdc", "full")]
    builds = ["", *(arguments.build or policies)]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        caches = [scratch / str(index) for index in range(len(builds))]
        workers = [stack.enter_context(start(*pair)) for pair in zip(builds, caches)]
        results = [answer(worker) for worker in workers]
        rounds = [[timed(w) for w in workers] for _ in range(arguments.rounds)]
        counts = [count_hardened(cache) for cache in caches]

    print("losses:", *(f"{loss:.6f}" for loss in results[0]["losses"]))
    for index, flags in enumerate(builds):
        hardened, kernels = counts[index]
        bits = "identical" if results[index] == results[0] else "DIFFERENT"
        print(f"{flags or 'plain'}: {hardened} of {kernels} hardened, {bits}", end="")
        for part in ("triton", "all") if rounds else ():
            time = median(times[index][part] for times in rounds)
            ratio = median(times[index][part] / times[0][part] for times in rounds)
            print(f"; {part} {time:.0f} us, {ratio:.2f}x", end="")
        print()
    learnt = results[0]["losses"][-1] < results[0]["losses"][0]
    same = all(result == results[0] for result in results)
    return 0 if learnt and same and all(hardened for hardened, _ in counts[1:]) else 1


if __name__ == "__main__":
    sys.exit(main())
