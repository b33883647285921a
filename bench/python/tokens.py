"""Sealing a token and opening it again, beside Fernet.

python bench/python/tokens.py | python bench/report.py
"""

import os
from importlib.metadata import version

from cryptography.fernet import Fernet

from chacha20blake3 import Keyring, encode_key, generate_key
from harness import Timer, note, record, statement

SIZES = [24, 100, 256, 1024]


def round_trip(code: str, data: bytes, keys: object) -> Timer:
    if eval(code, {"keys": keys, "data": data}) != data:
        raise AssertionError(f"{code} gave the wrong bytes")
    return statement(code, keys=keys, data=data)


def ours(algorithm: str, data: bytes) -> Timer:
    ring = Keyring.parse(f"1={algorithm}:{encode_key(generate_key())}")
    return round_trip("keys.open_token(keys.seal_token(data))", data, ring)


if __name__ == "__main__":
    note(f"Fernet is from cryptography {version('cryptography')}.")
    fernet = Fernet(Fernet.generate_key())
    for size in SIZES:
        data = os.urandom(size)
        timers = {
            "Ours, default": ours("chacha20-blake3", data),
            "Ours, aegis-256x4": ours("aegis-256x4", data),
            "Fernet": round_trip("keys.decrypt(keys.encrypt(data))", data, fernet),
        }
        record("Python: seal a token and open it", size, timers, f"{size:,} B")
