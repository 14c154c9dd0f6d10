"""steps.py PAGE LANGUAGE: prints the page's code blocks in that language."""

import re
import sys
from pathlib import Path

page, language = sys.argv[1:]
blocks = re.findall(rf"^```{language}\n(.*?)^```", Path(page).read_text(), re.S | re.M)
assert blocks
print(*blocks, sep="", end="")
