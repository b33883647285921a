"""Writes an encrypted CSV file, seeks in it, and backs it up to a public key."""

import contextlib
import csv
import os
import tarfile
import tempfile

import chacha20blake3

ROWS = 50_000


def main() -> None:
    chacha20blake3.save_key("app.key", chacha20blake3.generate_key())
    key = chacha20blake3.load_key("app.key")

    with chacha20blake3.open("squares.csv.ccb3", "wt", key=key, newline="") as text:
        csv.writer(text).writerows((n, n * n) for n in range(ROWS))
    print(f"Wrote {ROWS:,} rows")

    with chacha20blake3.open("squares.csv.ccb3", "rb", key=key) as reader:
        reader.seek(-100, os.SEEK_END)
        print("The last row is", reader.readlines()[-1].decode().strip())

    # The machine that makes backups needs only the recipient, with which it cannot read them.
    identity = chacha20blake3.Identity.generate()
    with (
        chacha20blake3.open("backup.ccb3", "wb", recipients=identity.recipient) as writer,
        tarfile.open(fileobj=writer, mode="w") as tar,
    ):
        tar.add("squares.csv.ccb3")

    chacha20blake3.decrypt_file("backup.ccb3", "backup.tar", identity=identity)
    with tarfile.open("backup.tar") as tar:
        print("The backup holds", tar.getnames())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        main()
