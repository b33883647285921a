"""Encrypts a file with raw ChaCha20, and times that beside the `cryptography` package.

    python examples/chacha20_file.py [INPUT [OUTPUT]]

Without INPUT it uses 1 MB of random bytes. The key is public and nothing is authenticated, so this
protects nothing: for real data, use `Cipher.seal`.
"""

import argparse
import os
import timeit
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from chacha20blake3 import hazmat

# From RFC 8439, section 2.4.2.
KEY = bytes(range(32))
NONCE = bytes.fromhex("000000000000004a00000000")
COUNTER = 1


def ours(data: bytes) -> bytes:
    return hazmat.chacha20(KEY, NONCE, data, counter=COUNTER)


def theirs(data: bytes) -> bytes:
    # Its 16-byte nonce is our counter and nonce joined.
    algorithm = algorithms.ChaCha20(KEY, COUNTER.to_bytes(4, "little") + NONCE)
    return Cipher(algorithm, mode=None).encryptor().update(data)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time raw ChaCha20 on a file.")
    parser.add_argument("input", nargs="?", type=Path)
    parser.add_argument("output", nargs="?", type=Path)
    arguments = parser.parse_args()

    plaintext = arguments.input.read_bytes() if arguments.input else os.urandom(1_000_000)
    ciphertext = ours(plaintext)
    if ciphertext != theirs(plaintext):
        raise SystemExit("The two libraries disagree.")
    if arguments.output:
        arguments.output.write_bytes(ciphertext)

    print(f"Both libraries give the same {len(ciphertext):,} bytes.")
    for name, work in {
        "chacha20blake3": lambda: ours(plaintext),
        "cryptography": lambda: theirs(plaintext),
    }.items():
        print(f"{name:15} {min(timeit.repeat(work, number=1, repeat=20)) * 1000:.3f} ms")


if __name__ == "__main__":
    main()
