"""`seal` and `open` with AEGIS and with the default cipher, beside cryptography and aeg.

Every contender does the same job: it draws a nonce, and gives or takes one whole message.

python bench/python/sealing.py | python bench/report.py
"""

import os
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from aeg import aegis256x4  # type: ignore[import-untyped]
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from chacha20blake3 import Cipher, generate_key
from harness import Timer, note, on_one_thread, record, statement

KIB = 1 << 10
SIZES = [64, 333, KIB, 5000, 16 * KIB, 40_001, 64 * KIB, 1024 * KIB]
GCM = "cryptography AES-256-GCM"
# From here a view of a message is quicker to make than a copy.
VIEW_FROM = 4 * KIB


@dataclass(frozen=True)
class Rival:
    """Code that turns `text` into `sealed`, and `sealed` into `opened`, with the names it uses."""

    seal: str
    open: str
    names: Mapping[str, object]

    def timer(self, text: bytes, *, opens: bool) -> Timer:
        names, round_trip = {**self.names, "text": text}, f"{self.seal}\n{self.open}"
        checked = dict(names)
        exec(round_trip, checked)
        if checked["opened"] != text:
            raise AssertionError(f"{self.open} gave the wrong bytes")
        return statement(round_trip if opens else self.seal, **names)


def buffers(size: int, nonce_size: int, tag_size: int) -> dict[str, object]:
    """For the forms that reuse their memory. The views of the message are made once too."""
    sealed = bytearray(nonce_size + size + tag_size)
    head, body = memoryview(sealed)[:nonce_size], memoryview(sealed)[nonce_size:]
    return {"sealed": sealed, "opened": bytearray(size), "head": head, "body": body}


def new_cipher(algorithm: str) -> Cipher:
    return Cipher(generate_key(algorithm=algorithm), algorithm=algorithm)


def ours(algorithm: str, size: int, *, into: bool) -> Rival:
    cipher = new_cipher(algorithm)
    if into:
        names = {"cipher": cipher, **buffers(size, cipher.nonce_size, cipher.tag_size)}
        return Rival("cipher.seal_into(text, sealed)", "cipher.open_into(sealed, opened)", names)
    return Rival("sealed = cipher.seal(text)", "opened = cipher.open(sealed)", {"cipher": cipher})


def cryptography(size: int, *, into: bool) -> Rival:
    names = {"aes": AESGCM(os.urandom(32)), "urandom": os.urandom}
    if into:
        return Rival(
            "head[:] = nonce = urandom(12); aes.encrypt_into(nonce, text, None, body)",
            "aes.decrypt_into(head, body, None, opened)",
            names | buffers(size, 12, 16),
        )
    body = "memoryview(sealed)[12:]" if size >= VIEW_FROM else "sealed[12:]"
    return Rival(
        "nonce = urandom(12); sealed = nonce + aes.encrypt(nonce, text, None)",
        f"opened = aes.decrypt(sealed[:12], {body}, None)",
        names,
    )


def aeg(size: int, *, into: bool) -> Rival:
    """It has 32-byte tags here, as we do."""
    names = {"aeg": aegis256x4, "key": os.urandom(32), "urandom": os.urandom}
    if into:
        return Rival(
            "head[:] = nonce = urandom(32); aeg.encrypt(key, nonce, text, maclen=32, into=body)",
            "aeg.decrypt(key, head, body, maclen=32, into=opened)",
            names | buffers(size, 32, 32),
        )
    body = "memoryview(sealed)[32:]" if size >= VIEW_FROM else "sealed[32:]"
    return Rival(
        "nonce = urandom(32); sealed = nonce + aeg.encrypt(key, nonce, text, maclen=32)",
        f"opened = aeg.decrypt(key, sealed[:32], {body}, maclen=32)",
        names,
    )


def messages(title: str, *, opens: bool, into: bool) -> None:
    rivals: dict[str, Callable[..., Rival]] = {
        "Ours, aegis-256x4": partial(ours, "aegis-256x4"),
        **({"Ours, aegis-128x4": partial(ours, "aegis-128x4")} if opens else {}),
        "Ours, default": partial(ours, "chacha20-blake3"),
        GCM: cryptography,
        "aeg AEGIS-256X4": aeg,
    }
    for size in SIZES:
        text = os.urandom(size)
        timers = {
            name: rival(size, into=into).timer(text, opens=opens) for name, rival in rivals.items()
        }
        record(f"Python: {title}", size, timers)


def batches(algorithm: str) -> None:
    mixed = [*random.Random(1).choices([0, 8, 30, 100, 300, 2000], k=999), 256 * KIB]
    cipher, aes = new_cipher(algorithm), AESGCM(os.urandom(32))
    peer_seal = "[(n := urandom(12)) + aes.encrypt(n, m, None) for m in data]"
    peer_open = "[aes.decrypt(m[:12], m[12:], None) for m in data]"
    for title, sizes in ("64 B", [64] * 1000), ("1 KiB", [KIB] * 1000), ("mixed", mixed):
        plain = list(map(os.urandom, sizes))
        by_peer = [(nonce := os.urandom(12)) + aes.encrypt(nonce, text, None) for text in plain]
        for verb, data, peer_code, peer_data in (
            ("seal", plain, peer_seal, plain),
            ("open", cipher.seal_many(plain), peer_open, by_peer),
        ):
            batch = statement(f"cipher.{verb}_many(data)", cipher=cipher, data=data)
            timers = {
                "Ours": batch,
                "Ours, one thread": on_one_thread(batch),
                "Our loop": statement("[f(m) for m in data]", f=getattr(cipher, verb), data=data),
                GCM: statement(peer_code, aes=aes, urandom=os.urandom, data=peer_data),
            }
            row = f"{algorithm}, {verb} {title}"
            record("Python, batches of 1,000 messages", sum(sizes), timers, row)


if __name__ == "__main__":
    note(f"aeg {version('aeg')}, with 32-byte tags.")
    messages("seal", opens=False, into=False)
    messages("seal plus open", opens=True, into=False)
    messages("seal plus open, into reused buffers", opens=True, into=True)
    batches("chacha20-blake3")
    batches("aegis-256x4")
