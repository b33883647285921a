"""Converts a file that the original REncrypt wrote, without putting any plaintext on disk.

That format is a bare run of blocks, numbered from 0, each with 128 KiB of plaintext. Nothing marks
its end, so a file that was cut between two blocks converts without complaint: check the size.
"""

import argparse
import os
import sys
from pathlib import Path

import chacha20blake3
from rencrypt import Cipher, DecryptionError, REncrypt

BLOCK_SIZE = 128 << 10


def convert(old: Path, new: Path, cipher: Cipher, key: bytes, aad: bytes) -> int:
    """Returns the plaintext's size. `new` appears only if every block is authentic."""
    enc = REncrypt(cipher, key)
    with (
        old.open("rb") as source,
        chacha20blake3.open(new, "wb", key=key, aad=aad, algorithm=cipher.value) as target,
    ):
        for index, block in enumerate(iter(lambda: source.read(BLOCK_SIZE + enc.overhead()), b"")):
            target.write(enc.decrypt_from(block, index, aad))
        return target.tell()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cipher", choices=Cipher.__members__, default="AES256GCM")
    parser.add_argument("--aad", type=os.fsencode, default=b"", help="the associated data")
    parser.add_argument("key", type=Path, help="a file that holds the raw bytes of the key")
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path, help="it opens with the same key and associated data")
    args = parser.parse_args()
    if args.new.exists():
        sys.exit(f"{args.new} already exists")
    try:
        size = convert(args.old, args.new, Cipher[args.cipher], args.key.read_bytes(), args.aad)
    except DecryptionError:
        sys.exit(f"{args.old} is damaged, or the key, --cipher or --aad is wrong")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    print(f"Converted {size:,} bytes")


if __name__ == "__main__":
    main()
