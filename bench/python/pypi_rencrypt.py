"""PyPI's rencrypt. Its import name is also ours, so it is installed apart and loaded by path."""

import functools
import importlib.util
import subprocess
from pathlib import Path
from typing import Any


@functools.cache
def module() -> Any:
    script = Path(__file__).parents[2] / "scripts/python-env"
    prefix = subprocess.check_output([script, "venv-rencrypt", "--no-deps", "rencrypt"], text=True)
    (library,) = Path(prefix.strip()).glob("lib/*/site-packages/rencrypt/rencrypt.*.so")
    spec = importlib.util.spec_from_file_location("pypi.rencrypt", library)
    if spec is None or spec.loader is None:
        raise ImportError(f"cannot load {library}")
    loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def cipher(algorithm: str, key: bytes) -> Any:
    """Its `Cipher` for one of our algorithms, on ring wherever ring has it."""
    peer = module()
    ring, rust_crypto = peer.CipherMeta.Ring, peer.CipherMeta.RustCrypto
    meta = {
        "aes-256-gcm": ring(peer.RingAlgorithm.Aes256Gcm),
        "aes-128-gcm": ring(peer.RingAlgorithm.Aes128Gcm),
        "chacha20-poly1305": ring(peer.RingAlgorithm.ChaCha20Poly1305),
        "aes-256-gcm-siv": rust_crypto(peer.RustCryptoAlgorithm.Aes256GcmSiv),
    }[algorithm]
    return peer.Cipher(meta, bytearray(key))
