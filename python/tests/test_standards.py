"""The standard ciphers give the bytes that other libraries and the RFC do."""

import pytest
from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers import aead
from cryptography.hazmat.primitives.poly1305 import Poly1305
from nacl import bindings as sodium

from chacha20blake3 import hazmat
from support import SIZES, noise

KEY = bytes(range(32))


def cryptography(cls):
    return lambda data, aad, nonce, key: cls(key).encrypt(nonce, data, aad)


@pytest.mark.parametrize(
    ("algorithm", "peer"),
    [
        ("chacha20-poly1305", cryptography(aead.ChaCha20Poly1305)),
        ("chacha20-poly1305", sodium.crypto_aead_chacha20poly1305_ietf_encrypt),
        ("xchacha20-poly1305", sodium.crypto_aead_xchacha20poly1305_ietf_encrypt),
        ("aes-256-gcm", cryptography(aead.AESGCM)),
        ("aes-128-gcm", cryptography(aead.AESGCM)),
        ("aes-256-gcm-siv", cryptography(aead.AESGCMSIV)),
    ],
)
def test_equals_the_peer(algorithm, peer, cipher, key, nonce):
    for size in SIZES:
        data, aad = noise(size), noise(size % 37)
        assert cipher.encrypt(nonce, data, aad) == peer(data, aad, nonce, key)


@pytest.mark.parametrize(("nonce_size", "counter"), [(12, 0), (12, 7), (8, 2**40)])
def test_chacha20_equals_cryptography(nonce_size, counter):
    nonce = noise(nonce_size)
    joined = counter.to_bytes(16 - nonce_size, "little") + nonce
    for size in SIZES:
        peer = ciphers.Cipher(ciphers.algorithms.ChaCha20(KEY, joined), None).encryptor()
        assert hazmat.chacha20(KEY, nonce, noise(size), counter=counter) == peer.update(noise(size))


def test_xchacha20_equals_libsodium():
    nonce, data = noise(24), noise(1000)
    message = sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(data, b"", nonce, KEY)
    assert hazmat.chacha20(KEY, nonce, data, counter=1) == message[:-16]


def test_poly1305_equals_cryptography():
    for size in SIZES:
        assert hazmat.poly1305(KEY, noise(size)) == Poly1305.generate_tag(KEY, noise(size))


def test_the_examples_of_rfc_8439():
    nonce = bytes.fromhex("000000000000004a00000000")
    ciphertext = hazmat.chacha20(KEY, nonce, b"Ladies and Gentl", counter=1)
    assert ciphertext.hex() == "6e2e359a2568f98041ba0728dd0d6981"
    key = bytes.fromhex("85d6be7857556d337f4452fe42d506a80103808afb0db2fd4abff6af4149f51b")
    tag = hazmat.poly1305(key, b"Cryptographic Forum Research Group")
    assert tag.hex() == "a8061dc1305136c6c22b8baf0c0127a9"


@pytest.mark.parametrize(("nonce_size", "bits"), [(12, 32), (8, 64), (24, 64)])
def test_the_counter_never_wraps(nonce_size, bits):
    nonce, last = bytes(nonce_size), 2**bits - 1
    assert len(hazmat.chacha20(KEY, nonce, bytes(64), counter=last)) == 64
    for size, counter in (65, last), (1, last + 1), (1, -1):
        with pytest.raises(ValueError, match="counter"):
            hazmat.chacha20(KEY, nonce, bytes(size), counter=counter)
