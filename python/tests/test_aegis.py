"""AEGIS gives the bytes that PyPI's `aeg` does, and each opens what the other sealed."""

import aeg.aegis128x4
import aeg.aegis256
import aeg.aegis256x4
import pytest

from chacha20blake3 import Keyring
from support import AEGIS, noise

# Each tail of the widest block, then around libaegis's loop for long messages and our tiles.
LENGTHS = [*range(260), 1023, 1024, 1025, 2047, 2048, 8191, 8192, 8193, 16_385, 300_001]


@pytest.fixture(params=AEGIS)
def algorithm(request):
    return request.param


@pytest.fixture
def peer(algorithm):
    return getattr(aeg, algorithm.replace("-", ""))


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_equals_aeg(cipher, key, nonce, peer, kind):
    for size in LENGTHS:
        data, aad = noise(size), noise(size * 7 % 300)
        theirs = peer.encrypt(key, nonce, data, aad, maclen=32)
        assert cipher.encrypt(nonce, kind(data), aad) == theirs
        assert cipher.decrypt(nonce, kind(theirs), aad) == data


def test_aeg_opens_sealed_messages_and_batches(cipher, key, peer):
    texts, split = [noise(size) for size in LENGTHS], cipher.nonce_size
    for messages in [cipher.seal(text, b"aad") for text in texts], cipher.seal_many(texts, b"aad"):
        opened = [peer.decrypt(key, it[:split], it[split:], b"aad", maclen=32) for it in messages]
        assert opened == texts


def test_a_keyring_opens_what_aeg_sealed(algorithm, key, nonce, peer):
    key_id = (258).to_bytes(4, "big")
    sealed = key_id + nonce + peer.encrypt(key, nonce, b"text", key_id + b"aad", maclen=32)
    assert Keyring({258: key}, current=258, algorithm=algorithm).open(sealed, b"aad") == b"text"
