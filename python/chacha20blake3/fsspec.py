"""The chained fsspec protocol `ccb3::`, which encrypts the files of any other file system."""

import io
import os
import sys
import uuid
from functools import partial
from typing import Any

from fsspec import AbstractFileSystem, filesystem
from fsspec.core import get_compression
from fsspec.implementations.chained import ChainedFileSystem
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFile
from fsspec.spec import AbstractBufferedFile

from . import _io
from ._native import DecryptionError, Identity, Lock, Unlock, plaintext_size

__all__ = ["EncryptedFileSystem", "Secret"]

# Stores read megabytes ahead by default. This holds any header, and a reader does its own.
_BLOCK_SIZE = 8 << 10


class Secret:
    """Wraps a key, passphrase or identity, so that nothing prints it or hashes it into a name.

    Pickling it does include the secret: that is how a worker gets it.
    """

    def __init__(self, value: Any) -> None:
        self._value = _portable(value)
        self._token = uuid.uuid4().hex

    def __repr__(self) -> str:
        return "<Secret>"

    def __dask_tokenize__(self) -> str:
        return self._token


def _portable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    if isinstance(value, Secret):
        return value._value
    return value.encode() if isinstance(value, Identity) else value


class _Reader(_io.Reader):
    def __init__(self, stored: Any, unlock: Unlock) -> None:
        self._owned = stored
        super().__init__(stored, unlock)

    @property
    def size(self) -> int:
        self._check_seekable()
        return self._native.size()


class _Writer(_io.Writer):
    def __init__(self, stored: Any, lock: Lock) -> None:
        self._owned = None if isinstance(stored, str) else stored
        self._handled_before, self._process = sys.exception(), os.getpid()
        super().__init__(stored, lock)

    def close(self) -> None:
        # fsspec, pandas and pyarrow call `close` from their own `with` blocks, which we never see.
        error = sys.exception()
        ours = self.closed or self._depth or self._dropped
        if error is not None and error is not self._handled_before and not ours:
            self.abort()
            # An exception on its way out goes on unchanged; a handler must not think we sealed.
            error.add_note("An encrypted file was closed during this exception, and so discarded.")
            raise error
        super().close()

    def _discard(self) -> None:
        if isinstance(self._owned, AbstractBufferedFile):
            # A forked child must not cancel its parent's upload.
            if os.getpid() == self._process:
                self._owned.discard()
            # Closing it would finish the upload, and so replace a whole file with part of one.
            self._owned.closed = True
        self._release()


class EncryptedFileSystem(ChainedFileSystem):
    """Shows the files of `fs`, or of a new `target_protocol` file system, as plaintext.

    The secrets and options are those of `chacha20blake3.open`; `identity` may also be text, and
    `passphrase` must be a `Secret`. Names
    and sizes are not hidden. Pickling the file system includes its secrets.
    """

    protocol = "ccb3"
    cachable = False
    # These stay out of `storage_options`, `to_json` and fsspec's hash of the arguments.
    _strip_tokenize_options = ("key", "passphrase", "identity")

    def __init__(
        self,
        fs: AbstractFileSystem | None = None,
        *,
        target_protocol: str = "file",
        target_options: dict[str, Any] | None = None,
        fo: str | None = None,
        key: Any = None,
        passphrase: Secret | None = None,
        identity: Any = None,
        recipients: str | list[str] | None = None,
        aad: bytes = b"",
        algorithm: str | None = None,
    ) -> None:
        super().__init__()
        if passphrase is not None and not isinstance(passphrase, Secret):
            raise TypeError(
                "wrap the passphrase in chacha20blake3.fsspec.Secret: Dask hashes storage_options "
                "into task names, against which a passphrase could be guessed quickly"
            )
        self.fs: Any = fs or filesystem(target_protocol, **(target_options or {}))
        self._secrets = Secret([key, passphrase, identity])
        self._recipients, self._aad, self._algorithm = recipients, aad, algorithm
        # fsspec declares these on the class, but a path's form depends on the store.
        self.__dict__.update(
            _strip_protocol=self._stored_path,
            _parent=lambda path: self.fs._parent(self._stored_path(path)),
            root_marker=self.fs.root_marker,
        )

    def _stored_path(self, path: Any) -> Any:
        if isinstance(path, list):
            return [self._stored_path(item) for item in path]
        if isinstance(path, str):
            path = path.removeprefix("ccb3::").removeprefix("ccb3://")
        return self.fs._strip_protocol(path)

    def unstrip_protocol(self, name: str) -> str:
        return f"ccb3::{self.fs.unstrip_protocol(self._stored_path(name))}"

    @property
    def _fs_token(self) -> str:
        """Differs between keys, yet says nothing about them."""
        return self._secrets._token

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = partial(type(self), *self.storage_args, **self.storage_options)
        return rebuild, (), {"_secrets": self._secrets}

    def open(
        self,
        path: str,
        mode: str = "rb",
        block_size: int | None = None,
        cache_options: object = None,
        compression: str | None = None,
        **options: Any,
    ) -> Any:
        # The caller would get a compressor that never closes the file under it, which seals it.
        if "r" not in mode and get_compression(path, compression):
            raise ValueError("to write a compressed and encrypted file, use fsspec.open")
        return super().open(path, mode, block_size, cache_options, compression, **options)

    def _open(
        self,
        path: str,
        mode: str = "rb",
        block_size: int | None = None,
        autocommit: bool = True,
        cache_options: object = None,
        **options: Any,
    ) -> _Reader | _Writer:
        key, passphrase, identity = self._secrets._value
        if mode == "rb":
            texts = [identity] if isinstance(identity, str) else identity or []
            unlock = Unlock(key, passphrase, list(map(Identity.parse, texts)), self._aad)
            # The caller's cache options describe the plaintext, so they would mislead the store.
            return _Reader(self._open_stored(path, block_size), unlock)
        if mode not in ("wb", "xb"):
            raise ValueError(f"an encrypted file cannot be opened in mode {mode!r}")
        if not autocommit:
            raise NotImplementedError("ccb3 has no transactions")
        lock = Lock(key, passphrase, self._recipients, self._aad, self._algorithm)
        if mode == "wb" and isinstance(self.fs, LocalFileSystem):
            if self.fs.auto_mkdir:
                self.makedirs(self._parent(path), exist_ok=True)
            return _Writer(path, lock)
        return _Writer(self.fs.open(path, mode, block_size=block_size, **options), lock)

    def _open_stored(self, path: str, block_size: int | None = None) -> Any:
        stored = self.fs.open(path, "rb", block_size=block_size or _BLOCK_SIZE)
        # The memory store hands every reader the same object, and so the same position.
        return io.BytesIO(stored.getvalue()) if isinstance(stored, MemoryFile) else stored

    def _with_plaintext_size(self, info: dict[str, Any]) -> dict[str, Any]:
        if info["type"] != "file" or info["size"] is None:
            return info
        with self._open_stored(info["name"]) as stored:
            try:
                return {**info, "size": plaintext_size(stored, info["size"])}
            except DecryptionError:
                # A stray file must not spoil the listing. Opening it will say what is wrong.
                return {**info, "size": None}

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        return self._with_plaintext_size(self.fs.info(self._stored_path(path), **options))

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        entries = self.fs.ls(self._stored_path(path), detail=detail, **options)
        return [self._with_plaintext_size(entry) if detail else entry for entry in entries]

    def exists(self, path: str, **options: Any) -> Any:
        return self.fs.exists(self._stored_path(path), **options)

    def isdir(self, path: str) -> Any:
        return self.fs.isdir(self._stored_path(path))

    def isfile(self, path: str) -> Any:
        return self.fs.isfile(self._stored_path(path))

    def created(self, path: str) -> Any:
        return self.fs.created(self._stored_path(path))

    def modified(self, path: str) -> Any:
        return self.fs.modified(self._stored_path(path))

    def mkdir(self, path: str, create_parents: bool = True, **options: Any) -> None:
        self.fs.mkdir(self._stored_path(path), create_parents=create_parents, **options)

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        self.fs.makedirs(self._stored_path(path), exist_ok=exist_ok)

    def rmdir(self, path: str) -> None:
        self.fs.rmdir(self._stored_path(path))

    def rm_file(self, path: str) -> None:
        self.fs.rm_file(self._stored_path(path))

    def rm(self, path: Any, recursive: bool = False, maxdepth: int | None = None) -> None:
        self.fs.rm(self._stored_path(path), recursive=recursive, maxdepth=maxdepth)

    def cp_file(self, path1: str, path2: str, **options: Any) -> None:
        self.fs.cp_file(self._stored_path(path1), self._stored_path(path2), **options)

    def invalidate_cache(self, path: str | None = None) -> None:
        self.fs.invalidate_cache(path and self._stored_path(path))
