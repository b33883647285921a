"""The process survives whatever we are asked, and is left as it was."""

import sys

import pytest

from support import run_script

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's /proc")


def output(script, *arguments):
    result = run_script(script, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.mark.parametrize(
    "call",
    [
        "ccb3.open(Slow(), 'wb', key=KEY).write(bytes(100_000))",
        "ccb3.open(Slow(), key=KEY)",
        "ccb3.encrypt_file(sys.executable, '/dev/null', key=KEY, progress=Slow().read)",
        "ccb3.Cipher(KEY).seal_many(iter(Slow().read, None))",
        "ccb3.load_key(Slow())",
    ],
)
def test_python_exits_while_a_daemon_thread_is_in_the_users_code(call):
    output(f"""
        import threading, time
        inside = threading.Event()
        class Slow:
            def read(self, *arguments):
                inside.set()
                while True:
                    time.sleep(0.001)
            write = __fspath__ = read
        if "open(" in {call!r}:
            del Slow.__fspath__
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        sys.modules["lingering"] = Lingering()
        threading.Thread(target=lambda: {call}, daemon=True).start()
        inside.wait()
    """)


LIMIT = """
        import resource
        def leave(mebibytes):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20),) * 2)
        cipher, ring = ccb3.Cipher(KEY), ccb3.Keyring({1: KEY}, current=1)
"""


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "cipher.seal_many(many)",
        "ring.seal_many(many, aads=many)",
        "cipher.seal(large)",
        "ring.seal(b'', large)",
        "ring.open(ring.seal(b''), large)",
        "cipher.seal(b'', memoryview(large))",
        "ccb3.open(io.BytesIO(), 'wb', key=KEY, aad=large)",
        "rencrypt.REncrypt(rencrypt.Cipher.AES256GCM, KEY).encrypt_from(b'', 0, large)",
    ],
)
def test_running_out_of_memory_is_a_memory_error(call, monkeypatch):
    # The free-threaded build would reserve a gigabyte before the limit is set.
    monkeypatch.setenv("MIMALLOC_ARENA_RESERVE", "0")
    assert output(f"""{LIMIT}
        import io, rencrypt
        many, large = (bytes(600),) * 1_000_000, bytes(100 << 20)
        leave(50)
        try:
            {call}
        except MemoryError:
            print(cipher.open(cipher.seal(b"alive")).decode())
    """) == ["alive"]


@pytest.mark.parametrize("count", [3, 1030])
def test_any_failed_allocation_in_a_batch_is_a_memory_error(count):
    pytest.importorskip("_testcapi", reason="CPython's own test module makes an allocation fail")
    assert output(f"""
        import _testcapi
        cipher, many, outcomes = ccb3.Cipher(KEY), [b"text"] * {count}, set()
        for failing in range({count} + 100):
            _testcapi.set_nomemory(failing, failing + 1)
            try:
                outcome = len(cipher.seal_many(many))
            except MemoryError:
                outcome = 0
            _testcapi.remove_mem_hooks()
            outcomes.add(outcome)
        print(*sorted(outcomes))
    """) == ["0", str(count)]


@on_linux
@pytest.mark.parametrize("mebibytes", [60, 200, 700])
def test_many_threads_leave_room_under_a_limit(mebibytes):
    output(f"""{LIMIT}
        ccb3.set_threads(64)
        data = bytes(16 << 20)
        leave({mebibytes})
        for _ in range(3):
            assert cipher.open(cipher.seal(data)) == data
    """)


@on_linux
def test_a_batch_takes_no_more_memory_than_a_loop():
    script = """
        import resource
        cipher, many = ccb3.Cipher(KEY), [bytes(16)] * 1_000_000
        cipher.seal_many(many) if sys.argv[1] == "batch" else [cipher.seal(one) for one in many]
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    assert int(output(script, "batch")[0]) < 1.15 * int(output(script, "loop")[0])


@on_linux
def test_no_advice_or_allocator_setting_remains():
    assert output("""
        import ctypes
        class Counts(ctypes.Structure):
            _fields_ = [(f"n{index}", ctypes.c_size_t) for index in range(10)]
        libc = ctypes.CDLL(None)
        libc.mallinfo2.restype = Counts
        def has_a_mapping_of_its_own():
            before = libc.mallinfo2().n3
            libc.malloc(ctypes.c_size_t(4 << 20))
            return libc.mallinfo2().n3 > before
        cipher = ccb3.Cipher(KEY)
        batch = cipher.seal_many([bytes(1000)] * 10_000)
        sealed = cipher.seal(large := bytes(8 << 20))
        print(has_a_mapping_of_its_own(), " hg" in open("/proc/self/smaps").read())
    """) == ["True", "False"]


@on_linux
def test_no_worker_is_left_at_a_fork(tmp_path):
    script = """
        import os, warnings
        warnings.simplefilter("error")
        ccb3.set_threads(4)
        threads = lambda: len(os.listdir("/proc/self/task"))
        with ccb3.open(sys.argv[1], "wb", key=KEY) as file:
            for _ in range(10):
                file.write(bytes(3 << 20))
                assert threads() > 1
                os.fork() or os._exit(0)
                assert threads() == 1
        print(len(ccb3.open(sys.argv[1], key=KEY).read()) >> 20)
    """
    assert output(script, tmp_path / "file") == ["30"]
