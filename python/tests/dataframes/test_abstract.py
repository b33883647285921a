"""fsspec's own suite for a file system, and a decision on each method that it offers."""

import posixpath

import fsspec
import pytest
from fsspec import AbstractFileSystem
from fsspec.tests import abstract

from chacha20blake3.fsspec import EncryptedFileSystem
from support import noise


class Fixtures(abstract.AbstractFixtures):
    @pytest.fixture
    def fs(self, place):
        url, options = place
        # The suite expects a local store to make missing directories.
        options = options or {"file": {"auto_mkdir": True}}
        return fsspec.url_to_fs(f"ccb3::{url}", key=noise(32), **options)[0]

    @pytest.fixture
    def fs_path(self, fs, place):
        return fs._strip_protocol(place[0])

    @pytest.fixture
    def fs_join(self):
        return posixpath.join

    @pytest.fixture
    def supports_empty_directories(self, place):
        return place[0].startswith("file")


class TestCopy(abstract.AbstractCopyTests, Fixtures):
    pass


class TestGet(abstract.AbstractGetTests, Fixtures):
    pass


class TestPut(abstract.AbstractPutTests, Fixtures):
    pass


class TestPipe(abstract.AbstractPipeTests, Fixtures):
    pass


class TestOpen(abstract.AbstractOpenTests, Fixtures):
    pass


DELEGATED = """checksum copy cp_file created exists expand_path invalidate_cache isdir isfile
    lexists makedirs mkdir modified mv rm rm_file rmdir ukey"""
IMPLEMENTED = """cat cat_file cat_ranges du find get_file glob info ls open pipe pipe_file put
    put_file sizes touch tree unstrip_protocol walk"""
REFUSED = "end_transaction sign start_transaction transaction"
# These only call the methods above, or concern neither files nor keys.
INHERITED = """clear_instance_cache cp current delete disk_usage download from_dict from_json fsid
    get get_mapper head listdir makedir mkdirs move read_block read_bytes read_text rename size stat
    tail to_dict to_json upload write_bytes write_text"""


def test_every_method_of_fsspec_has_been_decided_on():
    offered = {
        name
        for name, member in vars(AbstractFileSystem).items()
        if not name.startswith("_") and hasattr(member, "__get__")
    }
    ours = {
        name
        for name in offered
        if any(name in vars(base) for base in EncryptedFileSystem.__mro__[:2])
    }
    assert ours == set(f"{DELEGATED} {IMPLEMENTED} {REFUSED}".split())
    assert offered - ours == set(INHERITED.split())


@pytest.mark.parametrize("name", REFUSED.split())
def test_a_refused_method_says_so(name):
    fs = fsspec.filesystem("ccb3", key=noise(32))
    with pytest.raises(NotImplementedError, match=r"transactions|ciphertext"):
        getattr(fs, name)(*(["path"] if name == "sign" else []))
