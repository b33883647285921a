"""No unfinished write passes for a whole file, whatever threads and forks do."""

import copy
import gc
import io
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from chacha20blake3 import DecryptionError
from support import noise, opened, plaintext, sealed

# Other tests leave threads of their own behind.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
both_modes = pytest.mark.parametrize(("mode", "data"), [("wb", b"new"), ("wt", "new")])


@both_modes
def test_in_a_with_block_only_the_normal_end_seals(path, mode, data):
    with suppress(KeyError), opened(path, mode) as file:
        file.write(data)
        file.close()
        raise KeyError
    with opened(path, mode) as file:
        file.write(data)
        file.close()
        with pytest.raises(ValueError, match="closed file"):
            file.write(data)
        assert path.read_bytes() == b"old"
    assert plaintext(path) == b"new"


def test_a_wrapper_that_closes_while_unwinding_does_not_seal():
    sink = io.BytesIO()
    with suppress(KeyError), opened(sink, "wb") as file, io.TextIOWrapper(file, "ascii") as text:
        text.write("x" * 200_000)
        raise KeyError
    assert sink.tell() > 131_072
    with pytest.raises(DecryptionError, match="cut short"):
        plaintext(io.BytesIO(sink.getvalue()))


def test_a_failed_inner_block_fails_the_outer_one(path):
    file = opened(path, "wb")
    with pytest.raises(RuntimeError, match="not sealed"), file, suppress(KeyError), file:
        raise KeyError
    assert path.read_bytes() == b"old"


@both_modes
def test_outside_one_close_seals_and_abort_does_not(path, mode, data):
    file = opened(path, mode)
    file.write(data)
    file.abort()
    file.close()
    assert path.read_bytes() == b"old"
    file = opened(path, mode)
    file.write(data)
    file.close()
    file.close()
    assert plaintext(path) == b"new"


@pytest.mark.parametrize("in_a_cycle", [False, True])
@pytest.mark.parametrize(
    "start",
    [
        lambda path: opened(path, "wb"),
        lambda path: opened(path, "wt"),
        lambda path: io.TextIOWrapper(opened(path, "wb"), "ascii"),
    ],
)
def test_a_dropped_writer_does_not_seal(path, start, in_a_cycle):
    def drop():
        file = start(path)
        file.cycle = file if in_a_cycle else None
        del file
        gc.collect()

    with pytest.warns(RuntimeWarning, match="not sealed"):
        drop()
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_a_failed_writer_stays_failed():
    sink = io.BytesIO()
    sink.write = lambda data: 1 / 0
    file = opened(sink, "wb")
    with pytest.raises(ZeroDivisionError):
        file.write(bytes(100_000))
    del sink.write
    for call in lambda: file.write(b"x"), file.flush, file.close:
        with pytest.raises(RuntimeError, match="earlier call failed"):
            call()
    assert file.closed
    assert not sink.getvalue()


def test_a_write_cut_short_by_a_signal_fails_the_writer():
    class Sink(io.BytesIO):
        write = staticmethod(lambda data: os.kill(os.getpid(), signal.SIGUSR1))

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    file = opened(Sink(), "wb")
    with pytest.raises(KeyboardInterrupt):
        file.write(bytes(5_000_000))
    signal.signal(signal.SIGUSR1, previous)
    with pytest.raises(RuntimeError, match="earlier call failed"):
        file.close()


@pytest.mark.parametrize("mode", ["wb", "wt"])
def test_threads_write_and_read_whole_records(path, mode):
    records = [f"{number:06}".ljust(9_999, "x") + "\n" for number in range(600)]
    encoded = [record.encode() for record in records]
    with ThreadPoolExecutor(4) as pool:
        with opened(path, mode) as file:
            list(pool.map(file.write, records if mode == "wt" else encoded))
        with opened(path) as file:
            assert sorted(pool.map(file.read, [10_000] * 600)) == encoded


def test_re_entering_is_an_error():
    sink = io.BytesIO()
    sink.write = lambda data: writer.write(b"x")
    with pytest.raises(RuntimeError, match="reentrant"), opened(sink, "wb") as writer:
        writer.write(bytes(100_000))
    source = io.BytesIO(sealed(b"text"))
    with opened(source) as reader:
        source.read = lambda size: reader.read()
        with pytest.raises(RuntimeError, match="reentrant"):
            reader.read()


@pytest.mark.parametrize("mode", ["rb", "rt", "wb", "wt"])
def test_no_copies(path, mode):
    path.write_bytes(sealed(b""))
    with opened(path, mode) as file:
        for duplicate in pickle.dumps, copy.copy, copy.deepcopy:
            with pytest.raises(TypeError, match="pickle"):
                duplicate(file)


def in_a_child(work):
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    try:
        signal.alarm(20)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def refuses(*calls):
    for call in calls:
        with pytest.raises(RuntimeError, match="fork"):
            call()


def test_a_child_cannot_touch_its_parents_writer(path):
    file = opened(path, "wb")
    file.write(noise(100_000))
    in_a_child(lambda: refuses(file.flush, lambda: file.write(b"x"), file.close))
    in_a_child(file.abort)
    assert path.read_bytes() == b"old"
    file.close()
    assert plaintext(path) == noise(100_000)


def test_parent_and_child_each_read_on(path):
    path.write_bytes(sealed(noise(500_000)))

    def read_on():
        assert file.read() == noise(500_000)[10:]

    with opened(path) as file:
        file.read(10)
        in_a_child(read_on)
        read_on()


def test_a_child_does_not_wait_for_a_thread_that_it_lacks():
    inside, go_on, sink = threading.Event(), threading.Event(), io.BytesIO()

    def write(data):
        inside.set()
        go_on.wait()

    sink.write = write
    with opened(sink, "wb") as file, ThreadPoolExecutor() as pool:
        writing = pool.submit(file.write, bytes(100_000))
        inside.wait()
        try:
            in_a_child(lambda: refuses(lambda: file.write(b"x"), file.flush))
        finally:
            go_on.set()
        assert writing.result() == 100_000


def test_close_says_so_if_a_dropped_wrapper_has_aborted_the_file():
    file = opened(io.BytesIO(), "wb")
    with pytest.warns(RuntimeWarning, match="not sealed"):
        io.TextIOWrapper(file, encoding="utf-8").write("text")
    with pytest.raises(RuntimeError, match="not sealed"):
        file.close()
