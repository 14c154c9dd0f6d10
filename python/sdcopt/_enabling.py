"""Does for this process what `sdctool run` does for a new one."""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Sequence
from typing import Literal, get_args

from . import _caches, _raising, _runtime
from ._tools import tree

Policy = Literal["none", "severe", "sdc", "full"]
Action = Literal["raise", "abort", "signal", "repair", "continue"]

_given: tuple[object, ...] | None = None


def _environment(flags: list[str]) -> dict[str, str]:
    packages = [f"--packages={folder or '.'}" for folder in sys.path]
    ran = subprocess.run(
        [tree() / "bin" / "sdctool", "run", "--print-environment", *packages, *flags],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if ran.returncode:
        raise ValueError(ran.stderr.removeprefix("sdctool: error: ").strip())
    variables: dict[str, str] = json.loads(ran.stdout)["environment"]
    return variables


def _set_budget(budget: str | float) -> None:
    if _runtime.library().sdcopt_set_budget(str(budget).encode()):
        raise ValueError(f"budget={budget!r} is unclear; write it as in '2%'")
    os.environ["SDC_BUDGET"] = str(budget)


def enable(
    policy: Policy | None = None,
    budget: str | float | None = None,
    on_error: Action | None = None,
    *,
    flags: Sequence[str] = (),
) -> None:
    """Hardens the kernels that are compiled from now on, here and in child
    processes. A later call may change only the budget.

    Args:
        policy: What to protect. By default that of SDCOPT_FLAGS, or else "sdc".
        budget: The most time to add, as in "2%", or "none". By default SDC_BUDGET.
        on_error: What a detection does. By default SDC_ON_ERROR, or else "raise".
        flags: More of sdcopt's flags, as in ["--sdc-exclude=^preview"].
    """
    global _given
    if on_error is not None and on_error not in get_args(Action):
        raise ValueError(f"on_error={on_error!r} is not one of {get_args(Action)}")
    if isinstance(flags, str) or not all(flag.startswith("--sdc-") for flag in flags):
        raise ValueError(f"flags={flags!r} is not a list of --sdc- flags")
    given = (policy, on_error, tuple(flags))
    if _given is not None:
        if any(new and new != old for new, old in zip(given, _given)):
            raise RuntimeError("sdcopt is enabled already; only the budget can change")
        if budget is not None:
            _set_budget(budget)
        return

    words = ["--" + flag.removeprefix("--sdc-") for flag in flags]
    variables = _environment(words + ([f"--policy={policy}"] if policy else []))
    os.environ.update(variables)
    library = _runtime.load()
    _caches.leave_plain_caches()
    if budget is not None:
        _set_budget(budget)

    action = on_error or os.environ.get("SDC_ON_ERROR") or "raise"
    if on_error == "raise":
        # A child that enables nothing has nobody to raise to, and must abort.
        os.environ.pop("SDC_ON_ERROR", None)
    elif on_error:
        os.environ["SDC_ON_ERROR"] = on_error
    is_early = library.sdcopt_jit_start(action == "raise")
    if action == "raise":
        _raising.raise_in_libraries()
    elif on_error and not is_early:
        library.sdcopt_set_continue(on_error == "continue")
        if on_error in ("signal", "repair"):
            warnings.warn(
                f"on_error={on_error!r} must be given before the first launch; "
                "a detection will abort",
                stacklevel=2,
            )
    _given = given
