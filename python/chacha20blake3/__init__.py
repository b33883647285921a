"""Fast authenticated encryption: ChaCha20-BLAKE3, and the standard ciphers behind the same API.

>>> cipher = Cipher(generate_key())
>>> sealed = cipher.seal(b"attack at dawn", aad=b"order 7")
>>> cipher.open(sealed, aad=b"order 7")
b'attack at dawn'

This code has not been audited, and ChaCha20-BLAKE3 is not a standard.
"""

from . import hazmat
from ._files import decrypt_file, encrypt_file, open, rekey_file
from ._header import inspect_file
from ._keys import decode_key, derive_key, generate_key, generate_key_and_nonce, load_key
from ._native import (
    KEY_SIZE,
    NONCE_SIZE,
    TAG_SIZE,
    VERSION,
    Cipher,
    DecryptionError,
    ExpiredError,
    Header,
    Identity,
    Keyring,
    Stream,
    backend,
    encode_key,
    generate_nonce,
    is_token,
    load_recipients,
    save_key,
    set_threads,
    threads,
)
from ._pieces import Decryptor, Encryptor
from ._reader import Reader
from ._upload import Upload, encrypting
from ._writer import TextWriter, Writer

__version__ = VERSION

__all__ = [
    "KEY_SIZE",
    "NONCE_SIZE",
    "TAG_SIZE",
    "VERSION",
    "Cipher",
    "DecryptionError",
    "Decryptor",
    "Encryptor",
    "ExpiredError",
    "Header",
    "Identity",
    "Keyring",
    "Reader",
    "Stream",
    "TextWriter",
    "Upload",
    "Writer",
    "backend",
    "decode_key",
    "decrypt_file",
    "derive_key",
    "encode_key",
    "encrypt_file",
    "encrypting",
    "generate_key",
    "generate_key_and_nonce",
    "generate_nonce",
    "hazmat",
    "inspect_file",
    "is_token",
    "load_key",
    "load_recipients",
    "open",
    "rekey_file",
    "save_key",
    "set_threads",
    "threads",
]
