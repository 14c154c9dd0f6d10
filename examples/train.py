"""Trains a small network under torch.compile, and survives a detection.

It checks before each checkpoint, and goes back to the last one if a check has
failed. `SDC_SELFTEST=1` makes every check fail, so it then gives up.
"""

import copy
import sys
from importlib import import_module

import sdcopt

STEPS, EVERY, MOST_RETRIES = 200, 50, 3


def main() -> None:
    sdcopt.enable(budget="2%")
    torch = import_module("torch")
    nn = torch.nn
    torch.manual_seed(1)
    layers = nn.Linear(256, 1024), nn.GELU(), nn.LayerNorm(1024), nn.Linear(1024, 1)
    model = nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    inputs = torch.randn(4096, 256).cuda()
    loss_of = torch.compile(lambda x: (model(x)[:, 0] - x[:, 0]).square().mean())

    step, retries = 0, 0
    saved = copy.deepcopy(model.state_dict())
    while step < STEPS:
        try:
            for _ in range(EVERY):
                optimizer.zero_grad()
                loss = loss_of(inputs)
                loss.backward()
                optimizer.step()
            sdcopt.check()
        except sdcopt.CorruptionError as error:
            retries += 1
            if retries > MOST_RETRIES:
                sys.exit(f"giving up on {error.gpu_uuid}: {error}")
            print(f"{error}; going back to step {step}")
            model.load_state_dict(saved)
            continue
        step += EVERY
        saved = copy.deepcopy(model.state_dict())
        print(f"step {step}: loss {loss.item():.6f}")
    print(sdcopt.summary())


if __name__ == "__main__":
    main()
