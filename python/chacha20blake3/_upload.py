"""An encrypted file that is made as it is read."""

import io
import operator
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _ends, _native
from ._source import PIECE, Source

if TYPE_CHECKING:
    from ._native import _Buffer, _Keys, _Path, _Readable, _Recipients


def encrypting(
    source: "_Path | _Readable",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    recipients: "_Recipients" = None,
    aad: "_Buffer" = b"",
    algorithm: str | None = None,
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
    size: int | None = None,
) -> "Upload":
    """Return a readable file that encrypts `source`, for an upload or an HTTP body.

    `source` and the options are as for `encrypt_file`. `size` is the length that the plaintext must
    have; by default that of the source, if it knows its own.
    """
    lock = _native.Lock(key, passphrase, recipients, aad, algorithm, format, armor, chunk_size)
    return Upload(source, lock, size)


class Upload(_ends.File):
    """An encrypted file that is made as it is read. It cannot seek.

    If the source fails or has the wrong length, that read raises, and so does every later one. The
    last chunk is then never made, so no reader accepts what was sent.
    """

    mode = "rb"
    # The length of the encrypted file, if that of the plaintext is known.
    size: int | None

    def __init__(self, source: Any, lock: _native.Lock, size: int | None) -> None:
        if _ends.is_path(source):
            _native.check_path(source)
            source = self._file = io.FileIO(source)
            self._owns_file = True
        try:
            self._source, self._position = Source(source), 0
            self._source.rewind()
            size = self._source.total if size is None else size
            self._native = _native.Producer(lock, size)
            self.size = None if size is None else self.size_for(size)
        except BaseException:
            self._release()
            raise
        if self.size is not None:
            # `requests` makes its Content-Length of this.
            self.len = self.size
        self.closed = False

    def size_for(self, size: int, /) -> int:
        """Return the length of the whole file for a plaintext of `size` bytes."""
        return self._native.size_for(size)

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        return self._gather(size, partial=False)

    def read1(self, size: int | None = -1, /) -> bytes:
        return self._gather(size, partial=True)

    def readinto(self, buffer: "_Buffer", /) -> int:
        done = 0
        with memoryview(buffer) as view:  # type: ignore[arg-type]
            if view.readonly or not view.c_contiguous:
                raise TypeError("the buffer must be writable and contiguous")
            try:
                with self._native:
                    while done < view.nbytes:
                        self._fill()
                        if not (count := self._native.take_into(view, done)):
                            break
                        done += count
                    self._position += done
                return done
            except BaseException:
                self._native.fail()
                raise

    def __iter__(self) -> Iterator[bytes]:
        """Give the rest in pieces, as the body of a request or a response does."""
        while piece := self.read1():
            yield piece

    def tell(self) -> int:
        self._check_open()
        return self._position

    def close(self) -> None:
        if not self.closed:
            self._native.close()
            self.closed = True
            self._release()

    def _gather(self, size: int | None, partial: bool) -> bytes:
        native, left = self._native, -1 if size is None else min(operator.index(size), sys.maxsize)
        try:
            with native:
                if left:
                    self._fill()
                data = native.take(left)
                if data and not partial and len(data) != left:
                    data = self._with_more(data, left)
                self._position += len(data)
            return data
        except BaseException:
            # A signal handler can raise just after the bytes were taken, which are then lost.
            native.fail()
            raise

    def _with_more(self, piece: bytes, size: int) -> bytes:
        whole = io.BytesIO()
        while whole.write(piece) and whole.tell() != size:
            self._fill()
            piece = self._native.take(size - whole.tell())
        return whole.getvalue()

    def _fill(self) -> None:
        while self._native.is_hungry():
            data = self._source.read(PIECE)
            self._native.feed(data)
            if not data:
                self._release()
