"""checkpoint.c, in Python. Run it in the folder that holds libheat.so."""

import atexit
import ctypes
import json
import sys

STEPS, INTERVAL, MOST_TRIES = 50, 10, 3
Callback = ctypes.CFUNCTYPE(
    None, ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p
)


def on_detection(device: int, _kernel: bytes, record: bytes, _user: int) -> None:
    print(f"device {device} failed in {json.loads(record)['kernel']}")


# Any hardened library has the C API, and so has libsdcopt.so.
heat = ctypes.CDLL("./libheat.so")
heat.sdcopt_detected.restype = ctypes.c_longlong
heat.sdcopt_set_continue(1)
callback = Callback(on_detection)
heat.sdcopt_set_callback(callback, None)
# The interpreter ends before the process does.
atexit.register(heat.sdcopt_set_callback, None, None)

heat.heatRestore()
done = tries = 0
while done < STEPS:
    before = heat.sdcopt_detected()
    heat.heatAdvance(INTERVAL)
    tries += 1
    if heat.sdcopt_detected() == before:
        heat.heatSave()
        done += INTERVAL
        tries = 0
    elif tries < MOST_TRIES:
        print(f"redoing from step {done}")
        heat.heatRestore()
    else:
        print("giving up on this GPU")
        sys.exit(86)
print(f"checksum {heat.heatChecksum()}")
