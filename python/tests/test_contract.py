"""What holds for every algorithm."""

import pytest

from chacha20blake3 import Cipher, DecryptionError, generate_key_and_nonce
from support import ALGORITHMS, SEALING, SIZES, flipped, noise


def test_sizes(algorithm, cipher):
    assert cipher.algorithm == algorithm
    assert (cipher.key_size, cipher.nonce_size, cipher.tag_size) == ALGORITHMS[algorithm]
    key, nonce = generate_key_and_nonce(algorithm=algorithm)
    assert (len(key), len(nonce)) == ALGORITHMS[algorithm][:2]


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_every_way_to_encrypt_agrees_and_decrypts(cipher, nonce, kind):
    for size in SIZES:
        plaintext = noise(size)
        message = cipher.encrypt(nonce, kind(plaintext), aad=b"aad")
        assert cipher.decrypt(nonce, kind(message), aad=b"aad") == plaintext

        ciphertext, tag = cipher.encrypt_detached(nonce, kind(plaintext), aad=b"aad")
        assert (ciphertext, tag) == (message[:size], message[size:])
        assert cipher.decrypt_detached(nonce, kind(ciphertext), tag, aad=b"aad") == plaintext

        out = bytearray(b"." * (len(message) + 3))
        assert cipher.encrypt_into(nonce, kind(plaintext), out, aad=b"aad") == len(message)
        assert out == message + b"..."
        assert cipher.decrypt_into(nonce, kind(message), out, aad=b"aad") == size
        assert out == plaintext + tag + b"..."


def test_in_place(cipher, nonce):
    for size in SIZES:
        view = memoryview(bytearray(noise(size) + bytes(cipher.tag_size)))
        for out in view, view[:size]:
            assert cipher.encrypt_into(nonce, view[:size], view) == len(view)
            assert view == cipher.encrypt(nonce, noise(size))
            assert cipher.decrypt_into(nonce, view, out) == size
            assert view[:size] == noise(size)


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_any_change_is_refused(cipher, nonce, kind):
    message = cipher.encrypt(nonce, b"attack at dawn", b"aad")
    attempts = [(flipped(nonce, 0), message, b"aad"), (nonce, message, b"")]
    attempts += [(nonce, flipped(message, i), b"aad") for i in range(len(message))]
    attempts += [(nonce, message[:i], b"aad") for i in range(len(message))]
    for used_nonce, forged, aad in attempts:
        with pytest.raises(DecryptionError, match=r"^decryption failed$"):
            cipher.decrypt(used_nonce, kind(forged), aad)
        with pytest.raises(DecryptionError):
            cipher.decrypt_into(used_nonce, kind(forged), bytearray(100), aad)
    with pytest.raises(DecryptionError):
        cipher.decrypt_detached(nonce, kind(message[:14]), flipped(message[14:], 0), b"aad")


@pytest.mark.parametrize("size", [100, 300_001])
def test_a_failure_zeroes_the_output(cipher, nonce, size):
    forged = flipped(cipher.encrypt(nonce, noise(size)), -1)
    for data, out in (forged, bytearray(forged)), (bytearray(forged), bytearray(forged)):
        with pytest.raises(DecryptionError):
            cipher.decrypt_into(nonce, data, out)
        assert out == bytes(size) + forged[size:]

    same = bytearray(forged)
    with pytest.raises(DecryptionError) as caught:
        cipher.decrypt_into(nonce, same, same)
    overwritten = "the ciphertext is now zeros" in str(caught.value)
    assert same == (bytes(size) + forged[size:] if overwritten else forged)
    assert cipher.algorithm.startswith(("aes", "aegis")) or not overwritten


def test_seal_draws_a_nonce_or_names_the_algorithms_that_can(algorithm, cipher):
    if algorithm not in SEALING:
        with pytest.raises(ValueError, match=f"use {', '.join(SEALING[:-1])} or {SEALING[-1]}$"):
            cipher.seal(b"")
        return
    for size in SIZES:
        sealed, n = cipher.seal(noise(size), aad=b"aad"), cipher.nonce_size
        assert sealed != cipher.seal(noise(size), aad=b"aad")
        assert cipher.decrypt(sealed[:n], sealed[n:], b"aad") == noise(size)
        assert cipher.open(sealed, b"aad") == cipher.open(bytearray(sealed), b"aad") == noise(size)
    for forged in sealed, sealed[:n], b"":
        with pytest.raises(DecryptionError):
            cipher.open(forged)


def test_wrong_sizes_name_the_argument(algorithm, cipher, key, nonce):
    with pytest.raises(ValueError, match=f"key must be exactly {len(key)} bytes, got 5"):
        Cipher(b"short", algorithm=algorithm)
    with pytest.raises(ValueError, match="looks like hex"):
        Cipher(key.hex().encode(), algorithm=algorithm)
    for call in cipher.encrypt, cipher.decrypt, cipher.encrypt_detached:
        with pytest.raises(ValueError, match=f"nonce must be exactly {len(nonce)} bytes, got 0"):
            call(b"", b"")
    with pytest.raises(ValueError, match="tag must be exactly"):
        cipher.decrypt_detached(nonce, b"", b"tag")
    with pytest.raises(ValueError, match=f"at least {cipher.tag_size + 4} bytes, got 4"):
        cipher.encrypt_into(nonce, b"data", bytearray(4))
    with pytest.raises(ValueError, match="output must be at least 4 bytes, got 3"):
        cipher.decrypt_into(nonce, cipher.encrypt(nonce, b"data"), bytearray(3))
