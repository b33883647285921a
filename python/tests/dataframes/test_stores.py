"""What `ccb3::` asks of a store: S3, HTTP, and stores that misbehave."""

import asyncio
import gc
import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pandas as pd
import pytest
import s3fs
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from fsspec.implementations.local import LocalFileSystem

from chacha20blake3 import DecryptionError, _native
from support import flipped, noise, sealed

KEY = noise(32)
PART = 5 << 20


@pytest.fixture
def fs(s3_options):
    return fsspec.filesystem("ccb3", target_protocol="s3", target_options=s3_options, key=KEY)


def count(requests, fs, work):
    fs.invalidate_cache()
    requests.clear()
    work()
    return len(requests)


def test_names_cost_what_the_store_asks_and_sizes_come_side_by_side(
    fs, s3, bucket, requests, monkeypatch
):
    fs.pipe({f"{bucket}/d/{n}": bytes(n) for n in range(50)})
    for work in (
        lambda fs: fs.find(f"{bucket}/d"),
        lambda fs: fs.glob(f"{bucket}/d/*"),
        lambda fs: list(fs.walk(f"{bucket}/d")),
        lambda fs: fs.ls(f"{bucket}/d", detail=False),
    ):
        assert work(fs) == work(s3)
        assert count(requests, fs, partial(work, fs)) == count(requests, s3, partial(work, s3)) > 0

    # No header arrives until ten have been asked for.
    waiting, cat_file = threading.Barrier(10, timeout=30), s3.cat_file
    monkeypatch.setattr(s3, "cat_file", lambda *a, **k: (waiting.wait(), cat_file(*a, **k))[1])
    found = fs.find(f"{bucket}/d", detail=True)
    assert {name: info["size"] for name, info in found.items()} == {
        f"{bucket}/d/{n}": n for n in range(50)
    }


def test_large_reads_take_few_requests(fs, s3, bucket, requests):
    path, data = f"{bucket}/a", random.Random(1).randbytes(64 << 20)
    fs.pipe(path, data)

    def whole():
        assert fs.cat(path) == data

    def in_sequence(size):
        with fs.open(path) as file:
            assert b"".join(iter(partial(file.read, size), b"")) == data

    def lines():
        with fs.open(path) as file:
            assert b"".join(file) == data

    def ranges():
        starts = list(range(1 << 20, 51 << 20, 1 << 20))
        parts = fs.cat_ranges([path] * 50, starts, [start + 100_000 for start in starts])
        assert parts == [data[start : start + 100_000] for start in starts]

    assert count(requests, fs, whole) == count(requests, s3, lambda: s3.cat(path))
    assert count(requests, fs, partial(in_sequence, 1 << 20)) <= 10
    assert count(requests, fs, partial(in_sequence, 8192)) <= 12
    assert count(requests, fs, lines) <= 12
    assert count(requests, fs, ranges) == 52


def test_one_column_fetches_little_more_than_itself(s3_options, s3, bucket, requests):
    frame = pd.DataFrame(np.random.default_rng(1).random((200_000, 20))).add_prefix("c")
    url, options = f"ccb3::s3://{bucket}/t", {"ccb3": {"key": KEY}, "s3": s3_options}
    frame.to_parquet(url, storage_options=options)
    requests.clear()
    assert pd.read_parquet(url, columns=["c7"], storage_options=options).equals(frame[["c7"]])
    assert 0 < sum(size for _, size in requests) < s3.size(f"{bucket}/t") / 20 + 400_000


def test_any_range_is_the_slice_of_the_plaintext(place):
    url, options = place
    fs, path = fsspec.url_to_fs(f"ccb3::{url}/a", key=KEY, **options)
    data, rng = noise(3 << 16), random.Random(1)
    fs.pipe(path, data)
    edges = [None, 0, 1, -1, 1 << 16, len(data), len(data) + 1, 10**15, -(10**15)]
    ranges = [(start, end) for start in edges for end in edges]
    ranges += [(rng.randrange(len(data)), rng.randrange(len(data))) for _ in range(50)]
    expected = [data[start:end] for start, end in ranges]
    assert [fs.cat_file(path, *bounds) for bounds in ranges] == expected
    assert fs.cat_ranges([path] * len(ranges), *zip(*ranges, strict=True)) == expected
    missing, found = fs.cat_ranges([f"{path}-missing", path], 1, 3)
    assert (type(missing), found) == (FileNotFoundError, data[1:3])


@pytest.mark.parametrize("chain", ["ccb3", "ccb3::simplecache"])
def test_read_options_reach_the_store(chain, s3_options, s3, bucket, tmp_path):
    versioning = {"Bucket": bucket, "VersioningConfiguration": {"Status": "Enabled"}}
    s3.call_s3("put_bucket_versioning", **versioning)
    options = {"key": KEY, "s3": s3_options | {"version_aware": True}}
    fs, path = fsspec.url_to_fs(f"{chain}::s3://{bucket}/a", **options)
    fs.pipe(path, b"old")
    old = fs.info(path)["VersionId"]
    fs.pipe(path, b"newer")
    assert fs.cat(path) == b"newer"
    with fs.open(path, version_id=old) as file:
        assert file.read() == b"old"
    assert fs.cat(path, version_id=old) == fs.cat_file(path, 0, 9, version_id=old) == b"old"
    assert fs.info(path, version_id=old)["size"] == 3
    fs.get(path, str(tmp_path / "a"), version_id=old, batch_size=2)
    assert (tmp_path / "a").read_bytes() == b"old"


def test_listing_options_reach_the_store(s3_options, s3, bucket):
    fs, _ = fsspec.url_to_fs("ccb3::s3://", key=KEY, s3=s3_options, use_listings_cache=False)
    for names in [f"{bucket}/a"], [f"{bucket}/a", f"{bucket}/b"]:
        s3.pipe(names[-1], b"")
        assert fs.ls(bucket, detail=False) == names
    with pytest.raises(TypeError, match="no option 'keys'"):
        fsspec.filesystem("ccb3", keys=KEY)


def test_a_name_with_its_protocol_leads_back_to_the_file(place):
    url, options = place
    fs, path = fsspec.url_to_fs(f"ccb3::{url}/a", key=KEY, **options)
    fs.pipe(path, b"text")
    with fsspec.open(name := fs.unstrip_protocol(path), key=KEY, **options) as file:
        assert file.read() == fs.cat(name) == b"text"


@pytest.mark.filterwarnings("ignore:.*was dropped")
@pytest.mark.parametrize("size", [10, 2 * PART])
@pytest.mark.parametrize("ending", ["exception", "discard fails", "dropped", "dropped in a cycle"])
def test_an_unfinished_upload_is_never_published(ending, size, fs, s3, bucket, monkeypatch):
    path = f"{bucket}/a"
    fs.pipe(path, b"old")
    file = fs.open(path, "wb", block_size=PART)
    file.write(bytes(size))
    if ending == "discard fails":
        monkeypatch.setattr(s3fs.S3File, "discard", lambda self: 1 / 0)
    if ending == "dropped in a cycle":
        file.cycle = file
    elif ending != "dropped":
        with pytest.raises(KeyError), file:
            raise KeyError
    del file
    gc.collect()
    assert fs.cat(path) == b"old"
    assert ending == "discard fails" or not s3.list_multipart_uploads(bucket)


@pytest.mark.parametrize("store", ["s3", "memory"])
def test_an_interrupt_while_the_key_is_derived_keeps_the_old_file(
    store, s3_options, bucket, monkeypatch
):
    options = {"s3": s3_options} if store == "s3" else {}
    fs, path = fsspec.url_to_fs(f"ccb3::{store}://{bucket}/a", key=KEY, **options)
    fs.pipe(path, b"old")

    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(_native, "Writer", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fs.open(path, "wb")
    gc.collect()
    assert fs.cat(path) == b"old"


def test_an_unreadable_file_hides_nothing(tmp_path, monkeypatch):
    fs, root = fsspec.url_to_fs(f"ccb3::file://{tmp_path}/set", key=KEY)
    frame = pd.DataFrame({"n": [1]})
    for part in "p=1", "p=2":
        frame.to_parquet(f"{root}/{part}/0.parquet", filesystem=fs)
    (tmp_path / "set/p=2/.lock").write_bytes(b"somebody else's")
    (tmp_path / "set/_SUCCESS").touch()
    opening = LocalFileSystem._open

    # Permissions would not stop root.
    def refusing(self, path, *arguments, **options):
        if path.endswith(".lock"):
            raise PermissionError(path)
        return opening(self, path, *arguments, **options)

    monkeypatch.setattr(LocalFileSystem, "_open", refusing)
    size = len(fs.cat(f"{root}/p=1/0.parquet"))
    assert {info["size"] for info in fs.ls(f"{root}/p=2")} == {size, None}
    assert len(pd.read_parquet(root, filesystem=fs)) == 2
    assert fs.du(root) == 2 * size + len(b"somebody else's")
    assert "_SUCCESS (0B)" in fs.tree(root, display_size=True)
    names = fs.find(root)
    with pytest.raises(ValueError, match="maxdepth"):
        fs.mv(root, f"{root}2", recursive=True, maxdepth=1)
    fs.mv(root, f"{root}2", recursive=True)
    assert fs.find(f"{root}2") == [name.replace(root, f"{root}2") for name in names]


def test_a_link_has_the_size_of_its_plaintext(tmp_path):
    (tmp_path / "a").write_bytes(sealed(b"text"))
    (tmp_path / "link").symlink_to("a")
    assert [info["size"] for info in fsspec.filesystem("ccb3").ls(tmp_path)] == [4, 4]


def test_get_is_private_and_all_or_nothing(place, path):
    url, options = place
    fs, name = fsspec.url_to_fs(f"ccb3::{url}/a", key=KEY, **options)
    store = fsspec.url_to_fs(url, **options)[0]
    store.pipe(name, flipped(sealed(bytes(6 << 20)), 5 << 20))
    with pytest.raises(DecryptionError, match="/a: the file is damaged"):
        fs.get(name, str(path))
    assert path.read_bytes() == b"old"
    fs.pipe(name, b"new")
    fs.get(name, str(path))
    assert (path.read_bytes(), path.stat().st_mode & 0o077) == (b"new", 0)


def test_an_asynchronous_store_is_refused(s3_options):
    async def make():
        fsspec.url_to_fs("ccb3::s3://", key=KEY, s3=s3_options | {"asynchronous": True})

    with pytest.raises(ValueError, match="asynchronous"):
        asyncio.run(make())


class Handler(SimpleHTTPRequestHandler):
    """Serves no ranges. The file's name says what else it leaves out or admits."""

    def send_header(self, keyword, value):
        if keyword == "Content-Length" and "admits" in self.path:
            super().send_header("Accept-Ranges", "none")
        if keyword != "Content-Length" or "lengthless" not in self.path:
            super().send_header(keyword, value)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize("size", [10, 300_000])
@pytest.mark.parametrize("name", ["silent", "admits", "lengthless"])
def test_an_http_server_without_ranges(name, size, tmp_path):
    (tmp_path / name).write_bytes(sealed(data := noise(size)))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            fs, url = fsspec.url_to_fs(
                f"ccb3::http://127.0.0.1:{server.server_port}/{name}", key=KEY
            )
            assert fs.cat(url) == data
            assert fs.size(url) == (None if name == "lengthless" else size)
            assert fs.cat_ranges([url] * 2, [-5, 1], [None, 3]) == [data[-5:], data[1:3]]
            with fs.open(url) as file:
                assert file.read() == data
                file.seek(2)
                assert file.read(5) == data[2:7]
        finally:
            server.shutdown()


@pytest.mark.parametrize("protocol", ["file", "memory"])
def test_a_store_in_an_async_wrapper_gets_the_write(protocol, tmp_path):
    store, path = fsspec.filesystem(protocol), str(tmp_path / "a")
    store.pipe(path, b"old")
    fs = fsspec.filesystem("ccb3", fs=AsyncFileSystemWrapper(store, asynchronous=False), key=KEY)
    fs.pipe(path, b"new")
    assert fs.cat(path) == b"new" != store.cat(path)
    store.rm(path)


def test_a_store_that_cannot_open_files_does_not_swallow_a_write():
    class Bare(fsspec.AbstractFileSystem):
        protocol = "bare"

        def put_file(self, file, path):
            self.stored = file.read()

    fsspec.filesystem("ccb3", fs=(store := Bare()), key=KEY).pipe("a", b"new")
    assert len(store.stored) == len(sealed(b"new"))
