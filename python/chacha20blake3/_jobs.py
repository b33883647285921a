"""Whole files, between paths or file objects."""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from . import _ends, _native
from ._reader import Reader
from ._source import PIECE, Source
from ._writer import Writer

if TYPE_CHECKING:
    from ._native import _Task

Progress = Callable[[int, int | None], object]


def run(
    src: Any, dst: Any, secret: _native.Lock | _native.Unlock, progress: Progress | None
) -> None:
    """Encrypts with a `Lock`, or decrypts with an `Unlock`."""
    if _ends.is_path(src) and _ends.is_path(dst):
        run_on_paths(src, dst, secret, progress)
    else:
        _run_on_objects(src, dst, secret, _ignore if progress is None else progress)


def run_on_paths(src: Any, dst: Any, secret: "_Task", progress: Progress | None) -> None:
    with closing(_native.Job(src, dst, secret)) as job:
        finished = False
        while not finished:
            finished, done, total = job.advance()
            if progress is not None:
                progress(done, total)
        job.commit()


def _ignore(done: int, total: int | None) -> None:
    pass


def _run_on_objects(
    src: Any, dst: Any, secret: _native.Lock | _native.Unlock, progress: Progress
) -> None:
    with ExitStack() as stack:
        if _ends.is_path(src):
            _native.check_path(src)
            src = stack.enter_context(io.FileIO(src))
        source = Source(src)
        if not _ends.is_path(dst):
            _ends.check_binary(dst, "write")
            if _is_same(src, dst):
                raise ValueError("the output would overwrite the input while it is being read")
            stack.enter_context(_as_a_whole_file(dst))
        source.rewind()

        if isinstance(secret, _native.Lock):
            plaintext, write = source, stack.enter_context(Writer(dst, secret)).write
        else:
            plaintext = stack.enter_context(Reader(source, secret))  # type: ignore[assignment]
            write = stack.enter_context(plaintext_to(dst))
        while data := _ends.read(plaintext, PIECE):
            write(data)
            progress(source.done, source.total)
        progress(source.done, source.total)


@contextmanager
def plaintext_to(dst: Any) -> Iterator[Callable[[Any], Any]]:
    """Gives a function to write with. A path changes only at the block's normal end."""
    with ExitStack() as stack:
        if _ends.is_path(dst) and _ends.may_wait(dst, reading=False):
            dst = stack.enter_context(io.FileIO(dst, "w"))
        if _ends.is_path(dst):
            output = stack.enter_context(closing(_native.Output(dst)))
            yield output.write
            output.commit()
        else:
            yield lambda data: _ends.write_all(dst, data)
            _ends.flush(dst)


@contextmanager
def _as_a_whole_file(file: Any) -> Iterator[None]:
    """If `file` can also read and seek, cuts off its old content and rewinds it afterwards."""
    readable = hasattr(file, "readable") and file.readable()
    is_whole = readable and _ends.is_seekable(file)
    if is_whole and file.tell():
        raise ValueError("the destination is not at its start; call seek(0) to replace its content")
    yield
    if is_whole:
        with suppress(io.UnsupportedOperation):
            if _is_longer_than_written(file):
                file.truncate()
        file.seek(0)


def _is_longer_than_written(file: Any) -> bool:
    end = file.tell()
    file.seek(0, os.SEEK_END)
    is_longer: bool = file.tell() > end
    file.seek(end)
    return is_longer


def _is_same(src: Any, dst: Any) -> bool:
    # Asking a spooled file for its descriptor would write it to the disk.
    files = [getattr(file, "raw", file) for file in (src, dst)]
    if not all(isinstance(file, io.FileIO) for file in files):
        return src is dst
    first, second = (os.fstat(file.fileno()) for file in files)
    return os.path.samestat(first, second) and stat.S_ISREG(first.st_mode)
