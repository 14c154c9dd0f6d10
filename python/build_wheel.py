"""Puts the tree that `cmake --install` gives into the wheel.

It builds in a temporary folder, unless SDCOPT_BUILD_DIR names a finished build.
"""

import os
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ToolsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable package finds the tools in PATH.
        if version == "editable":
            return
        self.scratch = tempfile.TemporaryDirectory()
        tree = Path(self.scratch.name, "tree")
        build = os.environ.get("SDCOPT_BUILD_DIR")
        if not build:
            build = str(Path(self.scratch.name, "build"))
            options = ["-DBUILD_TESTING=OFF", "-DCMAKE_UNITY_BUILD=ON"]
            cmake("-S", self.root, "-B", build, *options)
            jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count())
            cmake("--build", build, "--parallel", jobs)
        cmake("--install", build, "--strip", "--prefix", str(tree))
        build_data["force_include"][str(tree)] = "sdcopt/_tree"
        build_data["pure_python"] = False
        # The package reaches the library through ctypes, so any Python will do.
        build_data["tag"] = f"py3-none-linux_{platform.machine()}"

    def finalize(self, version: str, *_: Any) -> None:
        if version != "editable":
            self.scratch.cleanup()


def cmake(*arguments: str) -> None:
    subprocess.run(["cmake", *arguments], check=True)
