"""How one column's values become tokens, and how what it stores becomes values again."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .._native import DecryptionError, Keyring

TOKEN_PREFIX = "ccb3."
# Every Fernet value starts with this: its version and the high bytes of its timestamp.
FERNET_PREFIX = "gAAAAA"
# Fernet inside JSON, or as PostgreSQL spells a binary column that was changed to text.
WRAPPED_FERNET = re.compile(rf'"{FERNET_PREFIX}[\w-]{{90}}|^\\x{FERNET_PREFIX.encode().hex()}')


class Fernet(Protocol):
    """`Fernet` or `MultiFernet` from the cryptography package."""

    def decrypt(self, token: bytes, /) -> bytes: ...


@dataclass(frozen=True)
class Codec:
    """Turns one kind of value into bytes and back, in the same way on every database."""

    name: str
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    # Whether equal values always have equal bytes, as a search needs.
    canonical: bool = True
    # Whether old plaintext can be read with this codec. It can if every database gives these same
    # bytes when a plain column is changed to text.
    survives_as_text: bool = True


def _encode_text(value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"this encrypted column takes str, not {type(value).__name__}")
    return value.encode()


TEXT = Codec("text", _encode_text, bytes.decode)
BINARY = Codec("binary", lambda value: bytes(memoryview(value)), bytes, survives_as_text=False)


def json_codec(
    encoder: type[json.JSONEncoder] | None = None, decoder: type[json.JSONDecoder] | None = None
) -> Codec:
    def encode(value: object) -> bytes:
        text = json.dumps(
            value, cls=encoder, ensure_ascii=False, allow_nan=False, separators=(",", ":")
        )
        # This handler writes a lone surrogate as JSON's own escape for it.
        return text.encode(errors="backslashreplace")

    def decode(data: bytes) -> object:
        return json.loads(data.decode(), cls=decoder)

    return Codec("JSON", encode, decode, canonical=False)


class Column:
    """The settings of an encrypted column. It asks for its keys each time that it needs them."""

    def __init__(
        self,
        codec: Codec,
        ring: Callable[[], Keyring],
        *,
        aad: str | bytes,
        deterministic: bool,
        read_plaintext: bool,
        fernet: Callable[[], Fernet] | None,
    ) -> None:
        if deterministic and not codec.canonical:
            raise ValueError(
                f"a {codec.name} column cannot be deterministic: equal values can be written in "
                "different ways, so a search would miss rows"
            )
        if read_plaintext and not codec.survives_as_text:
            raise ValueError(
                f"a {codec.name} column cannot use read_plaintext, because each database turns "
                "such values into different text: add an encrypted column and copy them to it"
            )
        self.codec = codec
        self.ring = ring
        self.aad = aad.encode() if isinstance(aad, str) else bytes(memoryview(aad))
        self.deterministic = deterministic
        self.read_plaintext = read_plaintext
        self.fernet = fernet

    def seal(self, value: object) -> str | None:
        return None if value is None else self.seal_data(self.codec.encode(value))

    def seal_data(self, data: bytes) -> str:
        return self.ring().seal_token(data, self.aad, deterministic=self.deterministic)

    def opener(self) -> Callable[[Any], Any]:
        """Returns a function that turns what is stored into its value.

        It runs for every row, so it is a closure that makes as few Python calls as it can.
        """
        ring, aad, decode = self.ring, self.aad, self.codec.decode

        def open_value(stored: Any) -> Any:
            if stored is None:
                return None
            try:
                return decode(ring().open_token(stored, aad))
            except (DecryptionError, TypeError):
                if _claims_to_be_token(stored):
                    raise
            return decode(self._open_older(stored))

        return open_value

    def open_many(self, stored: Sequence[Any]) -> list[Any]:
        """The values of several rows, which the core opens side by side."""
        tokens = [each for each in stored if each is not None] if None in stored else stored
        try:
            data = self.ring().open_token_many(tokens, self.aad) if tokens else []
        except (DecryptionError, TypeError):
            data = None
        if data is None:
            # Some value is not a token or does not open. Opening them one at a time reads a value
            # from before a migration, and raises the right error for a bad one.
            return list(map(self.opener(), stored))
        values = map(self.codec.decode, data)
        if tokens is stored:
            return list(values)
        return [None if each is None else next(values) for each in stored]

    @property
    def why_unsearchable(self) -> str | None:
        if not self.deterministic:
            return "it is not deterministic, so equal values are stored differently"
        if self.fernet:
            return "Fernet values cannot be compared; reseal the table, then remove read_fernet"
        return None

    def candidates(self, values: Iterable[object]) -> list[str | None]:
        """Everything that a row with one of these values might store."""
        values = list(values)
        encoded = [self.codec.encode(value) for value in values if value is not None]
        found: list[str | None] = [None] if len(encoded) < len(values) else []
        for tokens in self.ring().search_tokens_many(encoded, self.aad):
            found += tokens
        if self.read_plaintext:
            found += [text for text in map(bytes.decode, encoded) if _is_plaintext(text)]
        return found

    def can_copy(self, source: "Column") -> bool:
        """Whether SQL can copy what `source` stores into this column, as it is."""
        return source is self or (
            (source.codec, source.aad) == (self.codec, self.aad)
            and source.deterministic == self.deterministic
            and (source.ring is self.ring or source.ring() is self.ring())
            and not (source.read_plaintext or source.fernet)
        )

    def resealed(self, stored: Any) -> str | None:
        """The token to store in place of `stored`, or None if that is already as it should be."""
        ring = self.ring()
        if _claims_to_be_token(stored):
            data = ring.open_token(stored, self.aad)
            is_deterministic = stored == ring.seal_token(data, self.aad, deterministic=True)
            if is_deterministic == self.deterministic and not ring.stale(stored):
                return None
        else:
            data = self._open_older(stored)
        try:
            value = self.codec.decode(data)
        except (ValueError, LookupError, ArithmeticError):
            # The original exception is dropped, because its message would quote the plaintext.
            raise DecryptionError(f"the value is not valid as {self.codec.name}") from None
        # Another program may have encoded the same value as other bytes, which a search would miss.
        # So a deterministic value is encoded again.
        return self.seal_data(self.codec.encode(value) if self.deterministic else data)

    def _open_older(self, stored: object) -> bytes:
        """Reads a Fernet value or plaintext, if the column's options allow that."""
        if not isinstance(stored, str):
            raise DecryptionError(
                f"an encrypted column must hold text, but the database gave {type(stored).__name__}"
            )
        if stored.startswith(FERNET_PREFIX):
            return self._open_fernet(stored)
        if not _is_plaintext(stored):
            raise DecryptionError("the column holds Fernet values inside JSON or binary data")
        if not self.read_plaintext:
            raise DecryptionError(
                "the column holds a value that is not a token; "
                "to migrate from plaintext, set read_plaintext"
            )
        return stored.encode()

    def _open_fernet(self, stored: str) -> bytes:
        if not self.fernet:
            raise DecryptionError("the column holds a Fernet value; to migrate, set read_fernet")
        decrypt = self.fernet().decrypt
        try:
            return decrypt(stored.encode())
        except Exception as error:  # To name InvalidToken would take a dependency.
            raise DecryptionError("a Fernet value does not open with the given keys") from error


def _claims_to_be_token(stored: object) -> bool:
    """The prefix alone decides, so that a damaged token never passes for data."""
    return isinstance(stored, str) and stored.startswith(TOKEN_PREFIX)


def _is_plaintext(stored: str) -> bool:
    return not (stored.startswith((TOKEN_PREFIX, FERNET_PREFIX)) or WRAPPED_FERNET.search(stored))
