"""Work for test_bindings.py, through every path of the package's unsafe module.

`sweep` prints the backend, and a digest of the results that are not random.
`repeat` prints the resident KiB after a warm-up, and after a million calls of each kind.
"""

import hashlib
import os
import random
import re
import sys
from pathlib import Path

import chacha20blake3
import rencrypt
from chacha20blake3 import Cipher, DecryptionError, Identity, Keyring

SEALING = ["chacha20-blake3", "xchacha20-poly1305", "aes-256-gcm-siv"]
SEALING += ["aegis-256x4", "aegis-256", "aegis-128x4"]
ALGORITHMS = [*SEALING, "chacha20-poly1305", "aes-256-gcm", "aes-128-gcm"]
# With the GIL, without it, and on several threads.
SIZES = [0, 1, 23, 65, 1023, 1025, 4099, 65_537, 300_001]
KEY, NONCE = b"k" * 32, b"n" * 32
NULL = os.open(os.devnull, os.O_WRONLY)
SEEN = hashlib.sha256()


def written(result):
    """Valgrind reports a system call that is given a byte which nothing has written."""
    os.write(NULL, result)
    return result


def refused(error, call, *arguments):
    try:
        call(*arguments)
    except error:
        return
    sys.exit("not refused")


def messages(cipher, text):
    nonce = NONCE[: cipher.nonce_size]
    ciphertext = written(cipher.encrypt(nonce, text, b"aad"))
    SEEN.update(ciphertext)
    for kind in bytes, bytearray, memoryview:
        assert written(cipher.decrypt(kind(nonce), kind(ciphertext), kind(b"aad"))) == text
        refused(DecryptionError, cipher.decrypt, nonce, kind(ciphertext))
    assert written(cipher.decrypt_detached(nonce, *cipher.encrypt_detached(nonce, text))) == text

    out = bytearray(len(ciphertext))
    cipher.encrypt_into(nonce, text, out, b"aad")
    assert out == ciphertext
    assert out[: cipher.decrypt_into(nonce, out, out, b"aad")] == text
    refused(ValueError, cipher.encrypt_into, nonce, text, bytearray(len(ciphertext) - 1))


def batches(box, texts):
    aads = [bytearray(text[:9]) for text in texts]
    sealed = [written(message) for message in box.seal_many(texts, aads=aads)]
    assert [written(text) for text in box.open_many(map(bytearray, sealed), aads=aads)] == texts
    refused(DecryptionError, box.open_many, sealed, b"other")


def files(algorithm, text):
    identity = Identity.generate()
    recipients = identity.recipient
    with chacha20blake3.open("file.ccb3", "wb", recipients=recipients, algorithm=algorithm) as file:
        file.write(text)
    with chacha20blake3.open("file.ccb3", "rb", identity=identity) as file:
        file.readinto(start := bytearray(70_000))
        assert start + written(file.readline()) + written(file.read()) == text


def blocks(text):
    enc = rencrypt.REncrypt(rencrypt.Cipher.AES256GCM, KEY)
    buffer = bytearray(len(text) + enc.overhead())
    enc.copy_slice(text, buffer)
    assert buffer[: enc.decrypt(buffer, enc.encrypt(buffer, len(text), 0), 0)] == text


def sweep():
    texts = [random.Random(size).randbytes(size) for size in SIZES]
    for algorithm in ALGORITHMS:
        key = KEY[: 16 if "-128" in algorithm else 32]
        for text in texts:
            messages(Cipher(key, algorithm=algorithm), text)
        if algorithm in SEALING:
            batches(Keyring({1: key}, current=1, algorithm=algorithm), texts)
        files(algorithm, texts[-1])
    for text in texts:
        blocks(text)
    print(chacha20blake3.backend(), SEEN.hexdigest(), sep="\n")


def repeat():
    for count in 100_000, 1_000_000:
        for index in range(count):
            # A new argument each time, so that a reference which is never released costs memory.
            text = bytearray(100)
            cipher = Cipher(KEY, algorithm=SEALING[index % 4])
            cipher.open_many(cipher.seal_many([cipher.open(cipher.seal(text))]))
            refused(DecryptionError, cipher.open, text)
            refused(DecryptionError, cipher.open_many, [text])
            refused(ValueError, cipher.encrypt, b"short", text)
            refused(TypeError, cipher.seal, text, 1)
        print(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1])


{"sweep": sweep, "repeat": repeat}[sys.argv[1]]()
