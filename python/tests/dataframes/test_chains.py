"""Every chain of `ccb3` with a cache, `dir` or `zip`, by every way to write and read."""

import contextlib
import gc
import io
import zipfile

import fsspec
import pytest
from fsspec.callbacks import Callback

from chacha20blake3 import DecryptionError
from chacha20blake3.fsspec import Secret
from support import noise, plaintext

# fsspec's block cache drops the file that it has mapped without closing it.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed file.*BufferedRandom:ResourceWarning")

KEY, MARK = noise(32), b"not to be seen"
CACHES = ["simplecache", "filecache", "blockcache"]

# Each chain's URL for the file "a", given the store's directory.
BELOW = {f"ccb3::{cache}": f"ccb3::{cache}::{{}}/a" for cache in CACHES}
CHAINS = BELOW | {
    "ccb3": "ccb3::{}/a",
    "ccb3::dir": "ccb3::dir://a::{}",
    "ccb3::zip": "ccb3::zip://a::{}/a.zip",
    "dir::ccb3": "dir://a::ccb3::{}",
    "zip::ccb3": "zip://a::ccb3::{}/a.zip",
    "dir::ccb3::simplecache": "dir://a::ccb3::simplecache::{}",
    "ccb3::simplecache::dir": "ccb3::simplecache::dir://a::{}",
}
ABOVE = {
    f"{cache}::{rest}": f"{cache}::{CHAINS[rest]}"
    for cache in CACHES
    for rest in ("ccb3", "dir::ccb3", "zip::ccb3")
}


class Failure(Exception):
    pass


class FailingCallback(Callback):
    def branched(self, *paths, **options):
        return self

    def relative_update(self, inc=1):
        if inc > 1:
            raise Failure


def write_to(file, data, fail):
    file.write(data)
    if fail:
        raise Failure


class Chain:
    def __init__(self, url, place, tmp_path):
        self.directory, self.store_options = place
        self.url, self.tmp_path = url.format(self.directory), tmp_path
        self.store = fsspec.url_to_fs(self.directory, **self.store_options)[0]

    def options(self, mode, key=KEY):
        cache = {"cache_storage": str(self.tmp_path / "cache")}
        options = {"ccb3": {"key": key}, "zip": {"mode": mode}} | dict.fromkeys(CACHES, cache)
        options = {name: dict(value) for name, value in options.items() if name in self.url}
        return options | self.store_options

    def fs(self, mode, key=KEY):
        return fsspec.url_to_fs(self.url, **self.options(mode, key))

    def write(self, way, data, fail=False):
        """`pipe` and a mapper have no moment between two writes, so they fail on a bad value."""
        value = object() if fail else data
        if way == "open":
            with fsspec.open(self.url, "wb", **self.options("w")) as file:
                write_to(file, data, fail)
        elif way == "open_files":
            with fsspec.open_files([self.url], "wb", **self.options("w")) as (file,):
                write_to(file, data, fail)
        elif way == "get_mapper":
            fs, path = self.fs("w")
            fs.get_mapper(fs._parent(path))["a"] = value
        elif way == "pipe":
            fs, path = self.fs("w")
            fs.pipe(path, value)
        else:
            fs, path = self.fs("w")
            (source := self.tmp_path / "source").write_bytes(data)
            fs.put(str(source), path, callback=FailingCallback() if fail else Callback())

    def read(self, way, key=KEY):
        if way == "open":
            with fsspec.open(self.url, **self.options("r", key)) as file:
                return file.read()
        if way == "open_files":
            with fsspec.open_files([self.url], **self.options("r", key)) as (file,):
                return file.read()
        fs, path = self.fs("r", key)
        if way == "get_mapper":
            return fs.get_mapper(fs._parent(path))["a"]
        if way == "pipe":
            return fs.cat(path)
        fs.get(path, str(self.tmp_path / "copy"))
        return (self.tmp_path / "copy").read_bytes()

    def stored(self):
        self.store.invalidate_cache()
        return {name: self.store.cat_file(name) for name in self.store.find(self.directory)}

    def assert_no_plaintext(self):
        cached = [path.read_bytes() for path in (self.tmp_path / "cache").rglob("*")]
        assert not any(MARK in data for data in [*self.stored().values(), *cached])


WAYS = ["open", "open_files", "pipe", "put", "get_mapper"]


@pytest.mark.filterwarnings("ignore:.*was dropped")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_keeps_its_data_and_shows_none(name, way, place, tmp_path):
    chain = Chain(CHAINS[name], place, tmp_path)
    for data in MARK, MARK * 20_000, MARK * 2:
        chain.write(way, data)
        gc.collect(1)
        chain.assert_no_plaintext()
        assert chain.read(way) == chain.read(way) == data
        chain.assert_no_plaintext()

    with pytest.raises(DecryptionError, match=r"a(\.zip)?: no key fits"):
        chain.read(way, key=bytes(32))

    before = chain.stored()
    with pytest.raises((Failure, TypeError)):
        chain.write(way, MARK * 20_000, fail=True)
    gc.collect(1)
    chain.assert_no_plaintext()
    if name == "ccb3::zip":
        # Mode "w" empties an archive below us before we are asked for anything.
        (archive,) = chain.stored().values()
        assert zipfile.ZipFile(io.BytesIO(archive)).namelist() == []
    else:
        assert chain.stored() == before
        assert chain.read(way) == data


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ABOVE)
def test_a_cache_above_is_refused(name, way, place, tmp_path):
    safe = Chain(CHAINS[name.split("::", 1)[1]], place, tmp_path)
    safe.write("open", MARK)
    chain, before = Chain(ABOVE[name], place, tmp_path), safe.stored()
    for call in lambda: chain.write(way, MARK * 2), lambda: chain.read(way):
        with pytest.raises(ValueError, match="ccb3::simplecache::s3"):
            call()
        chain.assert_no_plaintext()
    assert chain.stored() == before


@pytest.mark.parametrize("cache", CACHES)
@pytest.mark.parametrize("through_dir", [False, True])
def test_a_cache_around_an_instance_is_refused(cache, through_dir, tmp_path):
    chain = Chain(CHAINS["ccb3"], (f"file://{tmp_path}/store", {}), tmp_path)
    chain.write("open", MARK)
    fs, path = chain.fs("r")
    if through_dir:
        fs, path = fsspec.filesystem("dir", path=fs._parent(path), fs=fs), "a"
    cached = fsspec.filesystem(cache, fs=fs, cache_storage=str(tmp_path / "cache"))

    def write():
        with cached.open(path, "wb") as file:
            file.write(MARK * 2)

    calls = [lambda: cached.open(path), lambda: cached.cat(path), write]
    # fsspec's block cache cannot write through any `dir`, and never gets as far as us.
    for call in calls[: 2 if through_dir and cache == "blockcache" else 3]:
        with pytest.raises(ValueError, match="a cache above"):
            call()
        chain.assert_no_plaintext()
    assert chain.read("open") == MARK


@pytest.mark.parametrize("by_url", [True, False])
def test_two_secrets_under_dir_are_two_file_systems(by_url, tmp_path):
    for name, key in ("first", bytes(32)), ("second", KEY):
        options = {"key": Secret(key)}
        if by_url:
            fs, _ = fsspec.url_to_fs(f"dir::ccb3::file://{tmp_path}", ccb3=options)
        else:
            fs = fsspec.filesystem("dir", path=tmp_path, fs=fsspec.filesystem("ccb3", **options))
        fs.pipe(name, MARK)
    assert plaintext(tmp_path / "second") == MARK


def test_a_block_cache_forgets_a_file_that_was_read_in_part(s3_options, bucket, tmp_path):
    options = s3_options | {"default_block_size": 5 << 20}
    chain = Chain(BELOW["ccb3::blockcache"], (f"s3://{bucket}", {"s3": options}), tmp_path)
    fs, path = chain.fs("r")
    with contextlib.ExitStack() as stack:
        for data in noise(100), noise(12 << 20), noise(13 << 20):
            fs.pipe(path, data)
            assert stack.enter_context(fs.open(path)).read(10) == data[:10]
            assert fs.cat_file(path, 0, 10) == data[:10]
            assert fs.cat(path) == data


@pytest.mark.parametrize("name", BELOW)
def test_a_cache_serves_many_threads_and_forgets_what_is_moved_or_removed(name, place, tmp_path):
    fs, path = Chain(BELOW[name], place, tmp_path).fs("r")
    files = {f"{path}/{n}": noise(n) for n in range(60)}
    fs.pipe(files)
    assert fs.cat(list(files), batch_size=8) == files
    fs.mv(f"{path}/1", f"{path}/2")
    fs.copy(f"{path}/3", f"{path}/4")
    assert [fs.cat_file(f"{path}/{n}") for n in (2, 4)] == [noise(1), noise(3)]
    fs.rm(path, recursive=True)
    for gone in 1, 5:
        with pytest.raises(FileNotFoundError):
            fs.cat_file(f"{path}/{gone}")
