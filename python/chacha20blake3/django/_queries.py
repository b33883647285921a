"""What SQL may do with an encrypted column: search it, test it for NULL, and copy it."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import FieldError
from django.db.models import Case, Count, Func, JSONField, Lookup, Subquery, TextField, Value, When
from django.db.models.expressions import Col, OrderBy, Ref
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import In, IsNull
from django.db.models.sql import Query, UpdateQuery

from .._columns import Column


def encryption_of(field: object) -> Column | None:
    found = getattr(field, "encryption", None)
    return found if isinstance(found, Column) else None


class Stored(Func):
    """A column as the database holds it."""

    template = "%(expressions)s"
    output_field = TextField()


class Token(Value):
    """A value that is sealed already."""

    def __init__(self, value: str | None) -> None:
        super().__init__(value, TextField())


class Search(Lookup):
    """Matches whatever a row with one of the values might store, under any key."""

    def prepare(self, value: Any) -> Any:
        field = self.lhs.output_field
        if reason := field.encryption.why_unsearchable:
            raise FieldError(f"{field} cannot be searched: {reason}")
        if isinstance(value, Value):
            value = value.value
        if hasattr(value, "resolve_expression"):
            raise FieldError(f"{field} is encrypted, so it can be compared only with plain values")
        return field.get_prep_value(value)

    def values(self) -> list[Any]:
        raise NotImplementedError

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        candidates = self.lhs.output_field.encryption.candidates(self.values())
        return compiler.compile(In(Stored(self.lhs), candidates))


class SearchOne(Search):
    lookup_name = "exact"

    def get_prep_lookup(self) -> Any:
        # Django turns a comparison with None into IS NULL, which any column allows.
        return None if self.rhs is None else self.prepare(self.rhs)

    def values(self) -> list[Any]:
        return [self.rhs]


class SearchMany(Search):
    lookup_name = "in"

    def get_prep_lookup(self) -> Any:
        values = [self.rhs] if hasattr(self.rhs, "resolve_expression") else self.rhs
        return [self.prepare(value) for value in values]

    def values(self) -> list[Any]:
        return list(self.rhs)


LOOKUPS = {"exact": SearchOne, "in": SearchMany, "isnull": IsNull}
# These give one of their operands unchanged. `bulk_update` is built from the first three.
CHOICES = (Case, When, Cast, Coalesce)


def sealed_expression(field: Any, expression: Any, connection: Any) -> Any:
    """`expression` with its values sealed. It raises if the result could be anything else."""
    if isinstance(expression, Token):
        return expression
    if isinstance(expression, Value):
        if _is_json_null(expression) and isinstance(field, JSONField):
            return Token(field.encryption.seal_data(b"null"))  # type: ignore[attr-defined]
        return Token(field.get_db_prep_value(expression.value, connection))
    if isinstance(expression, Col):
        source = encryption_of(expression.target)
        if source and field.encryption.can_copy(source):
            return expression
    elif isinstance(expression, When):
        when = expression.copy()
        when.result = sealed_expression(field, when.result, connection)
        return when
    elif type(expression) in CHOICES:
        parts = expression.get_source_expressions()
        choice = expression.copy()
        choice.set_source_expressions([sealed_expression(field, x, connection) for x in parts])
        choice.output_field = TextField()
        return choice
    raise FieldError(
        f"{field} is encrypted, so the database cannot compute its value: assign a plain value"
    )


def _is_json_null(value: Value) -> bool:
    """Django writes JSON's null as `Value(None, JSONField())`."""
    kind = vars(value).get("output_field")
    return value.value is None and isinstance(kind, JSONField) and not encryption_of(kind)


class EncryptedCol(Col):
    """A reference to an encrypted column, which checks the query that it is compiled in.

    A field is asked about its own lookups, but never hears of `Length("email")` or
    `name=F("email")`, and those would quietly work on the tokens.
    """

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        check_query(compiler)
        return super().as_sql(compiler, connection)


def check_query(compiler: Any) -> None:
    if getattr(compiler, "checked_encrypted_columns", False):
        return
    compiler.checked_encrypted_columns = True
    query = compiler.query
    # A nested query cannot see what uses it, but one of many rows can only be serving IN.
    is_nested = query.subquery and query.alias_prefix != Query.alias_prefix
    if is_nested and not query.has_limit_one() and (source := _encrypted_source(query)):
        raise FieldError(
            f"{source} is encrypted, so a subquery can give only one value of it, with [:1]"
        )
    for expression in query.where, *query.annotations.values():
        _check(expression)
    if isinstance(query, UpdateQuery):
        for field, _, value in query.values:  # type: ignore[attr-defined]
            if encryption_of(field):
                _check(value, CHOICES)
            elif source := _encrypted_source(value):
                raise FieldError(f"{source} is encrypted, so SQL cannot copy it to {field}")
            else:
                _check(value)


def _check(node: Any, also_allowed: tuple[type, ...] = ()) -> None:
    allowed = isinstance(node, (Search, IsNull, Stored, Ref, OrderBy, Subquery, *also_allowed)) or (
        isinstance(node, Count) and not node.distinct  # type: ignore[attr-defined]
    )
    for operand in _operands(node):
        if not allowed and (field := _encrypted_source(operand)):
            raise FieldError(f"{field} is encrypted, so {type(node).__name__} cannot work on it")
        # The condition of a `When` is an ordinary filter.
        _check(operand, also_allowed if isinstance(operand, CHOICES) else ())


def _operands(node: Any) -> Iterator[Any]:
    """A subquery has none, since it is checked when it is compiled."""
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
