"""The examples in the manual, the docstrings and examples/ do what they say."""

import doctest
import os
import re
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import chacha20blake3
import rencrypt
from chacha20blake3 import DecryptionError, Keyring
from support import ROOT, noise


def run_example(name, *arguments):
    return subprocess.check_output(
        [sys.executable, ROOT / "examples" / name, *arguments], text=True
    )


def test_the_manual(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    test = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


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
