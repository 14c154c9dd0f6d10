# ruff: noqa: F821
"""End-to-end tests: each file's RUN lines are run by bash."""

import ctypes
import os
import shutil
import subprocess

import lit.formats


def first_gpu():
    """Gives the first GPU's architecture, such as "sm_90", or None."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceComputeCapability(
        ctypes.byref(major), ctypes.byref(minor), 0
    ):
        return None
    return f"sm_{major.value}{minor.value}"


config.name = "sdcopt"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test", ".cu", ".ptx"]
config.excludes = ["Inputs", "programs", "tools", "unit"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_root, "tests")

path = os.pathsep.join(
    [
        os.path.join(config.build_root, "bin"),
        os.path.join(config.build_root, "tests", "bin"),
        *config.tool_folders,
        os.environ["PATH"],
    ]
)
config.environment["PATH"] = path
for name in ("CUDA_VISIBLE_DEVICES", "CUDA_HOME", "CUDA_PATH", "HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions += [
    ("%root", os.path.dirname(config.test_source_root)),
    ("%plugin", os.path.join(config.build_root, "lib", "libSdcPasses.so")),
]

gpu = first_gpu()
if gpu:
    config.available_features.update({"gpu", "gpu-" + gpu})
else:
    config.available_features.add("no-gpu")
    lit_config.note("no GPU was found: the tests that need one are skipped")
if shutil.which("mpirun", path=path):
    config.available_features.add("mpirun")

plan = subprocess.run(
    ["nvcc", "--dryrun", "-c", "x.cu"],
    env=config.environment,
    capture_output=True,
    text=True,
)
toolkit = plan.stderr.partition("#$ _HERE_=")[2].partition("\n")[0] + "/.."
for folder in (f"{toolkit}/{name}" for name in ("lib", "lib64", "nvvm/lib64")):
    if all(os.path.exists(f"{folder}/lib{name}.so") for name in ("nvrtc", "nvJitLink")):
        config.environment["CUDA_LIBRARIES"] = folder
        config.available_features.add("nvrtc")
    if os.path.exists(f"{folder}/libnvvm.so"):
        config.environment["LIBNVVM"] = f"{folder}/libnvvm.so"
        config.available_features.add("libnvvm")

# scripts/install-deps puts these modules into an environment of its own.
python = os.path.join(config.build_root, "tools-env", "bin", "python3")
python = python if os.path.exists(python) else "python3"
config.substitutions.append(("%{science-python}", python))
probe = "from importlib.util import find_spec as f; print(*filter(f, ['pandas', 'xgboost', 'hatchling']))"
config.available_features.update(
    subprocess.check_output([python, "-c", probe], text=True).split()
)
