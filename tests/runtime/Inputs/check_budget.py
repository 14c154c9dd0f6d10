"""Runs ./budget on the mock, whose record says what each launch really took."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import NamedTuple


class Launch(NamedTuple):
    device: int
    step: int
    version: str
    plain: float
    taken: float


def added(launches: list[Launch]) -> float:
    """In percent, and with the time of the runtime's events."""
    return 100 * (sum(x.taken for x in launches) / sum(x.plain for x in launches) - 1)


def protected(launches: list[Launch]) -> set[int]:
    return {x.step for x in launches if x.version in ("twin", "uncapped", "rehearsed")}


class Budget(unittest.TestCase):
    def play(
        self, scene: str, budget: str, program: str = "./budget", **variables: str
    ) -> list[Launch]:
        usual = {"SDC_BUDGET": budget, "MOCK_RECORD": "record", "MOCK_NOISE": "1"}
        done = subprocess.run(
            [program, *scene.split()],
            env={**os.environ, **usual, **variables},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.out, self.err = done.stdout, done.stderr
        self.assertEqual(done.returncode, 0, self.err)
        rows = map(str.split, Path("record").read_text().splitlines())
        return [Launch(int(d), int(s), v, float(p), float(t)) for d, s, v, p, t in rows]

    def test_is_kept_and_used(self) -> None:
        names = "steady several shrinking cooperative attributes spilling side graph"
        names += " graph-streams graph-updated graph-rebuilt graph-node"
        scenes = [f"{name} 1000 100 140 1" for name in names.split()]
        scenes += [
            "steady 3000 100 140",
            "steady 2000 10 200 1",
            "steady 9000 50 700 1",
        ]
        for scene in scenes:
            for budget in (2, 5, 20):
                with self.subTest(scene=scene, budget=budget):
                    spent = added(self.play(scene, f"{budget}%"))
                    self.assertEqual(self.err, "")
                    self.assertGreater(spent, 0.7 * budget)
                    self.assertLess(spent, budget + 0.25)

    def test_is_kept_where_times_say_little(self) -> None:
        scenes = [
            "steady 1000 900 200",
            "erratic 1000 100 140 1",
            "phases 1000 100 140 1",
        ]
        scenes += [
            "streams 2000 100 190",
            "streams 2000 100 140 8",
            "threads 500 100 140 4",
        ]
        for scene in scenes:
            for budget in (2, 5, 20):
                with self.subTest(scene=scene, budget=budget):
                    launches = self.play(scene, f"{budget}%")
                    self.assertTrue(protected(launches))
                    self.assertLess(added(launches), budget + 1)

    def test_never_waits(self) -> None:
        launches = self.play("steady 1000 100 200 1", "5%", MOCK_BUSY="1")
        self.assertTrue(2.5 < added(launches) < 5)

    def test_each_device_keeps_it(self) -> None:
        launches = self.play("devices 1000 100 140 1", "5%")
        for device in (0, 1):
            self.assertTrue(
                3.5 < added([x for x in launches if x.device == device]) < 5
            )

    def test_exempt_kernels_earn_for_the_rest(self) -> None:
        self.assertTrue(3.5 < added(self.play("exempt 1000 100 140 1", "5%")) < 5)

    def test_protects_nearly_all_that_it_can_afford(self) -> None:
        self.assertGreater(
            len(protected(self.play("steady 1000 100 105 1", "20%"))), 960
        )

    def test_short_runs_get_no_advance(self) -> None:
        self.assertFalse(protected(self.play("steady 20 100 140 1", "2%")))

    def test_ranks_agree(self) -> None:
        for scene in ("steady 1000 100 140 1", "several 2000 100 140 1"):
            ranks = [
                protected(self.play(scene, "2%", MOCK_NOISE=str(rank)))
                for rank in range(8)
            ]
            everywhere, anywhere = set.intersection(*ranks), set.union(*ranks)
            print(
                f"{scene}: all 8 ranks protect {len(everywhere)} of {len(anywhere)} steps"
            )
            self.assertGreater(len(everywhere), 0.8 * len(anywhere))

    def test_rehearsals_get_a_good_part(self) -> None:
        for name in ("steady", "several", "graph", "graph-streams"):
            for budget, part in ((2, 0.6), (5, 0.25), (20, 0.25)):
                with self.subTest(name=name, budget=budget):
                    launches = self.play(
                        f"{name} 2000 100 140 1", f"{budget}%", "./both"
                    )
                    self.assertEqual(self.err, "")
                    self.assertTrue(0.7 * budget < added(launches) < budget + 0.25)
                    spent = {
                        kind: sum(
                            x.taken - x.plain for x in launches if x.version == kind
                        )
                        for kind in ("twin", "rehearsed")
                    }
                    self.assertTrue(
                        part < spent["rehearsed"] / sum(spent.values()) < 0.9, spent
                    )

    def test_rehearsals_keep_it_before_any_time_is_known(self) -> None:
        for ratio in (120, 700):
            for budget in (2, 5, 20):
                with self.subTest(ratio=ratio, budget=budget):
                    spent = added(
                        self.play(f"steady 1000 900 {ratio}", f"{budget}%", "./both")
                    )
                    self.assertTrue(0.7 * budget < spent < budget + 1, spent)

    def test_twins_fill_a_large_budget(self) -> None:
        launches = self.play("steady 2000 100 110 1", "30%", "./both")
        self.assertGreater(len(protected(launches)), 1900)

    def test_takes_the_cheaper_scheme(self) -> None:
        for name in ("steady", "graph"):
            for ratio, best in ((700, "rehearsed"), (140, "twin")):
                launches = self.play(f"{name} 1000 100 {ratio} 1", "", "./both")
                kinds = [x.version for x in launches if x.plain]
                self.assertGreater(kinds.count(best), 0.95 * len(kinds), name)

    def test_threads_lose_no_launch_to_rehearsals(self) -> None:
        launches = self.play(
            "threads 500 100 140 4", "", "./both", SDC_SCHEME="rehearsal"
        )
        kinds = [x.version for x in launches if x.plain]
        self.assertEqual((len(kinds), self.err), (2000, ""))
        self.assertGreater(kinds.count("rehearsed"), 1000)

    def test_an_updated_graph_takes_twins(self) -> None:
        launches = self.play(
            "graph-updated 99 100 140 1", "", "./both", SDC_SCHEME="rehearsal"
        )
        self.assertEqual({x.version for x in launches}, {"twin"})

    def test_ranks_agree_on_both_schemes(self) -> None:
        ranks = [
            protected(
                self.play("steady 3000 100 140 1", "2%", "./both", MOCK_NOISE=str(rank))
            )
            for rank in range(8)
        ]
        everywhere, anywhere = set.intersection(*ranks), set.union(*ranks)
        print(f"both: all 8 ranks protect {len(everywhere)} of {len(anywhere)} steps")
        self.assertGreater(len(everywhere), 0.8 * len(anywhere))

    def test_spellings(self) -> None:
        expected = self.play("steady 500 100 140 1", "2.5%")
        for text in ("1.025", " 2,5 % ", "1,025", "1.025x", "02.50%\r"):
            self.assertEqual(self.play("steady 500 100 140 1", text), expected, text)
        for text in ("0", "0%", "0.0", "1"):
            self.assertEqual(
                {x.version for x in self.play("steady 99 9 140", text)}, {"plain"}
            )
        for text in ("", "None"):
            self.assertEqual(
                {x.version for x in self.play("steady 99 9 140", text)}, {"twin"}
            )
            self.assertEqual(self.err, "")

    def test_unclear_text_protects_everything(self) -> None:
        for text in (
            "2",
            "0.02",
            "-1%",
            "%",
            "1.0.2",
            "1e-2",
            "nan",
            "2%%",
            "9" * 400 + "%",
        ):
            self.assertEqual(
                len(protected(self.play("steady 99 9 140", text))), 99, text
            )
            self.assertIn(f"warning: ignoring SDC_BUDGET={text[:100]}:", self.err)

    def test_the_program_changes_it(self) -> None:
        launches = self.play("changing 4000 100 140 1", "50%")
        kernels = [x for x in launches if x.version != "event"]
        parts = [added(kernels[at : at + 1000]) for at in range(0, 4000, 1000)]
        for spent, (low, high) in zip(
            parts, [(14, 20), (0, 0), (39, 41), (1.4, 2)], strict=True
        ):
            self.assertTrue(low <= spent <= high, parts)
        self.assertEqual((self.out, kernels[-1].version), ("-1\n", "twin"))
        self.assertIn("ignoring the budget lots", self.err)

    def test_self_test_ignores_it(self) -> None:
        launches = self.play(
            "steady 9 9 140", "0", SDC_SELFTEST="1", SDC_ON_ERROR="continue"
        )
        self.assertEqual(len(protected(launches)), 9)

    def test_takes_the_fastest_twins_that_fit(self) -> None:
        for ratio, best in ((400, "uncapped"), (120, "twin")):
            launches = [
                x
                for x in self.play(f"spilling 1000 100 {ratio} 1", "")
                if x.version != "event"
            ]
            self.assertEqual(len(protected(launches)), 1000)
            self.assertGreater(sum(x.version == best for x in launches), 975)
            self.assertEqual(
                {x.version for x in launches if x.step % 100 == 0}, {"twin"}
            )

    def test_a_version_can_be_forced(self) -> None:
        for kind in ("twin", "uncapped", "plain"):
            launches = self.play("spilling 99 100 140 1", "5%", SDC_VERSION=kind)
            self.assertEqual({x.version for x in launches}, {kind})

    def test_updates_reach_both_instances(self) -> None:
        for name, steps in (
            ("graph-updated", sorted([*range(1, 301)] * 2)),
            ("graph-node", [at for at in range(1, 301) if at % 100]),
        ):
            launches = [x for x in self.play(f"{name} 300 100 140 1", "20%") if x.plain]
            self.assertEqual([x.step for x in launches], steps)
            self.assertEqual({x.version for x in launches}, {"plain", "twin"})

    def test_says_once_where_it_does_not_hold(self) -> None:
        for name, program, variables, cause in (
            ("graph-freeing", "./budget", {}, "nodes that cannot be copied"),
            ("graph", "./linked-elsewhere", {}, "set SDC_COPY_GRAPHS=1"),
            ("graph", "./budget", {"SDC_COPY_GRAPHS": "0"}, "SDC_COPY_GRAPHS is 0"),
            (
                "graph-node",
                "./budget",
                {"MOCK_FAIL": "cuGraphExecKernelNodeSetParams"},
                "update",
            ),
            ("steady", "./budget", {"MOCK_ONE": "1"}, "no plain version"),
            ("steady", "./budget", {"MOCK_FAIL": "cuLaunchKernelEx"}, "refuses"),
        ):
            launches = self.play(f"{name} 99 100 140 1", "2%", program, **variables)
            self.assertEqual({x.version for x in launches if x.plain}, {"twin"})
            self.assertRegex(
                self.err, f"^sdcopt: warning: the budget does not hold .*{cause}.*\n$"
            )
        self.assertEqual(
            added(
                self.play(
                    "graph 99 9 140", "0", "./linked-elsewhere", SDC_COPY_GRAPHS="1"
                )
            ),
            0,
        )

    def test_a_resident_grid_still_launches(self) -> None:
        launches = self.play("cooperative 9 100 140", "", MOCK_FAIL="resident")
        self.assertEqual([x.version for x in launches], ["plain"] * 9)
        self.assertRegex(
            self.err, r"^sdcopt: warning: void timed<0>\(Work\) runs unprotected.*\n$"
        )

    def test_summary_and_log_tell_the_truth(self) -> None:
        for name in ("several", "graph"):
            for path in ("log", "summary.7"):
                Path(path).unlink(missing_ok=True)
            launches = self.play(
                f"{name} 1000 100 140",
                "5%",
                SDC_LOG="log",
                SDC_SUMMARY="summary.%q{RANK}",
                RANK="7",
            )
            kernels = [x for x in launches if x.plain]
            whole, *rows = map(json.loads, Path("log").read_text().splitlines())
            covered = [x for x in kernels if x.version == "twin"]
            self.assertEqual(
                (whole["event"], whole["budget"], whole["rank"]), ("summary", 0.05, 7)
            )
            self.assertEqual(whole["launches"], len(kernels))
            self.assertEqual(whole["protected_launches"], len(covered))
            for key, part in (("time_us", kernels), ("protected_time_us", covered)):
                self.assertAlmostEqual(
                    whole[key] / sum(x.plain for x in part), 1, delta=0.03
                )
            self.assertAlmostEqual(
                100 * whole["added_us"] / whole["time_us"], added(launches), delta=0.7
            )
            never = [row["kernel"] for row in rows if not row["protected_launches"]]
            self.assertEqual(never, ["void timed<3>(Work)"] * (name == "several"))
            self.assertEqual(whole["never_protected"], len(never))
            text = Path("summary.7").read_text()
            self.assertIn(
                f"{100 * len(covered) / len(kernels):.1f}% of {len(kernels)} launches",
                text,
            )
            self.assertEqual(text.count(" never "), len(never))

    def test_summary_without_a_budget(self) -> None:
        self.play("exempt 100 100 100 1", "", SDC_SUMMARY="1")
        self.assertRegex(
            self.err, r"protected: 50.0% of 200 launches, 2[45]\.\d% of their time"
        )
        self.assertRegex(self.err, r"added: +unknown")
        self.assertRegex(self.err, r"100 +never .* timedExempt\(Work\)")

    def test_no_log_without_a_budget_or_a_failure(self) -> None:
        self.play("spilling 100 100 140 1", "", SDC_LOG="unwritten")
        self.assertFalse(Path("unwritten").exists())


if __name__ == "__main__":
    unittest.main()
