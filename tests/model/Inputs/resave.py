"""resave.py LABELS: writes the table again, as pandas and spreadsheets save it."""

import sys
from pathlib import Path

import pandas as pd

table = pd.read_csv(sys.argv[1])
rates = table.assign(sdc_rate=table.sdcs / table.trials).drop(columns="sdcs")
plain = table.to_csv(index=False)
texts = {
    "index": table.to_csv(),
    "order": table[table.columns[::-1]].iloc[::-1].to_csv(index=False),
    "case": table.rename(columns=str.title).to_csv(index=False),
    "words": table.rename(columns=lambda name: name.replace("_", " ")).to_csv(),
    "exponents": table.astype({"trials": float}).to_csv(float_format="%e"),
    "spaces": table.to_csv(quoting=2, index=False).replace(",", ", "),
    "returns": plain.replace("\n", "\r"),
    "names": plain.replace(",gemm,", ",GEMM,", 1),
    "floats": table.astype({"trials": float, "line": float}).to_csv(index=False),
    "german": rates.to_csv(sep=";", decimal=",", index=False),
    "tabs": table.to_csv(sep="\t", index=False),
    "quoted": table.to_csv(quoting=1, index=False),
    "bom-crlf": "\ufeff" + plain.replace("\n", "\r\n"),
    "titled": "Faults, March,,\n,,,\n\n" + plain.replace("\n", "\n\n", 3) + ",,,\n",
}
for name, text in texts.items():
    Path(f"same-{name}.csv").write_bytes(text.encode())
table.to_csv("same-utf16.csv", sep="\t", encoding="utf-16")
