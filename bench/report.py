"""Turns the benchmarks' records, on standard input, into Markdown tables.

Each line is one JSON object:

    {"note": "versions, or other conditions of the run"}
    {"note": "a remark that goes under a table", "table": "title"}
    {"table": "title", "row": "label", "bytes": 1024, "seconds": {"Ours": 1e-6, "Peer": 2e-6}}

`row` defaults to the size. With `bytes`, a cell is a rate; without, a time. A column whose name
starts with "Ours" is ours, and every other cell also says how many times as fast the first is.
"""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict


class Row(TypedDict):
    table: str
    row: NotRequired[str]
    bytes: NotRequired[int]
    seconds: dict[str, float]


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row["seconds"]))


def parse(lines: Iterable[str]) -> tuple[list[str], dict[str, Table]]:
    """The notes on the whole run, and the tables by title."""
    notes: dict[str, None] = {}
    tables: dict[str, Table] = {}
    for record in map(json.loads, lines):
        if "table" not in record:
            notes[record["note"]] = None
        elif "note" in record:
            tables.setdefault(record["table"], Table()).notes.append(record["note"])
        else:
            tables.setdefault(record["table"], Table()).rows.append(record)
    return list(notes), tables


def size_label(size: int) -> str:
    for shift, unit in (30, "GiB"), (20, "MiB"), (10, "KiB"):
        if size and size % (1 << shift) == 0:
            return f"{size >> shift:,} {unit}"
    return f"{size:,} B"


def time_label(seconds: float) -> str:
    for scale, unit in (1, "s"), (1e-3, "ms"), (1e-6, "µs"):
        if seconds >= scale:
            return f"{seconds / scale:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds * 1e9:.0f} ns"


def row_label(row: Row) -> str:
    return row.get("row") or size_label(row["bytes"])


def figure(row: Row, column: str) -> str:
    """A rate in MB/s, or a time with its unit."""
    seconds = row["seconds"][column]
    return f"{row['bytes'] / seconds / 1e6:,.0f}" if "bytes" in row else time_label(seconds)


def lead(row: Row, column: str) -> float:
    """How many times as fast as `column` the row's first column is."""
    return row["seconds"][column] / next(iter(row["seconds"].values()))


def cell(row: Row, column: str) -> str:
    if column not in row["seconds"]:
        return ""
    text = figure(row, column)
    return text if column.startswith("Ours") else f"{text} ({lead(row, column):.2f}×)"


def bullets(notes: list[str]) -> str:
    return "\n".join(f"- {note}" for note in notes)


def markdown(table: Table) -> str:
    columns = table.columns
    lines = [
        f"| {'MB/s' if 'bytes' in table.rows[0] else 'Time'} | {' | '.join(columns)} |",
        "|---" + "|--:" * len(columns) + "|",
    ]
    for row in table.rows:
        lines.append(f"| {row_label(row)} | {' | '.join(cell(row, name) for name in columns)} |")
    if table.notes:
        lines += ["", bullets(table.notes)]
    return "\n".join(lines)


def main() -> None:
    notes, tables = parse(sys.stdin)
    print(bullets(notes))
    for title, table in tables.items():
        print(f"\n### {title}\n\n{markdown(table)}")


if __name__ == "__main__":
    main()
