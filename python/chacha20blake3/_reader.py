"""The `io` object that `open` returns for reading."""

import io
import operator
import os
import sys
from collections.abc import Callable, Iterator
from itertools import chain, cycle, takewhile
from typing import TYPE_CHECKING, Any

from . import _ends, _native

if TYPE_CHECKING:
    from ._native import _Buffer

# These mean a bad argument. That is refused before any byte is taken, so the reader can go on.
_MISUSE = (TypeError, ValueError, OverflowError)


class Reader(_ends.File):
    """An encrypted file, open for reading. It gives out only bytes that are authentic."""

    # Each read method first asks the native half for plaintext that is already decrypted. Only if
    # that is not enough does it start a `with self._native` block, which may do I/O. A signal
    # handler can raise just after either has taken bytes. Those bytes are then lost, so any such
    # exception makes the reader fail.

    mode = "rb"

    def __init__(self, file: Any, unlock: _native.Unlock, name: str | None = None) -> None:
        try:
            path = self._attach(file, "read")
            self._seekable = self._file is None or _ends.is_seekable(self._file)
            self._native = _native.Reader(path, unlock, self._seekable, name)
            with self._native:
                self._drive(self._native.open)
            self._seekable &= not self._native.is_armored()
        except BaseException:
            self._release()
            raise
        self.closed = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def read(self, size: int | None = -1, /) -> bytes:
        try:
            return self._native.read(size) or self._gather(size, line=False)
        except BaseException as error:
            self._interrupted_by(error)
            raise

    def readline(self, size: int | None = -1, /) -> bytes:
        try:
            return self._native.readline(size) or self._gather(size, line=True)
        except BaseException as error:
            self._interrupted_by(error)
            raise

    def readlines(self, hint: int = -1, /) -> list[bytes]:
        try:
            return super().readlines(hint)
        except BaseException as error:
            self._interrupted_by(error)
            raise

    def read1(self, size: int | None = -1, /) -> bytes:
        try:
            return self._native.read1(size) or self._next_piece(size, consume=True)
        except BaseException as error:
            self._interrupted_by(error)
            raise

    def readinto(self, buffer: "_Buffer", /) -> int:
        try:
            return self._native.readinto(buffer) or self._gather_into(buffer)
        except BaseException as error:
            self._interrupted_by(error)
            raise

    def pread(self, size: int, offset: int, /) -> bytes:
        """Return `size` bytes from `offset` on, or fewer at the end, without moving the position.

        Threads can call it at the same time.
        """
        if operator.index(size) < 0:
            raise ValueError(f"size must not be negative, got {size}")
        if self._seeking().needs_measuring():
            with self._native:
                self._measure(find_size=False)
        another = self._native.another(offset)
        try:
            return _gathered(another, min(size, sys.maxsize), False, self._feed_another)
        finally:
            another.close()

    def peek(self, size: int = 0, /) -> bytes:
        """Return some of the next bytes, without moving on."""
        return self._next_piece(max(size, io.DEFAULT_BUFFER_SIZE), consume=False)

    def __iter__(self) -> Iterator[bytes]:
        self._check_open()
        # This alternates between two iterators. The native one gives the lines that are already
        # decrypted, without running Python code. `_NextLine` then reads one line that needs I/O.
        turns: Iterator[Any] = cycle([self._native, _NextLine(self)])
        return chain.from_iterable(takewhile(operator.attrgetter("more"), turns))

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        with self._seeking():
            self._measure(find_size=whence == os.SEEK_END)
            try:
                return self._native.seek(offset, whence)
            except _MISUSE as error:
                mistake = error
        raise mistake

    def tell(self) -> int:
        return self._native.tell()

    def close(self) -> None:
        if not self.closed:
            self._native.close()
            self.closed = True
            self._release()

    def __del__(self) -> None:
        if self._owns_file:
            self.close()

    def _size(self) -> int:
        with self._seeking():
            self._measure(find_size=True)
            return self._native.size() or 0

    def _seeking(self) -> _native.Reader:
        if not self._seekable:
            if self._native.is_armored():
                raise io.UnsupportedOperation("an armored file cannot seek")
            raise io.UnsupportedOperation("the underlying file is not seekable")
        return self._native

    def _measure(self, find_size: bool) -> None:
        if self._native.needs_measuring():
            here = self._file.tell()
            self._file.seek(0, os.SEEK_END)
            self._native.measured(here, self._file.tell())
        if find_size:
            self._drive(self._native.find_size)

    def _interrupted_by(self, error: BaseException) -> None:
        innermost = error.__traceback__
        while innermost and innermost.tb_next:
            innermost = innermost.tb_next
        is_ours = innermost is not None and innermost.tb_frame.f_globals is globals()
        if not (is_ours and isinstance(error, _MISUSE)):
            self._native.fail()

    def _drive(self, step: Callable[..., tuple[int | None, int] | None], *arguments: Any) -> None:
        """Reads what `step` asks for, until it is done."""
        while request := step(*arguments):
            self._feed(self._native, *request)

    def _feed(self, native: _native.Reader, offset: int | None, size: int) -> None:
        if offset is not None:
            self._file.seek(offset, os.SEEK_SET)
        native.feed(_ends.read(self._file, size))

    def _feed_another(self, another: _native.Reader, offset: int | None, size: int) -> None:
        """Reads from the file object for `another`, the native reader of one `pread`.

        Without a `pread` of its own, the file object must seek, so threads take turns. An error is
        raised only after the `with` block, so that it does not make this reader fail too.
        """
        if hasattr(self._file, "pread"):
            return another.feed(self._file.pread(size, offset))
        with self._native:
            self._native.displaced()
            try:
                return self._feed(another, offset, size)
            except BaseException as error:
                failure = error
        raise failure

    def _next_piece(self, size: int | None, consume: bool) -> bytes:
        with self._native:
            if size != 0:
                self._drive(self._native.fill, 0)
            return self._native.take(size, False, consume)

    def _gather(self, size: int | None, line: bool) -> bytes:
        left = -1 if size is None or size < 0 else size
        with self._native:
            return _gathered(self._native, left, line, self._feed)

    def _gather_into(self, buffer: "_Buffer") -> int:
        done = 0
        with memoryview(buffer) as view, self._native:  # type: ignore[arg-type]
            while done < view.nbytes:
                self._drive(self._native.fill, view.nbytes - done)
                if not (count := self._native.take_into(view, done)):
                    break
                done += count
        return done


def _gathered(native: _native.Reader, left: int, line: bool, feed: Callable[..., None]) -> bytes:
    """Reads `left` bytes, or all if that is negative, and with `line` no more than one line."""
    # This grows in place and gives up its `bytes` without a copy, so a huge size costs nothing.
    whole = None
    while left:
        while request := native.fill(0 if line else left):
            feed(native, *request)
        piece = native.take(left, line, True)
        left = left - len(piece) if left > 0 else left
        is_last = not piece or not left or (line and piece[-1] == 10)
        if is_last and whole is None:
            return piece
        whole = whole or io.BytesIO()
        whole.write(piece)
        if is_last:
            return whole.getvalue()
    return b""


class _NextLine(chain[bytes]):
    """Gives one line each time that it is iterated over. `more` is false at the file's end.

    It subclasses `chain` only to inherit a native `__iter__`. A signal handler could raise inside
    one written in Python, and the iteration over the file would then end for good.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader, self._due, self.more = reader, True, True

    def __next__(self) -> bytes:
        if self._due:
            if line := self._reader.readline():
                self._due = False
                return line
            self.more = False
        self._due = True
        raise StopIteration
