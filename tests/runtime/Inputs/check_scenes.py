"""Runs ./scenes, and checks its reports, its log and its status.

usage: check_scenes.py OnAnyDevice | OnTheMock | OnAGpu ...
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

HEADING = "sdcopt: silent data corruption detected"
PER_LAUNCH = 64
Record = dict[str, Any]


def read_log(path: Path) -> list[Record]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines]


class Scenes(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=".")).absolute()

    def play(self, scene: str, status: int = 0, **variables: str) -> None:
        log = self.folder / "log"
        log.unlink(missing_ok=True)
        usual = {"SDC_SELFTEST": "1", "SDC_ON_ERROR": "continue", "SDC_LOG": str(log)}
        with subprocess.Popen(
            ["./scenes", scene],
            env={**os.environ, **usual, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                self.out, self.err = process.communicate(timeout=25)
            finally:
                process.kill()
        self.pid = process.pid
        self.assertEqual(process.returncode, status, self.out + self.err)
        self.log = read_log(log)
        self.callbacks = [
            line.split(" ", 4)
            for line in self.out.splitlines()
            if line.startswith("callback ")
        ]

    def assert_total(self, count: int) -> None:
        self.assertIn(
            f"detected {count}, on the first device {count}, error 0", self.out
        )
        self.assertEqual(self.log[-1]["count"], count)
        self.assertIn(f"count:  {count} failed", self.err)

    def counts(self) -> list[int]:
        return [record["count"] for record in self.log]


class OnAnyDevice(Scenes):
    def test_no_fault_leaves_no_trace(self) -> None:
        self.play("million", SDC_SELFTEST="0")
        self.assertEqual(self.out, "detected 0, on the first device 0, error 0\n")
        self.assertEqual((self.err, list(self.folder.iterdir())), ("", []))

    def test_abort_logs_and_calls_back(self) -> None:
        self.play("million", 86, SDC_ON_ERROR="abort", SLURM_PROCID="12", TZ="XX-9")
        self.assertNotIn("detected", self.out)
        self.assertEqual(self.err.count(HEADING), 1)
        record = self.log[0]
        self.assertEqual([json.loads(call[4]) for call in self.callbacks], [record])
        wanted = {
            "version": 1,
            "event": "detection",
            "host": socket.gethostname(),
            "pid": self.pid,
            "rank": 12,
            "device": 0,
            "action": "abort",
            "selftest": True,
            "kernel": "scale(int*, int)",
        }
        self.assertEqual({name: record[name] for name in wanted}, wanted)
        self.assertRegex(record["source"], r"\.cu$")
        self.assertEqual(record["block"][1:] + record["thread"][1:], [0] * 4)
        age = datetime.now(timezone.utc) - datetime.fromisoformat(record["time"])
        self.assertTrue(0 <= age.total_seconds() < 60, age)
        for name in ("gpu_name", "gpu_uuid", "pci", "host", "time", "source"):
            self.assertIn(record[name], self.err)
        self.assertIn(f"pid {self.pid}, rank 12\n", self.err)

    def test_a_million_threads(self) -> None:
        self.play("million")
        self.assert_total(1 << 20)
        self.assertLess(len(self.err), 8192)

    def test_reports_are_bounded_and_callbacks_are_not(self) -> None:
        self.play("repeat")
        self.assert_total(30 * PER_LAUNCH)
        self.assertEqual(self.err.count(HEADING), 10)
        self.assertEqual(self.err.count("only counted"), 1)
        self.assertEqual(self.log[-1]["event"], "count")
        self.assertGreaterEqual(len(self.callbacks), 30)

    def test_threads_and_streams(self) -> None:
        self.play("threads")
        self.assert_total(8 * 50 * PER_LAUNCH)

    def test_each_replay_of_a_graph_is_reported(self) -> None:
        self.play("graph")
        self.assert_total(3 * PER_LAUNCH)
        self.assertLessEqual({64, 128, 192}, set(self.counts()))

    def test_the_count_outlives_a_reset(self) -> None:
        self.play("reset")
        self.assert_total(2 * PER_LAUNCH)

    def test_fork(self) -> None:
        self.play("fork", SDC_LOG=f"{self.folder}/%p")
        self.assertEqual(self.out.count("child status 0"), 2)
        last = {int(path.name): read_log(path)[-1] for path in self.folder.iterdir()}
        self.assertEqual(last.pop(self.pid)["count"], 2 * PER_LAUNCH)
        [(child, record)] = last.items()
        self.assertEqual((record["pid"], record["count"]), (child, PER_LAUNCH))

    def test_plugins_and_the_program_share_one_report(self) -> None:
        self.play("plugins")
        self.assert_total(3 * PER_LAUNCH)
        self.assertLessEqual({"64", "128", "192"}, {call[3] for call in self.callbacks})

    def test_the_program_overrules_the_environment(self) -> None:
        self.play("mind", 86, SDC_ON_ERROR="abort")
        actions = [record["action"] for record in self.log]
        self.assertEqual((actions[0], actions[-1]), ("continue", "abort"))

    def test_buffered_output_is_kept(self) -> None:
        self.play("saving", 86, SDC_ON_ERROR="abort")
        self.assertEqual(self.out.splitlines()[-1], "buffered")
        self.assertEqual(Path("saved").read_text(), "first half, ")

    def test_a_signal_lets_the_program_finish_writing(self) -> None:
        self.play("handler", 86, SDC_ON_ERROR="signal", SDC_GRACE="1")
        self.assertEqual(Path("saved").read_text(), "first half, signal 15 after 1")
        self.assertEqual((self.log[0]["action"], self.log[0]["signal"]), ("abort", 15))
        self.assertNotIn("returned", self.out)
        self.play(
            "handler", 86, SDC_ON_ERROR="signal", SDC_SIGNAL="usr1", EXIT_IN_HANDLER="1"
        )
        self.assertEqual(Path("saved").read_text(), "first half, signal 10 after 1")

    def test_the_kernel_stays_held_through_a_long_grace(self) -> None:
        self.play("handler", 86, SDC_ON_ERROR="signal", SDC_GRACE="12")
        self.assertNotIn("returned", self.out)

    def test_a_signal_without_a_handler_loses_nothing(self) -> None:
        self.play("saving", -15, SDC_ON_ERROR="signal")
        self.assertEqual(Path("saved").read_text(), "first half, ")


class OnAGpu(Scenes):
    @unittest.skipUnless(shutil.which("nvidia-smi"), "needs nvidia-smi")
    def test_the_gpu_is_named_as_nvidia_smi_names_it(self) -> None:
        self.play("once")
        record = self.log[0]
        query = ["nvidia-smi", "--query-gpu=uuid,pci.bus_id", "--format=csv,noheader"]
        self.assertIn(
            f"{record['gpu_uuid']}, 0000{record['pci']}".lower(),
            subprocess.check_output(query, text=True).lower(),
        )


class OnTheMock(Scenes):
    def test_each_device_has_its_own_state(self) -> None:
        self.play("devices")
        self.assertIn(
            "second device 128\ndetected 192, on the first device 64", self.out
        )
        self.assertEqual(
            {(r["device"], r["gpu_uuid"], r["pci"]) for r in self.log},
            {
                (0, "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f", "0000:10:00.0"),
                (1, "GPU-f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff", "0000:11:00.0"),
            },
        )
        self.assertEqual(self.callbacks[-1][1:3], ["1", "16"])

    def test_the_api_starts_nothing(self) -> None:
        self.play("nothing", MOCK_TRACE="1")
        self.assertEqual((self.out, self.err), ("threads 1\n", ""))

    def test_one_mailbox_serves_all_libraries(self) -> None:
        self.play(
            "plugins",
            MOCK_TRACE="1",
            SDC_ON_ERROR="x",
            SDC_SELFTEST="0",
            SDC_SCHEME="twin",
        )
        self.assertEqual(self.err.count("cuMemHostRegister"), 1)
        self.assertEqual(self.err.count("warning"), 1)

    def test_each_stream_arms_until_a_write_has_landed(self) -> None:
        for busy, writes in (("1", range(8, 401)), ("0", range(1, 2))):
            self.play("threads", MOCK_TRACE="1", MOCK_BUSY=busy, SDC_SELFTEST="0")
            self.assertIn(self.err.count("cuStreamWriteValue64"), writes)
        self.play("graph", MOCK_TRACE="1", MOCK_BUSY="1", SDC_SELFTEST="0")
        self.assertEqual(self.err.count("cuStreamWriteValue64"), 2)
        self.play("once", MOCK_FAIL="cuStreamWriteValue64")
        self.assert_total(PER_LAUNCH)

    def test_exit_keeps_its_status_and_gives_the_count(self) -> None:
        self.play("leave", 3)
        self.assertEqual(self.log[-1]["count"], 31 * PER_LAUNCH)

    def test_a_killed_job_leaves_over_half_its_count(self) -> None:
        self.play("killed", 9)
        self.assertGreater(self.log[-1]["count"], 15 * PER_LAUNCH)

    def test_a_callback_cannot_hold_up_the_end(self) -> None:
        self.play("hang", 86, SDC_ON_ERROR="abort")
        self.assertEqual(len(self.log), 1)

    def test_text_from_the_device_stays_text(self) -> None:
        name = b'k<"\\%s\n\x1b\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82\xc0\xaf\xed\xa0\x80\xe2>'
        self.play("once", MOCK_KERNEL=os.fsdecode(name))
        self.assertEqual(self.log[0]["kernel"], 'k<"\\%s??é€🙂??????>')
        self.assertEqual(self.log[0]["line"], 42)
        self.assertIn("source: launches.cu:42\n", self.err)
        self.play("once", MOCK_KERNEL='"' * 5000)
        self.assertEqual(self.log[0]["kernel"], '"' * 4028)

    def test_what_is_unknown_is_null(self) -> None:
        self.play(
            "once", SDC_SELFTEST="", MOCK_FAULT="stall", MOCK_FAIL="cuDeviceGetUuid"
        )
        self.assertEqual(
            {name for name, value in self.log[0].items() if value is None},
            {"kernel", "source", "line", "block", "thread", "sm", "rank", "gpu_uuid"},
        )
        self.assertFalse(self.log[0]["selftest"])

    def test_the_innermost_launcher_gives_the_rank(self) -> None:
        self.play("once", SLURM_PROCID="1", OMPI_COMM_WORLD_RANK="0", RANK="first")
        self.assertEqual(self.log[0]["rank"], 0)
        self.play("once", PMIX_RANK="1", RANK="1000")
        self.assertEqual(self.log[0]["rank"], 1000)

    def test_the_name_of_the_log(self) -> None:
        self.play("elsewhere", SDC_LOG=self.folder.name + "/%h.%p.%q{JOB}.%%", JOB="%p")
        log = self.folder / f"{socket.gethostname()}.{self.pid}.%p.%"
        self.assertEqual(read_log(log)[-1]["count"], 2 * PER_LAUNCH)
        self.assertNotIn("warning", self.err)
        for name in ("%x", "%q{UNSET}", "%q{JOB", "%q", "%"):
            self.play("once", SDC_LOG=f"{self.folder}/{name}")
            self.assertIn(f'SDC_LOG: cannot expand the start of "{name}"', self.err)
            self.assertTrue(read_log(self.folder / name))

    def test_the_log_is_appended_to(self) -> None:
        shared = self.folder / "shared"
        for _ in range(2):
            self.play("once", SDC_LOG=str(shared))
        self.assertEqual(len({record["pid"] for record in read_log(shared)}), 2)

    def test_a_log_that_cannot_be_written(self) -> None:
        os.mkfifo(self.folder / "pipe")
        causes = {
            f"{self.folder}/missing/log": "No such file or directory",
            f"{self.folder}/pipe": "No such device or address",
            f"{self.folder}/{'x' * 20000}": "File name too long",
            "/dev/full": "No space left on device",
        }
        for path, cause in causes.items():
            self.play("once", 86, SDC_ON_ERROR="abort", SDC_LOG=path)
            self.assertIn("kernel: scale(int*, int)", self.err)
            self.assertIn(f"cannot write the log {path[:4096]}: {cause}", self.err)

    def test_a_bad_setting_is_named(self) -> None:
        self.play("once", 86, SDC_ON_ERROR="go", SDC_EXIT_CODE="256")
        self.assertIn(
            "SDC_ON_ERROR=go: it must be abort, signal, repair or continue", self.err
        )
        self.assertIn("SDC_EXIT_CODE=256: it must be from 1 to 255", self.err)
        self.play("once", -15, SDC_ON_ERROR="signal", SDC_SIGNAL="x", SDC_GRACE="1m")
        self.assertIn("SDC_SIGNAL=x: it must be a signal", self.err)
        self.assertIn("SDC_GRACE=1m: it must be whole seconds", self.err)
        self.play("once", SDC_SELFTEST="yes")
        self.assertIn("SDC_SELFTEST=yes: it must be 0 or 1", self.err)


if __name__ == "__main__":
    unittest.main()
