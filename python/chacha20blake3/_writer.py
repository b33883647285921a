"""The `io` objects that `open` returns for writing."""

import io
import sys
import warnings
from collections.abc import Callable
from types import CodeType, FrameType, TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from . import _ends, _native

if TYPE_CHECKING:
    from ._native import _Buffer

_FINALIZE = "finalize.__call__"


class Writer(_ends.File):
    """An encrypted file, open for writing. No reader accepts it until it has been sealed.

    In a `with` block, only the block's normal end seals it. Elsewhere `close` does, unless that is
    called during an exception or by a finalizer.
    """

    mode = "wb"
    _depth = 0
    _ended = _wrapper_dropped = False
    # Why the file was discarded, so that a later attempt to seal it can say so.
    _lost_because: str | None = None
    _asked_if_writable: tuple[int, int] | None = None

    def __init__(self, file: Any, lock: _native.Lock, exclusive: bool = False) -> None:
        self._handled_before, self._finalizers_before = sys.exception(), _finalizers()
        self._uncaught_before = getattr(sys, "last_value", None)
        try:
            path = self._attach(file, "write")
            self._native = _native.Writer(path, lock, exclusive)
        except BaseException:
            self._release()
            raise
        self._label = "an encrypted file" if path is None else f"the encrypted file {path!r}"
        self.closed = False

    def writable(self) -> bool:
        self._asked_if_writable = _call_site()
        return True

    def seekable(self) -> bool:
        """Return False, except to the constructor of `io.TextIOWrapper`.

        That writes the byte order mark of UTF-16 only to a file that can seek. We recognise it
        because it is native, and so calls `writable` and this from the same Python instruction.
        """
        asked, self._asked_if_writable = self._asked_if_writable, None
        return asked is not None and asked == _call_site()

    def write(self, data: "_Buffer", /) -> int:
        if self.closed:
            self._check_open()
        return self._native.try_write(data) or self._write_in_steps(data)

    def _write_in_steps(self, data: "_Buffer") -> int:
        done = 0
        # The view keeps the buffer from being resized between steps.
        with memoryview(data) as view, self._native:  # type: ignore[arg-type]
            while done < view.nbytes:
                done, ciphertext = self._native.write(data, done)
                _ends.write_all(self._file, ciphertext)
        return done

    def flush(self) -> None:
        """Flush the underlying file. The chunk that is being filled has to stay behind."""
        self._check_open()
        with self._native:
            self._native.flush()
            _ends.flush(self._file)

    def tell(self) -> int:
        self._check_open()
        return self._native.tell()

    def close(self) -> None:
        """Seal the file. In a `with` block, only refuse further writes."""
        if self._ended:
            if self._lost_because and not self._depth and not self._new_exception():
                self._raise_lost()
        elif self._wrapper_dropped or not self._may_seal_from(self._new_finalizer()):
            self._wrapper_dropped = False
            if self._depth:
                self.closed = True
            else:
                self._lost_because = "whatever was writing to it was dropped"
                self._warn_of_drop()
        elif error := self._new_exception():
            # A wrapper's `with` block closes this file even when it ends in an exception. We never
            # see that `__exit__`, so we look for the exception here.
            self._discard_because_of(error)
            # Raising the same exception changes nothing if it is already on its way out. In an
            # `except` clause, it keeps the caller from believing that the file was sealed.
            error.add_note(f"Closed during this exception, {self._label} was discarded.")
            raise error
        elif self._depth:
            self.closed = True
        else:
            self._seal()

    def abort(self) -> None:
        """Close the file without sealing it. A destination path stays as it was."""
        self._abort()

    def __enter__(self) -> Self:
        self._check_open()
        self._depth += 1
        self._handled_before = sys.exception()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._depth -= 1
        if kind is not None:
            self._discard_because_of(error)
        elif self._lost_because:
            self._raise_lost()
        elif not self._depth and not self._ended:
            self._seal()

    def _dealloc_warn(self, wrapper: object) -> None:
        """`io`'s wrappers call this before `close` when they are dropped without being closed."""
        self._wrapper_dropped = True

    def __del__(self) -> None:
        if hasattr(self, "_label"):
            self._warn_of_drop()

    def _seal(self) -> None:
        try:
            with self._native:
                _ends.write_all(self._file, self._native.finish())
                _ends.flush(self._file)
                self._native.commit()
                self._commit()
        except BaseException:
            # Another thread may have sealed it first.
            if not (isinstance(sys.exception(), ValueError) and self._native.is_sealed()):
                self._abort()
                raise
        self.closed = self._ended = True
        self._release()

    def _abort(self) -> bool:
        """Discards the file, and returns whether it could still have been sealed."""
        was_open = self._native.abort()
        self.closed = True
        if not self._ended:
            self._ended = True
            self._discard()
        return was_open

    def _discard_because_of(self, error: BaseException | None) -> None:
        if not self._abort():
            return
        if self._depth:
            self._lost_because = "an exception came while it was open"
        if _passes_for_success(error):
            raise RuntimeError(
                f"{self._label} was not sealed, because {type(error).__name__} came while it was "
                "open; finish its with block, or close it, first"
            ) from error

    def _warn_of_drop(self) -> None:
        if self._abort():
            message = f"{self._label} was dropped without close(), so it was not sealed"
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def _raise_lost(self) -> NoReturn:
        raise RuntimeError(f"{self._label} was not sealed, because {self._lost_because}")

    def _new_exception(self) -> BaseException | None:
        error, uncaught = sys.exception(), getattr(sys, "last_value", None)
        if error is None and uncaught is not self._uncaught_before and _program_has_ended():
            return uncaught
        return None if error is self._handled_before else error

    def _new_finalizer(self) -> FrameType | None:
        new = (frame for frame in _finalizers() if frame not in self._finalizers_before)
        return next(new, None)

    # The rest is for a subclass to override.

    def _may_seal_from(self, finalizer: FrameType | None) -> bool:
        """Whether a `close` that comes from `finalizer`, if there is one, may seal the file.

        By default it may not, because a finalizer runs after a failure as it does after success.
        """
        return finalizer is None

    def _commit(self) -> None:
        pass

    def _discard(self) -> None:
        self._release()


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


def _passes_for_success(error: BaseException | None) -> bool:
    """Whether `error` ends the work silently, so that nobody would learn of a lost file."""
    if isinstance(error, SystemExit):
        return error.code in (None, 0) or not _is_main_thread()
    return isinstance(error, GeneratorExit | StopIteration | StopAsyncIteration)


def _is_main_thread() -> bool:
    threading = sys.modules.get("threading")
    return threading is None or threading.current_thread() is threading.main_thread()


def _program_has_ended() -> bool:
    """Whether we are in an `atexit` function of a program that is not interactive."""
    in_module = _frames_in(lambda code: code.co_name == "<module>")
    return _is_main_thread() and not in_module and not hasattr(sys, "ps1")


def _finalizers() -> list[FrameType]:
    """The `__del__` methods and `weakref.finalize` calls that are running in this thread."""
    return _frames_in(lambda code: code.co_name == "__del__" or code.co_qualname == _FINALIZE)


def _frames_in(is_wanted: Callable[[CodeType], bool]) -> list[FrameType]:
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if is_wanted(frame.f_code):
            frames.append(frame)
        frame = frame.f_back
    return frames


def _call_site() -> tuple[int, int] | None:
    """The frame and the instruction from which our caller was called."""
    frame = sys._getframe(1).f_back
    return frame and (id(frame.f_code), frame.f_lasti)
