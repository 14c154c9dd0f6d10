"""NVRTC, nvJitLink and the mock driver, reached by dlsym as Python's libraries do."""

import ctypes
import os
import struct
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p

# The mock takes each version's time from the argument.
TIMED = """
struct Work { float Plain, Twins, Uncapped; int Tag; };
__device__ float Data[4096];
extern "C" __global__ void NAME(Work Given) {
  Data[threadIdx.x] = Data[threadIdx.x + 1] * Given.Plain + 1;
}
"""
PTX, LTOIR = 2, 3


def library(name):
    return CDLL(f"{os.environ['CUDA_LIBRARIES']}/lib{name}.so")


def must(status):
    assert status == 0, f"error {status}"


def strings(words):
    return len(words), (c_char_p * len(words))(*(word.encode() for word in words))


def output(owner, call, handle):
    size = c_size_t()
    must(getattr(owner, call + "Size")(handle, byref(size)))
    text = ctypes.create_string_buffer(size.value)
    must(getattr(owner, call)(handle, text))
    return text.raw


def compile_source(source, what="CUBIN", *options):
    nvrtc, program = library("nvrtc"), c_void_p()
    must(nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"a.cu", 0, 0, 0))
    must(nvrtc.nvrtcCompileProgram(program, *strings(["-arch=sm_90", *options])))
    made = output(nvrtc, "nvrtcGet" + what, program)
    must(nvrtc.nvrtcDestroyProgram(byref(program)))
    return made


def link(inputs, *options):
    linker, handle = library("nvJitLink"), c_void_p()
    must(linker.nvJitLinkCreate(byref(handle), *strings(["-arch=sm_90", *options])))
    for kind, data in inputs:
        must(linker.nvJitLinkAddData(handle, kind, data, c_size_t(len(data)), b"in"))
    must(linker.nvJitLinkComplete(handle))
    made = output(linker, "nvJitLinkGetLinkedCubin", handle)
    must(linker.nvJitLinkDestroy(byref(handle)))
    return made


def machine_code(cubin, function):
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    count, names = struct.unpack_from("<HH", cubin, 0x3C)
    rows = [struct.unpack_from("<IIQQQQ", cubin, table + 64 * n) for n in range(count)]
    wanted = f".text.{function}\0".encode()
    (row,) = (row for row in rows if cubin.startswith(wanted, rows[names][4] + row[0]))
    return cubin[row[4] : row[4] + row[5]]


def arguments(microseconds=100.0, ratio=1.5, tag=1):
    work = struct.pack("fffi", microseconds, ratio * microseconds, 0, tag)
    return (c_char_p * 1)(work)


class Gpu:
    def __init__(self, device=0):
        self.driver = CDLL("libcuda.so.1")
        self.enter(device)

    def __getattr__(self, name):
        return lambda *values: must(getattr(self.driver, name)(*values))

    def make(self, call, *values):
        handle = c_void_p()
        getattr(self, call)(byref(handle), *values)
        return handle

    def enter(self, device):
        self.cuCtxSetCurrent(self.make("cuDevicePrimaryCtxRetain", device))

    def load(self, image, name):
        self.module = self.make("cuModuleLoadData", image)
        return self.make("cuModuleGetFunction", self.module, name.encode())

    def timed(self, name="timed"):
        return self.load(compile_source(TIMED.replace("NAME", name)), name)

    def launch(self, kernel, times=1, microseconds=100.0, ratio=1.5, packed=False):
        for count in range(times):
            values = arguments(microseconds, ratio)
            buffer = (c_char_p * 2)(None, c_char_p.from_buffer(values))
            how = (None, buffer) if packed else (values, None)
            self.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, *how)
            if count % 10 == 9:
                self.cuCtxSynchronize()

    def capture(self, launches):
        self.cudaStreamBeginCapture(None, 0)
        launches()
        self.graph = c_void_p()
        self.cudaStreamEndCapture(None, byref(self.graph))
        return self.make("cuGraphInstantiateWithFlags", self.graph, c_size_t(0))

    def replay(self, instance, times):
        for _ in range(times):
            self.cuGraphLaunch(instance, None)
            self.cuCtxSynchronize()
