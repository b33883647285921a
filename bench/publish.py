"""Fills in the results and charts of docs/reference/performance.md from one run's records.

python bench/publish.py RECORDS.jsonl...

The page chooses what it shows. Each of these comments is followed by `<!-- end -->`, and whatever
stands between the two is replaced:

    <!-- results NAME: TITLE -->    the table called TITLE, under its chart, charts/NAME.png
    <!-- conditions -->             the machine, and the notes on the whole run

To add a job, give its benchmark a target in bench.mk, and the page a section with such a pair.
"""

import fileinput
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from charts import draw
from report import bullets, markdown, parse

DOCS = Path(__file__).resolve().parent.parent / "docs/reference"
BLOCK = re.compile(
    r"(?P<start><!-- (?:conditions|results (?P<name>[\w-]+): (?P<title>[^\n]+)) -->\n)"
    r"[^<]*<!-- end -->"
)


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", text, re.MULTILINE))
    cpu = fields.get("model name", platform.machine())
    if "cpu family" in fields:
        cpu += f" (family {fields['cpu family']}, model {fields['model']})"
    return f"{cpu}, {os.cpu_count()} cores"


def main() -> None:
    with fileinput.input(encoding="utf-8") as lines:
        notes, tables = parse(lines)
    rustc = subprocess.check_output(["rustc", "--version"], text=True).split(" (")[0]
    notes.insert(0, f"{machine()}, {platform.system()}, {rustc}.")

    path = DOCS / "performance.md"
    page = path.read_text(encoding="utf-8")
    blocks = list(BLOCK.finditer(page))
    if page.count("<!--") != 2 * len(blocks):
        sys.exit(f"{path} has a comment that is mistyped, or lacks its <!-- end -->")
    if missing := {block["title"] for block in blocks if block["title"]} - tables.keys():
        sys.exit(f"{path} shows tables that the records lack: {'; '.join(sorted(missing))}")

    def fill(block: re.Match[str]) -> str:
        if title := block["title"]:
            chart = f"charts/{block['name']}.png"
            draw(DOCS / chart, f"{title}\n{machine()}", tables[title])
            body = f"![{title}]({chart})\n\n{markdown(tables[title])}"
        else:
            body = bullets(notes)
        return f"{block['start']}\n{body}\n\n<!-- end -->"

    path.write_text(BLOCK.sub(fill, page), encoding="utf-8")


if __name__ == "__main__":
    main()
