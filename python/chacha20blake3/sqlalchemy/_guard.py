"""Refuses a statement that would store plaintext in an encrypted column, or compute with tokens.

SQLAlchemy asks a type about its own operators, but not about `func.lower(email)`, `name == email`
or `values(email=name)`. So each compiled statement is read once, before it is first sent.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa
from sqlalchemy.exc import InvalidRequestError
from sqlalchemy.schema import CreateIndex, CreateTable
from sqlalchemy.sql import elements, operators
from sqlalchemy.sql.dml import ValuesBase
from sqlalchemy.sql.functions import count

from ._search import Candidates, Search
from ._type import NULL_TESTS, TABLE_NAMES, check_column, encryption_of

# These name or pass on a column, and compute nothing. `type_coerce` is the way to see its tokens.
HARMLESS = (
    Search,
    count,
    sa.ColumnClause,
    sa.Label,
    sa.ScalarSelect,
    sa.TypeCoerce,
    elements.Grouping,
)

_checked: WeakSet[Any] = WeakSet()


def check_execution(
    _connection: Any, _cursor: Any, _sql: str, _parameters: Any, context: Any, _many: bool
) -> None:
    compiled = getattr(context, "compiled", None)
    if compiled is None or compiled in _checked:
        return
    statement = compiled.statement
    if isinstance(statement, CreateTable):
        _check_table(statement.element)
    elif isinstance(statement, CreateIndex):
        _check_index(statement.element)
    elif not context.isddl:
        # The ORM rewrites a statement, and adds to it the expressions of its mappings.
        for node in _nodes([statement, getattr(compiled.compile_state, "statement", statement)]):
            _check_node(node)
        _check_parameters(compiled.bind_names)
    _checked.add(compiled)


def hide_plain_parameters(context: Any) -> None:
    """Hides the parameters in an error that arose before they were encrypted."""
    error = context.sqlalchemy_exception
    if error is not None and context.execution_context is None:
        error.hide_parameters |= any(name in (error.statement or "") for name in TABLE_NAMES.copy())


def _nodes(roots: Iterable[Any]) -> Iterator[Any]:
    pending, seen = list(roots), {}
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen[id(node)] = node
            yield node
            pending += node.get_children()


def _check_table(table: Any) -> None:
    for column in table.columns:
        if isinstance(column, sa.Column) and isinstance(column.table, sa.Table):
            check_column(column)


def _check_index(index: sa.Index) -> None:
    _check_table(index.table)
    conditions = [options.get("where") for options in index.dialect_options.values()]
    parts = (x for x in (*index.expressions, *conditions) if isinstance(x, sa.ClauseElement))
    for node in _nodes(parts):
        _check_node(node)
        if isinstance(node, Search):
            raise InvalidRequestError(f"an index cannot search {node.column}: its tokens change")


def _check_node(node: Any) -> None:
    _refuse_encrypted(_conditions(node), "a test of its truth")
    if isinstance(node, ValuesBase):
        _check_table(node.table)
        for column, value, takes_type in _assignments(node):
            _check_assignment(column, value, takes_type)
    elif isinstance(node, (sa.Select, sa.CompoundSelect)):
        _refuse_encrypted(_terms(node, node._order_by_clauses), "ORDER BY")
        for compared in _comparisons(node):
            _check_equality(list(compared))
        if isinstance(node, sa.CompoundSelect):
            _check_combination(node)
    elif isinstance(node, sa.ColumnElement) and not _is_harmless(node):
        _refuse_encrypted(node.get_children(), "this SQL expression")


def _conditions(node: Any) -> Iterable[Any]:
    if isinstance(node, sa.Select):
        return *node._where_criteria, *node._having_criteria
    if isinstance(node, (sa.Update, sa.Delete)):
        return node._where_criteria
    return [node.onclause] if isinstance(node, sa.Join) else []


def _terms(select: Any, clauses: Iterable[Any]) -> Iterator[Any]:
    """The expressions that a clause of `select` lists or names."""
    for term in clauses:
        if isinstance(term, elements.ClauseList):
            yield from _terms(select, term.clauses)
        elif isinstance(term, (sa.UnaryExpression, elements._label_reference)):
            yield from _terms(select, [term.element])
        elif isinstance(term, elements._textual_label_reference):
            yield _column_named(term.element, select)
        else:
            yield term


def _comparisons(select: Any) -> Iterator[Iterable[Any]]:
    """Each list of expressions by which the database would decide that two rows are equal."""
    yield _terms(select, select._group_by_clauses)
    if isinstance(select, sa.CompoundSelect):
        if select.keyword.value != "UNION ALL":
            yield from (each.selected_columns for each in _selects(select))
    else:
        # From SQLAlchemy 2.1, DISTINCT ON can also be a clause of its own.
        owners = select, getattr(select, "_pre_columns_clause", None)
        terms = [term for each in owners for term in getattr(each, "_distinct_on", ())]
        if terms or select._distinct:
            yield _terms(select, terms) if terms else select.selected_columns


def _check_equality(compared: list[Any]) -> None:
    """Refuses to group or deduplicate by an encrypted column, unless by a primary key too.

    Equal values can have different tokens, so the database would keep them apart. That does no harm
    if a primary key keeps the rows apart anyway.
    """
    known = {base for each in compared for base in getattr(each, "base_columns", ())}
    for term in filter(encryption_of, compared):
        for base in term.base_columns:
            # The value of a subquery has no table, so any key will do.
            table = getattr(base, "table", None)
            key = {x for x in known if x.primary_key} if table is None else set(table.primary_key)
            if not (key and key <= known):
                raise InvalidRequestError(
                    f"{term} is encrypted, so the database cannot tell which of its values are "
                    "equal: load the rows, or add its table's primary key"
                )


def _check_combination(select: Any) -> None:
    """Refuses an encrypted column under a plain one, since the first SELECT gives the types."""
    for first, *others in zip(*(each.selected_columns for each in _selects(select)), strict=False):
        if not encryption_of(first):
            _refuse_encrypted(others, "a combination with a plain column")


def _column_named(name: str, select: Any) -> Any:
    tables = getattr(select, "columns_clause_froms", ())
    scopes = select.selected_columns, *(table.columns for table in tables)
    return next((scope[name] for scope in scopes if name in scope), None)


def _is_harmless(node: Any) -> bool:
    if isinstance(node, sa.BinaryExpression):
        return node.operator in NULL_TESTS and isinstance(node.right, sa.Null)
    return isinstance(node, HARMLESS) or getattr(node, "operator", None) is operators.exists


def _refuse_encrypted(operands: Iterable[Any], user: str) -> None:
    for operand in operands:
        if isinstance(operand, (elements.Grouping, elements.ClauseList)):
            _refuse_encrypted(operand.get_children(), user)
        elif encryption_of(operand):
            raise InvalidRequestError(f"{operand} is encrypted, so {user} cannot work on it")


def _assignments(statement: Any) -> Iterator[tuple[Any, Any, bool]]:
    """Each column with its value, and whether a parameter there takes the column's type."""
    columns = statement.table.columns

    def resolved(pairs: Any, takes_type: bool) -> Iterator[tuple[Any, Any, bool]]:
        for key, value in pairs.items() if isinstance(pairs, Mapping) else pairs or ():
            yield columns.get(key) if isinstance(key, str) else key, value, takes_type

    yield from resolved(statement._values, True)
    yield from resolved(getattr(statement, "_ordered_values", None), True)
    for rows in statement._multi_values:
        for row in rows:
            pairs = row if isinstance(row, Mapping) else zip(columns, row, strict=False)
            yield from resolved(pairs, False)
    for select in _selects(statement.select):
        names, values = statement._select_names, list(select.selected_columns)
        if len(values) != len(names):
            # Part of it is SQL text, so any column might be given anything.
            values = [sa.text("*")] * len(names)
        yield from resolved(zip(names, values, strict=True), False)
    upserts = statement._post_values_clause
    for upsert in getattr(upserts, "clauses", [upserts]):
        # PostgreSQL and SQLite, then MySQL.
        yield from resolved(getattr(upsert, "update_values_to_set", None), True)
        yield from resolved(getattr(upsert, "update", None), True)


def _selects(select: Any) -> Iterator[Any]:
    if isinstance(select, sa.CompoundSelect):
        for each in select.selects:
            yield from _selects(each)
    elif select is not None:
        yield select


def _check_assignment(column: Any, value: Any, takes_type: bool) -> None:
    if hasattr(value, "__clause_element__"):
        value = value.__clause_element__()
    while isinstance(value, (sa.Label, elements.Grouping)):
        value = value.element
    if column is None or not isinstance(value, sa.ClauseElement) or isinstance(value, sa.Null):
        return
    target, source = encryption_of(column), encryption_of(value)
    if not target:
        if source:
            raise InvalidRequestError(f"{value} is encrypted, so SQL cannot copy it to {column}")
        return
    if isinstance(value, sa.BindParameter) and takes_type and value.type._isnull:
        return
    is_copy = isinstance(value, (sa.BindParameter, sa.ColumnClause, sa.ScalarSelect))
    if not (is_copy and source and target.can_copy(source)):
        raise InvalidRequestError(
            f"{column} is encrypted, so the database cannot compute its value: assign a plain value"
        )


def _check_parameters(names: Mapping[Any, str]) -> None:
    """Refuses a named parameter whose uses need different tokens, since it is converted once."""
    uses: dict[str, object] = {}
    for parameter, name in names.items():
        use: object = encryption_of(parameter)
        if isinstance(kind := parameter.type, Candidates):
            use = (kind.encrypted.encryption, kind.many)
        if uses.setdefault(name, use) != use:
            raise InvalidRequestError(
                f"bindparam({name!r}) is encrypted for one use, so it cannot serve another: "
                "give each its own name"
            )
