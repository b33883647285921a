"""Blocks pass both ways between us and PyPI's rencrypt."""

import pytest

import pypi_rencrypt
from rencrypt import Cipher, REncrypt
from support import SIZES, noise

ONLY_OURS = {Cipher.ChaCha20Blake3, Cipher.AEGIS256X4, Cipher.AEGIS128X4, Cipher.AEGIS256}


@pytest.mark.parametrize("kind", [kind for kind in Cipher if kind not in ONLY_OURS])
def test_each_opens_the_others_blocks(kind):
    key = kind.generate_key()
    ours, theirs = REncrypt(kind, key), pypi_rencrypt.cipher(kind.value, key)
    for size in SIZES:
        for index, aad in (0, b""), (2**64 - 2, b"AAD"):
            buf = bytearray(ours.encrypt_from(noise(size), index, aad))
            assert buf[: theirs.open_in_place(buf, len(buf), index, aad)] == noise(size)
            assert theirs.seal_in_place(buf, size, index, aad) == len(buf)
            assert buf[: ours.decrypt(buf, len(buf), index, aad)] == noise(size)
