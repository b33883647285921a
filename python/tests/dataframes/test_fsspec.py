"""pandas, pyarrow, Dask, DuckDB and zarr, on `open` and on the protocol `ccb3::`."""

import contextlib
import gzip
import io
import logging
import pickle
from pathlib import Path

import dask
import dask.dataframe as dd
import duckdb
import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zarr
from distributed import Client, LocalCluster, get_task_stream

from chacha20blake3 import DecryptionError, Identity, decode_key, encode_key
from chacha20blake3.fsspec import Secret
from support import check_examples, noise, opened, plaintext, run_example

KEY = noise(32)
OUR_KEY = decode_key(encode_key(KEY))
OPTIONS = {"ccb3": {"key": KEY}}


def table(rows):
    return pd.DataFrame(np.random.default_rng(1).random((rows, 20))).add_prefix("c")


def test_pandas_and_pyarrow_take_open_files(path):
    frame = table(100)
    with opened(path, "wb") as file:
        frame.to_parquet(file)
    with opened(path) as file:
        assert pq.read_table(file).to_pandas().equals(frame)
    for kind in "bt":
        with opened(path, "w" + kind) as file:
            frame.to_csv(file, index=False)
        with opened(path, "r" + kind) as file:
            pd.testing.assert_frame_equal(pd.read_csv(file), frame)


def test_pandas_takes_urls(place):
    frame, url, options = table(2000), f"{place[0]}/t", OPTIONS | place[1]
    frame.to_csv(f"ccb3::{url}", index=False, storage_options=options)
    pd.testing.assert_frame_equal(pd.read_csv(f"ccb3::{url}", storage_options=options), frame)
    frame.to_parquet(f"ccb3::{url}", storage_options=options)
    assert pd.read_parquet(f"ccb3::{url}", storage_options=options).equals(frame)
    with fsspec.open(url, **place[1]) as stored:
        assert plaintext(stored).startswith(b"PAR1")
    with pytest.raises(DecryptionError):
        pd.read_csv(f"ccb3::{url}", storage_options=options | {"ccb3": {"key": bytes(32)}})


def test_pandas_infers_compression_from_a_url_that_is_not_chained(place):
    frame, url, options = table(20), f"{place[0]}/t.csv.gz", {"key": KEY} | place[1]
    frame.to_csv(f"ccb3://{url}", index=False, storage_options=options)
    with fsspec.open(url, **place[1]) as stored:
        assert gzip.decompress(plaintext(stored)).decode() == frame.to_csv(index=False)
    pd.testing.assert_frame_equal(pd.read_csv(f"ccb3://{url}", storage_options=options), frame)


def test_pyarrow_writes_and_reads_a_data_set(place):
    fs, root = fsspec.url_to_fs(f"ccb3::{place[0]}", **OPTIONS | place[1])
    rows = pa.table({"part": [1, 2] * 500, "n": range(1000)})
    pq.write_to_dataset(rows, root, partition_cols=["part"], filesystem=fs)
    assert sorted(pq.read_table(root, filesystem=fs)["n"].to_pylist()) == list(range(1000))
    assert pq.read_table(root, filesystem=fs, filters=[("part", "=", 2)]).num_rows == 500


def test_a_dropped_parquet_writer_keeps_the_old_file(place):
    fs, path = fsspec.url_to_fs(f"ccb3::{place[0]}/t", **OPTIONS | place[1])
    fs.pipe(path, b"old")
    rows = pa.table({"n": [1]})

    def fail():
        writer = pq.ParquetWriter(path, rows.schema, filesystem=fs)
        writer.write_table(rows)
        raise KeyError

    with pytest.warns(Warning, match="not sealed"), contextlib.suppress(KeyError):
        fail()
    assert fs.cat(path) == b"old"


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_duckdb_writes_and_reads(place, kind):
    fs, root = fsspec.url_to_fs(f"ccb3::{place[0]}", **OPTIONS | place[1])
    with duckdb.connect() as db:
        db.register_filesystem(fs)
        for name in "a", "b", "a":
            db.sql(f"copy (from range(100000)) to 'ccb3://{root}/{name}.{kind}'")
        with pytest.raises(duckdb.Error, match="stop"):
            db.sql(f"""copy (select if(range < 900000, range, error('stop')) from range(1000000))
                to 'ccb3://{root}/a.{kind}'""")
        assert db.sql(f"select count(*) from 'ccb3://{root}/a.{kind}'").fetchall() == [(100_000,)]
        assert db.sql(f"select count(*) from 'ccb3://{root}/*.{kind}'").fetchall() == [(200_000,)]
    with fsspec.open(f"{place[0]}/a.{kind}", **place[1]) as stored:
        assert plaintext(stored).startswith((b"PAR1", b"range"))


@pytest.mark.parametrize("shards", [None, (50, 100)])
def test_zarr_writes_and_reads(place, shards):
    url, options = f"ccb3::{place[0]}/z", OPTIONS | place[1]
    values = np.arange(10_000).reshape(100, 100)
    zarr.create_array(url, data=values, chunks=(25, 50), shards=shards, storage_options=options)
    array = zarr.open_array(url, mode="r", storage_options=options)
    assert (array[:] == values).all()
    assert array[70, 3] == 7003
    with fsspec.open(f"{place[0]}/z/zarr.json", **place[1]) as stored:
        assert b"shape" in plaintext(stored)


def test_dask_writes_and_reads_text_and_parquet(place):
    frame, url, options = table(1000), f"ccb3::{place[0]}", OPTIONS | place[1]
    with dask.config.set(scheduler="threads"):
        parts = dd.from_pandas(frame, npartitions=3)
        parts.to_parquet(f"{url}/set", storage_options=options)
        assert dd.read_parquet(f"{url}/set", storage_options=options).compute().equals(frame)
        parts.to_csv(f"{url}/*.csv", index=False, storage_options=options)
        text = dd.read_csv(f"{url}/*.csv", blocksize=50_000, storage_options=options).compute()
    pd.testing.assert_frame_equal(text.reset_index(drop=True), frame)


@pytest.mark.parametrize("store", ["file", "memory"])
@pytest.mark.parametrize("mode", ["wb", "wt"])
def test_a_failed_write_keeps_the_old_file(store, mode, tmp_path):
    url = f"ccb3::{store}://{tmp_path}/kept"
    try:
        raise KeyError
    except KeyError:
        # An exception that was already being handled is no reason to discard.
        with fsspec.open(url, "wb", **OPTIONS) as file:
            file.write(b"old")

    def fail():
        with fsspec.open(url, mode, **OPTIONS) as file:
            file.write(b"new" if mode == "wb" else "new")
            raise KeyError

    with pytest.raises(KeyError, match="discarded"):
        fail()
    with fsspec.open(url, **OPTIONS) as file:
        assert file.read() == b"old"


def test_a_failure_inside_pandas_keeps_the_old_file(path):
    class Unprintable:
        def __str__(self):
            raise KeyError

    frame = pd.DataFrame({"a": [*range(50_000), Unprintable()]})
    with pytest.raises(KeyError):
        frame.to_csv(f"ccb3::file://{path}", chunksize=1000, storage_options=OPTIONS)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("store", ["file", "memory"])
def test_the_file_system_shows_plaintext(store, tmp_path):
    identity, data = Identity.generate(), noise(200_000)
    fs, root = fsspec.url_to_fs(
        f"ccb3::{store}://{tmp_path}/d", identity=identity, recipients=identity.recipient
    )
    fs = pickle.loads(pickle.dumps(fs))
    fs.makedirs(root)
    fs.pipe(f"{root}/a", data)
    fs.mv(f"{root}/a", f"{root}/b")
    fsspec.filesystem(store).pipe(f"{root}/stray", b"")
    sizes = {Path(entry["name"]).name: entry["size"] for entry in fs.ls(root)}
    assert sizes == {"b": len(data), "stray": None}
    with fs.open(f"{root}/b") as file:
        assert file.read(10) == data[:10]
        assert fs.cat_file(f"{root}/b", -10, -5) == data[-10:-5]
        assert file.read() == data[10:]
    with pytest.raises(ValueError, match="mode 'ab'"):
        fs.open(f"{root}/b", "ab")
    fs.rm(root, recursive=True)
    assert not fs.exists(root)


def assert_no_key_in(text):
    for form in repr(KEY)[2:-1], KEY.hex(), encode_key(KEY):
        assert form not in text


def test_the_file_system_hides_its_key():
    fs = fsspec.filesystem("ccb3", key=KEY)
    assert_no_key_in(f"{fs!r} {vars(fs)} {fs.to_json()}")
    assert fs == pickle.loads(pickle.dumps(fs))
    assert fs != fsspec.filesystem("ccb3", key=bytes(32))


def test_keys_that_are_not_shown_are_still_told_apart(tmp_path):
    """fsspec reuses a `dir` whose arguments print alike, and Dask merges tasks that hash alike."""
    url, other = f"dir::ccb3::file://{tmp_path}", decode_key(encode_key(bytes(32)))
    fsspec.url_to_fs(url, ccb3={"key": OUR_KEY})[0].pipe("name", b"text")
    with pytest.raises(DecryptionError):
        fsspec.url_to_fs(url, ccb3={"key": other})[0].cat("name")
    assert dask.base.tokenize({"key": OUR_KEY}) != dask.base.tokenize({"key": other})


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.INFO,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("key", [KEY, OUR_KEY, Secret(KEY)], ids=["bytes", "ours", "Secret"])
def test_a_dask_cluster_writes_and_reads_a_data_set(client, key, tmp_path):
    frame, url, options = table(20_000), f"ccb3::file://{tmp_path}/set", {"ccb3": {"key": key}}
    with get_task_stream(client) as stream:
        dd.from_pandas(frame, npartitions=8).to_parquet(url, storage_options=options)
        lazy = dd.read_parquet(url, storage_options=options)
        assert lazy.compute().equals(frame)
        assert lazy["c7"].max().compute() == frame["c7"].max()
    assert len({task["worker"] for task in stream.data}) == 2
    parts = list((tmp_path / "set").iterdir())
    assert sum(len(pd.read_parquet(io.BytesIO(plaintext(part)))) for part in parts) == len(frame)

    logs = [*client.get_worker_logs().values(), client.get_scheduler_logs()]
    shown = [lazy, *lazy.dask.values(), *(task["key"] for task in stream.data)]
    assert all(logs)
    assert_no_key_in(" ".join([*(line for log in logs for _, line in log), *map(repr, shown)]))
    if key is not KEY:
        assert_no_key_in(f"{options} {lazy.expr.tree_repr()}")


def test_the_manual(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    check_examples("guides/python-fsspec.md")
    assert "pd" in check_examples("../README.md", pandas=True)


def test_the_example():
    assert run_example("encrypted_parquet.py") == "4 encrypted parts; the total is 49,995,000\n"


def test_what_would_lose_a_file_or_expose_a_passphrase_is_refused(path):
    fs, name = fsspec.url_to_fs(f"ccb3::file://{path}", **OPTIONS)
    with pytest.raises(ValueError, match=r"use fsspec\.open"):
        fs.open(name, "wb", compression="gzip")
    with pytest.raises(TypeError, match="Secret"):
        fsspec.url_to_fs(f"ccb3::file://{path}", passphrase="guessable")
    fs, name = fsspec.url_to_fs(f"ccb3::file://{path}", passphrase=Secret("wrapped"))
    fs.pipe(name, b"text")
    assert fs.cat(name) == b"text"
