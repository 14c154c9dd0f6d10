"""Reads `nvdisasm -hex`, and fails where a wait comes too soon to see its scoreboard."""

import re
import sys
from itertools import pairwise

halves = [int(text, 16) for text in re.findall(r"/\* 0x(\w{16}) \*/", sys.stdin.read())]
controls = [high >> 41 for high in halves[1::2]]
waits = 0
for index, (first, second) in enumerate(pairwise(controls)):
    scoreboards = (1 << (first >> 5 & 7) | 1 << (first >> 8 & 7)) & 0x3F
    if scoreboards & second >> 11:
        waits += 1
        assert first & 15 >= 2, f"instruction {index} stalls for only {first & 15}"
assert waits > 0
