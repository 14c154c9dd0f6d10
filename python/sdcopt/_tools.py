"""Finds sdcopt's programs, and runs them as the wheel's commands."""

import os
import shutil
import signal
import sys
from pathlib import Path


def tree() -> Path:
    """The folder that holds bin/ and lib/: the wheel's, or else that in PATH."""
    own = Path(__file__).parent / "_tree"
    if own.is_dir():
        return own
    found = shutil.which("sdctool")
    if not found:
        raise RuntimeError(
            "cannot find sdctool: install sdcopt's wheel, or add its bin/ to PATH"
        )
    return Path(found).resolve().parent.parent


def _become(name: str) -> None:
    # Python ignores these, and a program inherits that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(tree() / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


def sdcopt() -> None:
    _become("sdcopt")


def sdcopt_ptxas() -> None:
    _become("sdcopt-ptxas")


def sdctool() -> None:
    _become("sdctool")
