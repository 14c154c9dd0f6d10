"""Plays a program with the agent in it, where there is no GPU.

Each run ends, as its argument says, after at most four trials.
"""

import json
import os
import signal
import sys
from pathlib import Path

job = json.loads(Path(os.environ["SDCOPT_AGENT_JOB"]).read_text())
ending = sys.argv[1]


def send(message):
    with Path(job["scratch"], "messages").open("a") as messages:
        print(json.dumps(message), file=messages)


if not job["known"]["launches"]:
    launch = {"kernel": "k", "module": "m", "executions": 99, "untargeted": 1}
    send({"launch": launch | {"declined": "", "noisy_allocations": 0}})
    if ending == "detecting":
        sys.exit("sdcopt: silent data corruption detected")
    if ending == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    sys.exit(ending == "failing")

with Path(job["folder"], "trials.csv").open("a") as table:
    for trial in job["pending"][:4]:
        print(f"{trial},0,k,m,0,1,16,MOV,R0,0,1,sdc,0.5,,,,", file=table)
    table.write("99,0,k,torn")
if ending == "faulting" and len(job["pending"]) > 4:
    send({"device_fault": "trial 0: the kernel stalled"})
sys.exit(1)
