"""The length of a stored file's plaintext, found without a key."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from .._header import read_header
from .._native import DecryptionError
from ._armor import unarmored
from ._chain import Location, is_http
from ._reading import HttpFile

_MAX_REQUEST = 16 << 20


def plaintext_size(location: Location, stored_size: int, options: dict[str, Any]) -> int | None:
    """None for a file that is unreadable or not encrypted."""
    store, path, _ = location
    try:
        if not stored_size:
            return None
        if not is_http(store):
            return _size(
                lambda start, end: store.cat_file(path, start=start, end=end, **options),
                stored_size,
            )
        # `cat_file` would take all that a server without ranges sends.
        file = store.open(path, "rb", cache_type="none", size=stored_size, **options)
        with closing(HttpFile(file, options)) as remote:
            return _size(remote._fetch_range, stored_size)
    except (OSError, DecryptionError):
        # One such file must not hide the rest of its directory. Opening it says what is wrong.
        return None


def _size(fetch: Callable[[int, int], bytes], stored_size: int) -> int | None:
    """`fetch(start, end)` is called in sequence, and never twice for the same bytes."""
    fetched = bytearray()

    def read(start: int, size: int) -> bytes:
        return fetch(start, min(start + size, stored_size)) if start < stored_size else b""

    def read_and_keep(start: int, size: int) -> bytes:
        fetched.extend(data := read(start, size))
        return data

    def text() -> Iterator[bytes]:
        position, data = 0, bytes(fetched)
        while data:
            yield data
            position += len(data)
            data = read(position, _MAX_REQUEST)

    header = read_header(read_and_keep)
    if header.armor:
        pieces = unarmored(text())
        start = next(pieces)
        header = read_header(lambda offset, size: start[offset : offset + size])
        return header._plaintext_size(len(start) + sum(map(len, pieces)))
    return header._plaintext_size(stored_size)
