"""Tokens and derived keys as docs/guides/tokens.md describes them, on PyPI's `blake3`."""

import base64

from blake3 import blake3

from chacha20blake3 import Cipher

NUMBERS = {
    "chacha20-blake3": 1,
    "xchacha20-poly1305": 3,
    "aes-256-gcm-siv": 6,
    "aegis-256x4": 7,
    "aegis-128x4": 8,
    "aegis-256": 9,
}


def framed(part):
    return len(part).to_bytes(8, "little") + part


def subkey(purpose, algorithm, key, length, rest=b""):
    context = f"chacha20blake3 2027-01-04 {purpose}"
    material = bytes([NUMBERS[algorithm]]) + key + rest
    return blake3(material, derive_key_context=context).digest(length)


def derived_key(algorithm, key, labels):
    return subkey("derived keyring", algorithm, key, len(key), b"".join(map(framed, labels)))


def token(algorithm, key_id, key, data, aad, *, nonce=None, expiry=None):
    cipher = Cipher(subkey("token key", algorithm, key, len(key)), algorithm=algorithm)
    kind = 3 if nonce is None else 1 if expiry is None else 2
    header = bytes([kind, NUMBERS[algorithm]]) + key_id.to_bytes(4, "big")
    if expiry is not None:
        header += expiry.to_bytes(6, "big")
    if nonce is None:
        nonce_key = subkey("token nonce key", algorithm, key, 32)
        nonce = blake3(framed(header + aad) + data, key=nonce_key).digest(cipher.nonce_size)
    body = header + nonce + cipher.encrypt(nonce, data, header + aad)
    return "ccb3." + base64.urlsafe_b64encode(body).decode().rstrip("=")
