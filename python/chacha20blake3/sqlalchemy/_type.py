"""The column type, and the operators that it allows."""

from collections.abc import Callable, Iterable
from functools import partial
from types import FunctionType
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, InvalidRequestError
from sqlalchemy.sql import coercions, operators, roles
from sqlalchemy.sql.elements import BindParameter, ClauseElement, Null
from sqlalchemy.sql.lambdas import PyWrapper
from sqlalchemy.types import TypeEngine, to_instance

from .._columns import Column, Fernet
from .._native import Keyring
from ._codecs import NO_DIALECT, codec_for, overrides, unwrap
from ._search import search_parameter, search_values

NULL_TESTS = (operators.is_, operators.is_not)
EQUALITIES = (operators.eq, operators.ne)
MEMBERSHIPS = (operators.in_op, operators.not_in_op)

# The names of the tables that have an encrypted column.
TABLE_NAMES: set[str] = set()


class Comparator(sa.TypeDecorator.Comparator[Any]):
    def operate(self, op: Any, *others: Any, **options: Any) -> Any:
        if op not in (*NULL_TESTS, *EQUALITIES, *MEMBERSHIPS):
            raise self._refusal(f"'{getattr(op, 'opstring', op.__name__)}' cannot work on it")
        other = _element(others[0])
        if op not in MEMBERSHIPS and (other is None or isinstance(other, Null)):
            return super().operate(op, None, **options)
        if op in NULL_TESTS:
            raise self._refusal("IS can only test it for NULL")
        if isinstance(other, ClauseElement) and not isinstance(other, BindParameter):
            # SQLAlchemy itself compares columns, to find one in a list. The guard refuses this
            # if it is ever executed.
            return super().operate(op, *others, **options)
        search = self._search(other, many=op in MEMBERSHIPS)
        return ~search if op in (operators.ne, operators.not_in_op) else search

    def reverse_operate(self, op: Any, other: Any, **options: Any) -> Any:
        raise self._refusal(f"'{op.__name__}' cannot work on it")

    def _search(self, other: Any, *, many: bool) -> sa.ColumnElement[bool]:
        kind = self.type
        if not isinstance(kind, Encrypted):
            raise self._refusal("a search needs Encrypted outside any TypeDecorator")
        if reason := kind.encryption.why_unsearchable:
            raise InvalidRequestError(f"{self.expr} cannot be searched: {reason}")
        if isinstance(other, BindParameter):
            return search_parameter(self.expr, other, many=many)
        if many and isinstance(other, (str, bytes)):
            raise ArgumentError("IN takes a list of values")
        values = list(other) if many else [other]
        if any(isinstance(_element(value), ClauseElement) for value in values):
            raise self._refusal("IN can hold only plain values")
        return search_values(self.expr, partial(kind.candidates, values))

    def _refusal(self, reason: str) -> InvalidRequestError:
        return InvalidRequestError(f"{self.expr} is encrypted, so {reason}")


def _element(operand: Any) -> Any:
    """What an ORM attribute or a lambda's variable stands for."""
    if isinstance(operand, PyWrapper):
        return coercions.expect(roles.ExpressionElementRole, operand)
    return operand.__clause_element__() if hasattr(operand, "__clause_element__") else operand


class Encrypted(sa.TypeDecorator[Any]):
    """Stores the values of another type as tokens, in a text column.

    `ring` is a `Keyring`, or a function that returns one and is called for every value. With
    `deterministic`, the column can be searched for equal values, and shows which rows are equal.
    A token opens only in a column with the same `aad`. `read_plaintext`, and a Fernet or a
    function that returns one as `read_fernet`, keep older values readable until `reseal` has run.
    """

    impl = sa.Text
    cache_ok = True
    comparator_factory = Comparator

    def __init__(
        self,
        wrapped: TypeEngine[Any] | type[TypeEngine[Any]],
        ring: Keyring | Callable[[], Keyring],
        *,
        deterministic: bool = False,
        aad: str | bytes = "",
        read_plaintext: bool = False,
        read_fernet: Fernet | Callable[[], Fernet] | None = None,
    ) -> None:
        super().__init__()
        if not (isinstance(ring, Keyring) or callable(ring)):
            raise TypeError("ring must be a Keyring, or a function that returns one")
        if read_fernet and not (callable(read_fernet) or hasattr(read_fernet, "decrypt")):
            raise TypeError("read_fernet must be a Fernet, or a function that returns one")
        self.wrapped = to_instance(wrapped)
        self.hashable = self.wrapped.hashable
        decorators, base = unwrap(self.wrapped)
        self._on_bind = [x for x in decorators if overrides(x, "process_bind_param")]
        self._on_result = [x for x in decorators[::-1] if overrides(x, "process_result_value")]
        self.encryption = Column(
            codec_for(base),
            _as_function(ring),
            aad=aad,
            deterministic=deterministic,
            read_plaintext=read_plaintext,
            fernet=_as_function(read_fernet) if read_fernet else None,
        )
        # Alembic writes a type as its module and its repr, and imports nothing for it. This makes
        # a migration say `sa.Text()`, which is all that the database knows, and needs no key.
        self.__module__ = "sa"

    def __repr__(self) -> str:
        return "Text()"

    @property
    def python_type(self) -> type[Any]:
        return self.wrapped.python_type

    @property
    def _static_cache_key(self) -> tuple[Any, ...]:
        """SQLAlchemy's own cache key omits keyword arguments, so it would mix up `aad`s."""
        return type(self), self.encryption

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return self.encryption.seal(self._converted(value) if self._on_bind else value)

    def result_processor(self, dialect: Any, coltype: Any) -> Callable[[Any], Any]:
        open_value = self.encryption.opener()

        def open_and_convert(stored: Any) -> Any:
            value = open_value(stored)
            for decorator in self._on_result:
                value = decorator.process_result_value(value, NO_DIALECT)
            return value

        return open_and_convert if self._on_result else open_value

    def candidates(self, values: Iterable[Any]) -> list[str | None]:
        """Everything that a row with one of these values might store."""
        return self.encryption.candidates(map(self._converted, values))

    def _converted(self, value: Any) -> Any:
        for decorator in self._on_bind:
            value = decorator.process_bind_param(value, NO_DIALECT)
        return value

    def _set_parent(self, parent: Any, outer: bool = False, **options: Any) -> None:
        """Checks the column as soon as it is in a table, before Alembic can copy a fault."""
        super()._set_parent(parent, outer, **options)
        if isinstance(parent, sa.Column):
            parent._on_table_attach(lambda column, _table: check_column(column))

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        column = self.encryption
        for source in filter(None, (column.ring, column.fernet)):
            # Pickle writes a function as its name. Any other object might bring its keys along.
            function = getattr(source, "__wrapped__", source)
            if not isinstance(function, FunctionType) or "<" in function.__qualname__:
                raise TypeError("to pickle Encrypted, give it its keys as a module's function")
        build = partial(
            type(self),
            deterministic=column.deterministic,
            aad=column.aad,
            read_plaintext=column.read_plaintext,
            read_fernet=column.fernet,
        )
        return build, (self.wrapped, column.ring)


def _as_function(source: Any) -> Any:
    return source if callable(source) else lambda: source


def encryption_of(element: Any) -> Column | None:
    """The settings of an expression that gives tokens, beneath any decorators."""
    kind = getattr(element, "type", None)
    while isinstance(kind, sa.TypeDecorator):
        if isinstance(kind, Encrypted):
            return kind.encryption
        kind = kind.impl_instance
    return None


def check_column(column: sa.Column[Any]) -> None:
    """Raises if the table asks the database for something that it cannot do with tokens."""
    encryption = encryption_of(column)
    if not encryption:
        return
    TABLE_NAMES.add(column.table.name)
    name = f"{column.table.name}.{column.name}"
    if column.primary_key or column.foreign_keys:
        raise ArgumentError(f"{name} is encrypted, so it cannot be a primary or a foreign key")
    in_sql = (each for each in (column.default, column.onupdate) if each and each.is_clause_element)
    if column.server_default or column.server_onupdate or any(in_sql):
        raise ArgumentError(f"{name} is encrypted, so its default must come from Python")
    if (reason := encryption.why_unsearchable) and _is_unique(column):
        raise ArgumentError(f"{name} cannot be unique: {reason}")


def _is_unique(column: sa.Column[Any]) -> bool:
    table = column.table
    uniques: list[Any] = [
        *(each for each in table.constraints if isinstance(each, sa.UniqueConstraint)),
        *(each for each in table.indexes if each.unique),
    ]
    return bool(column.unique) or any(each.columns.contains_column(column) for each in uniques)
