"""The methods that need only file names. They call the store, and report plaintext sizes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import has_magic
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.implementations.chained import ChainedFileSystem
from fsspec.utils import stringify_path

from ._chain import CONCURRENCY, concurrently, evict, locate, refuse_a_cache_above
from ._sizes import plaintext_size

Info = dict[str, Any]


class Listing(ChainedFileSystem):
    """The half of `EncryptedFileSystem` that needs no key."""

    # Not `fs`: fsspec follows that attribute down to a cache, and then opens files there directly.
    _store: Any

    def _name(self, path: Any) -> Any:
        """The store's name for one path or several. A trailing slash matters, and stays."""
        refuse_a_cache_above()
        if isinstance(path, list | tuple):
            return [_without_prefix(item) for item in path]
        return _without_prefix(path)

    def _threads(self) -> int:
        """How many threads to use. Only an asynchronous store is known to be safe with several."""
        return CONCURRENCY if locate(self._store, "").store.async_impl else 1

    def _sized(self, infos: Iterable[Info], **options: Any) -> list[Info]:
        def sized(info: Info) -> Info:
            # A local listing gives a link the type "other", and its target's size.
            is_link = info.get("islink") and self._store.isfile(info["name"])
            if info.get("size") is None or not (info.get("type") == "file" or is_link):
                return info
            size = plaintext_size(locate(self._store, info["name"]), info["size"], options)
            return info | {field: size for field in ("size", "Size") if field in info}

        return concurrently(sized, infos, self._threads())

    def _sized_by_name(self, found: Any) -> Any:
        if not isinstance(found, dict):
            return found
        return dict(zip(found, self._sized(found.values()), strict=True))

    def _occupied(self, infos: list[Info]) -> list[Info]:
        """Like `_sized`, but a file of unknown plaintext counts with its stored size."""
        pairs = zip(infos, self._sized(infos), strict=True)
        return [stored if plain.get("size") is None else plain for stored, plain in pairs]

    @contextmanager
    def _changing(self, *paths: Any) -> Iterator[None]:
        """After the block, makes the caches forget each file that was or now is under `paths`."""
        if not locate(self._store, "").caches:
            yield
            return
        names = self._files_under(paths)
        try:
            yield
        finally:
            for name in names | self._files_under(paths):
                evict(locate(self._store, name))

    def _files_under(self, paths: Iterable[Any]) -> set[str]:
        names = set()
        for path in paths:
            with suppress(FileNotFoundError):
                names.update(self._store.expand_path(path, recursive=True))
        return names

    def info(self, path: str, **options: Any) -> Info:
        info = self._store.info(self._name(path), **options)
        options.pop("refresh", None)
        return self._sized([info], **options)[0]

    def sizes(self, paths: list[str]) -> list[int | None]:
        return concurrently(self.size, paths, self._threads())

    def ls(self, path: str, detail: bool = True, **options: Any) -> Any:
        entries = self._store.ls(self._name(path), detail=detail, **options)
        return self._sized(entries) if detail else entries

    def find(self, path: str, *arguments: Any, **options: Any) -> Any:
        return self._sized_by_name(self._store.find(self._name(path), *arguments, **options))

    def glob(self, path: str, maxdepth: int | None = None, **options: Any) -> Any:
        return self._sized_by_name(self._store.glob(self._name(path), maxdepth=maxdepth, **options))

    def walk(self, path: str, *arguments: Any, **options: Any) -> Iterator[tuple[str, Any, Any]]:
        for directory, below, files in self._store.walk(self._name(path), *arguments, **options):
            yield directory, below, self._sized_by_name(files)

    def du(
        self,
        path: str,
        total: bool = True,
        maxdepth: int | None = None,
        withdirs: bool = False,
        **options: Any,
    ) -> int | dict[str, int]:
        found = self._store.find(
            self._name(path), maxdepth=maxdepth, withdirs=withdirs, detail=True, **options
        )
        # For a path that is a file, `find` may give no details.
        infos = [info if "size" in info else self._store.info(name) for name, info in found.items()]
        sizes = {info["name"]: info["size"] for info in self._occupied(infos)}
        return sum(sizes.values()) if total else sizes

    def tree(self, path: str = "/", *arguments: Any, **options: Any) -> Any:
        return _Tree(self).tree(self._name(path), *arguments, **options)

    def expand_path(
        self, path: Any, recursive: bool = False, maxdepth: int | None = None, **options: Any
    ) -> Any:
        """Drops the options for reading that `get` passes along, which the store would refuse."""
        literal = {"assume_literal": True} if options.get("assume_literal") else {}
        return self._store.expand_path(
            self._name(path), recursive=recursive, maxdepth=maxdepth, **literal
        )

    def exists(self, path: str, **options: Any) -> Any:
        return self._store.exists(self._name(path), **options)

    def lexists(self, path: str, **options: Any) -> Any:
        return self._store.lexists(self._name(path), **options)

    def isdir(self, path: str) -> Any:
        return self._store.isdir(self._name(path))

    def isfile(self, path: str) -> Any:
        return self._store.isfile(self._name(path))

    def created(self, path: str) -> Any:
        return self._store.created(self._name(path))

    def modified(self, path: str) -> Any:
        return self._store.modified(self._name(path))

    def checksum(self, path: str) -> Any:
        return self._store.checksum(self._name(path))

    def ukey(self, path: str) -> Any:
        return self._store.ukey(self._name(path))

    def mkdir(self, path: str, create_parents: bool = True, **options: Any) -> None:
        self._store.mkdir(self._name(path), create_parents=create_parents, **options)

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        self._store.makedirs(self._name(path), exist_ok=exist_ok)

    def rmdir(self, path: str) -> None:
        self._store.rmdir(self._name(path))

    def rm_file(self, path: str) -> None:
        with self._changing(name := self._name(path)):
            self._store.rm_file(name)

    def rm(self, path: Any, recursive: bool = False, maxdepth: int | None = None) -> None:
        with self._changing(name := self._name(path)):
            self._store.rm(name, recursive=recursive, maxdepth=maxdepth)

    def cp_file(self, path1: str, path2: str, **options: Any) -> None:
        with self._changing(target := self._name(path2)):
            self._store.cp_file(self._name(path1), target, **options)

    def copy(self, path1: Any, path2: Any, *arguments: Any, **options: Any) -> None:
        with self._changing(target := self._name(path2)):
            self._store.copy(self._name(path1), target, *arguments, **options)

    def mv(
        self,
        path1: Any,
        path2: Any,
        recursive: bool = False,
        maxdepth: int | None = None,
        **options: Any,
    ) -> None:
        if maxdepth is not None:
            raise ValueError("mv takes no maxdepth: fsspec would delete what lies deeper")
        source, target = self._name(path1), self._name(path2)
        if self._strip_protocol(source) == self._strip_protocol(target):
            return
        with self._changing(source, target):
            # The local store's own `mv` takes only one name, and ignores a trailing slash.
            if (
                isinstance(source, list)
                or has_magic(source)
                or source.endswith("/")
                or target.endswith("/")
            ):
                AbstractFileSystem.mv(self._store, source, target, recursive=recursive)
            else:
                self._store.mv(source, target, recursive=recursive, **options)

    def invalidate_cache(self, path: str | None = None) -> None:
        self._store.invalidate_cache(path and self._name(path))


def _without_prefix(path: Any) -> Any:
    return stringify_path(path).removeprefix("ccb3::").removeprefix("ccb3://")


class _Tree:
    """fsspec's `tree`, which cannot show an unknown size."""

    tree = AbstractFileSystem.tree

    def __init__(self, listing: Listing) -> None:
        self._listing = listing

    def ls(self, path: str, detail: bool) -> list[Info]:
        return self._listing._occupied(self._listing._store.ls(path, detail=True))
