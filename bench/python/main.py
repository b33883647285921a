"""The Python package beside cryptography, PyPI's rencrypt and PyFLocker.

python bench/python/main.py [short|in_place|fresh|raw...] | python bench/report.py
"""

import os
import platform
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from cryptography.hazmat.primitives import ciphers
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
from pyflocker.ciphers import AES, ChaCha20
from pyflocker.ciphers.backends import Backends

import chacha20blake3
import pypi_rencrypt
import rencrypt
from chacha20blake3 import Cipher, hazmat
from harness import Timer, note, on_one_thread, prepared, record, statement

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# A nonce is used over and over here, which only a benchmark may do.
KEY, NONCE, AAD = os.urandom(32), os.urandom(12), b"AAD"
GCM, POLY, BLAKE = "aes-256-gcm", "chacha20-poly1305", "chacha20-blake3"
CRYPTOGRAPHY: dict[str, AESGCM | ChaCha20Poly1305] = {GCM: AESGCM(KEY), POLY: ChaCha20Poly1305(KEY)}


def filled(size: int) -> bytes:
    """Real pages, where `bytes(size)` would read one page of zeros over and over."""
    return b"x" * size


def returning_bytes(cipher: Any, nonce: bytes, direction: str, plaintext: bytes) -> Timer:
    data = plaintext if direction == "encrypt" else cipher.encrypt(nonce, plaintext, AAD)
    code = f"cipher.{direction}(nonce, data, aad)"
    return statement(code, cipher=cipher, nonce=nonce, data=data, aad=AAD)


def ours_returning_bytes(algorithm: str, direction: str, plaintext: bytes) -> Timer:
    cipher = Cipher(KEY, algorithm=algorithm)
    return returning_bytes(cipher, NONCE.ljust(cipher.nonce_size), direction, plaintext)


def short() -> None:
    for algorithm, peer in (GCM, GCM), (BLAKE, GCM), (POLY, POLY):
        for direction in "encrypt", "decrypt":
            for size in 64, KIB:
                data = filled(size)
                timers = {
                    "Ours": ours_returning_bytes(algorithm, direction, data),
                    f"cryptography {peer}": returning_bytes(
                        CRYPTOGRAPHY[peer], NONCE, direction, data
                    ),
                }
                row = f"{direction} {size:,} B"
                record(f"Python, {algorithm}, short messages", size, timers, row)


def fresh() -> None:
    data = filled(256 * MIB)
    for algorithm, peer in (GCM, GCM), (POLY, POLY), (BLAKE, GCM):
        for direction in "encrypt", "decrypt":
            timers = {
                "Ours": ours_returning_bytes(algorithm, direction, data),
                "cryptography": returning_bytes(CRYPTOGRAPHY[peer], NONCE, direction, data),
            }
            row = f"{algorithm} {direction}" + (f", beside {peer}" if peer != algorithm else "")
            record("Python, 256 MiB returned as bytes", len(data), timers, row)


def raw() -> None:
    data, algorithm = filled(MIB), ciphers.algorithms.ChaCha20(KEY, bytes(4) + NONCE)
    ours = statement("f(key, nonce, data)", f=hazmat.chacha20, key=KEY, nonce=NONCE, data=data)
    # One context for all calls is its fastest use.
    peer = statement("f(data)", f=ciphers.Cipher(algorithm, None).encryptor().update, data=data)
    for title, timer in ("all threads", ours), ("one thread", on_one_thread(ours)):
        record(f"Python, raw ChaCha20, {title}", MIB, {"Ours": timer, "cryptography": peer})


Work = Callable[[], object]


def pyflocker(algorithm: str, text: memoryview, ciphertext: memoryview) -> tuple[Work, Work]:
    tag = None

    def start(encrypting: bool) -> Any:
        cipher: Any
        if algorithm == GCM:
            cipher = AES.new(encrypting, KEY, AES.MODE_GCM, NONCE, backend=Backends.CRYPTOGRAPHY)
        else:
            cipher = ChaCha20.new(encrypting, KEY, NONCE, backend=Backends.CRYPTOGRAPHY)
        cipher.authenticate(AAD)
        cipher.update_into(*((text, ciphertext) if encrypting else (ciphertext, text)))
        return cipher

    def encrypt() -> None:
        nonlocal tag
        cipher = start(True)
        cipher.finalize()
        tag = cipher.calculate_tag()

    return encrypt, lambda: start(False).finalize(tag)


def in_place_rivals(
    algorithm: str, buf: bytearray, spare: bytearray, size: int
) -> dict[str, tuple[Work, Work]]:
    """How each library encrypts the start of `buf` where it lies, and how it decrypts that.

    cryptography and PyFLocker refuse to, so they write to `spare`, and we are timed that way too.
    """
    ours = rencrypt.REncrypt(rencrypt.Cipher(algorithm), KEY)
    pypi, peer = pypi_rencrypt.cipher(algorithm, KEY), CRYPTOGRAPHY[algorithm]
    block_len, view = size + ours.overhead(), memoryview(buf)
    text, message = view[:size], memoryview(spare)[: size + 16]
    cipher = Cipher(KEY, algorithm=algorithm)
    return {
        "Ours": (
            lambda: ours.encrypt(buf, size, 42, AAD),
            lambda: ours.decrypt(buf, block_len, 42, AAD),
        ),
        "rencrypt": (
            lambda: pypi.seal_in_place(buf, size, 42, AAD),
            lambda: pypi.open_in_place(buf, block_len, 42, AAD),
        ),
        "Ours, two buffers": (
            lambda: cipher.encrypt_into(NONCE, text, message, AAD),
            lambda: cipher.decrypt_into(NONCE, message, text, AAD),
        ),
        "cryptography, two buffers": (
            lambda: peer.encrypt_into(NONCE, text, AAD, message),
            lambda: peer.decrypt_into(NONCE, message, AAD, text),
        ),
        "PyFLocker, two buffers": pyflocker(algorithm, text, message[:size]),
    }


def in_place() -> None:
    sizes = [32 * KIB, 128 * KIB, MIB, 8 * MIB, 64 * MIB, GIB]
    buf, spare = bytearray(max(sizes) + 28), bytearray(max(sizes) + 28)
    for algorithm in GCM, POLY:
        for size in sizes:
            rivals = in_place_rivals(algorithm, buf, spare, size)
            tables = {
                "encrypt": {name: statement("f()", f=pair[0]) for name, pair in rivals.items()},
                "decrypt": {name: prepared(*pair) for name, pair in rivals.items()},
            }
            for direction, timers in tables.items():
                if size == GIB:
                    del timers["Ours, two buffers"]  # To keep the run short.
                else:
                    timers["Ours, one thread"] = on_one_thread(timers["Ours"])
                record(f"Python, {algorithm}, {direction} in place", size, timers)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="pyflocker")
    note(
        f"Python {platform.python_version()}, backend {chacha20blake3.backend()}, "
        f"{chacha20blake3.threads()} threads; cryptography {version('cryptography')}, "
        f"PyFLocker {version('pyflocker')}, rencrypt 1.2.2."
    )
    parts = {part.__name__: part for part in (short, in_place, fresh, raw)}
    for name in sys.argv[1:] or parts:
        parts[name]()
