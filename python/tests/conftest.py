import pytest

from chacha20blake3 import Cipher
from support import ALGORITHMS, noise


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    return request.param


@pytest.fixture
def key(algorithm):
    return noise(ALGORITHMS[algorithm][0], "key")


@pytest.fixture
def nonce(algorithm):
    return noise(ALGORITHMS[algorithm][1], "nonce")


@pytest.fixture
def cipher(algorithm, key):
    return Cipher(key, algorithm=algorithm)


@pytest.fixture
def path(tmp_path):
    """A file that a failed write must leave as it is."""
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"
