"""Plays rehearsals of verdicts.test's kernels, with one thread in each block."""

import ctypes
import itertools
import random
import unittest
from pathlib import Path

from ptx_machine import Kernel, Waits

MODULE = Path("hardened.ptx").read_text()
HOST = ctypes.CDLL("./steps.so")
VOTES, REPAIRS, SAMPLE, READS_OWN, FIXED = 1, 2, 4, 8, 16
DATA, SCORES, BOX, NAME, DOUBT, CUE, POINTER = (n << 16 for n in range(1, 8))
BLOCKS, WRONG, STRIDE = 24, 3, 17
RIGHT = [-(n + 5) % 2**32 for n in range(BLOCKS)]


def in_turn(step, block):
    return block % 8


def defect(sm, step, block, name, value):
    return value ^ 1 << 31 if (sm, name) == (WRONG, "neg") else value


def once(step, block, where="neg"):
    """Block counts from the launch's first, as if a stride were one block."""
    left = [1]

    def spoil(sm, *now):
        hits = now[:3] == (step, block, where) and left and left.pop()
        return now[3] ^ bool(hits)

    return spoil


class Verdicts(unittest.TestCase):
    def play(self, kernel, flags, spoil, seat=in_turn, memory=None):
        """Gives the first report, as (SM, other SM, verdict), or None."""
        sizes = {DATA: 512, SCORES: 64 * BLOCKS, BOX: 2**15, NAME: 64, DOUBT: 4}
        self.memory = m = memory or {
            start + at: 0 for start, size in sizes.items() for at in range(0, size, 4)
        }
        m.update({SCORES + at: 0 for at in range(0, sizes[SCORES], 4)})
        m.update({DATA + 4 * n: n + 5 for n in range(BLOCKS)})
        m.update({BOX + 4: 1, POINTER: DATA, POINTER + 4: 0})
        m.update({POINTER + 8: DATA + 256, POINTER + 12: 0})
        names = {
            f"%{x}.{a}": int(x[0] == "n")
            for x in ("tid", "ntid", "ctaid")
            for a in "xyz"
        }
        names |= {"__sdcopt_cue": CUE, "from": POINTER, "to": POINTER + 8}
        names |= {"%lanemask_lt": 0, "%globaltimer": 0}
        cue, step = (ctypes.c_uint32 * 64)(), 0
        while (width := HOST.prepare(cue, step, BLOCKS, flags)) > 0:
            m.update({CUE + 4 * n: word for n, word in enumerate(cue)})
            for block in range(width):
                place = block - (width - BLOCKS) // STRIDE * (STRIDE - 1)
                sm = seat(step, place)
                Kernel(MODULE, kernel + "_sdc_rehearsed").run(
                    m,
                    names | {"%ctaid.x": block, "%smid": sm},
                    lambda *now, at=(sm, step, place): spoil(*at, *now),
                )
            step += 1
        self.ends = False
        for block in range(BLOCKS + 1):
            try:
                JUDGE.run(m, names | {"%ctaid.x": block}, lambda _, value: value)
            except Waits:
                self.ends = True
        start = DATA + 256 * (kernel == "apart")
        self.is_right = [m[start + 4 * n] for n in range(BLOCKS)] == RIGHT
        self.is_doubted, self.failures = m[DOUBT], m[BOX + 128]
        return (m[BOX + 284], m[BOX + 276], m[BOX + 280]) if self.failures else None

    def test_no_fault(self):
        for kernel, flags in (
            ("apart", VOTES),
            ("apart", VOTES | REPAIRS),
            ("own", READS_OWN),
        ):
            self.assertIsNone(self.play(kernel, flags, once(9, 9)))
            self.assertTrue(self.is_right and not self.is_doubted)

    def test_the_vote_names_the_real_run(self):
        self.assertEqual(self.play("apart", VOTES, once(1, 2)), (2, 3, 1))
        self.assertTrue(self.ends and self.failures == 1)

    def test_a_wrong_dry_run_raises_no_alarm(self):
        self.assertIsNone(self.play("apart", VOTES, once(0, 2)))
        self.assertTrue(self.is_right and not self.is_doubted)

    def test_a_vote_on_the_same_multiprocessor_acquits_nobody(self):
        seats = lambda step, block: WRONG if step and block == 2 * step else 0  # noqa: E731
        self.assertIsNone(self.play("apart", VOTES, defect, seats))
        self.assertTrue(self.is_doubted)

    def test_without_a_vote_other_blocks_name_it(self):
        self.assertEqual(self.play("own", READS_OWN, once(1, 2)), (2, 3, 0))
        self.assertEqual(self.play("own", READS_OWN, defect), (WRONG, 2, 2))

    def test_a_fault_in_a_folded_load_is_caught(self):
        self.assertIsNotNone(self.play("own", READS_OWN, once(1, 2, "ld")))

    def test_other_inputs_are_inconclusive_unless_they_gather(self):
        def race(sm, step, block, name, value):
            return value ^ (name == "ld" and step == 1 and sm == WRONG)

        def misread(sm, step, block, name, value):
            return value ^ (name == "ld" and sm == WRONG)

        self.assertIsNone(self.play("own", READS_OWN | FIXED, race))
        self.assertTrue(self.is_doubted)
        self.assertEqual(self.play("own", READS_OWN | FIXED, misread)[::2], (WRONG, 2))

    def test_no_two_flips_cancel_among_many_stores_before_an_exit(self):
        self.assertIsNone(self.play("often", VOTES, once(9, 9)))
        for pair in itertools.combinations(range(7), 2):
            turns = itertools.count()

            def spoil(sm, step, block, name, value, pair=pair, turns=turns):
                hits = (step, block, name) == (1, 2, "neg") and next(turns) in pair
                return value ^ hits << 31

            self.assertEqual(self.play("often", VOTES, spoil), (2, 3, 1), pair)

    def test_a_sample_writes_nothing(self):
        self.assertEqual(self.play("apart", VOTES | SAMPLE, defect)[::2], (WRONG, 1))
        self.assertFalse(any(self.memory[DATA + 256 + 4 * n] for n in range(BLOCKS)))

    def test_repair(self):
        for spoil in (once(0, 2), defect):
            self.assertEqual(self.play("apart", VOTES | REPAIRS, spoil)[2], 5)
            self.assertTrue(self.is_right and not self.ends)
            self.assertEqual(self.failures, self.memory[BOX + 144])

    def test_a_known_defect_never_goes_on_with_wrong_bits(self):
        self.play("apart", VOTES | REPAIRS, defect)
        known, repaired = self.memory, 0
        for seed in range(40):
            draw = random.Random(seed).randrange
            seats = lambda step, block, draw=draw: draw(8)  # noqa: E731
            self.play("apart", VOTES | REPAIRS, defect, seats, dict(known))
            self.assertTrue(self.is_right or self.ends, seed)
            repaired += self.is_right and not self.ends
        self.assertGreater(repaired, 20)


JUDGE = Kernel(MODULE, "__sdcopt_compare")

if __name__ == "__main__":
    unittest.main()
