import subprocess
import sys
import uuid

import pytest

from chacha20blake3 import Cipher
from support import ALGORITHMS, noise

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
    """Starts an S3 server on loopback."""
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
def boto(s3_options):
    """A boto3 client of that server, and the name of a new bucket."""
    import boto3

    client = boto3.client(
        "s3",
        endpoint_url=s3_options["endpoint_url"],
        aws_access_key_id="dummy",
        aws_secret_access_key="dummy",
        region_name="us-east-1",
    )
    client.create_bucket(Bucket=(name := uuid.uuid4().hex))
    yield client, name
    client.close()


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
