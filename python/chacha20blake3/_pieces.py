"""Encrypted files without any I/O: bytes go in, and bytes come out."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NoReturn

from . import _native

if TYPE_CHECKING:
    from ._native import _Buffer, _Identities, _Keys, _Recipients


class Encryptor:
    """Turns plaintext into an encrypted file. It takes the options of `encrypt_file`.

    The results of `update` and `finish`, in order, are the file. Without the last of them, no
    reader accepts it.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        *,
        key: "_Keys" = None,
        passphrase: str | None = None,
        recipients: "_Recipients" = None,
        aad: "_Buffer" = b"",
        algorithm: str | None = None,
        format: str | None = None,
        armor: bool | None = None,
        chunk_size: int | None = None,
    ) -> None:
        lock = _native.Lock(key, passphrase, recipients, aad, algorithm, format, armor, chunk_size)
        self._native = _native.Producer(lock, None)

    def update(self, data: "_Buffer", /) -> bytes:
        """Return the next bytes of the file, which are none until a chunk is full."""
        if self._native.try_write(data):
            return b""
        with self._native:
            return self._native.update(data)

    def finish(self) -> bytes:
        """Return the rest of the file."""
        with self._native:
            self._native.feed(b"")
            return self._native.take(-1)

    def size_for(self, size: int, /) -> int:
        """Return the length of the whole file for a plaintext of `size` bytes."""
        return self._native.size_for(size)

    def __reduce__(self) -> NoReturn:
        raise TypeError("Encryptor cannot be pickled or copied; pass its key instead")


class Decryptor:
    """Turns an encrypted file into plaintext as it arrives. It takes the options of `decrypt_file`.

    It gives out only chunks that are authentic, but only `finish` says that the file was whole.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        *,
        key: "_Keys" = None,
        passphrase: str | None = None,
        identity: "_Identities" = None,
        aad: "_Buffer" = b"",
    ) -> None:
        unlock = _native.Unlock(key, passphrase, identity, aad)
        self._native = _native.Reader(None, unlock, False, None)

    def update(self, data: "_Buffer", /) -> bytes:
        """Return the next plaintext, which is none until a chunk is whole."""
        with memoryview(data) as view:  # type: ignore[arg-type]
            # This is checked first, because an exception inside the `with` below would make the
            # whole file fail.
            if not view.c_contiguous:
                raise ValueError("the buffer must be C-contiguous; copy it first")
            with self._native:
                return _joined(self._pieces(data))

    def finish(self) -> bytes:
        """Return the rest of the plaintext, or raise DecryptionError if the file is cut short."""
        with self._native:
            rest = _joined(iter(self._next_at_end, b""))
        self._native.close()
        return rest

    def _pieces(self, data: "_Buffer") -> Iterator[bytes]:
        done = self._native.push(data, 0)
        while piece := self._native.take(None, False, True):
            yield piece
            done = self._native.push(data, done)

    def _next_at_end(self) -> bytes:
        while self._native.fill(0):
            self._native.feed(b"")
        return self._native.take(None, False, True)

    def __reduce__(self) -> NoReturn:
        raise TypeError("Decryptor cannot be pickled or copied; pass its key instead")


def _joined(pieces: Iterable[bytes]) -> bytes:
    """Like `b"".join`, but it never holds the pieces and the result together."""
    first, whole = b"", None
    for piece in pieces:
        if not first:
            first = piece
            continue
        if whole is None:
            whole = io.BytesIO()
            whole.write(first)
        whole.write(piece)
    return first if whole is None else whole.getvalue()
