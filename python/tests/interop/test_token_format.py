"""Tokens have the documented bytes, and Ruby and Python agree on them."""

import json
import os
import subprocess
import time

import pytest
import token_reference as reference

from chacha20blake3 import ExpiredError, Keyring, encode_key, generate_key_and_nonce
from support import ROOT, SEALING, noise

RUBY = r"""
keys, token = $stdin.readlines(chomp: true)
ring = ChaCha20Blake3::Keyring.parse(keys).derive("tenant", "Zo\u00eb")
text = ring.open_token(token, aad: "aad", encoding: "UTF-8")
puts JSON.generate([ring.seal_token(text, aad: "aad", expires_in: 600), ring.search_tokens(text)])
"""


@pytest.mark.parametrize("algorithm", SEALING)
@pytest.mark.parametrize(("size", "aad"), [(0, b""), (65, b"context"), (150_001, noise(2000))])
def test_the_bytes_are_those_of_the_manual(algorithm, size, aad):
    key, nonce = generate_key_and_nonce(algorithm=algorithm)
    ring, data = Keyring({258: key}, current=258, algorithm=algorithm), noise(size)

    def token(key=key, **options):
        return reference.token(algorithm, 258, key, data, aad, **options)

    assert ring.seal_token(data, aad, deterministic=True) == token()
    derived = reference.derived_key(algorithm, key, [b"tenant", b"", b"42"])
    assert ring.derive("tenant", "", b"42").search_tokens(data, aad) == [token(derived)]
    now = int(1000 * time.time())
    for random in token(nonce=nonce), token(nonce=nonce, expiry=now + 600_000):
        assert ring.open_token(random, aad) == data
    with pytest.raises(ExpiredError):
        ring.open_token(token(nonce=nonce, expiry=now - 1), aad)


def test_ruby_opens_and_finds_what_python_seals():
    keys = f"2=aegis-256x4:{encode_key(noise(32, 2))}, 1={encode_key(noise(32, 1))}"
    ring, text = Keyring.parse(keys).derive("tenant", "Zoë"), "名前".encode()
    ruby = [os.environ.get("RUBY", "ruby"), "-Iruby/lib", "-rchacha20blake3", "-rjson", "-e", RUBY]
    lines = f"{keys}\n{ring.seal_token(text, b'aad')}\n"
    token, searches = json.loads(subprocess.check_output(ruby, input=lines, text=True, cwd=ROOT))
    assert (ring.open_token(token, b"aad"), searches) == (text, ring.search_tokens(text))
