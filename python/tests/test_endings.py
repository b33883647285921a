"""Each way out of a writer seals the whole file, or keeps the old one and says so."""

import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import closing, suppress

import pytest

from chacha20blake3 import DecryptionError, encrypt_file, load_key
from support import noise, opened, plaintext, run_script, sealed


@pytest.mark.parametrize("wrap", [closing, io.BufferedWriter, io.TextIOWrapper])
def test_closing_during_an_exception_keeps_the_old_file(path, wrap):
    with pytest.raises(KeyError, match="discarded"), wrap(opened(path, "wb")):
        raise KeyError
    assert path.read_bytes() == b"old"


def test_a_handler_can_seal_with_a_block_of_its_own(path):
    file = opened(path, "wb")
    try:
        raise KeyError
    except KeyError:
        with file:
            file.write(b"new")
    assert plaintext(path) == b"new"


def test_a_swallowed_exception_does_not_let_the_block_seal_a_fragment(path):
    with (
        pytest.raises(RuntimeError, match="not sealed"),
        opened(path, "wb") as file,
        suppress(KeyError),
        closing(file),
    ):
        raise KeyError
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("wrap", [closing, lambda file: file])
def test_a_generator_that_is_closed_early_says_so(path, wrap):
    def write():
        with wrap(opened(path, "wb")):
            yield

    next(generator := write())
    with pytest.raises(RuntimeError, match="not sealed, because GeneratorExit"):
        generator.close()
    assert path.read_bytes() == b"old"


def test_a_finalizer_does_not_seal(path):
    class Owner:
        def __del__(self):
            self.file.close()

    owner = Owner()
    owner.file = opened(path, "wb")
    with pytest.warns(RuntimeWarning, match="not sealed"):
        del owner
    assert path.read_bytes() == b"old"


OPEN = "ccb3.open(sys.argv[1], 'wb', key=KEY)"
DAEMON = f"""
import threading
ready = threading.Event()
def hold():
    file = {OPEN}
    ready.set()
    threading.Event().wait()
threading.Thread(target=hold, daemon=True).start()
ready.wait()
"""


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (f"with {OPEN}: sys.exit(0)", 1),
        (f"file = {OPEN}\ntry: sys.exit()\nfinally: file.close()", 1),
        (f"{OPEN}.write(b'new')", 0),
        (f"file = {OPEN}", 0),
        (DAEMON, 0),
    ],
    ids=["exit in with", "exit and finally", "dropped", "open at exit", "daemon"],
)
def test_a_program_that_ends_without_sealing_says_so(path, script, status):
    result = run_script(script, path)
    assert (result.returncode, result.stderr.count("not sealed")) == (status, 1)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    "script",
    [
        f"with {OPEN} as file: file.abort(); sys.exit(0)",
        f"import atexit; file = {OPEN}; atexit.register(file.close); sys.exit(0)",
        f"import os; file = {OPEN}\nif os.fork(): os.wait(); file.close()",
    ],
    ids=["abort", "atexit", "fork"],
)
def test_a_program_that_loses_nothing_says_nothing(path, script):
    result = run_script(script, path)
    assert (result.returncode, result.stderr) == (0, "")
    assert path.read_bytes() == b"old" if "abort" in script else plaintext(path) == b""


def test_a_sink_that_cannot_flush_gets_the_whole_file():
    class Upload(io.BytesIO):
        def flush(self):
            raise io.UnsupportedOperation

    with opened(upload := Upload(), "wt") as file:
        print("text", file=file, flush=True)
    assert plaintext(io.BytesIO(upload.getvalue())) == b"text\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_text_with_a_byte_order_mark_reads_back(path, encoding):
    for start in (
        lambda: opened(path, "wt", encoding=encoding),
        lambda: io.TextIOWrapper(opened(path, "wb"), encoding),
    ):
        with start() as file:
            file.writelines(["é\n", "ü"])
            assert file.buffer.writable()
            assert not file.buffer.seekable()
        assert plaintext(path) == "é\nü".encode(encoding)


def test_a_buffer_that_changes_during_a_write_gives_a_file_that_opens(algorithm, path):
    data, done = bytearray(300_000), threading.Event()

    def change():
        while not done.wait(1e-5):
            data[::1000] = noise(300, time.monotonic())

    (thread := threading.Thread(target=change)).start()
    try:
        with opened(path, "wb", algorithm=algorithm) as file:
            for _ in range(50):
                file.write(data)
    finally:
        done.set()
        thread.join()
    assert len(plaintext(path)) == 50 * len(data)


class AlarmError(ValueError):
    pass


@pytest.fixture
def alarm():
    def ring(*arguments):
        raise AlarmError

    previous = signal.signal(signal.SIGALRM, ring)
    yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("by_path", [True, False])
@pytest.mark.parametrize(("method", "size"), [("read", 5 << 20), ("read", 4096), ("readline", -1)])
def test_a_reader_never_skips_after_a_signal(path, alarm, by_path, method, size):
    data = noise(12 << 20)
    path.write_bytes(stored := sealed(data))
    for attempt in range(1, 41):
        with opened(path if by_path else io.BytesIO(stored)) as file:
            got, read = [], getattr(file, method)
            with suppress(AlarmError):
                alarm(attempt * 5e-5)
                while True:
                    # An operator, since Python takes signals after a call such as `append`.
                    got += (read(size),)
            with suppress(RuntimeError):
                got.append(file.read())
                assert b"".join(got) == data


@pytest.mark.parametrize("by_iterator", [True, False])
def test_lines_neither_skip_nor_end_early_after_a_signal(alarm, by_iterator):
    data = (b"x" * 999 + b"\n") * 5000
    stored = sealed(data)
    for attempt in range(1, 41):
        file, got = opened(io.BytesIO(stored)), []
        lines = iter(file)
        with suppress(AlarmError):
            alarm(attempt * 5e-5)
            got += lines if by_iterator else file.readlines()
            time.sleep(60)
        with suppress(RuntimeError):
            assert b"".join([*got, *lines]) == data


def test_weakref_finalize_discards(path):
    owner = io.BytesIO()
    weakref.finalize(owner, opened(path, "wb").close)
    with pytest.warns(RuntimeWarning, match="not sealed"):
        del owner
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(("ending", "is_sealed"), [("pass", True), ("raise KeyError", False)])
def test_atexit_seals_only_if_no_exception_ended_the_program(path, ending, is_sealed):
    opening = "atexit.register(chacha20blake3.open(sys.argv[1], 'wb', key=bytes(32)).close)"
    script = f"import atexit, sys, chacha20blake3; {opening}; {ending}"
    subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=is_sealed)
    assert (path.read_bytes() != b"old") == is_sealed


def test_a_destination_is_not_the_source_and_is_at_its_start():
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"not flushed")
        with pytest.raises(ValueError, match="overwrite the input"):
            encrypt_file(file.name, file, key=bytes(32))
        with pytest.raises(ValueError, match="not at its start"):
            encrypt_file(io.BytesIO(), file, key=bytes(32))


def test_a_mistaken_argument_does_not_stop_a_reader():
    with opened(io.BytesIO(sealed(b"text"))) as file:
        for call in (
            lambda: file.read("1"),
            lambda: file.readinto(b"read-only"),
            lambda: file.seek(-1),
            lambda: file.seek("1"),
        ):
            with pytest.raises((TypeError, ValueError)):
                call()
        assert file.read() == b"text"


def test_iterating_goes_on_failing_after_damage():
    lines = iter(opened(io.BytesIO(sealed(b"line\n" * 50_000)[:-1])))
    for _ in range(2):
        with pytest.raises(DecryptionError):
            list(lines)


def test_a_signal_stops_the_wait_for_a_key_on_a_fifo(tmp_path, alarm):
    os.mkfifo(tmp_path / "fifo")
    alarm(0.05)
    with pytest.raises(AlarmError):
        load_key(tmp_path / "fifo")
