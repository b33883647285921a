"""Times what tuning tends to miss: random sizes, odd AAD, unaligned buffers, keywords, a new Cipher
for each message, two callers, and the other backends.

python bench/python/sweep.py | python bench/report.py
"""

import json
import math
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

import chacha20blake3
import rencrypt
from harness import Timer, record, statement

KEY, NONCE = chacha20blake3.generate_key_and_nonce()
CIPHER = chacha20blake3.Cipher(KEY)
ENCRYPT = "cipher.encrypt(nonce, text, aad=aad)"


def unaligned(data: bytes) -> memoryview:
    return memoryview(bytearray(b"?" + data))[1:]


def call(code: str, size: int, aad_size: int) -> Timer:
    text, aad = unaligned(b"x" * size), b"a" * aad_size
    return statement(
        code,
        Cipher=chacha20blake3.Cipher,
        cipher=CIPHER,
        blocks=rencrypt.REncrypt(rencrypt.Cipher.ChaCha20Blake3, KEY),
        peer=ChaCha20Poly1305(KEY),
        key=KEY,
        nonce=NONCE,
        short_nonce=NONCE[:12],
        text=text,
        size=size,
        aad=aad,
        message=unaligned(CIPHER.encrypt(NONCE, text, aad)),
        block=unaligned(bytes(size + len(NONCE) + CIPHER.tag_size)),
    )


def two_callers(timer: Timer) -> Timer:
    """Two threads, each with half of the calls."""

    def shared(count: int) -> float:
        half, start = math.ceil(count / 2), time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(timer, [half, half]))
        return (time.perf_counter() - start) * count / (2 * half)

    return shared


def other_backends() -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """A subprocess for each backend that this CPU can run, but the default."""
    for name in sorted({"avx512", "avx2", "neon", "portable"} - {chacha20blake3.backend()}):
        env = os.environ | {"CHACHA20BLAKE3_BACKEND": name}
        probe = [sys.executable, "-c", "import chacha20blake3; chacha20blake3.backend()"]
        if subprocess.run(probe, env=env, stderr=subprocess.DEVNULL).returncode == 0:
            command, pipe = [sys.executable, __file__, "--serve"], subprocess.PIPE
            yield name, subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)


def served(server: subprocess.Popen[str], *sizes: int) -> Timer:
    def timer(count: int) -> float:
        print(json.dumps([count, *sizes]), file=server.stdin, flush=True)
        return float(next(server.stdout or iter(())))

    return timer


def serve() -> None:
    for count, *sizes in map(json.loads, sys.stdin):
        print(call(ENCRYPT, *sizes)(count), flush=True)


def main() -> None:
    generator = random.Random(1)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(server) for name, server in other_backends()}
        for bits in 3, 8, 11, 14, 18, 23:
            sizes = generator.randrange(1 << bits, 2 << bits), generator.randrange(30) | 1
            timers = {
                "Ours, `encrypt`": call(ENCRYPT, *sizes),
                "Ours, `decrypt`": call("cipher.decrypt(nonce, message, aad=aad)", *sizes),
                "Ours, new `Cipher`": call("Cipher(key).encrypt(nonce, text, aad=aad)", *sizes),
                "Ours, `rencrypt`": call("blocks.encrypt(block, size, 42, aad=aad)", *sizes),
                "Ours, two callers": two_callers(call(ENCRYPT, *sizes)),
                **{f"Ours, `{name}`": served(server, *sizes) for name, server in servers.items()},
                "cryptography chacha20-poly1305": call(
                    "peer.encrypt(short_nonce, text, aad)", *sizes
                ),
            }
            record("Python, random sizes, odd AAD, unaligned", sizes[0], timers)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
