"""Encrypted files: whole, or piece by piece."""

import io
from typing import TYPE_CHECKING, Any, Literal, overload

from ._jobs import Progress, run
from ._native import Lock, Unlock
from ._reader import Reader
from ._writer import TextWriter, Writer

if TYPE_CHECKING:
    from ._native import _Buffer, _Identities, _Keys, _Path, _Readable, _Recipients, _Writable


def encrypt_file(
    src: "_Path | _Readable",
    dst: "_Path | _Writable",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    recipients: "_Recipients" = None,
    aad: "_Buffer" = b"",
    algorithm: str = "chacha20-blake3",
    progress: Progress | None = None,
) -> None:
    """Encrypt the file `src` to `dst`, which may be the same. Each secret given can open it alone.

    Each is a path or a binary file object. A path `dst` changes all at once or not at all.
    `progress(done, total)` is called about every 20 ms with bytes of `src`, and can raise an
    exception to cancel. `total` is None for a pipe.
    """
    run(src, dst, Lock(key, passphrase, recipients, aad, algorithm), progress)


def decrypt_file(
    src: "_Path | _Readable",
    dst: "_Path | _Writable",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    identity: "_Identities" = None,
    aad: "_Buffer" = b"",
    progress: Progress | None = None,
) -> None:
    """Undo `encrypt_file` with one kind of secret, or raise DecryptionError and leave `dst` alone.

    `key` and `identity` may be lists to try. Only its owner can read `dst`.
    """
    run(src, dst, Unlock(key, passphrase, identity, aad), progress)


@overload
def open(
    file: "_Path | _Readable",
    mode: Literal["rb"] = "rb",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    identity: "_Identities" = None,
    aad: "_Buffer" = b"",
) -> Reader: ...
@overload
def open(
    file: "_Path | _Writable",
    mode: Literal["wb"],
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    recipients: "_Recipients" = None,
    aad: "_Buffer" = b"",
    algorithm: str | None = None,
) -> Writer: ...
@overload
def open(
    file: "_Path | _Readable",
    mode: Literal["rt"],
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    identity: "_Identities" = None,
    aad: "_Buffer" = b"",
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> io.TextIOWrapper: ...
@overload
def open(
    file: "_Path | _Writable",
    mode: Literal["wt"],
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    recipients: "_Recipients" = None,
    aad: "_Buffer" = b"",
    algorithm: str | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> TextWriter: ...
def open(
    file: "_Path | _Readable | _Writable",
    mode: str = "rb",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    recipients: "_Recipients" = None,
    identity: "_Identities" = None,
    aad: "_Buffer" = b"",
    algorithm: str | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> io.IOBase:
    """Open an encrypted file, given as a path or a binary file object, which is left open.

    `mode` is "rb", "wb", "rt" or "wt". The secrets are as for `encrypt_file` and `decrypt_file`.
    Text is UTF-8 by default. A written file is sealed by the normal end of its `with` block or,
    outside one, by `close`.
    """
    if mode not in ("rb", "wb", "rt", "wt"):
        raise ValueError(f"mode must be 'rb', 'wb', 'rt' or 'wt', got {mode!r}")
    reading, binary = mode[0] == "r", mode[1] == "b"
    if reading:
        _refuse(mode, recipients=recipients, algorithm=algorithm)
    else:
        _refuse(mode, identity=identity)
    if binary:
        _refuse(mode, encoding=encoding, errors=errors, newline=newline)

    stream: Any
    if reading:
        stream = Reader(file, Unlock(key, passphrase, identity, aad))
    else:
        stream = Writer(file, Lock(key, passphrase, recipients, aad, algorithm))
    if binary:
        return stream  # type: ignore[no-any-return]
    wrapper = io.TextIOWrapper if reading else TextWriter
    try:
        # Text that a wrapper holds back can be lost when threads share it.
        return wrapper(stream, encoding or "utf-8", errors, newline, write_through=True)
    except BaseException:
        (stream.close if reading else stream.abort)()
        raise


def _refuse(mode: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"mode {mode!r} takes no {name}")
