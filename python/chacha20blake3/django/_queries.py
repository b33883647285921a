"""What SQL may do with an encrypted column: search it, test it for NULL, and copy it."""

from typing import Any

from django.core.exceptions import FieldError
from django.db.models import Case, Func, JSONField, Lookup, TextField, Value, When
from django.db.models.expressions import Col
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import In, IsNull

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
    """Returns `expression` with its values sealed, or raises if it might not give a token."""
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
