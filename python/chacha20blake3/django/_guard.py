"""Refuses a query that would compute with tokens, sort them, or compare them with each other.

A field is asked about its own lookups, but never hears of `Length("email")`, `name=F("email")` or
`order_by("email")`. So a query is read once, when an encrypted column is compiled in it.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from django.core.exceptions import FieldError
from django.db.models import Count, F, Subquery
from django.db.models.expressions import Col, ColPairs, Ref
from django.db.models.lookups import IsNull
from django.db.models.sql import InsertQuery, Query, UpdateQuery
from django.db.models.sql.compiler import SQLCompiler

from ._queries import CHOICES, Search, Stored, encryption_of


class EncryptedCol(Col):
    """A reference to an encrypted column, which checks the query that it is compiled in."""

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        check_query(compiler)
        return super().as_sql(compiler, connection)


def _before(owner: type, name: str, check: Callable[..., None]) -> None:
    method = getattr(owner, name)

    @wraps(method)
    def checked(*args: Any, **kwargs: Any) -> Any:
        check(*args, **kwargs)
        return method(*args, **kwargs)

    setattr(owner, name, checked)


def _check_user_of_subquery(query: Any, compiler: Any, connection: Any) -> None:
    if field := _encrypted_source(query):
        if isinstance(compiler.query, InsertQuery):
            raise FieldError(f"{field} is encrypted, so SQL cannot copy it")
        check_query(compiler)


def _check_combination(compiler: Any, *_: Any, **__: Any) -> None:
    queries = compiler.query.combined_queries
    first, *others = ([*filter(None, map(_encrypted_source, _selected(x)))] for x in queries)
    if first or any(others):
        check_query(compiler)
    # Django decrypts the columns of a combined query according to its first query, so the others
    # must match that one.
    for fields in others:
        if len(fields) > len(first) and not queries[0].default_cols:
            raise FieldError(
                f"{fields[0]} is encrypted, so it cannot be combined with a plain field"
            )


# A column in a nested query cannot see the query around it, and Django has no hook for that.
_before(Query, "as_sql", _check_user_of_subquery)
_before(SQLCompiler, "get_combinator_sql", _check_combination)


def check_query(compiler: Any) -> None:
    if getattr(compiler, "checked_encrypted_columns", False):
        return
    compiler.checked_encrypted_columns = True
    query = compiler.query
    for expression in *_conditions(query), *query.annotations.values(), *_orderings(compiler):
        _check(expression)
    _check_equalities(query)
    if isinstance(query, UpdateQuery):
        _check_update(query)


def _check_update(query: Any) -> None:
    for field, _, value in query.values:
        # Django has not yet resolved a value that belongs in the table of a parent model.
        if hasattr(value, "resolve_expression"):
            value = value.resolve_expression(query, allow_joins=False, for_save=True)
        if encryption_of(field):
            _check(value, CHOICES)
        elif source := _encrypted_source(value):
            raise FieldError(f"{source} is encrypted, so SQL cannot copy it to {field}")
        else:
            _check(value)


def _conditions(query: Any) -> Iterator[Any]:
    yield query.where
    for join in query.alias_map.values():
        if join.filtered_relation:
            yield join.filtered_relation.resolved_condition


def _orderings(compiler: Any) -> list[Any]:
    query = compiler.query
    if not (query.order_by or (query.model and query.model._meta.ordering)):
        return []
    # Resolving a name can add a join, so this works on a copy.
    copy = query.clone()
    pairs = copy.get_compiler(connection=compiler.connection)._order_by_pairs()
    return [ordering.resolve_expression(copy) for ordering, _ in pairs]


def _check(node: Any, also_allowed: tuple[type, ...] = ()) -> None:
    allowed = (
        isinstance(node, (Search, IsNull, Stored, Ref, *also_allowed))
        or type(node) is Subquery
        or (isinstance(node, Count) and not node.distinct)  # type: ignore[attr-defined]
    )
    for operand in _operands(node):
        if not allowed and (field := _encrypted_source(operand)):
            raise FieldError(f"{field} is encrypted, so {type(node).__name__} cannot work on it")
        # The condition of a `When` is an ordinary filter.
        _check(operand, also_allowed if isinstance(operand, CHOICES) else ())


def _check_equalities(query: Any) -> None:
    if query.distinct_fields:
        copy = query.clone()
        _check_equality(copy, [F(name).resolve_expression(copy) for name in query.distinct_fields])
    elif query.distinct:
        _check_equality(query, _selected(query))
    if query.group_by is not None:
        groups = () if query.group_by is True else query.group_by
        _check_equality(query, [*groups, *_selected(query)])
    if query.combinator and not query.combinator_all:
        for each in query, *query.combined_queries:
            _check_equality(each, _selected(each))


def _check_equality(query: Any, compared: list[Any]) -> None:
    """Refuses to group or deduplicate by an encrypted column, unless by a primary key too.

    Equal values can have different tokens, so the database would keep them apart. That does no harm
    if a primary key keeps the rows apart anyway.
    """
    columns = [column for node in compared for column in _columns(node)]
    known = {(column.alias, column.target) for column in columns}

    def is_one_row(alias: str, model: Any) -> bool:
        if all((alias, field) in known for field in model._meta.pk_fields):
            return True
        join = query.alias_map.get(alias)
        link: Any = getattr(join, "join_field", None)
        if link is None or not (link.many_to_one or link.one_to_one):
            return False
        return (join.parent_alias, link) in known or is_one_row(join.parent_alias, link.model)

    for node in compared:
        if field := _encrypted_source(node):
            # The value of a subquery belongs to a row of the query's own table.
            own = [(x.alias, x.target.model) for x in _columns(node)]
            if not is_one_row(*(own[0] if own else (_first_alias(query), query.model))):
                raise FieldError(
                    f"{field} is encrypted, so the database cannot tell which of its values are "
                    "equal: load the rows, or add its model's primary key"
                )


def _selected(query: Any) -> list[Any]:
    keys = query.model._meta.pk_fields if query.default_cols and query.model else ()
    own = (Col(_first_alias(query), field) for field in keys)
    return [*own, *query.select, *query.annotation_select.values()]


def _first_alias(query: Any) -> Any:
    """Django's own `base_table` would remember the answer for a query that has no table yet."""
    return next(iter(query.alias_map), None)


def _columns(node: Any) -> list[Any]:
    if isinstance(node, Ref):
        return _columns(*node.get_source_expressions())
    if isinstance(node, ColPairs):
        return list(node.get_cols())
    return [node] if isinstance(node, Col) else []


def _operands(node: Any) -> Iterator[Any]:
    """The expressions inside `node`. A subquery is skipped: it is checked as it is compiled."""
    if hasattr(node, "get_source_expressions") and not isinstance(node, Query):
        yield from node.get_source_expressions()


def _encrypted_source(node: Any) -> Any:
    """The encrypted field whose tokens `node` gives, if there is one."""
    if isinstance(node, Ref):
        return _encrypted_source(*node.get_source_expressions())
    if isinstance(node, Subquery):
        return _encrypted_source(node.query)
    if isinstance(node, Query):
        selected = *node.select, *node.annotation_select.values()
        return next(filter(None, map(_encrypted_source, selected)), None)
    return node.target if isinstance(node, EncryptedCol) else None
