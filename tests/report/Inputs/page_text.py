"""Prints a page's text, with a line for each block and " | " between cells.

Fails if the page is not well nested, or could run or fetch anything.
usage: page_text.py PAGE
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

BLOCKS = {"h1", "h2", "h3", "h4", "p", "summary", "tr", "text", "title"}
OTHERS = (
    "a b body circle code details div g header line nav rect section span svg "
    "table tbody td th thead tspan"
).split()


def show(element):
    name = element.tag.rpartition("}")[2]
    assert name in BLOCKS or name in OTHERS, name
    assert element.get("href", "#").startswith("#")
    if name in BLOCKS:
        cells = element if name == "tr" else [element]
        print(" | ".join("".join(cell.itertext()) for cell in cells))
    for child in element:
        show(child)


head, _, rest = Path(sys.argv[1]).read_text("utf-8").partition("</head>")
assert "default-src 'none'" in head
show(ElementTree.fromstring(rest.removesuffix("</html>\n")))
