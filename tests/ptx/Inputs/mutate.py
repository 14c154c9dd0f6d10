"""Gives damaged copies of a file to a command, which must end cleanly.

mutate.py COUNT FILE SCRATCH COMMAND...: the command reads SCRATCH, and is given
`-o OUTPUT`. It may succeed, or fail with a message that names SCRATCH.
"""

import random
import re
import subprocess
import sys
from pathlib import Path

TOKEN = re.compile(r"[%$.]?\w+|\S")
STRAYS = [*'{}[]();,:@!|<>-"', "0", "-1", "4294967296", "%tid.x", "$0", "null", "\0"]


def damaged(text: str, chance: random.Random) -> str:
    if chance.random() < 0.2:
        return text[: chance.randrange(len(text))]
    # Drawing by spelling keeps a model's many numbers from hiding its few keys.
    places: dict[str, list[re.Match[str]]] = {}
    for match in TOKEN.finditer(text, 0, 6000):
        places.setdefault(match[0], []).append(match)
    for match in TOKEN.finditer(text, max(6000, len(text) - 3000)):
        places.setdefault(match[0], []).append(match)
    token = chance.choice(places[chance.choice(list(places))])
    if chance.random() < 0.5:
        token = chance.choice([match for group in places.values() for match in group])
    new = chance.choice(["", chance.choice(list(places)), chance.choice(STRAYS)])
    return text[: token.start()] + new + text[token.end() :]


def main() -> None:
    count, original, scratch, *command = sys.argv[1:]
    text = re.sub(r"//.*", "", Path(original).read_text())
    output = Path(scratch + ".out")
    chance = random.Random(1)
    refused = 0
    for _ in range(int(count)):
        Path(scratch).write_text(damaged(text, chance))
        output.unlink(missing_ok=True)
        run = subprocess.run(
            [*command, "-o", str(output)],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        assert run.returncode in (0, 1), run
        assert output.exists() == (run.returncode == 0), run
        if run.returncode:
            refused += 1
            assert run.stderr.startswith("sdctool: error: "), run
            assert re.search(re.escape(scratch) + r":(\d+:)? \S", run.stderr), run
    assert refused > int(count) / 10, refused


main()
