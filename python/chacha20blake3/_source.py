"""A file object that is read from its start to its end."""

import errno
import io
import os
import stat
import sys
from typing import Any

from . import _ends
from ._reader import Reader

PIECE = 1 << 20


class Source:
    """Counts what is read. After `rewind`, `total` is how much there is, if that is known."""

    def __init__(self, file: Any) -> None:
        _ends.check_binary(file, "read")
        self._file, self.done = file, 0
        self.total: int | None = None
        self._is_response = _is_a(file, "http.client", "HTTPResponse")

    def rewind(self) -> None:
        """Goes to the start of a file that can seek, and finds `total` where that is cheap.

        A file that has just been written is at its end, so it would otherwise look empty.
        """
        if self._is_response:
            self.total = self._file.length
        elif _ends.is_seekable(self._file):
            # Finding the end of a compressed file would take a whole pass.
            raw = getattr(self._file, "raw", self._file)
            is_spooled = _is_a(raw, "tempfile", "SpooledTemporaryFile")
            if isinstance(raw, io.FileIO):
                self.total = _length(self._file)
            elif is_spooled or isinstance(raw, io.BytesIO | Reader):
                self.total = self._file.seek(0, os.SEEK_END)
            self._file.seek(0)

    def read(self, size: int) -> Any:
        data = _ends.read(self._file, size)
        self.done += len(data)
        # The response of `urlopen` just ends when its connection breaks.
        if not data and self._is_response and self._file.length:
            raise OSError(f"the source ended after {self.done} of {self.total} bytes")
        return data


def _length(file: Any) -> int | None:
    """A character device, or a file in /proc, can seek but does not know where it ends."""
    if stat.S_ISCHR(os.fstat(file.fileno()).st_mode):
        return None
    try:
        return int(file.seek(0, os.SEEK_END))
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return None


def _is_a(file: Any, module: str, name: str) -> bool:
    """Like `isinstance`, without the time that importing `module` would take."""
    return module in sys.modules and isinstance(file, getattr(sys.modules[module], name, ()))
