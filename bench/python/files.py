"""Encrypted files in tmpfs, beside `ccb3`, the bare cipher and plain files.

python bench/python/files.py CCB3 | python bench/report.py

BENCH_DIR replaces /dev/shm.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chacha20blake3
from harness import Timer, on_one_thread, prepared, record, statement

PIECE, MIB = 64 << 10, 1 << 20
KEY = chacha20blake3.generate_key()
encrypted: Callable[..., Any] = partial(chacha20blake3.open, key=KEY)


def making_out(work: Callable[[], object]) -> Timer:
    """Freeing the previous output is not part of the time."""
    return prepared(lambda: Path("out").unlink(missing_ok=True), work)


def whole_files(ccb3: Path) -> None:
    size = 512 * MIB
    Path("plain").write_bytes(os.urandom(MIB) * (size // MIB))
    chacha20blake3.save_key("key", KEY)
    chacha20blake3.encrypt_file("plain", "sealed", key=KEY)
    for verb, source in ("encrypt", "plain"), ("decrypt", "sealed"):
        ours = partial(getattr(chacha20blake3, f"{verb}_file"), source, "out", key=KEY)
        theirs = partial(subprocess.check_call, [ccb3, verb, "-k", "key", "-o", "out", source])
        timers = {"Ours": making_out(ours), "ccb3": making_out(theirs)}
        record("Python, a 512 MiB file in tmpfs", size, timers, f"{verb}_file")


def pieces() -> None:
    size, piece = 32 * MIB, os.urandom(PIECE)
    count = size // PIECE

    def write(opener: Callable[..., Any], path: str) -> None:
        with opener(path, "wb") as file:
            for _ in range(count):
                file.write(piece)

    def read(opener: Callable[..., Any], path: str) -> None:
        with opener(path, "rb") as file:
            while file.read(PIECE):
                pass

    def readinto(opener: Callable[..., Any], path: str) -> None:
        buffer = bytearray(PIECE)
        with opener(path, "rb") as file:
            while file.readinto(buffer):
                pass

    def bare(verb: str, data: bytes) -> Timer:
        code = f"for _ in range({count}): cipher.{verb}(nonce, data)"
        return on_one_thread(statement(code, cipher=cipher, nonce=nonce, data=data))

    # A nonce is used over and over here, which only a benchmark may do.
    cipher, nonce = chacha20blake3.Cipher(KEY), chacha20blake3.generate_nonce()
    write(encrypted, "sealed")
    write(io.open, "plain")
    decrypting = bare("decrypt", cipher.encrypt(nonce, piece))
    rows = [
        ("write to /dev/null", write, os.devnull, os.devnull, bare("encrypt", piece)),
        ("write to tmpfs", write, "out", "out", bare("encrypt", piece)),
        ("read from tmpfs", read, "sealed", "plain", decrypting),
        ("readinto from tmpfs", readinto, "sealed", "plain", decrypting),
    ]
    for row, work, path, plain_path, cipher_alone in rows:
        ours = making_out(partial(work, encrypted, path))
        timers = {
            "Ours": ours,
            "Ours, one thread": on_one_thread(ours),
            "Cipher alone, one thread": cipher_alone,
            "Plain file": making_out(partial(work, io.open, plain_path)),
        }
        record("Python, files in 64 KiB pieces", size, timers, row)


def lines() -> None:
    data = (b"x" * 79 + b"\n") * 400_000
    Path("plain").write_bytes(data)
    chacha20blake3.encrypt_file("plain", "sealed", key=KEY)
    for row, mode, encoding in ("text", "rt", "utf-8"), ("binary", "rb", None):
        code = f"with opener(path, {mode!r}, encoding={encoding!r}) as file:\n for _ in file: pass"
        timers = {
            "Ours": statement(code, opener=encrypted, path="sealed"),
            "Plain file": statement(code, opener=io.open, path="plain"),
        }
        record("Python, reading lines of 80 B", len(data), timers, row)


if __name__ == "__main__":
    ccb3, parent = Path(sys.argv[1]).resolve(), os.environ.get("BENCH_DIR", "/dev/shm")
    with tempfile.TemporaryDirectory(dir=parent) as directory, contextlib.chdir(directory):
        whole_files(ccb3)
        pieces()
        lines()
