"""`encrypting`, `Encryptor`, `Decryptor` and `pread`."""

import copy
import gzip
import io
import random
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import chacha20blake3 as ccb3
from chacha20blake3 import DecryptionError, Decryptor, Encryptor, Identity, encrypting
from support import flipped, noise, opened, plaintext, run_script, sealed

KEY = noise(32)
ME = Identity.generate()
CHUNK = 64 << 10
LENGTHS = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, (3 << 20) + 5]
LAYOUTS = [
    {},
    {"chunk_size": 4096, "armor": True},
    {"format": "age"},
    {"format": "age", "armor": True},
]


def cuts(data, rng):
    start = 0
    while start < len(data):
        size = rng.choice([0, 1, 100, CHUNK, rng.randrange(200_000), 5 << 19])
        yield rng.choice([bytes, bytearray, memoryview])(data[start : start + size])
        start += size


class Trickle:
    """Gives its pieces, and raises those that are exceptions."""

    def __init__(self, *pieces):
        self.pieces = list(pieces)

    def read(self, size):
        piece = self.pieces.pop(0) if self.pieces else b""
        if isinstance(piece, BaseException):
            raise piece
        return piece


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_pieces_give_the_same_file_and_plaintext(layout):
    rng = random.Random(1)
    for data in map(noise, LENGTHS):
        encryptor, decryptor = Encryptor(recipients=ME.recipient, **layout), Decryptor(identity=ME)
        file = b"".join(map(encryptor.update, cuts(data, rng))) + encryptor.finish()
        assert len(file) == encryptor.size_for(len(data))
        assert b"".join(map(decryptor.update, cuts(file, rng))) + decryptor.finish() == data
        for ended in encryptor, decryptor:
            with pytest.raises(ValueError, match="closed"):
                ended.update(b"x")
            with pytest.raises(ValueError, match="closed"):
                ended.finish()


def test_a_decryptor_gives_each_chunk_promptly_and_only_finish_accepts_the_file():
    data = noise(3 * CHUNK)
    file, stride = sealed(data), CHUNK + 32
    assert Decryptor(key=KEY).update(file[: -2 * stride + 1]) == data[:CHUNK]
    for bad in b"", file[:50], file[:-stride], file[:-1], file + b"x", flipped(file, -CHUNK):
        decryptor = Decryptor(key=KEY)
        with pytest.raises(DecryptionError):  # noqa: PT012
            assert data.startswith(decryptor.update(bad))
            decryptor.finish()
        with pytest.raises((DecryptionError, RuntimeError)):
            decryptor.finish()


def test_a_wrong_argument_loses_nothing():
    encryptor, decryptor = Encryptor(key=KEY), Decryptor(key=KEY)
    upload = encrypting(io.BytesIO(b"text"), key=KEY)
    for call in encryptor.update, decryptor.update, upload.read, upload.readinto:
        with pytest.raises(TypeError):
            call("text")
    for call in encryptor.update, decryptor.update:
        with pytest.raises(ValueError, match="contiguous"):
            call(memoryview(b"abcd")[::2])
    for holder in encryptor, decryptor, upload:
        with pytest.raises(TypeError, match="copied"):
            copy.copy(holder)
    assert plaintext(io.BytesIO(encryptor.finish())) == b""
    assert decryptor.update(upload.read()) + decryptor.finish() == b"text"


def test_a_forked_child_cannot_go_on_encrypting():
    result = run_script("""
        import io, os
        encryptor, upload = ccb3.Encryptor(key=KEY), ccb3.encrypting(io.BytesIO(b"a"), key=KEY)
        if not os.fork():
            for call in lambda: encryptor.update(b"x"), encryptor.finish, upload.read:
                try:
                    call()
                except RuntimeError as error:
                    print("fork" in str(error), flush=True)
            os._exit(0)
        os.wait()
        for file in encryptor.finish(), upload.read():
            print(ccb3.open(io.BytesIO(file), key=KEY).read())
    """)
    assert (result.stdout.split(), result.stderr) == (["True"] * 3 + ["b''", "b'a'"], "")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_upload_has_the_size_that_it_says_however_it_is_read(layout, path):
    rng = random.Random(2)
    for data in map(noise, LENGTHS):
        path.write_bytes(data)
        with encrypting(path, recipients=ME.recipient, **layout) as upload:
            file = bytearray()
            for _ in range(6):
                size, left = rng.choice([0, 1, 8192, 1_200_000]), upload.size - len(file)
                file += (piece := upload.read(size))
                assert len(piece) == min(size, left)
                buffer = bytearray(rng.choice([0, 5, 1_100_000]))
                file += buffer[: upload.readinto(buffer)] + upload.read1(100)
            file += b"".join(upload)
            assert len(file) == upload.size == upload.size_for(len(data)) == upload.tell()
            assert upload.read() == upload.read(10**30) == b""
        assert ccb3.open(io.BytesIO(file), identity=ME).read() == data


def test_the_sources_that_know_their_size():
    with tempfile.SpooledTemporaryFile() as spooled, tempfile.NamedTemporaryFile() as named:
        spooled.write(b"text")
        named.write(b"text")
        zipped = gzip.open(io.BytesIO(gzip.compress(b"text")))  # noqa: SIM115
        known = [spooled, named, opened(io.BytesIO(sealed(b"text")))]
        for source in *known, zipped, Trickle(b"te", b"xt"):
            with encrypting(source, key=KEY) as upload:
                assert upload.size == (upload.size_for(4) if source in known else None)
                assert plaintext(upload) == b"text"
        assert not named.closed


@pytest.mark.parametrize(
    ("last", "size", "kind", "cause"),
    [
        (ConnectionError("mine"), None, ConnectionError, "mine"),
        (StopIteration(), None, OSError, "StopIteration"),
        (None, None, BlockingIOError, "blocking"),
        (b"", 2 * CHUNK + 1, OSError, "ended after 131072 of 131073 bytes"),
        (b"x", 2 * CHUNK, OSError, "more than the expected 131072"),
    ],
)
def test_a_bad_source_never_looks_like_a_whole_file(last, size, kind, cause):
    upload, sent = encrypting(Trickle(noise(2 * CHUNK), last), key=KEY, size=size), []
    with pytest.raises(kind, match=cause):
        sent.extend(upload)
    with pytest.raises(RuntimeError, match="earlier call failed"):
        upload.read()
    assert sent
    with pytest.raises(DecryptionError):
        plaintext(io.BytesIO(b"".join(sent)))


def test_a_file_that_shrinks_fails_its_upload(path):
    with encrypting(path, key=KEY) as upload:
        path.write_bytes(b"o")
        with pytest.raises(OSError, match="ended after 1 of 3"):
            upload.read()


def test_a_source_s_stop_iteration_is_not_taken_for_the_end():
    upload = encrypting(Trickle(noise(2 * CHUNK), StopIteration()), key=KEY)
    reader = opened(Trickle(sealed(noise(3 * CHUNK))[:4096], StopIteration()))
    for file in upload, reader:
        with pytest.raises(OSError, match="raised StopIteration"):
            list(iter(file.read1, b""))


def test_a_device_has_no_size():
    with encrypting("/dev/zero", key=KEY) as upload:
        assert (upload.size, len(upload.read(9))) == (None, 9)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
def test_a_file_that_cannot_find_its_end_is_read_whole():
    with encrypting("/proc/self/status", key=KEY) as upload:
        assert b"\nPid:" in plaintext(io.BytesIO(upload.read()))


class Counted(io.BytesIO):
    reads = 0

    def read(self, size):
        self.reads += 1
        return super().read(min(size, getattr(self, "most", size)))


@pytest.mark.parametrize("kind", ["path", "object", "nested"])
def test_threads_can_pread_while_another_reads_on(kind, path):
    data = noise(700_000)
    with opened(path, "wb", chunk_size=4096) as file:
        file.write(data)
    source = Counted(b"prefix" + path.read_bytes())
    source.seek(6)
    source.most = 30_000
    sources = {
        "path": path,
        "object": source,
        "nested": opened(io.BytesIO(sealed(path.read_bytes()))),
    }

    def at_random(seed):
        rng = random.Random(seed)
        for _ in range(100):
            size, offset = rng.choice([0, 1, 4096, 100_000, 10**30]), rng.randrange(710_000)
            assert reader.pread(size, offset) == data[offset : offset + size]

    with opened(sources[kind]) as reader, ThreadPoolExecutor(3) as pool:
        results = pool.map(at_random, range(3))
        assert b"".join(iter(lambda: reader.read(1000), b"")) == data
        list(results)
        assert reader.tell() == len(data)
    with pytest.raises(ValueError, match="closed"):
        reader.pread(1, 0)


def test_preads_overlap_on_a_source_that_has_one():
    file, both = sealed(noise(CHUNK)), threading.Barrier(2, timeout=30)

    class Positioned(io.BytesIO):
        def pread(self, size, offset):
            if offset < len(file):
                both.wait()
            return file[offset : offset + size]

    with opened(Positioned(file)) as reader, ThreadPoolExecutor(2) as pool:
        assert b"".join(pool.map(reader.pread, [1, 1], [0, 1])) == noise(CHUNK)[:2]


def test_a_failed_pread_leaves_the_reader_as_it_was():
    data = noise(3 * CHUNK)
    source = Counted(flipped(sealed(data), -1))
    with opened(source) as reader:
        assert reader.read(5) == data[:5]
        for offset in 2 * CHUNK - 1, 10**12:
            with pytest.raises(DecryptionError):
                reader.pread(2, offset)
        for size, offset in (-1, 0), (1, -1):
            with pytest.raises(ValueError, match="negative"):
                reader.pread(size, offset)
        source.most = "a mistake of the source"
        with pytest.raises(TypeError):
            reader.pread(1, 0)
        del source.most
        assert reader.read(CHUNK) == data[5 : CHUNK + 5]


@pytest.mark.parametrize("format", ["ccb3", "age"])
@pytest.mark.parametrize(("count", "reads"), [(1, 1), (64, 2)])
def test_opening_takes_one_or_two_reads_and_a_range_one_more(format, count, reads):
    identity, data = Identity.generate(pq=True), noise(9 * CHUNK)
    upload = encrypting(io.BytesIO(data), recipients=[identity.recipient] * count, format=format)
    reader = ccb3.open(source := Counted(upload.read()), identity=identity)
    assert source.reads == reads
    assert reader.pread(100, 5 * CHUNK - 50) == data[5 * CHUNK - 50 :][:100]
    assert source.reads == reads + 1
