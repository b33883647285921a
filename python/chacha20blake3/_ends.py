"""Paths and file objects: telling them apart, and the few things that are done to an object."""

import io
import os
import stat
from contextlib import suppress
from typing import Any, NoReturn, Self


def is_path(file: Any) -> bool:
    return isinstance(file, str | bytes | os.PathLike) and not isinstance(file, io.IOBase)


def check_binary(file: Any, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"file must be a path or a binary file, not {type(file).__name__!r}")


def may_wait(path: Any, reading: bool) -> bool:
    """Whether to use Python's own file, whose waiting on a pipe or device can be interrupted."""
    try:
        mode = os.stat(path).st_mode  # noqa: PTH116 - importing pathlib is slow.
    except (OSError, ValueError):
        return False
    return not stat.S_ISREG(mode) if reading else stat.S_ISFIFO(mode)


def is_seekable(file: Any) -> bool:
    return hasattr(file, "seekable") and bool(file.seekable())


def read(file: Any, size: int) -> Any:
    try:
        data = file.read(size)
    except StopIteration as error:
        # A loop over our own `read` would take this for the end of the file.
        raise OSError("the source raised StopIteration") from error
    return _would_block() if data is None else data


def write_all(file: Any, data: Any) -> None:
    while data:
        count = file.write(data)
        if count is None:
            # From a raw file, None means that nothing was written. Other file objects return None
            # because they report no count, and have taken everything.
            return _would_block() if isinstance(file, io.RawIOBase) else None
        if not 0 < count <= len(data):
            raise OSError(f"the file object's write() took {count} of {len(data)} bytes")
        data = memoryview(data)[count:]


def flush(file: Any) -> None:
    """Some uploads, such as Google Cloud Storage's, send everything on `close` and cannot flush."""
    with suppress(io.UnsupportedOperation, NotImplementedError):
        if hasattr(file, "flush"):
            file.flush()


def _would_block() -> NoReturn:
    raise BlockingIOError("the file object must be in blocking mode")


class File(io.BufferedIOBase):
    """What a reader and a writer have in common."""

    # A text wrapper looks this up for every line, and a slot is the fastest kind of attribute.
    __slots__ = ("closed",)
    closed: bool

    # The file object underneath, unless the native half has a path.
    _file: Any = None
    _owns_file = False

    def __new__(cls, *arguments: object, **options: object) -> Self:
        self = super().__new__(cls)
        self.closed = True
        return self

    def _attach(self, file: Any, method: str) -> Any:
        """Takes a path or a file object, and returns the path if the native half is to open it."""
        if not is_path(file):
            check_binary(file, method)
            self._file = file
        elif may_wait(file, method == "read"):
            self._file, self._owns_file = io.FileIO(file, method[0]), True
        else:
            return os.fspath(file)
        return None

    def _release(self) -> None:
        if self._owns_file and self._file is not None:
            self._file.close()

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open file cannot be pickled or copied; pass its path and key instead")
