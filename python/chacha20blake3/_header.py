"""What a file says about itself."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _ends, _native

if TYPE_CHECKING:
    from ._native import _Path, _Readable

# Most headers fit in the first read. Each later try takes much more, so few are needed.
FIRST_READ = 8 << 10
_GROWTH = 20


def inspect_file(file: "_Path | _Readable") -> _native.Header:
    """Return a file's header, which needs no key, or raise DecryptionError if it is not encrypted.

    A file object is read from its position, and put back there if it can seek.
    """
    return _inspect(file)


def read_header(read: Callable[[int, int], bytes]) -> _native.Header:
    """`read(offset, size)` is called in sequence, and gives the file's next bytes."""
    start, wanted = bytearray(), FIRST_READ
    while True:
        while len(start) < wanted and (data := read(len(start), wanted - len(start))):
            start += data
        if header := _native.read_header(start, len(start) < wanted):
            return header
        wanted *= _GROWTH


def _inspect(file: Any) -> _native.Header:
    if _ends.is_path(file):
        _native.check_path(file)
        with io.FileIO(file) as opened:
            return _inspect(opened)
    _ends.check_binary(file, "read")
    before = file.tell() if _ends.is_seekable(file) else None
    try:
        return read_header(lambda _, size: _ends.read(file, size))
    finally:
        if before is not None:
            file.seek(before)
