"""The `io` objects that `open` returns. Locking, buffering and failure are the native half's."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from . import _native

if TYPE_CHECKING:
    from ._native import _Buffer


class _File(io.BufferedIOBase):
    # A text wrapper looks this up for every line, and a slot is the fastest kind of attribute.
    __slots__ = ("closed",)
    closed: bool

    # A file object that is ours to close.
    _owned: Any = None

    def __new__(cls, *arguments: object) -> Self:
        self = super().__new__(cls)
        self.closed = True
        return self

    def _end(self, file: Any, mode: str) -> Any:
        """What the native half takes: a regular file's path as `str`, or a binary file object."""
        if isinstance(file, str | bytes | os.PathLike) and not isinstance(file, io.IOBase):
            from pathlib import Path  # It would be a quarter of the time to import this package.

            path = os.fsdecode(file)
            # Python's own waiting on a pipe can be interrupted.
            if Path(path).is_fifo() or (mode == "read" and not Path(path).is_file()):
                self._owned = io.FileIO(path, mode[0])
                return self._owned
            return path
        if isinstance(file, io.TextIOBase) or not hasattr(file, mode):
            raise TypeError(f"file must be a path or a binary file, not {type(file).__name__!r}")
        return file

    def _release(self) -> None:
        if self._owned is not None:
            self._owned.close()

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open file cannot be pickled or copied; pass its path and key instead")


class Reader(_File):
    """An encrypted file, open for reading. It gives out only bytes that are authentic."""

    mode = "rb"

    def __init__(self, file: Any, unlock: _native.Unlock, name: str | None = None) -> None:
        try:
            end = self._end(file, "read")
            self._seekable = isinstance(end, str) or (hasattr(end, "seekable") and end.seekable())
            self._native = _native.Reader(end, unlock, self._seekable, name)
        except BaseException:
            self._release()
            raise
        self.closed = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def read(self, size: int | None = -1, /) -> bytes:
        return self._native.read(size)

    def read1(self, size: int | None = -1, /) -> bytes:
        return self._native.read1(size)

    def readinto(self, buffer: "_Buffer", /) -> int:
        return self._native.readinto(buffer)

    def readline(self, size: int | None = -1, /) -> bytes:
        return self._native.readline(size)

    def peek(self, size: int = 0, /) -> bytes:
        """Return some of the next bytes, without moving on."""
        return self._native.peek(max(size, io.DEFAULT_BUFFER_SIZE))

    def __iter__(self) -> Iterator[bytes]:
        self._check_open()
        return self._native

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._check_seekable()
        return self._native.seek(offset, whence)

    def tell(self) -> int:
        return self._native.tell()

    def _check_seekable(self) -> None:
        if not self._seekable:
            raise io.UnsupportedOperation("the underlying file is not seekable")

    def close(self) -> None:
        if not self.closed:
            self._native.close()
            self.closed = True
            self._release()

    def __del__(self) -> None:
        """Closes nothing, since an iterator may outlive us. The native half cleans up."""


def _finalizers() -> list[FrameType]:
    """The `__del__` methods that are running in this thread."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name == "__del__":
            frames.append(frame)
        frame = frame.f_back
    return frames


class Writer(_File):
    """An encrypted file, open for writing. No reader accepts it until it has been sealed.

    In a `with` block, only the block's normal end seals it. Elsewhere `close` does.
    """

    mode = "wb"
    _depth = 0
    _ended = _dropped = _lost = _interrupted = False

    def __init__(self, file: Any, lock: _native.Lock, exclusive: bool = False) -> None:
        self._handled_before, self._opened_in = sys.exception(), _finalizers()
        self._native = _native.Writer(self._end(file, "write"), lock, exclusive)
        self.closed = False

    def writable(self) -> bool:
        return True

    def write(self, data: "_Buffer", /) -> int:
        self._check_open()
        return self._native.write(data)

    def flush(self) -> None:
        """Flush the underlying file. The chunk that is being filled has to stay behind."""
        self._check_open()
        self._native.flush()

    def tell(self) -> int:
        self._check_open()
        return self._native.tell()

    def close(self) -> None:
        """Seal the file. In a `with` block, only refuse further writes."""
        if self._depth:
            self.closed = True
        elif self._lost:
            raise RuntimeError("a wrapper around this file was dropped, so it was not sealed")
        elif self._dropped:
            self._lost = not self.closed
            self.__del__()
        elif self._ended:
            return
        elif error := self._new_exception():
            # Wrappers close their file from their own `with` blocks, which we never see.
            self.abort()
            # An exception on its way out goes on unchanged; a handler must not think we sealed.
            error.add_note("An encrypted file was closed during this exception, and so discarded.")
            raise error
        elif (finalizer := self._new_finalizer()) and not self._may_seal_from(finalizer):
            self.__del__()
        else:
            self._seal()

    def _new_exception(self) -> BaseException | None:
        error = sys.exception()
        return None if error is self._handled_before else error

    def _new_finalizer(self) -> FrameType | None:
        return next((frame for frame in _finalizers() if frame not in self._opened_in), None)

    def _may_seal_from(self, finalizer: FrameType) -> bool:
        return False

    def abort(self) -> None:
        """Close the file without sealing it. A destination path stays as it was."""
        self._native.abort()
        self.closed = True
        if not self._ended:
            self._ended = True
            self._discard()

    def _seal(self) -> None:
        try:
            self._native.finish()
            self._commit()
        except BaseException:
            self.abort()
            raise
        self.closed = self._ended = True
        self._release()

    def _commit(self) -> None:
        pass

    def _discard(self) -> None:
        self._release()

    def __enter__(self) -> Self:
        self._check_open()
        self._depth += 1
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._depth -= 1
        if kind is not None:
            self._interrupted = True
            self.abort()
        elif self._interrupted:
            raise RuntimeError("another `with` block on this file failed, so it was not sealed")
        elif not self._depth and not self._ended:
            self._seal()

    def _dealloc_warn(self, wrapper: object) -> None:
        """`io`'s wrappers call this before `close` when they are dropped without being closed."""
        self._dropped = True

    def __del__(self) -> None:
        if not self.closed:
            self.abort()
            message = "an encrypted file was dropped without close(), so it was not sealed"
            warnings.warn(message, ResourceWarning, stacklevel=2)


class TextWriter(io.TextIOWrapper):
    """A `Writer` for text, which is sealed by the same rules."""

    buffer: Writer  # type: ignore[assignment]

    def abort(self) -> None:
        """Close the file without sealing it. A destination path stays as it was."""
        self.buffer.abort()

    def __enter__(self) -> Self:
        self.buffer.__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            # `reconfigure` can make the wrapper hold text back.
            if kind is None and not self.closed:
                self.flush()
        except BaseException:
            self.abort()
            raise
        finally:
            self.buffer.__exit__(kind, error, traceback)
