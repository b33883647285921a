"""age's format, armor and keyrings through `ccb3::`."""

import pickle

import dask.dataframe as dd
import fsspec
import pandas as pd
import pytest

from chacha20blake3 import DecryptionError, Identity, Keyring, encode_key
from chacha20blake3.fsspec import Secret
from support import noise

ME = Identity.generate(pq=True, format="age")
KEYS = {"recipients": ME.recipient, "identity": Secret(ME)}


@pytest.mark.parametrize("armor", [False, True])
def test_pandas_and_dask_work_on_age_files(armor, place):
    url, store = place
    options = {"storage_options": {"ccb3": KEYS | {"format": "age", "armor": armor}} | store}
    frame = pd.DataFrame({"a": range(20_000), "b": 1.5})
    frame.to_parquet(f"ccb3::{url}/t.parquet", **options)
    frame.to_csv(f"ccb3::{url}/t.csv", index=False, **options)
    with fsspec.open(f"{url}/t.csv", **store.get("s3", {})) as file:
        assert file.read(14) == (b"-----BEGIN AGE" if armor else b"age-encryption")
    assert pd.read_parquet(f"ccb3::{url}/t.parquet", **options).equals(frame)
    assert dd.read_parquet(f"ccb3::{url}/t.parquet", **options).compute().equals(frame)
    parts = dd.read_csv(f"ccb3::{url}/t.csv", blocksize=60_000, **options)
    assert parts.npartitions > 1
    assert parts.compute().reset_index(drop=True).equals(frame)


@pytest.mark.parametrize("armor", [False, True])
@pytest.mark.parametrize(("format", "count"), [("age", 1), ("age", 150), ("ccb3", 64)])
def test_sizes_are_right_with_any_header(format, count, armor, place, tmp_path):
    url, store = place
    options = KEYS | {"recipients": [ME.recipient] * count, "format": format, "armor": armor}
    fs, root = fsspec.url_to_fs(f"ccb3::{url}", ccb3=options, **store)
    files = {f"{root}/{size}": noise(size) for size in (0, 1, 2, 65_537)}
    fs.pipe(files)
    assert fs.du(root, total=False) == {name: len(data) for name, data in files.items()}
    assert fs.cat(list(files)) == files
    assert fs.cat_file(f"{root}/65537", -3) == noise(65_537)[-3:]
    fs.get(f"{root}/2", str(tmp_path / "copy"))
    assert (tmp_path / "copy").read_bytes() == noise(2)


def test_armor_as_people_save_it(tmp_path):
    fs, path = fsspec.filesystem("ccb3", key=noise(32), armor=True), tmp_path / "a"
    fs.pipe(str(path), noise(20_000))
    text = path.read_bytes()
    path.write_bytes(b"\r\n" + text.replace(b"\n", b"\r\n", 200) + b"\n\n")
    assert (fs.size(str(path)), fs.cat(str(path))) == (20_000, noise(20_000))
    path.write_bytes(text[:-100])
    assert fs.size(str(path)) is None
    with pytest.raises(DecryptionError, match=r"/a: .*cut short"):
        fs.cat(str(path))


def test_a_keyring_is_an_object_or_text_that_can_travel(tmp_path):
    old, new, path = noise(32, 1), noise(32, 2), str(tmp_path / "a")
    fsspec.filesystem("ccb3", key=Keyring({1: old}, current=1)).pipe(path, b"text")
    fs = fsspec.filesystem("ccb3", key=Secret(f"2={encode_key(new)}, 1={encode_key(old)}"))
    assert pickle.loads(pickle.dumps(fs)).cat(path) == b"text"


@pytest.mark.parametrize("format", ["ccb3", "age"])
def test_a_short_range_of_an_object_takes_three_requests(format, s3_options, bucket, requests):
    options = KEYS | {"format": format}
    fs, path = fsspec.url_to_fs(f"ccb3::s3://{bucket}/a", ccb3=options, s3=s3_options)
    fs.pipe(path, data := noise(1 << 20))

    def pread():
        with fs.open(path) as file:
            return file.pread(100, 500_000)

    for read in pread, lambda: fs.cat_file(path, 500_000, 500_100):
        fs.invalidate_cache()
        requests.clear()
        assert read() == data[500_000:500_100]
        assert [name for name, _ in requests] == ["head_object", "get_object", "get_object"]
