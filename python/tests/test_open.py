"""`chacha20blake3.open` behaves like Python's own files."""

import csv
import gzip
import io
import os
import random
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from chacha20blake3 import DecryptionError
from support import SIZES, flipped, noise, opened, plaintext, sealed


@pytest.mark.parametrize("size", [*SIZES, 5_000_000])
def test_round_trip(size, path):
    with opened(path, "wb") as file:
        shutil.copyfileobj(io.BytesIO(noise(size)), file, 3_000_000)
        assert file.tell() == size
    assert plaintext(path) == plaintext(io.BytesIO(path.read_bytes())) == noise(size)


@pytest.mark.parametrize("by_path", [True, False])
def test_a_reader_agrees_with_bytesio(by_path, path):
    data = noise(200_000) + bytes(200_000) + b"\nend"
    path.write_bytes(sealed(data))
    source = io.BytesIO(b"prefix" + path.read_bytes())
    source.seek(6)
    rng, model = random.Random(1), io.BytesIO(data)

    def readinto(file, size):
        buffer = bytearray(size)
        return file.readinto(buffer), buffer

    steps = [
        lambda file, size: file.read(size),
        lambda file, size: file.read(2**62),
        lambda file, size: file.readline(size),
        lambda file, size: file.readline(),
        lambda file, size: next(iter(file), None),
        lambda file, size: file.seek(size),
        lambda file, size: file.seek(-size, os.SEEK_END),
        lambda file, size: file.seek(size, os.SEEK_CUR),
        readinto,
    ]
    with opened(path if by_path else source) as file:
        assert isinstance(file, io.BufferedIOBase)
        for _ in range(1500):
            step, size = rng.choice(steps), rng.choice([0, 1, 65_536, rng.randrange(300_000)])
            assert step(file, size) == step(model, size)
            assert file.tell() == model.tell()
            assert data.startswith(file.peek(), min(file.tell(), len(data)))
        for arguments in (-1,), (-(10**9), os.SEEK_CUR), (0, 7):
            with pytest.raises(ValueError, match=r"position|whence"):
                file.seek(*arguments)
    assert not source.closed
    with pytest.raises(ValueError, match="closed file"):
        file.read()


def test_lines_outlive_their_file(path):
    path.write_bytes(sealed(b"a\nb"))
    assert list(iter(opened(path))) == [b"a\n", b"b"]


def test_text_and_csv(path):
    rows = [["é", "a\r\nb"]] * 20_000
    with opened(path, "wt", newline="") as file:
        csv.writer(file).writerows(rows)
    assert plaintext(path).startswith("é,".encode())
    with opened(path, "rt", newline="") as file:
        assert list(csv.reader(file)) == rows


def test_archives(path, tmp_path):
    data = noise(100_000)
    (tmp_path / "a").write_bytes(data)
    with opened(path, "wb") as file, gzip.open(file, "wb") as zipped:
        zipped.write(data)
    with opened(path) as file, gzip.open(file) as zipped:
        assert zipped.read() == data
    with opened(path, "wb") as file, tarfile.open(fileobj=file, mode="w") as tar:
        tar.add(tmp_path / "a", "a")
    with opened(path) as file, tarfile.open(fileobj=file) as tar:
        assert tar.extractfile("a").read() == data
    with opened(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a", data)
    with opened(path) as file, zipfile.ZipFile(file) as archive:
        assert archive.read("a") == data


def test_a_fifo(path):
    path.unlink()
    os.mkfifo(path)

    def write():
        with opened(path, "wb") as file:
            file.write(noise(300_000))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        with opened(path) as file:
            assert not file.seekable()
            with pytest.raises(io.UnsupportedOperation):
                file.seek(0)
            assert file.read() == noise(300_000)
        writing.result()


def test_damage_stops_a_reader_for_good():
    with opened(io.BytesIO(flipped(sealed(noise(200_000)), 100_000))) as file:
        assert file.read(65_536) == noise(200_000)[:65_536]
        for call in file.read, file.readline, file.read1, lambda: file.seek(0):
            with pytest.raises(DecryptionError, match="damaged"):
                call()


@pytest.mark.parametrize("error", [InterruptedError(), BlockingIOError(), KeyboardInterrupt()])
@pytest.mark.parametrize("method", ["read", "seek", "write", "flush"])
def test_the_file_objects_exceptions_come_out_unchanged(error, method):
    def fail(*arguments):
        raise error

    file = io.BytesIO(sealed(b"text"))
    setattr(file, method, fail)
    reading = method in ("read", "seek")
    with pytest.raises(type(error)) as caught, opened(file, "rb" if reading else "wb") as stream:
        stream.seek(1) if reading else stream.write(b"text")
    assert caught.value is error
    delattr(file, method)


def test_short_reads_and_writes():
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 1000))

        def write(self, data):
            return super().write(data[:1000])

    with opened(file := Trickle(), "wb") as writer:
        writer.write(noise(200_000))
    file.seek(0)
    assert plaintext(file) == noise(200_000)


@pytest.mark.parametrize(
    ("mode", "options", "error"),
    [
        ("ab", {}, ValueError),
        ("wb", {"encoding": "utf-8"}, ValueError),
        ("rb", {"algorithm": "aes-256-gcm"}, ValueError),
        ("wt", {"encoding": "no such"}, LookupError),
        ("rb", {}, DecryptionError),
    ],
)
def test_mistakes_leave_the_file_alone(path, mode, options, error):
    with pytest.raises(error):
        opened(path, mode, **options)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("file", [3, None, io.StringIO()])
def test_only_paths_and_binary_files(file):
    with pytest.raises(TypeError, match="path or a binary file"):
        opened(file, "wb")
