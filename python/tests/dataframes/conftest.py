"""An S3 server on loopback, and a count of what is asked of it."""

import subprocess
import sys
import uuid

import pytest
import s3fs

MOTO = """
import logging, sys
from moto.server import ThreadedMotoServer
logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="session")
def s3_options():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", MOTO], **pipes) as server:
            yield {
                "endpoint_url": f"http://127.0.0.1:{int(server.stdout.readline())}",
                "key": "dummy",
                "secret": "dummy",
                "client_kwargs": {"region_name": "eu-west-1"},
            }


@pytest.fixture
def s3(s3_options):
    return s3fs.S3FileSystem(**s3_options)


@pytest.fixture
def bucket(s3):
    s3.mkdir(name := uuid.uuid4().hex)
    yield name
    # The server keeps every object in memory.
    if names := s3.find(name):
        s3.rm(names)


@pytest.fixture
def requests(monkeypatch):
    """Each request from now on: its operation, and the length of what it fetched."""
    seen, call = [], s3fs.S3FileSystem._call_s3

    async def counted(self, method, *arguments, **options):
        seen.append(entry := [method, 0])
        response = await call(self, method, *arguments, **options)
        if method == "get_object":
            entry[1] = response["ContentLength"]
        return response

    # A listing goes through a paginator instead.
    async def counted_listing(self, *arguments, **options):
        seen.append(["list", 0])
        async for entry in listing(self, *arguments, **options):
            yield entry

    listing = s3fs.S3FileSystem._iterdir
    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", counted)
    monkeypatch.setattr(s3fs.S3FileSystem, "_iterdir", counted_listing)
    return seen


@pytest.fixture(params=["file", "s3"])
def place(request, tmp_path):
    """The URL of an empty directory, and the options that its store needs."""
    if request.param == "file":
        (tmp_path / "store").mkdir()
        return f"file://{tmp_path}/store", {}
    fixture = request.getfixturevalue
    return f"s3://{fixture('bucket')}/store", {"s3": fixture("s3_options")}
