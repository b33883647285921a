"""The fields. A model holds plain values; they are tokens only on their way to the database."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from django.core.checks import CheckMessage
from django.core.exceptions import FieldError
from django.db import models

from .._columns import BINARY, TEXT, Codec, Column, json_codec
from . import _settings
from ._checks import check_field
from ._guard import EncryptedCol, check_query
from ._loading import Converter
from ._queries import LOOKUPS, sealed_expression

if TYPE_CHECKING:
    # Django's fields are generic only in their stubs.
    Field = models.Field[Any, Any]
    TextField = models.TextField[Any, Any]
    BinaryField = models.BinaryField[Any, Any]
    JSONField = models.JSONField[Any, Any]
else:
    from django.db.models import BinaryField, Field, JSONField, TextField


class EncryptedField(Field):
    """Comes before one of Django's fields, which keeps its forms, validation and serialisation."""

    def __init__(
        self,
        *args: Any,
        deterministic: bool = False,
        aad: str | bytes = "",
        read_plaintext: bool = False,
        read_fernet: bool = False,
        **kwargs: Any,
    ) -> None:
        if not isinstance(read_fernet, bool):
            # Anything else would be written into migrations.
            raise TypeError(f"read_fernet is True or False; keys go in settings.{_settings.FERNET}")
        super().__init__(*args, **kwargs)
        if self.has_db_default():
            raise ValueError("the database cannot encrypt a db_default: use default")
        self._options = {
            "deterministic": deterministic,
            "aad": aad,
            "read_plaintext": read_plaintext,
            "read_fernet": read_fernet,
        }
        self.encryption = Column(
            self._codec(),
            _settings.keyring,
            aad=aad,
            deterministic=deterministic,
            read_plaintext=read_plaintext,
            fernet=_settings.fernet if read_fernet else None,
        )

    def _codec(self) -> Codec:
        raise NotImplementedError

    @property
    def non_db_attrs(self) -> tuple[str, ...]:  # type: ignore[override]
        """Changing one of our options needs no SQL."""
        return (*super().non_db_attrs, *self._options)

    def deconstruct(self) -> Any:
        name, path, args, kwargs = super().deconstruct()
        kwargs |= {option: value for option, value in self._options.items() if value}
        return name, path.replace(__name__, "chacha20blake3.django"), args, kwargs

    def check(self, **kwargs: Any) -> list[CheckMessage]:
        return [*super().check(**kwargs), *check_field(self)]

    # The column is text, whatever the value. `get_internal_type` still names the kind of value,
    # because serialisers and the defaults of migrations go by it.

    def db_type(self, connection: Any) -> str | None:
        return models.TextField().db_type(connection)

    def cast_db_type(self, connection: Any) -> str | None:
        return models.TextField().cast_db_type(connection)

    def db_check(self, connection: Any) -> None:
        return None

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str | None:
        return self.encryption.seal(value if prepared else self.get_prep_value(value))

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if hasattr(value, "as_sql"):
            return sealed_expression(self, value, connection)
        return self.get_db_prep_value(value, connection)

    def get_db_converters(self, connection: Any) -> list[Any]:
        return [Converter(self.encryption)]

    def select_format(self, compiler: Any, sql: str, params: Any) -> Any:
        # An aggregate over a slice or a DISTINCT reaches the column only by an alias.
        check_query(compiler)
        return sql, params

    def get_col(self, alias: str, output_field: Any = None) -> EncryptedCol:
        if alias == self.model._meta.db_table and output_field in (None, self):
            return self.cached_col
        return EncryptedCol(alias, self, output_field)

    @cached_property
    def cached_col(self) -> EncryptedCol:
        return EncryptedCol(self.model._meta.db_table, self)

    def get_lookup(self, lookup_name: str) -> Any:
        return LOOKUPS.get(lookup_name)

    def get_transform(self, lookup_name: str) -> NoReturn:
        """Django asks here about every name that is not one of our lookups."""
        raise FieldError(
            f"{self} is encrypted, so '{lookup_name}' cannot work on it. It allows 'isnull', and "
            "if it is deterministic, 'exact' and 'in'"
        )


class EncryptedTextField(EncryptedField, TextField):
    """A `TextField` that is stored as a token.

    With `deterministic`, it can be searched for equal values, and shows which rows are equal.
    A token opens only in a field with the same `aad`. `read_plaintext` and `read_fernet` keep
    older values readable until the table has been resealed.
    """

    def _codec(self) -> Codec:
        return TEXT


class EncryptedBinaryField(EncryptedField, BinaryField):
    """A `BinaryField` that is stored as a token, with the options of `EncryptedTextField`."""

    def _codec(self) -> Codec:
        return BINARY

    # MySQL would mark the token as binary. Django 6.1 replaced the first method with the second.

    def get_placeholder(self, value: Any, compiler: Any, connection: Any) -> str:
        return "%s"

    def get_placeholder_sql(self, value: Any, compiler: Any, connection: Any) -> Any:
        return compiler.compile(value) if hasattr(value, "as_sql") else ("%s", (value,))


class EncryptedJSONField(EncryptedField, JSONField):
    """A `JSONField` that is stored as one token. It cannot be deterministic."""

    def _codec(self) -> Codec:
        return json_codec(self.encoder, self.decoder)
