"""The REncrypt API, on the native code of `chacha20blake3`.

>>> enc = REncrypt(Cipher.AES256GCM, Cipher.AES256GCM.generate_key())
>>> enc.decrypt_from(enc.encrypt_from(b"hello", 42, b"AAD"), 42, b"AAD")
b'hello'
"""

import enum
import operator
import sys
from typing import TYPE_CHECKING, Self

from chacha20blake3 import DecryptionError, _jobs, _native, generate_key

if TYPE_CHECKING:
    from chacha20blake3._native import _Buffer, _Path, _Readable, _Writable

__all__ = ["Cipher", "DecryptionError", "REncrypt"]


class Cipher(enum.Enum):
    """An algorithm.

    Every block has a random nonce, so with AES256GCM, AES128GCM or ChaCha20Poly1305 one key must
    encrypt at most 2**32 blocks, and with AEGIS128X4 at most 2**48.
    """

    AES256GCM = "aes-256-gcm"
    AES128GCM = "aes-128-gcm"
    AES256GCMSIV = "aes-256-gcm-siv"
    ChaCha20Poly1305 = "chacha20-poly1305"
    ChaCha20Blake3 = "chacha20-blake3"
    AEGIS256X4 = "aegis-256x4"
    AEGIS128X4 = "aegis-128x4"
    AEGIS256 = "aegis-256"

    def generate_key(self) -> bytes:
        """Return a key from the operating system's random generator."""
        return generate_key(algorithm=self.value)

    def key_len(self) -> int:
        """Return the length of a key, in bytes."""
        key, _, _ = _native.sizes(self.value)
        return key

    def overhead(self) -> int:
        """Return how many bytes longer a block is than its plaintext."""
        _, nonce, tag = _native.sizes(self.value)
        return tag + nonce


class REncrypt(_native.Blocks):
    """A key that encrypts numbered blocks. Threads can share it.

    A block is `ciphertext + tag + nonce`. It decrypts only with the `block_index` and `aad` that it
    was encrypted with.
    """

    __slots__ = ()

    def __new__(cls, cipher: Cipher, key: "_Buffer") -> Self:
        if not isinstance(cipher, Cipher):
            raise TypeError(f"cipher must be a rencrypt.Cipher, not {type(cipher).__name__!r}")
        return super().__new__(cls, cipher.value, key)

    def create_buf(self, plaintext_len: int) -> tuple[int, int, bytearray]:
        """Return `plaintext_len`, the length of its block, and a buffer of that length."""
        limit = sys.maxsize - self.overhead()
        if not 0 <= operator.index(plaintext_len) <= limit:
            raise ValueError(f"plaintext_len must be between 0 and {limit}, got {plaintext_len}")
        block_len = plaintext_len + self.overhead()
        return plaintext_len, block_len, bytearray(block_len)

    def encrypt_file(
        self, src: "_Path | _Readable", dst: "_Path | _Writable", aad: "_Buffer" = b""
    ) -> None:
        """Encrypt the file `src` to `dst`, as `chacha20blake3.encrypt_file` does."""
        _jobs.run(src, dst, self._lock(aad), None)

    def decrypt_file(
        self, src: "_Path | _Readable", dst: "_Path | _Writable", aad: "_Buffer" = b""
    ) -> None:
        """Decrypt the file `src` to `dst`, which may be the same, or raise DecryptionError."""
        try:
            _jobs.run(src, dst, self._unlock(aad), None)
        except DecryptionError as error:
            # A file in the original format has no header, so it looks like any other foreign file.
            if str(error).startswith("not a chacha20blake3"):
                error.args = (
                    f"{error}; if the original REncrypt wrote it, "
                    "convert it with examples/convert_rencrypt_file.py",
                )
            raise

    decrypt_to_buf = _native.Blocks.decrypt_into_buf
