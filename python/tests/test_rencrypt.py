"""The REncrypt API."""

import pytest

import chacha20blake3
from rencrypt import Cipher, DecryptionError, REncrypt
from support import ALGORITHMS, SIZES, flipped, noise


@pytest.fixture(params=Cipher)
def kind(request):
    return request.param


@pytest.fixture
def enc(kind):
    return REncrypt(kind, noise(kind.key_len()))


def test_there_is_a_cipher_for_each_algorithm_but_xchacha20_poly1305():
    assert {kind.value for kind in Cipher} == {*ALGORITHMS} - {"xchacha20-poly1305"}


def test_sizes(kind, enc):
    longer = {"ChaCha20Blake3": 56, "AEGIS256X4": 64, "AEGIS128X4": 48, "AEGIS256": 64}
    overhead = longer.get(kind.name, 28)
    assert len(kind.generate_key()) == kind.key_len() == enc.key_len()
    assert kind.overhead() == enc.overhead() == overhead
    assert enc.create_buf(100) == (100, 100 + overhead, bytearray(100 + overhead))


def test_a_block_is_ciphertext_tag_and_a_fresh_nonce(kind, enc):
    cipher = chacha20blake3.Cipher(noise(kind.key_len()), algorithm=kind.value)
    block, n = enc.encrypt_from(b"hello", 258, b"AAD"), cipher.nonce_size
    assert cipher.decrypt(block[-n:], block[:-n], b"AAD\2\1\0\0\0\0\0\0") == b"hello"
    assert enc.encrypt_from(b"hello", 258, b"AAD")[-n:] != block[-n:]


def test_every_way_to_encrypt_suits_every_way_to_decrypt(enc):
    for size in SIZES:
        plaintext = noise(size)
        _, block_len, buf = enc.create_buf(size)
        other = bytearray(block_len)
        enc.copy_slice(plaintext, buf)
        assert enc.encrypt(buf, size, 42, b"AAD") == block_len
        assert enc.encrypt_into_buf(plaintext, other, 42, b"AAD") == block_len
        for block in buf, other, enc.encrypt_from(plaintext, 42, b"AAD"):
            assert enc.decrypt_from(block, 42, b"AAD") == plaintext
            out, same, padded = bytearray(size), bytearray(block), bytearray(block + b"...")
            assert enc.decrypt_to_buf(block, out, 42, b"AAD") == size
            assert enc.decrypt_into_buf(same, same, 42, b"AAD") == size
            assert enc.decrypt(padded, block_len, 42, b"AAD") == size
            assert out == same[:size] == padded[:size] == plaintext


def test_a_failure_leaves_no_plaintext(enc):
    block = enc.encrypt_from(noise(100), 42, b"AAD")
    attempts = [(block, 43, b"AAD"), (block, 42, b"")]
    attempts += [(flipped(block, i), 42, b"AAD") for i in (0, 100, -1)]
    for forged, index, aad in attempts:
        buf, out = bytearray(forged), bytearray(noise(100))
        with pytest.raises(DecryptionError) as caught:
            enc.decrypt(buf, len(buf), index, aad)
        with pytest.raises(DecryptionError):
            enc.decrypt_into_buf(forged, out, index, aad)
        with pytest.raises(DecryptionError):
            enc.decrypt_from(forged, index, aad)
        assert out == bytes(100)
        assert buf[:100] == (out if "now zeros" in str(caught.value) else forged[:100])


def test_copy_slice_copies_a_large_source_to_the_start():
    source = noise(3_000_001)
    buf = bytearray(len(source) + 1)
    REncrypt.copy_slice(source, buf)
    REncrypt.copy_slice(buf, buf)
    assert buf == source + b"\0"


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (
            lambda e, b: e.encrypt(b, 73, 0),
            ValueError,
            "buffer must be at least 101 bytes, got 100",
        ),
        (lambda e, b: e.encrypt(b, 2**64 - 1, 0), ValueError, "buffer must be at least"),
        (lambda e, b: e.encrypt(b, -1, 0), ValueError, "plaintext_len must not be negative"),
        (lambda e, b: e.encrypt(b, 1, -1), ValueError, "block_index must not be negative"),
        (lambda e, b: e.encrypt(b, 1, 2**64), ValueError, "block_index must fit in 64 bits"),
        (lambda e, b: e.encrypt(b, 1.0, 0), TypeError, "integer"),
        (lambda e, b: e.encrypt(b, 1, 0, "AAD"), TypeError, "not 'str'"),
        (lambda e, b: e.encrypt(bytes(b), 1, 0), TypeError, "read-only"),
        (lambda e, b: e.decrypt(b, 101, 0), ValueError, "buffer must be at least 101 bytes"),
        (lambda e, b: e.decrypt(b, 27, 0), DecryptionError, "decryption failed"),
        (lambda e, b: e.decrypt_from(b"", 0), DecryptionError, "decryption failed"),
        (lambda e, b: e.encrypt_into_buf(bytes(73), b, 0), ValueError, "at least 101 bytes"),
        (lambda e, b: e.decrypt_into_buf(bytes(129), b, 0), ValueError, "at least 101 bytes"),
        (lambda e, b: e.copy_slice(bytes(101), b), ValueError, "at least 101 bytes"),
        (lambda e, b: e.copy_slice(memoryview(b)[1:], b), ValueError, "partly overlaps"),
        (lambda e, b: e.create_buf(-1), ValueError, "plaintext_len must be between 0"),
        (lambda e, b: e.create_buf(2**63), ValueError, "plaintext_len"),
        (lambda e, b: e.create_buf("1"), TypeError, "integer"),
        (lambda e, b: REncrypt("aes-256-gcm", b[:32]), TypeError, "must be a rencrypt.Cipher"),
        (lambda e, b: REncrypt(Cipher.AES128GCM, b[:32]), ValueError, "exactly 16 bytes, got 32"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, error, cause):
    buf = bytearray(noise(100))
    with pytest.raises(error, match=cause):
        call(REncrypt(Cipher.AES256GCM, noise(32)), buf)
    assert buf == noise(100)
