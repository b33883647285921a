"""Which buffers are taken, and which are refused."""

import array
import ctypes
import mmap
import sys
import tracemalloc

import numpy as np
import pytest

from chacha20blake3 import Cipher, DecryptionError
from support import noise

CIPHER, NONCE, DATA = Cipher(noise(32)), noise(24), noise(96)
MESSAGE = CIPHER.encrypt(NONCE, DATA)


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory.write(data)
    return memory


@pytest.mark.parametrize(
    "make",
    [
        bytearray,
        mapped,
        lambda data: memoryview(bytearray(b"." + data))[1:],
        lambda data: array.array("I", data),
        lambda data: (ctypes.c_char * len(data)).from_buffer_copy(data),
        lambda data: np.frombuffer(data, np.float32).reshape(2, -1).copy(),
        lambda data: np.frombuffer(data, [("Odd", "u4"), ("O", "u4")]).copy(),
    ],
)
def test_any_contiguous_buffer_counts_as_its_bytes(make):
    assert Cipher(make(noise(32))).encrypt(make(NONCE), make(DATA)) == MESSAGE
    assert CIPHER.encrypt(NONCE, b"", make(DATA)) == CIPHER.encrypt(NONCE, b"", DATA)
    out = make(bytes(len(MESSAGE)))
    assert CIPHER.encrypt_into(NONCE, DATA, out) == len(MESSAGE)
    assert bytes(out) == MESSAGE
    assert CIPHER.decrypt(NONCE, out) == DATA


@pytest.mark.parametrize("empty", [bytearray(), array.array("I"), np.empty((0, 3))])
def test_empty_buffers(empty):
    assert CIPHER.decrypt_into(NONCE, CIPHER.encrypt(NONCE, empty), empty) == 0


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        ("text", TypeError, "not 'str': encode"),
        (None, TypeError, "bytes-like"),
        (200, TypeError, "bytes-like"),
        (memoryview(bytearray(400))[::2], ValueError, "C-contiguous"),
        (np.zeros(400)[::-1], ValueError, "C-contiguous"),
        (np.zeros((20, 20), order="F"), ValueError, "C-contiguous"),
        (np.array([None] * 50), TypeError, "Python objects"),
        (np.zeros(50, [("a", "u8"), ("b", "O")]), TypeError, "Python objects"),
        ((ctypes.py_object * 50)(), TypeError, "Python objects"),
    ],
)
def test_other_arguments_are_refused(bad, error, cause):
    with pytest.raises(error, match=cause):
        CIPHER.encrypt(NONCE, bad)
    with pytest.raises(error, match=cause):
        CIPHER.encrypt_into(NONCE, DATA, bad)


@pytest.mark.parametrize(
    "out", [bytes(200), memoryview(bytearray(200)).toreadonly(), np.frombuffer(bytes(200))]
)
def test_a_read_only_output_is_refused(out):
    with pytest.raises(TypeError, match="read-only"):
        CIPHER.encrypt_into(NONCE, DATA, out)


def test_an_output_may_touch_its_input_but_not_partly_overlap_it():
    for call, data, result in (
        (CIPHER.encrypt_into, DATA, MESSAGE),
        (CIPHER.decrypt_into, MESSAGE, DATA),
    ):
        for shift in range(-200, 200):
            original = bytes(200) + data + bytes(300)
            view = memoryview(bytearray(original))
            source, out = view[200:][: len(data)], view[200 + shift :]
            if shift and -len(result) < shift < len(data):
                with pytest.raises(ValueError, match="partly overlaps"):
                    call(NONCE, source, out)
                assert view == original
            else:
                assert out[: call(NONCE, source, out)] == result


def test_the_nonce_and_aad_may_lie_beside_the_output_or_in_it():
    view = memoryview(bytearray(NONCE + bytes(len(MESSAGE))))
    CIPHER.encrypt_into(view[:24], DATA, view[24:])
    assert view == NONCE + MESSAGE
    assert view[: CIPHER.encrypt_into(view[:24], DATA, view)] == MESSAGE


def test_a_buffer_is_let_go_after_success_and_failure():
    data = bytearray(MESSAGE)
    references = sys.getrefcount(data)
    CIPHER.decrypt_into(NONCE, data, data)
    with pytest.raises(DecryptionError):
        CIPHER.decrypt(NONCE, data)
    with pytest.raises(TypeError):
        CIPHER.decrypt(NONCE, data, "aad")
    data.clear()
    assert sys.getrefcount(data) == references


def test_python_allocates_only_the_result():
    data = np.zeros(1 << 20, np.uint8)
    tracemalloc.start()
    CIPHER.encrypt(NONCE, data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(data) < peak < 1.1 * len(data)
