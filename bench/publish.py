"""Rewrites the results in docs/performance.md, and its charts, from one run's records.

python bench/publish.py RECORDS.jsonl...
"""

import fileinput
import os
import platform
import re
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter

from report import Row, markdown, parse, size_label

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARKER = "<!-- `make bench` writes everything below. -->"

# File name: the table to draw.
CHARTS = {
    "ruby": "Ruby 4.0: encrypt",
    "rust": "Rust: encrypt",
    "python": "Python, aes-256-gcm, encrypt in place",
}
PEER_COLOURS = ["#d55e00", "#009e73", "#cc79a7", "#7f7f7f", "#e69f00"]


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", text, re.MULTILINE))
    cpu = fields.get("model name", platform.machine())
    if "cpu family" in fields:
        cpu += f" (family {fields['cpu family']}, model {fields['model']})"
    return f"{cpu}, {os.cpu_count()} cores"


def draw(name: str, title: str, rows: list[Row]) -> None:
    figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    peer_colours = iter(PEER_COLOURS)
    for i, column in enumerate(dict.fromkeys(column for row in rows for column in row["seconds"])):
        timed = [row for row in rows if column in row["seconds"]]
        ours = column.startswith("Ours")
        axes.plot(
            [row["bytes"] for row in timed],
            [row["bytes"] / row["seconds"][column] / 1e6 for row in timed],
            label=column,
            color="#0072b2" if ours else next(peer_colours),
            linewidth=2.5 if i == 0 else 1.5,
            linestyle="--" if "thread" in column else ":" if ours and i > 0 else "-",
            marker=".",
            zorder=3 if ours else 2,
        )
    axes.set_xscale("log", base=4)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: size_label(int(size))))
    axes.set(title=f"{title}\n{machine()}", xlabel="Message size", ylabel="MB/s", ylim=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize="small")
    figure.savefig(DOCS / "charts" / f"{name}.png", dpi=110)


def main() -> None:
    with fileinput.input(encoding="utf-8") as lines:
        notes, tables = parse(lines)
    rustc = subprocess.run(["rustc", "--version"], capture_output=True, text=True, check=True)
    notes.insert(0, f"{machine()}, {platform.system()}, {rustc.stdout.split(' (')[0]}.")

    (DOCS / "charts").mkdir(exist_ok=True)
    for name, title in CHARTS.items():
        draw(name, title, tables[title])
    charts = "\n".join(f"![{title}](charts/{name}.png)" for name, title in CHARTS.items())

    page = DOCS / "performance.md"
    introduction = page.read_text(encoding="utf-8").partition(MARKER)[0]
    results = f"{MARKER}\n\n## Results\n\n{charts}\n\n{markdown(notes, tables)}\n"
    page.write_text(introduction + results, encoding="utf-8")


if __name__ == "__main__":
    main()
