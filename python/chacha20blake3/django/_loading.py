"""Opens the values of many rows in one call, where Django would make a call for each."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from django.db.models.sql.compiler import SQLCompiler

from .._columns import Column

# As many as Django fetches at a time.
ROWS = 100


class Converter:
    """Turns what a column stores into its value."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.open = column.opener()

    def __call__(self, stored: Any, _expression: object = None, _connection: object = None) -> Any:
        return self.open(stored)


_apply_converters: Any = SQLCompiler.apply_converters


def apply_converters(compiler: Any, rows: Iterable[Any], converters: dict[int, Any]) -> Any:
    columns, others = {}, {}
    for position, (functions, expression) in converters.items():
        if len(functions) == 1 and isinstance(functions[0], Converter):
            columns[position] = functions[0].column
        else:
            others[position] = functions, expression
    if not columns:
        return _apply_converters(compiler, rows, converters)
    rows = chain.from_iterable(_opened(iter(rows), columns))
    return _apply_converters(compiler, rows, others) if others else map(list, rows)


def _opened(rows: Iterator[Any], columns: dict[int, Column]) -> Iterator[Iterable[Any]]:
    while table := list(zip(*islice(rows, ROWS), strict=True)):
        for position, column in columns.items():
            table[position] = tuple(column.open_many(table[position]))
        yield zip(*table, strict=True)


SQLCompiler.apply_converters = apply_converters  # type: ignore[method-assign, assignment]
