"""A store that empties a file as it opens it: a real FTP server."""

import ftplib
import threading

import fsspec
import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from support import noise

OLD, NEW = b"the old file", noise(3 << 20)


@pytest.fixture
def handler(tmp_path):
    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

    Handler.authorizer.add_user("ann", "secret", str(tmp_path), perm="elradfmw")
    return Handler


@pytest.fixture
def fs(handler):
    server, done = FTPServer(("127.0.0.1", 0), handler), threading.Event()

    def serve():
        while not done.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    ftp = {"host": "127.0.0.1", "port": server.address[1], "username": "ann", "password": "secret"}
    fs = fsspec.filesystem("ccb3", target_protocol="ftp", target_options=ftp, key=noise(32))
    fs.pipe("/a", OLD)
    yield fs
    done.set()
    thread.join()


@pytest.mark.parametrize("renames", [True, False])
def test_a_file_is_replaced(fs, handler, renames, tmp_path):
    if not renames:
        handler.ftp_RNTO = lambda self, path: self.respond("550 The file exists.")
    fs.pipe("/a", NEW)
    assert fs.cat("/a") == NEW
    assert [each.name for each in tmp_path.iterdir()] == ["a"]


def test_a_copy_that_breaks_leaves_the_old_file(fs, handler, tmp_path):
    def store_only_the_start(self, file, mode="w"):
        if self._restart_position:
            self._restart_position = 0
            return self.respond("452 The disk is full.")
        return FTPHandler.ftp_STOR(self, file, mode)

    handler.ftp_STOR = store_only_the_start
    with pytest.raises(ftplib.error_temp, match="full"):
        fs.pipe("/a", NEW)
    assert fs.cat("/a") == OLD
    assert [each.name for each in tmp_path.iterdir()] == ["a"]
