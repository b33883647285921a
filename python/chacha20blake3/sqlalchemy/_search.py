"""Equality and IN, as a search for every token that a matching row might store.

The tokens are made as the statement runs, and their number is no part of its SQL. So a statement
that was built or cached before the keys changed still finds every row.
"""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Text, TypeDecorator, bindparam, type_coerce
from sqlalchemy.exc import CompileError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.elements import BindParameter
from sqlalchemy.sql.visitors import InternalTraversal

JSON_ARRAY_SEARCHES = {
    "sqlite": "{} IN (SELECT value FROM json_each({}))",
    "postgresql": "{} = ANY (ARRAY(SELECT json_array_elements_text(CAST({} AS json))))",
}


class Candidates(TypeDecorator[Any]):
    """Turns a parameter into a JSON array of its tokens, since it must remain one parameter."""

    impl = Text
    cache_ok = True

    def __init__(self, encrypted: Any, many: bool) -> None:
        super().__init__()
        self.encrypted, self.many = encrypted, many

    def process_bind_param(self, value: Any, dialect: Any) -> str:
        return json.dumps(self.encrypted.candidates(value if self.many else [value]))


class Search(ColumnElement[bool]):
    """The condition that a column holds one of several tokens.

    It is a class of its own so that the ORM cannot evaluate it in Python, where it would compare an
    object's plain value with the tokens.
    """

    inherit_cache = True
    type = Boolean()
    # Otherwise SQLite is given `(…) = 1`, and uses no index.
    _is_implicitly_boolean = True
    _traverse_internals = [  # noqa: RUF012
        ("column", InternalTraversal.dp_clauseelement),
        ("operand", InternalTraversal.dp_clauseelement),
        ("is_parameter", InternalTraversal.dp_boolean),
    ]

    def __init__(
        self, column: ColumnElement[Any], operand: ColumnElement[Any], *, is_parameter: bool
    ) -> None:
        self.column, self.operand, self.is_parameter = column, operand, is_parameter
        # These tell a SELECT that it belongs to the ORM.
        self._propagate_attrs = column._propagate_attrs

    @property
    def _from_objects(self) -> list[Any]:
        return self.column._from_objects

    def __bool__(self) -> bool:
        """Python calls this on the result of `==` when it evaluates `"text" in columns`."""
        return False


def search_values(column: ColumnElement[Any], candidates: Callable[[], list[Any]]) -> Search:
    tokens = bindparam(None, callable_=candidates, type_=Text(), expanding=True)
    return Search(column, tokens, is_parameter=False)


def search_parameter(
    column: ColumnElement[Any], parameter: BindParameter[Any], *, many: bool
) -> Search:
    """For a value that comes later: by name, in executemany, or from a lambda statement."""
    return Search(column, type_coerce(parameter, Candidates(column.type, many)), is_parameter=True)


@compiles(Search)
def _compile(search: Search, compiler: Any, **options: Any) -> str:
    operand: Any = search.operand
    if not search.is_parameter:
        return f"({compiler.process(type_coerce(search.column, Text()).in_(operand), **options)})"

    dialect = compiler.dialect.name
    # `str(statement)` has the default dialect.
    template = JSON_ARRAY_SEARCHES.get("sqlite" if dialect == "default" else dialect)
    if not template:
        raise CompileError(
            f"on {dialect}, an encrypted column can be compared with values, not with bindparam()"
        )
    parameter = operand.clause._with_binary_element_type(operand.type)
    parameter.expanding = False
    parts = (compiler.process(part, **options) for part in (search.column, parameter))
    return f"({template.format(*parts)})"
