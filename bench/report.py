"""Turns the benchmarks' records, on standard input, into Markdown tables.

Each line is one JSON object:

    {"note": "versions, or other conditions of the run"}
    {"table": "title", "row": "label", "bytes": 1024, "seconds": {"Ours": 1e-6, "Peer": 2e-6}}

`row` defaults to the size. With `bytes`, a cell is a rate; without, a time. A column whose name
starts with "Ours" is ours, and every other cell also says how many times as fast the first is.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import NotRequired, TypedDict


class Row(TypedDict):
    table: str
    row: NotRequired[str]
    bytes: NotRequired[int]
    seconds: dict[str, float]


def parse(lines: Iterable[str]) -> tuple[list[str], dict[str, list[Row]]]:
    """The notes, and the rows by table."""
    notes: dict[str, None] = {}
    tables: dict[str, list[Row]] = {}
    for record in map(json.loads, lines):
        if "note" in record:
            notes[record["note"]] = None
        else:
            tables.setdefault(record["table"], []).append(record)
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


def cell(row: Row, column: str) -> str:
    seconds = row["seconds"].get(column)
    if seconds is None:
        return ""
    text = f"{row['bytes'] / seconds / 1e6:,.0f}" if "bytes" in row else time_label(seconds)
    ours = next(iter(row["seconds"].values()))
    return text if column.startswith("Ours") else f"{text} ({seconds / ours:.2f}×)"


def table(title: str, rows: list[Row]) -> Iterator[str]:
    columns = list(dict.fromkeys(column for row in rows for column in row["seconds"]))
    yield f"\n### {title}\n"
    yield f"| {'MB/s' if 'bytes' in rows[0] else 'Time'} | {' | '.join(columns)} |"
    yield "|---" + "|--:" * len(columns) + "|"
    for row in rows:
        label = row.get("row") or size_label(row["bytes"])
        yield f"| {label} | {' | '.join(cell(row, column) for column in columns)} |"


def markdown(notes: list[str], tables: dict[str, list[Row]]) -> str:
    lines = [f"- {note}" for note in notes]
    for title, rows in tables.items():
        lines += table(title, rows)
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(*parse(sys.stdin)))
