"""Resealing a table through an engine."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, IntegrityError

from .._columns import BATCH_SIZE, Change, Report, reseal_table
from ._type import encryption_of


def reseal(
    engine: sa.Engine,
    table: sa.Table | type[Any],
    *,
    batch_size: int = BATCH_SIZE,
    progress: Callable[[Report], object] | None = None,
) -> Report:
    """Seals every encrypted value of a table, or of a mapped class, under the current key.

    It commits each batch and then calls `progress`, so it is safe to stop and run again. A value
    that changes meanwhile is left as its writer made it. Keep the old keys until the report says
    that it is `complete`.
    """
    if not isinstance(engine, sa.Engine):
        raise TypeError("reseal commits its own transactions, so it takes an Engine")
    tables = [table] if isinstance(table, sa.Table) else sa.inspect(table).tables
    stored = [StoredTable(engine, each) for each in tables if any(map(encryption_of, each.columns))]
    if not stored:
        raise ArgumentError("this table has no encrypted column")
    report = Report()
    for each in stored:
        reseal_table(each, report, batch_size, progress)
    return report


class StoredTable:
    """A copy of the table's definition with plain text for its tokens, and with no `onupdate`."""

    integrity_error: type[Exception] = IntegrityError

    def __init__(self, engine: sa.Engine, table: sa.Table) -> None:
        if not table.primary_key.columns:
            raise ArgumentError(f"{table.name} needs a primary key to be resealed")
        self.engine = engine
        self.name = table.fullname
        self.columns = {x.name: found for x in table.columns if (found := encryption_of(x))}
        self.key = [sa.Column(column.name, column.type) for column in table.primary_key]
        tokens = (sa.Column(name, sa.Text) for name in self.columns)
        self.table = sa.Table(table.name, sa.MetaData(), *self.key, *tokens, schema=table.schema)

    def read(self, after: Any, limit: int) -> Sequence[Sequence[Any]]:
        query = self.table.select().order_by(*self.key).limit(limit)
        if after is not None:
            query = query.where(self.beyond(after))
        width = len(self.key)
        with self.engine.connect() as connection:
            return [(self.key_of(row), *row[width:]) for row in connection.execute(query)]

    def write(self, changes: Sequence[Change]) -> int:
        written = 0
        with self.engine.begin() as connection:
            for key, column, old, new in changes:
                same_row = (x == part for x, part in zip(self.key, self.parts(key), strict=True))
                update = self.table.update().where(*same_row, self.table.c[column] == old)
                written += connection.execute(update.values({column: new})).rowcount
        return written

    def holders(self, column: str, token: str, limit: int) -> list[Any]:
        query = sa.select(*self.key).where(self.table.c[column] == token).limit(limit)
        with self.engine.connect() as connection:
            return [self.key_of(row) for row in connection.execute(query)]

    def key_of(self, row: Sequence[Any]) -> Any:
        """One value, or a tuple for a key of several columns."""
        return row[0] if len(self.key) == 1 else tuple(row[: len(self.key)])

    def parts(self, key: Any) -> Any:
        return (key,) if len(self.key) == 1 else key

    def beyond(self, key: Any) -> Any:
        return self.key[0] > key if len(self.key) == 1 else sa.tuple_(*self.key) > key
