"""Encrypted files in tmpfs, beside `ccb3`, pyrage, the bare cipher and plain files.

python bench/python/files.py CCB3 | python bench/report.py

BENCH_DIR replaces /dev/shm.
"""

import contextlib
import io
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyrage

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


def beside_pyrage() -> None:
    identity = chacha20blake3.Identity.generate(format="age")
    their_identity = pyrage.x25519.Identity.from_str(identity.encode())
    lock: dict[str, Any] = {"recipients": identity.recipient, "format": "age"}
    their_recipients, table = [their_identity.to_public()], "Python, age's format"

    def encrypt(data: bytes) -> bytes:
        encryptor = chacha20blake3.Encryptor(**lock)
        return encryptor.update(data) + encryptor.finish()

    def decrypt(data: bytes) -> bytes:
        decryptor = chacha20blake3.Decryptor(identity=identity)
        return decryptor.update(data) + decryptor.finish()

    def race(row: str, size: int, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
        record(table, size, {"Ours": making_out(ours), "pyrage": making_out(theirs)}, row)

    for label, size in ("256 MiB", 256 * MIB), ("1 KiB", 1024):
        Path("plain").write_bytes(os.urandom(min(size, MIB)) * max(size // MIB, 1))
        chacha20blake3.encrypt_file("plain", "sealed", **lock)
        ours = partial(chacha20blake3.encrypt_file, "plain", "out", **lock)
        theirs = partial(pyrage.encrypt_file, "plain", "out", their_recipients)
        race(f"encrypt a file of {label}", size, ours, theirs)
        ours = partial(chacha20blake3.decrypt_file, "sealed", "out", identity=identity)
        theirs = partial(pyrage.decrypt_file, "sealed", "out", [their_identity])
        race(f"decrypt a file of {label}", size, ours, theirs)
    for label, size in ("32 MiB", 32 * MIB), ("1 KiB", 1024):
        sealed = encrypt(data := os.urandom(size))
        theirs = partial(pyrage.encrypt, data, their_recipients)
        race(f"encrypt {label} in memory", size, partial(encrypt, data), theirs)
        theirs = partial(pyrage.decrypt, sealed, [their_identity])
        race(f"decrypt {label} in memory", size, partial(decrypt, sealed), theirs)


def streams() -> None:
    """Each call for streams, beside the same work through `open`."""
    size = 32 * MIB
    Path("plain").write_bytes(os.urandom(size))
    chacha20blake3.encrypt_file("plain", "sealed", key=KEY)
    offsets = random.Random(1).sample(range(size - 100), 1000)

    def copy(path: str, write: Callable[[bytes], object], length: int = PIECE) -> None:
        with io.FileIO(path) as file:
            while data := file.read(length):
                write(data)

    def drain(file: Any, length: int) -> None:
        with file:
            while file.read(length):
                pass

    def writer(length: int) -> None:
        with io.FileIO(os.devnull, "w") as sink, encrypted(sink, "wb") as file:
            copy("plain", file.write, length)

    def reader() -> None:
        with io.FileIO("sealed") as source:
            drain(encrypted(source), PIECE)

    def upload(length: int) -> None:
        drain(chacha20blake3.encrypting("plain", key=KEY), length)

    def machine(kind: Callable[..., Any], path: str) -> None:
        copy(path, (made := kind(key=KEY)).update)
        made.finish()

    def at_random(read: Callable[[Any, int], object]) -> None:
        with encrypted("sealed") as file:
            for offset in offsets:
                read(file, offset)

    rows: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
        "encrypting, in reads of 16 KiB": (partial(upload, 16 << 10), partial(writer, MIB)),
        "encrypting, in reads of 8 MiB": (partial(upload, 8 * MIB), partial(writer, MIB)),
        "Encryptor": (partial(machine, chacha20blake3.Encryptor, "plain"), partial(writer, PIECE)),
        "Decryptor": (partial(machine, chacha20blake3.Decryptor, "sealed"), reader),
        "1,000 preads of 100 B": (
            partial(at_random, lambda file, offset: file.pread(100, offset)),
            partial(at_random, lambda file, offset: (file.seek(offset), file.read(100))),
        ),
    }
    for row, (new, old) in rows.items():
        timers = {"Ours": making_out(new), "With open": making_out(old)}
        record("Python, streams of 32 MiB", size, timers, row)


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
        beside_pyrage()
        streams()
        pieces()
        lines()
