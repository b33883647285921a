"""Brings every value of a table under the current key, while the application goes on writing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from .._native import DecryptionError
from .column import Column

BATCH_SIZE = 500


class Change(NamedTuple):
    key: Any
    column: str
    old: str
    new: str


class Collision(NamedTuple):
    """A unique index refused the row with this primary key, because `others` have its value."""

    table: str
    column: str
    key: Any
    others: list[Any]


class Unreadable(NamedTuple):
    """The value in the row with this primary key does not open."""

    table: str
    column: str
    key: Any
    reason: str


@dataclass
class Report:
    """What resealing has done so far. It names rows by primary key, and holds no value."""

    rows: int = 0
    resealed: int = 0
    # Values that someone else wrote or deleted meanwhile, perhaps under an old key.
    overtaken: int = 0
    collisions: list[Collision] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        """Whether every value that was read is now under the current key."""
        return not (self.overtaken or self.collisions or self.unreadable)

    def __str__(self) -> str:
        return (
            f"{self.rows} rows read, {self.resealed} values resealed, {self.overtaken} overtaken, "
            f"{len(self.collisions)} colliding, {len(self.unreadable)} unreadable"
        )


class Table(Protocol):
    """A table as it is stored, through one framework."""

    name: str
    columns: dict[str, Column]
    integrity_error: type[Exception]

    def read(self, after: Any, limit: int) -> Sequence[Sequence[Any]]:
        """The next rows in the order of their keys, each as its key and then `columns`."""

    def write(self, changes: Sequence[Change]) -> int:
        """In one transaction, makes each change whose old value is still there, and counts them."""

    def holders(self, column: str, token: str, limit: int) -> list[Any]:
        """The keys of the rows that store `token`."""


def reseal_table(
    table: Table, report: Report, batch_size: int, progress: Callable[[Report], object] | None
) -> None:
    if batch_size < 1:
        raise ValueError("the batch size must be at least 1")
    after = None
    while rows := table.read(after, batch_size):
        if changes := list(_changes(table, rows, report)):
            _write(table, changes, report)
        after = rows[-1][0]
        report.rows += len(rows)
        if progress:
            progress(report)


def _changes(table: Table, rows: Sequence[Sequence[Any]], report: Report) -> Iterator[Change]:
    for key, *values in rows:
        for (name, column), stored in zip(table.columns.items(), values, strict=True):
            try:
                if stored is not None and (token := column.resealed(stored)):
                    yield Change(key, name, stored, token)
            except DecryptionError as error:
                report.unreadable.append(Unreadable(table.name, name, key, str(error)))


def _write(table: Table, changes: Sequence[Change], report: Report) -> None:
    try:
        written = table.write(changes)
    except table.integrity_error:
        if len(changes) > 1:
            for change in changes:
                _write(table, [change], report)
            return
        key, column, _, token = changes[0]
        # Under an index of several columns, many rows can hold the token.
        others = table.holders(column, token, limit=10)
        if not others:
            raise
        report.collisions.append(Collision(table.name, column, key, others))
    else:
        report.resealed += written
        report.overtaken += len(changes) - written
