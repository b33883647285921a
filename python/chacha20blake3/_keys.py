"""The functions that return a key, as `bytes` whose `repr` does not show it."""

from typing import TYPE_CHECKING

from . import _native

if TYPE_CHECKING:
    from ._native import _Buffer, _Path


class Key(bytes):
    """A key that stays out of whatever prints a `repr`, such as Dask or a traceback with locals."""

    __slots__ = ()

    def __repr__(self) -> str:
        # Different keys must print differently: fsspec reuses a file system if the `repr` of its
        # arguments is the same. The fingerprint is a one-way hash of the key.
        fingerprint = _native.derive_key("chacha20blake3 2027-01-04 key repr", self, length=16)
        return f"<key {fingerprint.hex()}>"


def generate_key(*, algorithm: str = "chacha20-blake3") -> bytes:
    """Return a key from the operating system's random generator."""
    return Key(_native.generate_key(algorithm=algorithm))


def generate_key_and_nonce(*, algorithm: str = "chacha20-blake3") -> tuple[bytes, bytes]:
    """Return a random `(key, nonce)`."""
    key, nonce = _native.generate_key_and_nonce(algorithm=algorithm)
    return Key(key), nonce


def derive_key(context: str, material: "_Buffer", *, length: int = 32) -> bytes:
    """Derive `length` bytes (1 to 65,535) from `material` with BLAKE3's key derivation mode.

    `context` is a fixed string that no other purpose or application uses. `material` must already
    be a strong secret: this is not a password hash.
    """
    return Key(_native.derive_key(context, material, length=length))


def decode_key(text: str) -> bytes:
    """Undo `encode_key`. Raises ValueError if the text is mistyped or is no key."""
    return Key(_native.decode_key(text))


def load_key(path: "_Path") -> bytes:
    """Return the key in a file that `save_key` or `ccb3 keygen` wrote."""
    return Key(_native.load_key(path))
