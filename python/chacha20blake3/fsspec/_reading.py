"""Reading a stored file in few requests."""

import io
import os
import tempfile
from bisect import bisect_right
from typing import Any

from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFile
from fsspec.spec import AbstractBufferedFile

from .. import _reader
from .._header import FIRST_READ
from .._native import Unlock
from ._armor import unarmored_copy
from ._chain import Location, concurrently, guarding, is_http, locate

_MAX_REQUEST = 32 << 20
# A request reads ahead by this many times what the caller has so far read in sequence.
_GROWTH = 3


class Reader(_reader.Reader):
    """An encrypted file of a store. It tells the store's file how far each read will go."""

    def __init__(self, stored: Any, unlock: Unlock, name: str) -> None:
        self._owns_file = True
        self._ranges = stored if isinstance(stored, _Ranges) else None
        super().__init__(stored, unlock, name)
        if self._native.is_armored():
            # Parquet's readers and Dask need to seek, which is possible only without the armor.
            with self:
                copy = unarmored_copy(stored, name)
            self._ranges = None
            super().__init__(copy, unlock, name)

    @property
    def size(self) -> int:
        return self._size()

    def read(self, size: int | None = -1, /) -> bytes:
        self._announce(size)
        return super().read(size)

    def readinto(self, buffer: Any, /) -> int:
        self._announce(memoryview(buffer).nbytes)
        return super().readinto(buffer)

    def _announce(self, size: int | None) -> None:
        if self._ranges:
            start = self.tell()
            end = None if size is None or size < 0 else start + size
            self._ranges.expect(*self._native.stored_range(start, end))

    def read_ranges(self, ranges: list[slice], threads: int) -> list[bytes | Exception]:
        """Each range's plaintext or error. Negative bounds count from the end."""
        if any((bound or 0) < 0 for part in ranges for bound in (part.start, part.stop)):
            ranges = [slice(*part.indices(self.size)) for part in ranges]
        spans = [(part.start or 0, part.stop) for part in ranges]
        if self._ranges and len(spans) > 1:
            self._ranges.prefetch([self._native.stored_range(*span) for span in spans], threads)
        return [self._read_range(*span) for span in spans]

    def _read_range(self, start: int, end: int | None) -> bytes | Exception:
        try:
            if start != self.tell():
                self.seek(start)
            return self.read(None if end is None else max(end - start, 0))
        except Exception as error:
            return error


def open_stored(store: Any, path: str, options: dict[str, Any]) -> Any:
    """What a `Reader` reads: a local path, or a binary file."""
    location = locate(store, path)
    is_local = isinstance(location.store, LocalFileSystem)
    # `blockcache` caches nothing of a local file, and then fails to close it.
    caches = [
        cache for cache, _ in location.caches if not is_local or cache.protocol[0] != "blockcache"
    ]
    # A cache knows a file by its name alone, so it would ignore the likes of `version_id`.
    if caches and not options:
        with guarding(location):
            file = store.open(path, "rb")
        if isinstance(file, AbstractBufferedFile):
            return _Guarded(file, location)
    elif is_local:
        return location.path
    else:
        file = location.store.open(location.path, "rb", cache_type="none", **options)
        if isinstance(file, AbstractBufferedFile):
            return _Ranges(HttpFile(file, options)) if is_http(location.store) else _Object(file)
    # The memory store hands every reader the same object, and so the same position.
    return io.BytesIO(file.getvalue()) if isinstance(file, MemoryFile) else file


class _Guarded:
    """A file of `blockcache`, which rewrites the cache's index as it closes."""

    def __init__(self, file: Any, location: Location) -> None:
        self._file, self._location = file, location

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def close(self) -> None:
        with guarding(self._location):
            self._file.close()


class _Ranges(io.RawIOBase):
    """A remote file, for which each request costs more than many bytes."""

    def __init__(self, remote: Any) -> None:
        self._remote = remote
        self._position = 0
        # What has been fetched: offsets in ascending order, and the bytes at each.
        self._starts: list[int] = []
        self._blocks: list[bytes] = []
        self._expected = range(0)
        # Where the first read after a seek ends. Reading ahead starts only past that.
        self._run_start: int | None = None

    def expect(self, start: int, end: int) -> None:
        """Notes that the caller is about to read this stretch."""
        self._expected = range(start, end)
        if self._run_start is None:
            self._run_start = end

    def prefetch(self, spans: list[tuple[int, int]], threads: int) -> None:
        """Fetches all of `spans` at once, with one request for those that touch."""
        merged: list[list[int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        self._blocks = concurrently(lambda span: self._fetch(*span), merged, threads)
        self._starts = [start for start, _ in merged]

    def read(self, size: int = -1, /) -> bytes:
        index = bisect_right(self._starts, self._position) - 1
        offset = self._position - self._starts[index] if index >= 0 else 0
        if index < 0 or offset >= len(self._blocks[index]):
            block = self._fetch(self._position, self._position + self._request_size(size))
            if not block:
                return b""
            self._starts, self._blocks, index, offset = [self._position], [block], 0, 0
        data = self._blocks[index][offset : offset + size]
        self._position += len(data)
        return data

    def _request_size(self, asked: int) -> int:
        if self._run_start is None and self._position:
            self._run_start = self._position
        run = 0 if self._run_start is None else self._position - self._run_start
        wanted = self._expected.stop - self._position if self._position in self._expected else asked
        return min(max(wanted, _GROWTH * run, FIRST_READ), _MAX_REQUEST)

    def _fetch(self, start: int, end: int) -> bytes:
        if self._remote.size is not None:
            end = min(end, self._remote.size)
        # Unlike `seek` and `read`, this can be called from several threads at once.
        return self._remote._fetch_range(start, end) if start < end else b""

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_END:
            offset += self._remote.measure() if self._remote.size is None else self._remote.size
        elif whence == os.SEEK_CUR:
            offset += self._position
        if offset != self._position:
            self._position = offset
            self._run_start = self._expected.stop if offset in self._expected else None
        return offset

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._starts, self._blocks = [], []
        self._remote.close()
        super().close()


class _Object(_Ranges):
    """A remote file that takes requests from several threads at once."""

    def pread(self, size: int, offset: int, /) -> bytes:
        return self._fetch(offset, offset + size)


class HttpFile:
    """A file of an HTTP server. If that serves no ranges, it is downloaded as far as it is read."""

    def __init__(self, file: Any, options: dict[str, Any]) -> None:
        self._file, self._options = file, options
        self.size: int | None = file.size
        self._download: Any = None
        # fsspec streams where a server gives no length, or says that it has no ranges.
        if not hasattr(file, "async_fetch_range"):
            self._download = tempfile.TemporaryFile()  # noqa: SIM115

    def _fetch_range(self, start: int, end: int) -> bytes:
        if self._download is None:
            try:
                return self._file._fetch_range(start, end)  # type: ignore[no-any-return]
            except ValueError:
                ranged = self._file
                self._file = ranged.fs.open(ranged.path, "rb", block_size=0, **self._options)
                self._download = tempfile.TemporaryFile()  # noqa: SIM115
                ranged.close()
        self._download_to(end)
        self._download.seek(start)
        return self._download.read(end - start)  # type: ignore[no-any-return]

    def measure(self) -> int:
        return self._download_to(None)

    def _download_to(self, end: int | None) -> int:
        length: int = self._download.seek(0, os.SEEK_END)
        while (end is None or length < end) and (data := self._file.read(1 << 20)):
            length += self._download.write(data)
        return length

    def close(self) -> None:
        self._file.close()
        if self._download is not None:
            self._download.close()
