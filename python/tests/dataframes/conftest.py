"""A bucket of the S3 server, and a count of what is asked of it."""

import uuid

import pytest
import s3fs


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
