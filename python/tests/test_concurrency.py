"""Threads and processes."""

import contextlib
import multiprocessing
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chacha20blake3 import Cipher, DecryptionError, Stream
from support import noise

KEY, NONCE, LARGE = noise(32), noise(24), noise(1 << 20)
CIPHER, STREAM = Cipher(KEY), Stream(KEY, NONCE)

# Other tests leave threads of their own behind.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


@contextlib.contextmanager
def meanwhile(step):
    """Calls `step` over and over on another thread."""
    done = threading.Event()

    def repeat():
        while not done.wait(1e-5):
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_the_gil_is_on_only_where_python_needs_it():
    enabled = getattr(sys, "_is_gil_enabled", lambda: True)()
    assert enabled != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_other_threads_run_during_a_large_call_but_cannot_resize_its_buffer():
    data, refused = bytearray(LARGE), threading.Event()

    def resize():
        try:
            data.append(0)
        except BufferError:
            refused.set()

    with meanwhile(resize):
        for _ in range(10_000):
            CIPHER.seal(data)
            if refused.is_set():
                break
    assert refused.is_set()


def test_a_message_that_changes_under_us_opens_right_or_not_at_all(cipher, nonce):
    message = bytearray(cipher.encrypt(nonce, LARGE))

    def flip():
        message[len(LARGE) // 2] ^= 1

    with meanwhile(flip):
        for _ in range(60):
            with contextlib.suppress(DecryptionError):
                assert cipher.decrypt(nonce, message) == LARGE


def test_a_message_that_changes_in_a_batch_opens_right_or_not_at_all():
    plaintexts = [LARGE[:4000]] * 32
    sealed = list(map(bytearray, CIPHER.seal_many(plaintexts)))

    def flip():
        sealed[20][2000] ^= 1

    with meanwhile(flip):
        for _ in range(60):
            with contextlib.suppress(DecryptionError):
                assert CIPHER.open_many(sealed) == plaintexts


def test_a_nonce_that_changes_under_us_opens_right_or_not_at_all(cipher, nonce):
    message, changing = cipher.encrypt(nonce, LARGE), bytearray(nonce)

    def flip():
        changing[0] ^= 1

    with meanwhile(flip):
        for _ in range(60):
            with contextlib.suppress(DecryptionError):
                assert cipher.decrypt(changing, bytearray(message)) == LARGE


def test_threads_share_a_cipher(cipher, nonce):
    def round_trip(size):
        return cipher.decrypt(nonce, cipher.encrypt(nonce, LARGE[:size])) == LARGE[:size]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(round_trip, [64, 5000, 70_000, 500_000] * 10))


def test_threads_never_share_a_streams_nonce():
    stream = Stream(KEY, NONCE)
    with ThreadPoolExecutor(4) as pool:
        batches = pool.map(lambda _: [stream.encrypt(b"") for _ in range(2000)], range(4))
    assert len(set().union(*batches)) == stream.message_index == 8000


def seal_large(_):
    return CIPHER.seal(LARGE)


def open_forgery():
    CIPHER.open(bytes(100))


def continue_stream():
    STREAM.encrypt(b"")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes_work_and_draw_their_own_nonces(method):
    seal_large(None)
    with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
        sealed = [*pool.map_async(seal_large, range(2)).get(60), seal_large(None)]
        with pytest.raises(DecryptionError):
            pool.apply_async(open_forgery).get(60)
    assert len({message[:24] for message in sealed}) == 3
    assert all(CIPHER.open(message) == LARGE for message in sealed)


def test_an_inherited_stream_refuses_to_encrypt():
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(RuntimeError, match="inherited through fork"),
    ):
        pool.apply_async(continue_stream).get(60)
