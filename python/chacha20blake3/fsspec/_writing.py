"""Writing a stored file so that a failure leaves the old one."""

import errno
import logging
import os
import posixpath
import shutil
import stat
import tempfile
from contextlib import suppress
from types import FrameType
from typing import Any

from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.zip import ZipFileSystem
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem

from .. import _writer
from .._native import Lock
from ._chain import Location, evict

_log = logging.getLogger("fsspec.ccb3")

_SPOOL_IN_MEMORY = 16 << 20

# The stores whose `mv` either replaces its destination in one step, or raises.
_RENAMING = {"ftp", "sftp"}


class Writer(_writer.Writer):
    """An encrypted file that is written straight to a store. Any cache then drops its old copy."""

    _upload: "_Upload | None" = None
    _wrote_during_exception = False
    _whole_entries = False

    def __init__(self, location: Location, mode: str, lock: Lock, options: dict[str, Any]) -> None:
        self._location = location
        store, path, _ = location
        if isinstance(store, LocalFileSystem):
            # zarr expects missing directories to be made, and has no way to ask for that.
            if store.storage_options.get("auto_mkdir", True):
                store.makedirs(store._parent(path), exist_ok=True)
            super().__init__(path, lock, exclusive=mode == "xb")
            return
        # A passphrase takes long, so the store is touched only afterwards.
        self._upload = _Upload(store, path, mode, options)
        super().__init__(self._upload, lock)
        self._label = f"the encrypted file {path!r}"
        try:
            self._upload.begin()
        except BaseException:
            self.abort()
            raise

    def write(self, data: Any, /) -> int:
        if self._new_exception():
            self._wrote_during_exception = True
        elif not self._whole_entries:
            self._whole_entries = self._new_finalizer() is None
        return super().write(data)

    def _may_seal_from(self, finalizer: FrameType | None) -> bool:
        """Lets the finalizer of fsspec's `zip` seal the file, since nothing else closes an archive.

        An entry that fails is closed, and so written to us, while its exception is being raised. A
        write at such a time therefore means that the archive is incomplete.
        """
        if finalizer is None:
            return True
        is_zip = finalizer.f_code is ZipFileSystem.__del__.__code__
        return is_zip and self._whole_entries and not self._wrote_during_exception

    def _commit(self) -> None:
        if self._upload:
            self._upload.commit()
        evict(self._location)

    def _discard(self) -> None:
        if self._upload:
            self._upload.discard()


class _Upload:
    """Takes ciphertext, and changes the store only in `commit`.

    An object store shows an upload once it is complete, so that is streamed. Other stores empty a
    file as they open it, so there the ciphertext waits in a local temporary file.
    """

    def __init__(self, store: Any, path: str, mode: str, options: dict[str, Any]) -> None:
        self._store, self._path, self._mode, self._options = store, path, mode, options
        self._process = os.getpid()
        self._remote: Any = None
        self._spool: Any = None

    def begin(self) -> None:
        if self._mode == "xb" and self._store.exists(self._path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), self._path)
        if self._store.async_impl:
            with suppress(NotImplementedError):
                self._open_remote(self._path, autocommit=False)
                return
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115

    def _open_remote(self, path: str, autocommit: bool) -> None:
        if type(self._store)._open is AbstractFileSystem._open:
            # fsspec's default gives a file that accepts writes, and stores nothing.
            raise NotImplementedError
        self._remote = self._store._open(
            path, mode=self._mode, autocommit=autocommit, **self._options
        )
        if isinstance(self._remote, AbstractBufferedFile):
            # Its finalizer calls `close`, which would publish whatever had been written.
            self._remote.close = lambda: None

    def write(self, data: bytes) -> int:
        (self._spool or self._remote).write(data)
        return len(data)

    def commit(self) -> None:
        if not self._spool:
            self._close_remote()
            return
        protocol = self._store.protocol
        renames = _RENAMING.intersection([protocol] if isinstance(protocol, str) else protocol)
        if renames and self._store.exists(self._path):
            self._replace()
        else:
            self._send(self._path)
        self._spool.close()

    def _replace(self) -> None:
        """Sends the file under another name, so that a broken connection leaves the old one."""
        # Of the two, only SFTP can resolve a symlink or set permissions.
        sftp = self._store.ftp if "sftp" in self._store.protocol else None
        path = sftp.normalize(self._path) if sftp else self._path
        hidden = posixpath.join(posixpath.dirname(path), f".ccb3-{os.urandom(8).hex()}")
        try:
            self._send(hidden)
            if sftp:
                # A server that keeps no permissions may refuse to set them.
                with suppress(OSError, TypeError):
                    sftp.chmod(hidden, stat.S_IMODE(sftp.stat(path).st_mode))
        except BaseException:
            # FTP looks a file up in its cached listing before it removes it.
            self._store.invalidate_cache()
            self.discard()
            with suppress(Exception):
                self._store.rm_file(hidden)
            raise
        try:
            self._store.mv(hidden, path)
        except Exception:
            # Some servers never rename over a file. If this copy breaks, the hidden one is whole.
            self._send(path)
            self._store.rm_file(hidden)

    def _send(self, path: str) -> None:
        self._spool.seek(0)
        try:
            self._open_remote(path, autocommit=True)
        except NotImplementedError:
            # HTTP takes only whole files.
            self._store.put_file(self._spool, path, **self._options)
            return
        shutil.copyfileobj(self._spool, self._remote, 1 << 20)
        self._close_remote()

    def _close_remote(self) -> None:
        if isinstance(self._remote, AbstractBufferedFile):
            self._remote.autocommit = True
            type(self._remote).close(self._remote)
        else:
            self._remote.close()
        self._remote = None

    def discard(self) -> None:
        remote, self._remote = self._remote, None
        if self._spool:
            self._spool.close()
        # A forked child must not cancel its parent's upload.
        if remote is None or os.getpid() != self._process:
            return
        try:
            if isinstance(remote, AbstractBufferedFile):
                remote.discard()
            else:
                remote.close()
        except Exception:
            _log.warning("could not cancel the unfinished upload of %s", self._path, exc_info=True)
