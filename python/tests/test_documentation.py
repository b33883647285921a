"""The examples in the manual, the docstrings and examples/ do what they say."""

import doctest
import os
import re
import runpy
import sqlite3
import subprocess
from contextlib import closing

import pytest

import chacha20blake3
import rencrypt
from chacha20blake3 import DecryptionError, Keyring
from support import ROOT, check_examples, noise, run_example


@pytest.mark.parametrize(
    "page", ["../README.md", "reference/python.md", "reference/python-files.md", "guides/tokens.md"]
)
def test_the_manual(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    check_examples(page)


@pytest.mark.parametrize("module", [chacha20blake3, rencrypt])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
    for name in module.__all__:
        assert getattr(module, name).__doc__, name


def test_the_chacha20_example(tmp_path):
    source, target = tmp_path / "in", tmp_path / "out"
    source.write_bytes(b"Ladies and Gentl".ljust(1_000_000))
    output = run_example("chacha20_file.py", source, target)
    assert re.fullmatch(r".* same 1,000,000 bytes.\n(\w+ +[\d.]+ ms\n){2}", output)
    assert target.read_bytes()[:16].hex() == "6e2e359a2568f98041ba0728dd0d6981"


def test_the_key_rotation_example():
    assert run_example("key_rotation.py").splitlines() == [
        "Add the new key: keys [1, 2], current 1, 1000 rows readable",
        "Make it current: keys [1, 2], current 2, 1000 rows readable",
        "Resealed 1000 rows",
        "Drop the old key: keys [2], current 2, 1000 rows readable",
    ]


def test_rotation_keeps_a_concurrent_write_and_binds_rows():
    app = runpy.run_path(str(ROOT / "examples/key_rotation.py"))
    keys = {1: noise(32, 1), 2: noise(32, 2)}
    old, new = Keyring(keys, current=1), Keyring(keys, current=2)

    class Interrupted:
        """A ring whose user is overtaken by a write to row 1."""

        open, stale = new.open, new.stale

        def seal(self, *arguments):
            app["write"](db, new, 1, "newer")
            return new.seal(*arguments)

    with closing(sqlite3.connect(":memory:")) as db:
        app["create_table"](db)
        for user in 1, 2:
            app["write"](db, old, user, "older")
        assert app["rotate"](db, Interrupted()) == 1
        assert app["rotate"](db, new) == 0
        assert [app["read"](db, new, user) for user in (1, 2)] == ["newer", "older"]
        db.execute("UPDATE users SET id = 3 WHERE id = 2")
        with pytest.raises(DecryptionError):
            app["read"](db, new, 3)


def test_the_encrypted_files_example():
    assert run_example("encrypted_files.py").splitlines() == [
        "Wrote 50,000 rows",
        "The last row is 49999,2499900001",
        "The backup holds ['squares.csv.ccb3']",
    ]


@pytest.mark.parametrize("size", [0, 131_072, 300_000])
def test_the_conversion_script(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    key, data = noise(32), noise(size)
    enc = rencrypt.REncrypt(rencrypt.Cipher.ChaCha20Poly1305, key)
    starts = enumerate(range(0, size, 131_072))
    old = b"".join(enc.encrypt_from(data[at : at + 131_072], i, b"AAD") for i, at in starts)
    (tmp_path / "key").write_bytes(key)
    convert = "convert_rencrypt_file.py", "--cipher=ChaCha20Poly1305", "--aad=AAD", "key", "old"

    (tmp_path / "old").write_bytes(old + b"x")
    with pytest.raises(subprocess.CalledProcessError):
        run_example(*convert, "new")
    assert not (tmp_path / "new").exists()

    (tmp_path / "old").write_bytes(old)
    run_example(*convert, "new")
    enc.decrypt_file("new", "plain", b"AAD")
    assert (tmp_path / "plain").read_bytes() == data
