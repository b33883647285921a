"""The bytes of each type's values. No dialect has a say, so a table can move between databases."""

import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from sqlalchemy import types
from sqlalchemy.engine.default import DefaultDialect

from .._columns import BINARY, TEXT, Codec, json_codec

NO_DIALECT = DefaultDialect()


def _spelled(
    name: str, spell: Callable[[Any], str], parse: Callable[[str], Any], **traits: bool
) -> Codec:
    """A codec whose bytes are text."""
    return Codec(
        name, lambda value: spell(value).encode(), lambda data: parse(data.decode()), **traits
    )


def _expect(value: Any, kind: type, but_not: type | tuple[()] = ()) -> Any:
    if not isinstance(value, kind) or isinstance(value, but_not):
        raise TypeError(f"this encrypted column takes {kind.__name__}, not {type(value).__name__}")
    return value


def _spell_datetime(value: datetime) -> str:
    """Equal moments get equal bytes, whatever their zones."""
    is_aware = _expect(value, datetime).utcoffset() is not None
    return (value.astimezone(UTC) if is_aware else value).isoformat()


def _spell_boolean(value: object) -> str:
    if value not in (True, False):
        raise TypeError(f"this encrypted column takes bool, not {type(value).__name__}")
    return "true" if value else "false"


def _spell_uuid(value: UUID | str) -> str:
    return str(UUID(value) if isinstance(value, str) else _expect(value, UUID))


def _enum(kind: Any) -> Codec:
    """Stores the same word as a plain column does."""
    to_word = kind.bind_processor(NO_DIALECT)
    from_word = kind.result_processor(NO_DIALECT, None)

    def spell(value: object) -> str:
        word: str = to_word(value)
        from_word(word)  # The database cannot refuse an unknown word, so this does.
        return word

    return _spelled("enum", spell, from_word)


_JSON = json_codec()
JSON = Codec(
    _JSON.name,
    lambda value: _JSON.encode(None if value is types.JSON.NULL else value),
    _JSON.decode,
    canonical=False,
)
INTEGER = _spelled("whole number", lambda value: str(int(operator.index(value))), int)
DECIMAL = _spelled("decimal", lambda value: str(Decimal(str(value))), Decimal, canonical=False)
FLOAT = _spelled("float", lambda x: repr(float(x)), float, canonical=False, survives_as_text=False)
DATE = _spelled("date", lambda x: _expect(x, date, datetime).isoformat(), date.fromisoformat)
DATETIME = _spelled("datetime", _spell_datetime, datetime.fromisoformat, survives_as_text=False)
TIME = _spelled("time", lambda x: _expect(x, time).isoformat(), time.fromisoformat, canonical=False)
BOOLEAN = _spelled(
    "boolean", _spell_boolean, {"true": True, "false": False}.__getitem__, survives_as_text=False
)
UUID_OBJECT = _spelled("UUID", _spell_uuid, UUID, survives_as_text=False)
UUID_TEXT = _spelled("UUID", _spell_uuid, lambda text: str(UUID(text)), survives_as_text=False)


def codec_for(kind: types.TypeEngine[Any]) -> Codec:
    match kind:
        case types.Enum():
            return _enum(kind)
        # A dialect's SET type is a subclass of String that has `values`, and does not hold text.
        case types.String() if not hasattr(kind, "values"):
            return TEXT
        case types.LargeBinary() | types.BINARY() | types.VARBINARY():
            return BINARY
        case types.JSON():
            return JSON
        case types.Boolean():
            return BOOLEAN
        case types.Integer():
            return INTEGER
        case types.Float() | types.Numeric():
            return DECIMAL if kind.asdecimal else FLOAT
        case types.Date():
            return DATE
        case types.DateTime():
            return DATETIME
        case types.Time():
            return TIME
        case types.Uuid():
            return UUID_OBJECT if kind.as_uuid else UUID_TEXT
    raise TypeError(
        f"Encrypted cannot wrap {type(kind).__name__}. It takes strings, binary, JSON, booleans, "
        "numbers, dates, times, enums, UUIDs, and a TypeDecorator that converts to one of those"
    )


def unwrap(kind: types.TypeEngine[Any]) -> tuple[list[Any], types.TypeEngine[Any]]:
    """The user's decorators, outermost first, and the type beneath them."""
    decorators = []
    # One with processors of its own, such as Interval, depends on the dialect.
    while isinstance(kind, types.TypeDecorator) and not (
        overrides(kind, "bind_processor") or overrides(kind, "result_processor")
    ):
        decorators.append(kind)
        kind = kind.load_dialect_impl(NO_DIALECT)
    return decorators, kind


def overrides(decorator: object, method: str) -> bool:
    return getattr(type(decorator), method) is not getattr(types.TypeDecorator, method)
