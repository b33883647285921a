"""Encrypted files: whole, or piece by piece."""

import io
from typing import TYPE_CHECKING, Any, Literal, overload

from ._ends import is_path
from ._jobs import Progress, run, run_on_paths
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
    algorithm: str | None = None,
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Encrypt the file `src` to `dst`, which may be the same. Each secret given can open it alone.

    Each is a path or a binary file object. A path `dst` changes all at once or not at all.
    `progress(done, total)` is called about every 20 ms with bytes of `src`, and can raise an
    exception to cancel. `total` is None for a pipe.

    `format` is "ccb3" or "age", and `armor` makes the file text. `chunk_size` is the unit of
    reading: a power of two from 4 KiB to 1 MiB, by default 64 KiB.
    """
    run(
        src,
        dst,
        Lock(key, passphrase, recipients, aad, algorithm, format, armor, chunk_size),
        progress,
    )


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


def rekey_file(
    src: "_Path",
    dst: "_Path",
    *,
    key: "_Keys" = None,
    passphrase: str | None = None,
    identity: "_Identities" = None,
    aad: "_Buffer" = b"",
    new_key: "_Keys" = None,
    new_passphrase: str | None = None,
    new_recipients: "_Recipients" = None,
    new_aad: "_Buffer | None" = None,
    algorithm: str | None = None,
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Encrypt the file `src` again under the new secrets, to `dst`, which may be the same path.

    The plaintext stays in memory. The aad, algorithm, format, armor and chunk size stay as they are
    unless they are given.
    """
    if not (is_path(src) and is_path(dst)):
        raise TypeError("rekey_file takes paths; for file objects, give a reader to encrypt_file")
    new_aad = aad if new_aad is None else new_aad
    new = Lock(
        new_key, new_passphrase, new_recipients, new_aad, algorithm, format, armor, chunk_size
    )
    run_on_paths(src, dst, (Unlock(key, passphrase, identity, aad), new), progress)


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
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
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
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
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
    format: str | None = None,
    armor: bool | None = None,
    chunk_size: int | None = None,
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
        _refuse(mode, format=format, armor=armor, chunk_size=chunk_size)
    else:
        _refuse(mode, identity=identity)
    if binary:
        _refuse(mode, encoding=encoding, errors=errors, newline=newline)

    stream: Any
    if reading:
        stream = Reader(file, Unlock(key, passphrase, identity, aad))
    else:
        stream = Writer(
            file, Lock(key, passphrase, recipients, aad, algorithm, format, armor, chunk_size)
        )
    if binary:
        return stream  # type: ignore[no-any-return]
    wrapper = io.TextIOWrapper if reading else TextWriter
    try:
        # `write_through` stops the wrapper from buffering text, which it can lose when threads
        # share it.
        return wrapper(stream, encoding or "utf-8", errors, newline, write_through=True)
    except BaseException:
        (stream.close if reading else stream.abort)()
        raise


def _refuse(mode: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"mode {mode!r} takes no {name}")
