"""A reader of encrypted files, written from file-format.md and security.md in the manual alone.

It shares no code with the product, so it shows that those documents are enough.
"""

import hashlib
import hmac
import struct
import unicodedata
from contextlib import suppress

from aeg import aegis128x4, aegis256, aegis256x4
from argon2.low_level import Type, hash_secret_raw
from blake3 import blake3
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.mlkem import MLKEM768PrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

MAGIC = bytes.fromhex("89434342330d0a1a")
PREAMBLE_SIZE = 43
PARAMETER_SIZES = {1: 0, 2: 22, 3: 32, 4: 1122}
BECH32_ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
BECH32_GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)


class RefusedError(Exception):
    """The file or key is malformed, or fails authentication."""


def require(condition, reason):
    if not condition:
        raise RefusedError(reason)


def parse_key_file(text, prefix):
    """Return the raw bytes of the one Bech32m key in `text`. `prefix` includes the `1`."""
    lines = (
        line.partition("#")[0].strip().lower() for line in text.removeprefix("\ufeff").split("\n")
    )
    keys = [line for line in lines if line]
    require(len(keys) == 1 and keys[0].startswith(prefix), "key prefix")
    name, data = prefix[:-1].encode(), [BECH32_ALPHABET.index(c) for c in keys[0][len(prefix) :]]
    checksum = 1
    for value in [c >> 5 for c in name] + [0] + [c & 31 for c in name] + data:
        top, checksum = checksum >> 25, (checksum & 0x1FFFFFF) << 5 ^ value
        for bit, term in enumerate(BECH32_GENERATOR):
            checksum ^= term * (top >> bit & 1)
    require(checksum == 0x2BC830A3, "key checksum")
    bits = "".join(f"{value:05b}" for value in data[:-6])
    size, padding = divmod(len(bits), 8)
    require(padding < 5 and "1" not in bits[size * 8 :], "key padding")
    return int(bits[: size * 8], 2).to_bytes(size, "big")


def derive(label, material, size=32):
    return blake3(material, derive_key_context="chacha20blake3 file v1 " + label).digest(size)


def chacha20_blake3(key, nonce, data, aad=b""):
    keys = blake3(nonce, key=key).digest(72)
    ciphertext, tag = data[:-32], data[-32:]
    covered = aad + struct.pack("<Q", len(aad)) + ciphertext + struct.pack("<Q", len(ciphertext))
    if not hmac.compare_digest(blake3(covered, key=keys[32:64]).digest(), tag):
        raise InvalidTag
    return (
        Cipher(algorithms.ChaCha20(keys[:32], bytes(8) + keys[64:]), None)
        .decryptor()
        .update(ciphertext)
    )


def xchacha20_poly1305(key, nonce, data):
    return sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(data, None, nonce, key)


def standard(cipher):
    return lambda key, nonce, data: cipher(key).decrypt(nonce, data, None)


def aegis(variant):
    def decrypt(key, nonce, data):
        try:
            return variant.decrypt(key, nonce, data, maclen=32)
        except ValueError:
            raise InvalidTag from None

    return decrypt


# Each algorithm's decryption, then its key, nonce and tag sizes.
ALGORITHMS = {
    1: (chacha20_blake3, 32, 24, 32),
    2: (standard(aead.ChaCha20Poly1305), 32, 12, 16),
    3: (xchacha20_poly1305, 32, 24, 16),
    4: (standard(aead.AESGCM), 32, 12, 16),
    5: (standard(aead.AESGCM), 16, 12, 16),
    6: (standard(aead.AESGCMSIV), 32, 12, 16),
    7: (aegis(aegis256x4), 32, 32, 32),
    8: (aegis(aegis128x4), 16, 16, 32),
    9: (aegis(aegis256), 32, 32, 32),
}


def parse_slots(data):
    """Return each slot as (kind, parameters, sealed file key), and the offset of the header MAC."""
    require(1 <= data[PREAMBLE_SIZE] <= 64, "slot count")
    slots, at = [], PREAMBLE_SIZE + 1
    for _ in range(data[PREAMBLE_SIZE]):
        require(at + 3 <= len(data) and data[at] != 0, "slot kind")
        length = int.from_bytes(data[at + 1 : at + 3], "big")
        require(data[at] != 4 or length == 1208, "slot length")
        if data[at] > 4:
            at += 3 + length
            require(length <= 16384 and at + 32 <= len(data), "slot length")
            continue
        sealed_at = at + 1 + PARAMETER_SIZES[data[at]]
        kind, parameters, at = data[at], data[at + 1 : sealed_at], sealed_at + 88
        require(at + 32 <= len(data), "short header")
        if kind == 2:
            memory, passes, lanes = struct.unpack(">IBB", parameters[16:])
            require(
                1024 <= memory <= 1 << 20 and 1 <= passes <= 10 and 1 <= lanes <= 16,
                "passphrase cost",
            )
        slots.append((kind, parameters, data[sealed_at:at]))
    require(sum(kind == 2 for kind, _, _ in slots) <= 1, "passphrase slots")
    return slots, at


def x_wing(seed, ciphertext):
    """Return the secret that `ciphertext` shares with this identity, and its public key."""
    expanded = hashlib.shake_256(seed).digest(96)
    lattice, scalar = MLKEM768PrivateKey.from_seed_bytes(expanded[:64]), expanded[64:]
    ephemeral, point = ciphertext[-32:], sodium.crypto_scalarmult_base(scalar)
    halves = lattice.decapsulate(ciphertext[:-32]) + sodium.crypto_scalarmult(scalar, ephemeral)
    shared = hashlib.sha3_256(halves + ephemeral + point + rb"\.//^" + b"\\").digest()
    return shared, lattice.public_key().public_bytes_raw() + point


def wrapping_key(kind, parameters, secret):
    if kind == 1:
        return derive("key slot", secret)
    if kind == 2:
        memory, passes, lanes = struct.unpack(">IBB", parameters[16:])
        text = unicodedata.normalize("NFC", secret).encode()
        hashed = hash_secret_raw(text, parameters[:16], passes, memory, lanes, 32, Type.ID, 0x13)
        return derive("passphrase slot", hashed)
    if kind == 4:
        shared, recipient = x_wing(secret, parameters[2:])
        return derive("post-quantum slot", shared + parameters[2:] + recipient)
    # libsodium raises a CryptoError for an all-zero shared secret.
    shared = sodium.crypto_scalarmult(secret, parameters)
    return derive("recipient slot", shared + parameters + sodium.crypto_scalarmult_base(secret))


def open_slots(preamble, slots, secrets):
    for kind, parameters, sealed in slots:
        if secrets[kind] is not None:
            with suppress(InvalidTag, CryptoError):
                key = wrapping_key(kind, parameters, secrets[kind])
                return chacha20_blake3(
                    key, sealed[:24], sealed[24:], preamble + bytes([kind]) + parameters
                )
    raise RefusedError("no slot opens")


def read(data, *, key=None, passphrase=None, identity=None, pq_identity=None, aad=b""):
    """Return the whole plaintext of the encrypted file `data`, or raise RefusedError."""
    require(len(data) > PREAMBLE_SIZE and data[:9] == MAGIC + b"\x01", "magic or version")
    require(data[9] in ALGORITHMS and 12 <= data[10] <= 20, "algorithm or chunk size")
    decrypt, key_size, nonce_size, tag_size = ALGORITHMS[data[9]]
    slots, mac_at = parse_slots(data)
    header, mac, body = data[:mac_at], data[mac_at : mac_at + 32], data[mac_at + 32 :]

    secrets = {1: key, 2: passphrase, 3: identity, 4: pq_identity}
    file_key = open_slots(data[:PREAMBLE_SIZE], slots, secrets)
    covered = struct.pack(">Q", len(header)) + header + struct.pack(">Q", len(aad)) + aad
    require(
        hmac.compare_digest(blake3(covered, key=derive("header mac", file_key)).digest(), mac),
        "header MAC",
    )

    payload_key = derive("payload key", file_key + mac, key_size)
    stride = (1 << data[10]) + tag_size
    chunks = [body[at : at + stride] for at in range(0, len(body), stride)]
    require(len(body) == tag_size or (chunks and len(chunks[-1]) > tag_size), "short last chunk")
    plaintext = bytearray()
    for index, chunk in enumerate(chunks):
        nonce = struct.pack(">Q?", index, index == len(chunks) - 1).rjust(nonce_size, b"\0")
        try:
            plaintext += decrypt(payload_key, nonce, chunk)
        except (InvalidTag, CryptoError):
            raise RefusedError(f"chunk {index}") from None
    return bytes(plaintext)
