"""Writes and reads an encrypted Parquet data set on a local Dask cluster.

It needs the extra `chacha20blake3[fsspec]`, and `dask[dataframe,distributed]`.
"""

import tempfile
from pathlib import Path

import dask.dataframe as dd
from distributed import Client

import chacha20blake3
from chacha20blake3.fsspec import Secret


def main(directory: str) -> None:
    # For S3, this would be "ccb3::s3://bucket/orders".
    url = f"ccb3::file://{directory}"
    options = {"ccb3": {"key": Secret(chacha20blake3.generate_key())}}

    dd.from_dict({"amount": range(10_000)}, npartitions=4).to_parquet(url, storage_options=options)
    total = dd.read_parquet(url, storage_options=options)["amount"].sum().compute()
    print(f"{len(list(Path(directory).iterdir()))} encrypted parts; the total is {total:,}")


if __name__ == "__main__":
    # Even without a dashboard, the scheduler would serve status pages on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as directory,
        Client(n_workers=2, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=scheduler),
    ):
        main(directory)
