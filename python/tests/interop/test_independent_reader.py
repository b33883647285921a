"""The pinned samples open with a reader that knows only the documents."""

import pytest
from independent_reader import ALGORITHMS, RefusedError, parse_key_file, read

from support import ROOT

SAMPLES = ROOT / "crates/core/tests/samples/v1"
FILES = sorted(SAMPLES.glob("*.ccb3"))
KEY = parse_key_file((SAMPLES / "key.txt").read_text("utf-8"), "ccb3-key1")
IDENTITY = parse_key_file((SAMPLES / "identity.txt").read_text("utf-8"), "ccb3-identity1")
PQ = parse_key_file((SAMPLES / "identity-pq.txt").read_text("utf-8"), "ccb3-identity-pq1")
PLAINTEXT = bytes(i % 251 for i in range(4200))

every_sample = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def read_as(path, data):
    if path.stem == "post-quantum":
        return read(data, pq_identity=PQ)
    return read(data, key=KEY, aad=b"pinned" if path.stem == "every-slot" else b"")


def test_the_samples_cover_every_algorithm():
    assert {path.read_bytes()[9] for path in FILES} == set(ALGORITHMS)


@every_sample
def test_opens(path):
    assert read_as(path, path.read_bytes()) == (b"" if path.stem == "empty" else PLAINTEXT)


@pytest.mark.parametrize(
    "secret",
    [{"key": b"\x10" * 16}, {"identity": IDENTITY}, {"passphrase": "correct hörse"}],
    ids=lambda secret: next(iter(secret)),
)
def test_every_kind_of_slot_opens_but_only_with_the_aad(secret):
    data = (SAMPLES / "every-slot.ccb3").read_bytes()
    assert read(data, aad=b"pinned", **secret) == PLAINTEXT
    with pytest.raises(RefusedError, match="header MAC"):
        read(data, **secret)


@every_sample
def test_refuses_every_cut(path):
    data = path.read_bytes()
    for size in range(len(data)):
        with pytest.raises(RefusedError):
            read_as(path, data[:size])


@every_sample
def test_refuses_a_change_to_any_byte(path):
    data = path.read_bytes()
    for at in range(len(data)):
        with pytest.raises(RefusedError):
            read_as(path, data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
