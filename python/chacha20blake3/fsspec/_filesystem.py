"""The file system itself, with the methods that read and write the contents of files."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from fsspec import AbstractFileSystem, filesystem
from fsspec.callbacks import DEFAULT_CALLBACK
from fsspec.core import get_compression, split_protocol
from fsspec.utils import isfilelike

from .._jobs import plaintext_to
from .._native import Identity, Keyring, Lock, Unlock
from ._chain import (
    called_by_a_cache,
    concurrently,
    is_http,
    locate,
    refuse_a_cache_above,
    refuse_a_cache_in_url,
)
from ._listing import Listing
from ._reading import Reader, open_stored
from ._secret import Secret
from ._writing import Writer

_LISTING_OPTIONS = {"use_listings_cache", "listings_expiry_time", "max_paths"}
# These describe the plaintext or its buffering, so they would mislead the store.
_OWN_READ_OPTIONS = {"block_size", "cache_options", "cache_type", "fill_cache", "size"}
# These concern a call on several files.
_BULK_OPTIONS = {"batch_size", "callback"}


class EncryptedFileSystem(Listing):
    """Shows the files of `fs`, or of a new `target_protocol` file system, as plaintext.

    The secrets and options are those of `chacha20blake3.open`; `identity` and a keyring may also be
    text, and `passphrase` must be a `Secret`. Names and sizes are not hidden. Pickling the file
    system includes its secrets.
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
        format: str | None = None,
        armor: bool | None = None,
        chunk_size: int | None = None,
        asynchronous: bool = False,
        **options: Any,
    ) -> None:
        # zarr passes `asynchronous` to every file system, and wraps one that turns out not to be.
        super().__init__()
        refuse_a_cache_above()
        if passphrase is not None and not isinstance(passphrase, Secret):
            raise TypeError(
                "wrap the passphrase in chacha20blake3.fsspec.Secret: Dask hashes storage_options "
                "into task names, against which a passphrase could be guessed quickly"
            )
        store_options = (target_options or {}) | options.pop(target_protocol, {})
        if unknown := options.keys() - _LISTING_OPTIONS:
            raise TypeError(
                f"ccb3 has no option {min(unknown)!r}; a store's options go under the store's name"
            )
        self._store = fs or filesystem(target_protocol, **options | store_options)
        if getattr(self._store, "asynchronous", False):
            raise ValueError("ccb3 needs a store without asynchronous=True")
        self._secrets = Secret([key, passphrase, identity])
        self._recipients, self._aad = recipients, aad
        self._layout = algorithm, format, armor, chunk_size
        # fsspec declares these on the class, but a path's form depends on the store.
        self.__dict__.update(
            _strip_protocol=self._stripped,
            _parent=lambda path: self._store._parent(self._stripped(path)),
            root_marker=self._store.root_marker,
        )

    def _stripped(self, path: Any) -> Any:
        name = self._name(path)
        strip = self._store._strip_protocol
        return list(map(strip, name)) if isinstance(name, list) else strip(name)

    @staticmethod
    def _get_kwargs_from_urls(path: str) -> dict[str, str]:
        """fsspec calls this for each URL. It undoes `unstrip_protocol`."""
        refuse_a_cache_in_url(sys._getframe(1))
        protocol, _ = split_protocol(path.removeprefix("ccb3://"))
        return {"target_protocol": protocol} if protocol else {}

    def unstrip_protocol(self, name: str) -> str:
        """`ccb3:///path` or `ccb3://s3://bucket/key`, since DuckDB goes by the prefix `ccb3://`."""
        url = self._store.unstrip_protocol(self._stripped(name))
        return f"ccb3://{url.removeprefix('file://')}"

    @property
    def _fs_token(self) -> str:
        """A random token, so that it tells file systems apart and reveals nothing of their keys."""
        return self._secrets._token

    def __repr__(self) -> str:
        return f"<EncryptedFileSystem {self._fs_token}>"

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = partial(type(self), *self.storage_args, **self.storage_options)
        return rebuild, (), {"_secrets": self._secrets}

    def _file_threads(self) -> int:
        """Each file under a passphrase takes a core, and 64 MiB or more."""
        return self._threads() if self._secrets._value[1] is None else 1

    def _key(self) -> Any:
        key = self._secrets._value[0]
        return Keyring.parse(key) if isinstance(key, str) else key

    def _unlock(self) -> Unlock:
        _, passphrase, identity = self._secrets._value
        texts = [identity] if isinstance(identity, str) else identity or []
        identities = [each for text in texts for each in Identity.parse_all(text)]
        return Unlock(self._key(), passphrase, identities, self._aad)

    def open(
        self,
        path: str,
        mode: str = "rb",
        block_size: int | None = None,
        cache_options: object = None,
        compression: str | None = None,
        **options: Any,
    ) -> Any:
        # Closing a file is what seals it, and fsspec's compressor never closes the file beneath it.
        if "r" not in mode and get_compression(path, compression):
            raise ValueError("to write a compressed and encrypted file, use fsspec.open")
        return super().open(path, mode, block_size, cache_options, compression, **options)

    def _open(self, path: str, mode: str = "rb", autocommit: bool = True, **options: Any) -> Any:
        path = self._stripped(path)
        if mode == "rb":
            unlock = self._unlock()
            return Reader(open_stored(self._store, path, _for_the_store(options)), unlock, path)
        if mode not in ("wb", "xb"):
            raise ValueError(f"an encrypted file cannot be opened in mode {mode!r}")
        if not autocommit:
            self.start_transaction()
        passphrase = self._secrets._value[1]
        lock = Lock(self._key(), passphrase, self._recipients, self._aad, *self._layout)
        given = {
            name: options[name]
            for name in options.keys() - _BULK_OPTIONS
            if options[name] is not None
        }
        return Writer(locate(self._store, path), mode, lock, given)

    def cat_file(
        self, path: str, start: int | None = None, end: int | None = None, **options: Any
    ) -> bytes:
        path = self._stripped(path)
        store, stored_path, caches = locate(self._store, path)
        # Other options are for the store's `open`, and its `cat_file` may not have them.
        is_plain = not _for_the_store(options)
        if store.async_impl and not caches and not start and end is None and is_plain:
            # The store fetches a whole file in fewer requests than we could, and side by side.
            unlock = self._unlock()
            stored = io.BytesIO(store.cat_file(stored_path))
            with Reader(stored, unlock, path) as file:
                return file.read()
        return self.cat_ranges([path], start, end, on_error="raise", **options)[0]  # type: ignore[no-any-return]

    def cat_ranges(
        self,
        paths: list[str],
        starts: Any,
        ends: Any,
        max_gap: int | None = None,
        on_error: str = "return",
        **options: Any,
    ) -> list[Any]:
        if not isinstance(paths, list):
            raise TypeError("paths must be a list")
        bounds = [b if isinstance(b, Iterable) else [b] * len(paths) for b in (starts, ends)]
        wanted: dict[str, dict[int, slice]] = {}
        for index, (path, start, end) in enumerate(zip(paths, *bounds, strict=True)):
            wanted.setdefault(path, {})[index] = slice(start, end)
        # One download of a server without ranges cannot serve several threads.
        alone = is_http(locate(self._store, "").store)
        threads = 1 if alone else self._threads() // max(len(wanted), 1)
        results: list[Any] = [None] * len(paths)

        def read(path: str) -> None:
            ranges = wanted[path]
            try:
                with self.open(path, "rb", **options) as file:
                    parts = file.read_ranges(list(ranges.values()), threads)
            except Exception as error:
                parts = [error] * len(ranges)
            for index, part in zip(ranges, parts, strict=True):
                if on_error == "raise" and isinstance(part, Exception):
                    raise part
                results[index] = part

        concurrently(read, wanted, self._file_threads())
        return results

    def cat(
        self, path: Any, recursive: bool = False, on_error: str = "raise", **options: Any
    ) -> Any:
        paths = self.expand_path(path, recursive=recursive, maxdepth=options.pop("maxdepth", None))
        if paths == [self._stripped(path)]:
            return self.cat_file(paths[0], **options)

        def read(path: str) -> bytes | Exception:
            try:
                return self.cat_file(path, **options)
            except Exception as error:
                if on_error == "raise":
                    raise
                return error

        results = zip(paths, concurrently(read, paths, self._file_threads()), strict=True)
        return {
            path: result
            for path, result in results
            if on_error == "return" or not isinstance(result, Exception)
        }

    def pipe_file(self, path: str, value: Any, mode: str = "overwrite", **options: Any) -> None:
        with self.open(path, _file_mode(mode), **options) as file:
            file.write(value)

    def pipe(self, path: Any, value: Any = None, **options: Any) -> None:
        files = path if isinstance(path, dict) else {path: value}
        concurrently(
            lambda file: self.pipe_file(*file, **options), files.items(), self._file_threads()
        )

    def put(self, lpath: Any, rpath: Any, *arguments: Any, **options: Any) -> None:
        # In `simplecache::dir::ccb3::…`, this upload is the first call that the cache makes on us.
        # It will be refused, so remove the plaintext that the cache has already put on the disk.
        if called_by_a_cache():
            for staged in lpath:
                Path(staged).unlink(missing_ok=True)
        super().put(lpath, self._name(rpath), *arguments, **options)

    def put_file(
        self,
        lpath: Any,
        rpath: str,
        callback: Any = DEFAULT_CALLBACK,
        mode: str = "overwrite",
        **options: Any,
    ) -> None:
        # An object store has no directories, and `makedirs` would try to create the bucket.
        has_directories = not locate(self._store, self._name(rpath)).store.async_impl
        if Path(lpath).is_dir():
            if has_directories:
                self.makedirs(rpath, exist_ok=True)
            return
        with Path(lpath).open("rb") as source:
            callback.set_size(os.fstat(source.fileno()).st_size)
            if has_directories:
                self.makedirs(self._parent(rpath), exist_ok=True)
            with self.open(rpath, _file_mode(mode), **options) as file:
                self._pump(source, file.write, callback)

    def get_file(
        self,
        rpath: str,
        lpath: Any = None,
        callback: Any = DEFAULT_CALLBACK,
        outfile: Any = None,
        **options: Any,
    ) -> None:
        if outfile is None and isfilelike(lpath):
            outfile = lpath
        if outfile is None and self.isdir(rpath):
            Path(lpath).mkdir(parents=True, exist_ok=True)
            return
        with self.open(rpath, "rb", **options) as file:
            callback.set_size(file.size)
            if outfile is None:
                Path(lpath).parent.mkdir(parents=True, exist_ok=True)
            with plaintext_to(lpath if outfile is None else outfile) as write:
                self._pump(file, write, callback)

    def _pump(self, source: Any, write: Callable[[bytes], object], callback: Any) -> None:
        while data := source.read(self.blocksize):
            write(data)
            callback.relative_update(len(data))

    def touch(self, path: str, truncate: bool = True, **options: Any) -> None:
        if truncate or not self.exists(path):
            self.pipe_file(path, b"", **options)
        else:
            self._store.touch(self._name(path), truncate=False, **options)

    def sign(self, path: str, expiration: int = 100, **options: Any) -> NoReturn:
        raise NotImplementedError("a signed URL would serve ciphertext; ask the store for one")

    @property
    def transaction(self) -> NoReturn:
        self.start_transaction()

    def start_transaction(self) -> NoReturn:
        raise NotImplementedError("ccb3 has no transactions")

    end_transaction = start_transaction


def _for_the_store(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in options.keys() - _OWN_READ_OPTIONS - _BULK_OPTIONS}


def _file_mode(mode: str) -> str:
    if mode not in ("overwrite", "create"):
        raise ValueError(f"mode must be 'overwrite' or 'create', got {mode!r}")
    return "xb" if mode == "create" else "wb"
