"""Armored files, which have to be fetched whole to seek in them or to know their size."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from .._native import ArmorRemover, DecryptionError
from .._source import PIECE

_SPOOL_IN_MEMORY = 16 << 20


def unarmored(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A file without its armor, and still encrypted. No piece of its text is empty."""
    remover = ArmorRemover()
    for text in pieces:
        yield remover.update(text)
    yield remover.update(b"")


def unarmored_copy(stored: Any, name: str) -> Any:
    """A temporary file with all of `stored`, a path or a binary file, without its armor."""
    with ExitStack() as always, ExitStack() as on_failure:
        file = always.enter_context(io.FileIO(stored)) if isinstance(stored, str) else stored
        copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY))
        file.seek(0)
        try:
            for piece in unarmored(iter(lambda: file.read(PIECE), b"")):
                copy.write(piece)
        except DecryptionError as error:
            raise DecryptionError(f"{name}: {error}") from None
        copy.seek(0)
        on_failure.pop_all()
        return copy
