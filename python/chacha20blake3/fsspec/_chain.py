"""The other file systems in a chained URL.

One that is "below" us stands to the right of `ccb3::` and sees ciphertext. One that is "above" us
stands to the left and sees plaintext, so it must not be a cache.
"""

import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from fsspec import get_filesystem_class
from fsspec.core import split_protocol
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.utils import atomic_write

_T = TypeVar("_T")
_R = TypeVar("_R")

# How many requests go to an object store at once.
CONCURRENCY = 32

_CACHE_ABOVE = (
    "a cache above ccb3 would keep plaintext on the local disk; "
    "put it below, as in 'ccb3::simplecache::s3://bucket/file'"
)


class Location(NamedTuple):
    """Where a file really lies."""

    store: Any
    path: str
    # The caches on the way there, each with its own name for the file.
    caches: list[tuple[Any, str]]


def locate(store: Any, path: str) -> Location:
    caches = []
    while True:
        if isinstance(store, AsyncFileSystemWrapper):
            # The files that the wrapper itself opens accept writes, and store nothing.
            store = store.sync_fs
            continue
        if isinstance(store, CachingFileSystem):
            path = store._strip_protocol(path)
            caches.append((store, path))
        elif isinstance(store, DirFileSystem):
            path = store._join(path)
        else:
            return Location(store, store._strip_protocol(path), caches)
        store = store.fs


def is_http(store: Any) -> bool:
    return "http" in store.protocol


def concurrently(work: Callable[[_T], _R], items: Iterable[_T], threads: int) -> list[_R]:
    """Like `map`. No thread outlives the call."""
    items = list(items)
    if min(threads, len(items)) < 2:
        return list(map(work, items))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def guarding(location: Location) -> Iterator[None]:
    """Lets one thread at a time use the index of `filecache` or `blockcache`, which has no lock."""
    with ExitStack() as stack:
        for cache, _ in location.caches:
            if cache.protocol != "simplecache":
                attributes = object.__getattribute__(cache, "__dict__")
                stack.enter_context(attributes.setdefault("_ccb3_lock", threading.RLock()))
        yield


def evict(location: Location) -> None:
    """Makes each cache forget a file that has been replaced or removed.

    `pop_from_cache` cannot: `simplecache` ignores it, and `blockcache` would go on believing that
    it has the blocks of the old file.
    """
    with guarding(location):
        for cache, path in location.caches:
            directory = Path(cache.storage[-1])
            with suppress(FileNotFoundError):
                (directory / cache.hash_name(path)).unlink()
                index = json.loads((directory / "cache").read_bytes())
                if entry := index.get(path):
                    entry.pop("size", None)
                    entry["blocks"] = []
                    with atomic_write(str(directory / "cache"), "w") as file:
                        json.dump(index, file)
                cache.load_cache()


def called_by_a_cache() -> bool:
    """fsspec does not tell a file system what wraps it, so only the call stack shows that."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") != CachingFileSystem.__module__:
        frame = frame.f_back
    return frame is not None


def refuse_a_cache_above() -> None:
    if called_by_a_cache():
        raise ValueError(_CACHE_ABOVE)


def refuse_a_cache_in_url(parser: FrameType) -> None:
    """Refuses a URL that has a cache to the left of `ccb3`.

    `parser` is the frame of fsspec's URL parser. The check must happen this early because fsspec
    may reuse a `dir` file system between the cache and us, without constructing ours again.
    """
    links: list[str] = parser.f_locals.get("bits", [])
    for link in takewhile(lambda link: not link.startswith("ccb3://"), links[:-1]):
        if issubclass(get_filesystem_class(split_protocol(link)[0]), CachingFileSystem):
            raise ValueError(_CACHE_ABOVE)
