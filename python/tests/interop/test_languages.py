"""Ruby, Python and Rust open each other's messages.

A peer reads lines of `call algorithm key nonce aad data` and answers each with a line of hex. The
key is `encode_key` text, and the fields after it are hex.
"""

import os
import subprocess
from functools import partial
from pathlib import Path

import pytest

from chacha20blake3 import Cipher, Keyring, Stream, encode_key, generate_key_and_nonce
from support import ALGORITHMS, ROOT, SEALING, noise

RUBY = [os.environ.get("RUBY", "ruby"), "-I", "ruby/lib", Path(__file__).with_name("peer.rb")]
RUST = ["cargo", "run", "--release", "--locked", "-p", "chacha20blake3", "--example", "peer"]
INVERSES = {"encrypt": "decrypt", "seal": "open"}


def external(command, requests):
    lines = "".join(
        f"{kind}.{method} {algorithm} {encode_key(key)} {nonce.hex()} {aad.hex()} {data.hex()}\n"
        for kind, method, algorithm, key, nonce, aad, data in requests
    )
    output = subprocess.check_output(command, input=lines, text=True, cwd=ROOT)
    return [bytes.fromhex(line) for line in output.splitlines()]


def python(kind, method, algorithm, key, nonce, aad, data):
    if kind == "ring":
        return getattr(Keyring({258: key}, current=258, algorithm=algorithm), method)(data, aad)
    if kind == "stream":
        return getattr(Stream(key, nonce), method)(data, aad)
    arguments = (nonce, data) if method.endswith("crypt") else (data,)
    return getattr(Cipher(key, algorithm=algorithm), method)(*arguments, aad)


PEERS = {
    "python": lambda requests: [python(*request) for request in requests],
    "ruby": partial(external, RUBY),
    "rust": partial(external, RUST),
}
CALLS = [
    *(("cipher", "encrypt", algorithm) for algorithm in ALGORITHMS),
    *((kind, "seal", algorithm) for kind in ("cipher", "ring") for algorithm in SEALING),
    ("stream", "encrypt", "chacha20-blake3"),
]


@pytest.mark.parametrize("writer", PEERS)
def test_every_language_opens_the_messages_of(writer):
    requests = [
        (kind, method, algorithm, *generate_key_and_nonce(algorithm=algorithm), aad, noise(size))
        for kind, method, algorithm in CALLS
        for size, aad in [(0, b""), (65, b"context"), (150_001, b"\x00\xff")]
    ]
    replies = [
        (kind, INVERSES[method], *fields, message)
        for (kind, method, *fields, _), message in zip(
            requests, PEERS[writer](requests), strict=True
        )
    ]
    for name, reader in PEERS.items():
        assert reader(replies) == [request[-1] for request in requests], name
