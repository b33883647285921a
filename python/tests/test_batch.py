"""`seal_many` and `open_many`."""

import random

import pytest

from chacha20blake3 import Cipher, DecryptionError, Keyring
from support import ALGORITHMS, SEALING, SIZES, flipped, noise

KEY = noise(32)
LENGTHS = [*SIZES, *random.Random(1).choices(range(300), k=100)]
MESSAGES = [noise(size, seed) for seed, size in enumerate(LENGTHS)]
AADS = [noise(index % 70) for index in range(len(MESSAGES))]


@pytest.fixture(params=[(kind, name) for kind in ("cipher", "ring") for name in SEALING], ids=str)
def box(request):
    kind, name = request.param
    key = KEY[: ALGORITHMS[name][0]]
    if kind == "cipher":
        return Cipher(key, algorithm=name)
    return Keyring({7: key}, current=7, algorithm=name)


def test_a_batch_and_a_loop_open_each_other(box):
    assert list(map(box.open, box.seal_many(MESSAGES, aads=AADS), AADS)) == MESSAGES
    assert box.open_many(map(box.seal, MESSAGES, AADS), aads=iter(AADS)) == MESSAGES
    sealed = box.seal_many(map(bytearray, MESSAGES), aad=b"all")
    assert box.open(sealed[3], b"all") == MESSAGES[3]
    assert box.open_many(map(memoryview, sealed), aad=b"all") == MESSAGES
    assert box.seal_many([]) == box.open_many(()) == []
    assert len(set(box.seal_many([b""] * 100))) == 100


@pytest.mark.parametrize("spoil", [lambda sealed: flipped(sealed, -1), lambda sealed: b"x"])
def test_the_error_names_the_first_bad_message(box, spoil):
    sealed = box.seal_many(MESSAGES)
    sealed[40], sealed[90] = spoil(sealed[40]), spoil(sealed[90])
    with pytest.raises(DecryptionError, match="message 40") as caught:
        box.open_many(sealed)
    assert caught.value.index == 40
    with pytest.raises(DecryptionError) as caught:
        box.open(sealed[40])
    assert caught.value.index is None


def test_a_ring_opens_a_mix_of_keys():
    keys = {1: noise(32, 1), 2: noise(32, 2)}
    sealed = [Keyring(keys, current=id).seal(b"x") for id in (1, 2, 1)]
    assert Keyring(keys, current=2).open_many(sealed) == [b"x"] * 3
    with pytest.raises(DecryptionError, match=r"message 1: .* no key with id 2"):
        Keyring({1: keys[1]}, current=1).open_many(sealed)


def test_mistakes():
    cipher = Cipher(KEY)
    with pytest.raises(ValueError, match="each of the 2 messages, got 1"):
        cipher.seal_many([b"", b""], aads=[b""])
    with pytest.raises(ValueError, match="not both"):
        cipher.seal_many([b""], aad=b"x", aads=[b""])
    with pytest.raises(ValueError, match="cannot seal"):
        Cipher(KEY, algorithm="aes-256-gcm").seal_many([b""])
    for messages in b"one message", ["text"], [None], None:
        with pytest.raises(TypeError):
            cipher.seal_many(messages)
