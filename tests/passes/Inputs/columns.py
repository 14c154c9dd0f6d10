"""columns.py CSV NAME...: prints each row's opcode and the named columns."""

import csv
import sys

with open(sys.argv[1]) as table:
    for row in csv.DictReader(table):
        print(row["opcode"], *(row[name] for name in sys.argv[2:]))
