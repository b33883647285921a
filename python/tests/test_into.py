"""`seal_into` and `open_into`."""

import pytest

from chacha20blake3 import Cipher, DecryptionError, Keyring
from support import ALGORITHMS, SEALING, SIZES, flipped, noise

DATA = noise(96)


@pytest.fixture(params=SEALING)
def algorithm(request):
    return request.param


@pytest.fixture(params=[Cipher, Keyring])
def keys(request, cipher, key, algorithm):
    return cipher if request.param is Cipher else Keyring({7: key}, current=7, algorithm=algorithm)


def test_they_suit_seal_and_open_and_write_only_their_result(keys):
    for size in [*SIZES, 600_001]:
        text, out = noise(size), bytearray(b"." * (size + keys.overhead + 3))
        for source in text, bytearray(text):
            assert keys.seal_into(source, out, b"aad") == size + keys.overhead
            assert keys.open(out[:-3], b"aad") == text
            assert out[-3:] == b"..."
        for source in keys.seal(text, b"aad"), out[:-3]:
            opened = bytearray(b"." * (size + 3))
            assert keys.open_into(source, opened, aad=b"aad") == size
            assert opened == text + b"..."


def test_each_message_has_a_fresh_nonce(keys):
    first, second = bytearray(keys.overhead), bytearray(keys.overhead)
    keys.seal_into(b"", first)
    keys.seal_into(b"", second)
    assert first != second


def test_a_forgery_leaves_no_plaintext(keys):
    for size in 0, 96, 600_001:
        sealed = keys.seal(b"\xa7" * size)
        for forged in flipped(sealed, -1), flipped(sealed, 0), sealed[:-1], sealed[:3]:
            for source in forged, bytearray(forged):
                out = bytearray(size)
                with pytest.raises(DecryptionError):
                    keys.open_into(source, out)
                assert out == bytes(size)
                assert source == forged


def test_a_short_or_read_only_output_is_refused_untouched(keys):
    sealed = keys.seal(DATA)
    for call, data, result in (keys.seal_into, DATA, sealed), (keys.open_into, sealed, DATA):
        out = bytearray(b"." * (len(result) - 1))
        with pytest.raises(ValueError, match=str(len(result))):
            call(data, out)
        assert out == b"." * (len(result) - 1)
        with pytest.raises(TypeError, match="read-only"):
            call(data, bytes(200))


def test_an_output_may_touch_its_input_but_not_overlap_it():
    cipher = Cipher(noise(32))
    sealed = cipher.seal(DATA)
    for call, data, length, read in (
        (cipher.seal_into, DATA, len(sealed), cipher.open),
        (cipher.open_into, sealed, len(DATA), bytes),
    ):
        for shift in range(-200, 200):
            original = bytes(200) + data + bytes(300)
            view = memoryview(bytearray(original))
            source, out = view[200:][: len(data)], view[200 + shift :]
            if -length < shift < len(data):
                with pytest.raises(ValueError, match="overlaps"):
                    call(source, out)
                assert view == original
            else:
                assert read(out[: call(source, out)]) == DATA


def test_the_aad_may_lie_in_the_output(keys):
    out = memoryview(bytearray(b"aad" * 100))
    assert keys.open(out[: keys.seal_into(DATA, out, out[:3])], b"aad") == DATA


@pytest.mark.parametrize("name", sorted({*ALGORITHMS} - {*SEALING}))
def test_an_algorithm_that_cannot_seal_is_refused(name):
    cipher = Cipher(noise(ALGORITHMS[name][0]), algorithm=name)
    with pytest.raises(ValueError, match="seal"):
        cipher.seal_into(DATA, bytearray(200))
