"""Keys, the objects that hold them, and the settings."""

import copy
import importlib.metadata
import os
import pickle
import subprocess
import sys
from types import MappingProxyType

import pytest

import chacha20blake3 as ccb3
import rencrypt
from chacha20blake3 import Cipher, DecryptionError, Keyring, Stream
from support import flipped, noise

OLD, NEW, NONCE = noise(32, "old"), noise(32, "new"), noise(24)


def test_constants():
    assert (ccb3.KEY_SIZE, ccb3.NONCE_SIZE, ccb3.TAG_SIZE) == (32, 24, 32)
    assert ccb3.VERSION == ccb3.__version__ == importlib.metadata.version("chacha20blake3")


def test_generated_values_differ():
    assert len({make() for make in [ccb3.generate_key, ccb3.generate_nonce] * 50}) == 100


def test_a_returned_key_is_bytes_that_no_repr_shows(tmp_path):
    ccb3.save_key(tmp_path / "key", OLD)
    keys = [
        ccb3.generate_key(),
        ccb3.generate_key_and_nonce()[0],
        ccb3.derive_key("context", OLD),
        ccb3.decode_key(ccb3.encode_key(NEW)),
        ccb3.load_key(tmp_path / "key"),
        rencrypt.Cipher.AES128GCM.generate_key(),
    ]
    assert len(set(map(repr, keys))) == len(keys)
    for key in keys:
        plain = bytes(key)
        assert (key, hash(key), str(key), f"{key}") == (plain, hash(plain), str(plain), str(plain))
        for same in key, copy.deepcopy(key), pickle.loads(pickle.dumps(key)):
            assert (same, repr(same)) == (plain, repr(key))
        assert repr(plain)[2:-1] not in repr({"key": key})
        assert plain[:4].hex() not in repr(key)


def test_derive_key_depends_on_everything():
    key = ccb3.derive_key("context", OLD)
    assert key == ccb3.derive_key("context", OLD, length=65_535)[:32]
    assert len({key, ccb3.derive_key("other", OLD), ccb3.derive_key("context", NEW)}) == 3
    for length in -1, 0, 65_536, 2**64:
        with pytest.raises(ValueError, match=f"length must .* got {length}"):
            ccb3.derive_key("context", OLD, length=length)


def test_key_text(key):
    text = ccb3.encode_key(key)
    assert ccb3.decode_key(f" {text}\n") == key
    with pytest.raises(ValueError, match="line 1"):
        ccb3.decode_key(text[:-1])


def test_an_unknown_algorithm_lists_the_known():
    with pytest.raises(ValueError, match="must be one of chacha20-blake3, "):
        Cipher(OLD, algorithm="rot13")


def test_a_keyring_seals_with_the_current_key_and_opens_with_any():
    stored = Keyring({1: OLD}, current=1).seal(b"secret", aad=b"row")
    ring = Keyring(MappingProxyType({2: bytearray(NEW), 1: OLD}), current=2)
    assert (ring.ids, ring.current, ring.algorithm) == ([1, 2], 2, "chacha20-blake3")
    fresh = ring.seal(ring.open(stored, aad=b"row"), aad=b"row")
    assert (ring.stale(stored), ring.stale(fresh)) == (True, False)
    assert fresh[:4] == b"\0\0\0\2"
    assert Cipher(NEW).open(fresh[4:], fresh[:4] + b"row") == b"secret"
    with pytest.raises(DecryptionError, match="no key with id 1 "):
        Keyring({2: NEW}, current=2).open(stored, aad=b"row")
    for forged in flipped(fresh, -1), fresh[:10], b"":
        with pytest.raises(DecryptionError):
            ring.open(forged, aad=b"row")


@pytest.mark.parametrize(
    ("keys", "current", "error", "cause"),
    [
        ({}, 1, ValueError, "current must be the id of one of the keys"),
        ({1: OLD}, -1, ValueError, "current must not be negative"),
        ({2**32: OLD}, 1, ValueError, "key id must fit in 32 bits"),
        ({1: OLD[1:]}, 1, ValueError, "key must be exactly 32 bytes"),
        ({"1": OLD}, 1, TypeError, "integer"),
        ({1: ccb3.encode_key(OLD)}, 1, TypeError, "decode a key"),
        ([OLD], 0, TypeError, "Mapping"),
    ],
)
def test_a_bad_keyring_is_refused(keys, current, error, cause):
    with pytest.raises(error, match=cause):
        Keyring(keys, current=current)


def test_a_stream_takes_messages_only_in_order():
    sender, receiver = Stream(OLD, NONCE), Stream(OLD, NONCE)
    first, second = sender.encrypt(b"one", aad=b"aad"), sender.encrypt(b"two")
    assert first == Cipher(OLD).encrypt(NONCE, b"one", b"aad")
    for early in second, bytearray(second), b"":
        with pytest.raises(DecryptionError):
            receiver.decrypt(early)
    assert (sender.message_index, receiver.message_index) == (2, 0)
    assert receiver.decrypt(first, aad=b"aad") == b"one"
    assert receiver.decrypt(bytearray(second)) == b"two"


@pytest.mark.parametrize(
    "holder",
    [
        Cipher(OLD),
        Stream(OLD, NONCE),
        Keyring({1: OLD}, current=1),
        rencrypt.REncrypt(rencrypt.Cipher.AES256GCM, OLD),
    ],
)
def test_a_key_is_never_pickled_copied_or_shown(holder):
    for leak in pickle.dumps, copy.copy, copy.deepcopy:
        with pytest.raises(TypeError, match="pass its key instead"):
            leak(holder)
    assert OLD.hex()[:8] not in repr(holder)
    assert repr(OLD)[2:10] not in repr(holder)


def test_the_thread_count_changes_no_result():
    before, messages = ccb3.threads(), set()
    try:
        for count in 1, 3:
            ccb3.set_threads(count)
            assert ccb3.threads() == count
            messages.add(Cipher(OLD).encrypt(NONCE, noise(1 << 20)))
    finally:
        ccb3.set_threads(before)
    assert len(messages) == 1
    with pytest.raises(ValueError, match="threads must be between 1 and"):
        ccb3.set_threads(0)


@pytest.mark.parametrize(
    ("name", "output"),
    [("portable", "portable"), ("mmx", "ValueError: CHACHA20BLAKE3_BACKEND must name")],
)
def test_the_environment_chooses_the_backend(name, output):
    command = [sys.executable, "-c", "import chacha20blake3; print(chacha20blake3.backend())"]
    environment = os.environ | {"CHACHA20BLAKE3_BACKEND": name}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.stdout + result.stderr).splitlines()[-1].startswith(output)
