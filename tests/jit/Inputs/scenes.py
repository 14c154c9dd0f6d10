"""Runs each scene in a process of its own, and judges what it leaves behind."""

import json
import os
import pickle
import struct
import subprocess
import sys
import threading
from collections import Counter
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p, addressof
from pathlib import Path
from types import SimpleNamespace

import cuda_calls as cuda
import sdcopt
from cuda_calls import TIMED, Gpu

SOURCE = TIMED.replace("NAME", "timed")
GPU = "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f"


def run(scene, status=0, runner=("sdctool", "run", "--"), **variables):
    for name in ("record", "log"):
        Path(name).unlink(missing_ok=True)
    ran = subprocess.run(
        [*runner, sys.executable, __file__, scene.__name__],
        env={**os.environ, "MOCK_RECORD": "record", "SDC_LOG": "log", **variables},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == status, f"status {ran.returncode}\n{ran.stderr}"
    lines = {
        name: Path(name).read_text().splitlines() if Path(name).exists() else []
        for name in ("record", "log")
    }
    rows = [line.split() for line in lines["record"]]
    plain, true = (sum(float(row[at]) for row in rows) for at in (3, 4))
    return SimpleNamespace(
        out=ran.stdout,
        err=ran.stderr,
        rows=[row for row in rows if row[2] != "event"],
        versions=Counter(row[2] for row in rows if row[2] != "event"),
        added=true / plain - 1 if plain else None,
        log=[json.loads(line) for line in lines["log"]],
    )


def enabled(scene, status=0, **variables):
    return run(scene, status, runner=(), **variables)


def raised(action=sdcopt.check):
    try:
        action()
    except sdcopt.CorruptionError as error:
        return error
    raise AssertionError("nothing was raised")


def foreign(gpu):
    return gpu.load(Path("library.cubin").read_bytes(), "timed_gemm")


def launching():
    gpu = Gpu()
    gpu.launch(gpu.timed(), 2000)


def as_library():
    gpu = Gpu(1)
    image = cuda.compile_source(SOURCE)
    library = gpu.make("cuLibraryLoadData", image, None, None, 0, None, None, 0)
    gpu.launch(gpu.make("cuLibraryGetKernel", library, b"timed"), 2000)


def as_ptx():
    gpu = Gpu()
    gpu.launch(gpu.load(cuda.compile_source(SOURCE, "PTX"), "timed"), 2000)


def as_file():
    gpu = Gpu()
    Path("a.ptx").write_bytes(cuda.compile_source(SOURCE, "PTX")[:-1])
    module = gpu.make("cuModuleLoad", b"a.ptx")
    gpu.launch(gpu.make("cuModuleGetFunction", module, b"timed"), 2000)


def as_link():
    gpu = Gpu()
    image = cuda.link([(cuda.PTX, cuda.compile_source(SOURCE, "PTX"))])
    gpu.launch(gpu.load(image, "timed"), 2000)


def as_graph():
    gpu = Gpu()
    kernel = gpu.timed()
    gpu.replay(gpu.capture(lambda: gpu.launch(kernel, 2)), 1000)


def test_every_way_has_the_whole_runtime():
    for scene in (launching, as_library, as_ptx, as_file, as_link, as_graph):
        seen = run(scene)
        assert not seen.err and not seen.versions["plain"], (scene, seen.err)
        assert len(seen.rows) == 2000
        seen = run(scene, SDC_BUDGET="5%")
        assert not seen.err and 0.03 < seen.added < 0.055, (scene, seen.added)
        seen = run(scene, 86, MOCK_FAULT="wait", RANK="3")
        assert (seen.log[0]["gpu_name"], seen.log[0]["rank"]) == ("Mock GPU", 3)
        assert seen.log[0]["device"] == (scene is as_library)
    assert run(launching, 86, SDC_SELFTEST="1").log[0]["selftest"]
    assert run(launching, SDC_BUDGET="0").versions == {"plain": 2000}
    default = ("sdctool", "run", "--run-budget=0", "--")
    assert run(launching, runner=default).versions == {"plain": 2000}


def test_what_cannot_be_hardened_runs_and_is_named():
    seen = run(as_ptx, MOCK_FAIL="cubin")
    assert len(seen.rows) == 2000
    assert seen.err.count("timed runs unprotected: the driver refuses") == 1


def packing():
    gpu = Gpu()
    gpu.launch(gpu.timed(), 100, packed=True)


def test_packed_arguments_keep_twins():
    seen = run(packing, SDC_BUDGET="2%")
    assert seen.versions["twin"] == 100 and seen.err.count("come packed") == 1


def reloading():
    gpu = Gpu()
    for number in range(3):
        # The second has the first's name and handles, and other code.
        image = cuda.compile_source(SOURCE.replace("+ 1;", f"+ {number % 2};"))
        gpu.launch(gpu.load(image, "timed"), 100)
        gpu.cuModuleUnload(gpu.module)
        library = gpu.make("cuLibraryLoadData", image, None, None, 0, None, None, 0)
        gpu.launch(gpu.make("cuLibraryGetKernel", library, b"timed"), 100)
        gpu.cuLibraryUnload(library)


def test_handles_that_come_back_are_new_kernels():
    seen = run(reloading, SDC_BUDGET="20%", SDC_ON_ERROR="continue", MOCK_FAULT="wait")
    assert len(seen.rows) == 600 and "trap" not in seen.err
    counts = [row["count"] for row in seen.log if "count" in row]
    assert counts[-1] == 600 - seen.versions["plain"] > 0


def updating():
    gpu = Gpu()
    kernel = gpu.timed()
    instance = gpu.capture(lambda: gpu.launch(kernel, 2))
    nodes, count = (c_void_p * 2)(), c_size_t(2)
    gpu.cuGraphGetNodes(gpu.graph, nodes, byref(count))
    gpu.cuGraphNodeSetEnabled(instance, c_void_p(nodes[1]), 0)
    for tag in range(1, 501):
        values = cuda.arguments(tag=tag)
        shape = (1, 1, 1, 32, 1, 1, 0)
        node = struct.pack("P7I4P", kernel.value, *shape, addressof(values), 0, 0, 0)
        gpu.cuGraphExecKernelNodeSetParams_v2(instance, c_void_p(nodes[0]), node)
        gpu.replay(instance, 1)


def test_updates_reach_both_instances():
    seen = run(updating, SDC_BUDGET="20%")
    assert [int(row[1]) for row in seen.rows] == list(range(1, 501))
    assert seen.versions["plain"] > 100 and seen.versions["twin"] > 100


def rehearsing():
    gpu = Gpu()
    source = """extern "C" __global__ void copy(const float *From, float *To) {
      To[threadIdx.x] = From[threadIdx.x] * 3; }"""
    kernel = gpu.load(cuda.compile_source(source), "copy")
    values = (c_char_p * 2)(struct.pack("P", 2 << 40), struct.pack("P", 4 << 40))
    gpu.cuLaunchKernel(kernel, 3, 1, 1, 32, 1, 1, 0, None, values, None)


def test_rehearsal_and_repair():
    seen = run(rehearsing, SDC_SCHEME="rehearsal", MOCK_STEPS="1")
    assert "dry 20-17, real 3-0" in seen.out and "compare 3" in seen.out
    apart = ("sdctool", "run", "--races=own", "--")
    seen = run(rehearsing, 0, apart, SDC_ON_ERROR="repair", MOCK_STEPS="1")
    assert "repair" in seen.out


def asking():
    gpu, answer = Gpu(), c_int()
    kernel = gpu.timed()
    gpu.cuFuncGetAttribute(byref(answer), 4, kernel)
    print(answer.value)
    call = gpu.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
    call(byref(answer), kernel, 128, c_size_t(0), 0)
    print(answer.value)
    # The mock ends the run if a version lacks these.
    gpu.cuFuncSetAttribute(kernel, 8, 70000)
    gpu.cuFuncSetCacheConfig(kernel, 1)
    gpu.launch(kernel)


def test_queries_tell_of_the_plain_version():
    assert run(asking, SDC_BUDGET="0").out.split() == ["32", "16"]


def in_threads():
    def work(name):
        gpu = Gpu()
        gpu.launch(gpu.timed(name), 500)

    threads = [threading.Thread(target=work, args=(f"timed{n}",)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_threads_compile_and_launch_at_once():
    seen = run(in_threads, SDC_BUDGET="20%")
    assert not seen.err and len(seen.rows) == 2000 and seen.versions["plain"]


def going_back():
    sdcopt.enable()
    gpu = Gpu()
    kernel = gpu.timed()
    gpu.launch(kernel, 4)
    sdcopt.check()
    gpu.launch(kernel, 4)
    error = pickle.loads(pickle.dumps(raised()))
    assert (error.kernel, error.device, error.rank) == ("scale(int*, int)", 0, 7)
    assert error.count == 1 and GPU in str(error) and "rank 7" in str(error)
    gpu.launch(kernel, 4)
    sdcopt.check()


def never_checking():
    sdcopt.enable(on_error=os.environ.get("ACTION"))
    gpu = Gpu()
    gpu.launch(gpu.timed(), 8)
    print("saved")


def test_a_detection_raises_once():
    fault = {"MOCK_FAULT": "wait", "MOCK_LAUNCH": "6"}
    assert enabled(going_back, RANK="7", **fault).log[0]["gpu_uuid"] == GPU
    seen = enabled(never_checking, 86, **fault)
    assert "before a detection could be raised" in seen.err and seen.out == "saved\n"
    assert enabled(never_checking).err == ""
    assert enabled(never_checking, ACTION="continue", **fault).log
    assert not enabled(never_checking, 86, ACTION="abort", **fault).out
    assert not enabled(
        never_checking, 9, SDC_ON_ERROR="abort", SDC_EXIT_CODE="9", **fault
    ).out
    # The same under `sdctool run`.
    assert run(going_back, RANK="7", **fault).log


def in_libraries():
    sdcopt.enable()
    sys.path.insert(0, "packages")
    import jax

    gpu = Gpu()
    kernel = gpu.timed()
    assert jax.block_until_ready(5) == 5
    gpu.launch(kernel)
    raised(lambda: jax.block_until_ready(5))
    sdcopt.check()


def test_a_library_raises():
    Path("packages").mkdir(exist_ok=True)
    Path("packages/jax.py").write_text("def block_until_ready(x): return x")
    assert enabled(in_libraries, MOCK_FAULT="wait").log


def summing():
    sdcopt.enable(budget=os.environ.get("BUDGET"))
    gpu = Gpu()
    own, other = gpu.timed(), foreign(gpu)
    foreign(gpu)

    def step():
        gpu.launch(own, 1, 100)
        gpu.launch(other, 1, 300, ratio=1)

    for _ in range(int(os.environ["STEPS"])):
        step()
        gpu.cuCtxSynchronize()
    gpu.replay(gpu.capture(step), int(os.environ["REPLAYS"]))
    found = sdcopt.summary()
    print(found.protected_share, found.unprotected[0].name, found, sep="\n")


def test_the_summary_counts_foreign_kernels():
    for steps, replays in ((1000, 0), (5, 1000)):
        seen = enabled(summing, STEPS=str(steps), REPLAYS=str(replays), BUDGET="2%")
        share, largest = seen.out.splitlines()[:2]
        covered = sum(
            float(row[3])
            for row in seen.rows
            if row[2] != "plain" and float(row[3]) == 100
        )
        truth = covered / sum(float(row[3]) for row in seen.rows)
        assert abs(float(share) - truth) < 0.2 * truth, (share, truth)
        assert largest == "timed_gemm"
        assert seen.err.count("timed_gemm runs unprotected") == 1
    # Without its kernels' own times, a mixed graph is not claimed.
    assert float(enabled(summing, STEPS="0", REPLAYS="100").out.split()[0]) == 0


def misusing():
    def refused(kind, text, call, **options):
        try:
            call(**options)
        except kind as error:
            assert text in str(error), error
        else:
            raise AssertionError(options)

    refused(RuntimeError, "until sdcopt.enable()", sdcopt.check)
    refused(ValueError, "--sdc-policy", sdcopt.enable, policy="most")
    refused(ValueError, "on_error", sdcopt.enable, on_error="ignore")
    refused(ValueError, "flags", sdcopt.enable, flags="--sdc-strict")
    refused(ValueError, "budget", sdcopt.enable, budget=2)
    sdcopt.enable(policy="full", budget="2%")
    sdcopt.enable(budget=1.05)
    refused(RuntimeError, "already", sdcopt.enable, policy="sdc")
    sdcopt.check()
    assert sdcopt.summary().protected_share is None


def test_bad_arguments_are_refused():
    enabled(misusing)


if len(sys.argv) > 1:
    globals()[sys.argv[1]]()
else:
    plain = cuda.compile_source(TIMED.replace("NAME", "timed_gemm"))
    Path("library.cubin").write_bytes(plain)
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            print(name, flush=True)
            test()
