"""Keys and values for both frameworks' tests."""

from cryptography.fernet import Fernet

from chacha20blake3 import Keyring, encode_key
from support import noise

KEY_1 = f"1={encode_key(noise(32, 1))}"
KEY_2 = f"2=aegis-256x4:{encode_key(noise(32, 2))}"
OLD, BOTH, NEW = KEY_1, f"{KEY_2}, {KEY_1}", KEY_2
FERNET = Fernet(b"A" * 43 + b"=")
TEXTS = [
    "",
    " ann ",
    "Zoë",
    "Zoe\u0308",
    "山田 محمد 👩‍👩‍👧",
    "nul\0\r\n'\"%s :x \\",
    "ccb3.looks like a token",
    "gAAAAA looks like Fernet",
]


def token(data, keys=OLD, aad=b"", **options):
    return Keyring.parse(keys).seal_token(data, aad, **options)


def opened(stored, keys=OLD, aad=b""):
    return Keyring.parse(keys).open_token(stored, aad)


def fernet(data):
    return FERNET.encrypt(data).decode()


# No column may return one of these, even while it migrates.
DAMAGED = {
    "truncated token": token(b"secret")[:-9],
    "prefix alone": "ccb3.",
    "other aad": token(b"secret", aad=b"elsewhere"),
    "unknown key": token(b"secret", f"9={encode_key(noise(32, 9))}"),
    "truncated Fernet": fernet(b"secret")[:40],
    "other Fernet": Fernet(b"B" * 42 + b"A=").encrypt(b"secret").decode(),
    "Fernet in JSON": f'{{"a": "{fernet(b"secret")}"}}',
    "Fernet from bytea": "\\x" + fernet(b"secret").encode().hex(),
}
