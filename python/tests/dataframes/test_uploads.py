"""`encrypting` and `pread` with real clients and servers."""

import io
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
import requests as http_requests
import urllib3

import chacha20blake3 as ccb3
from support import check_examples, noise, plaintext

KEY = noise(32)


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


def stored(boto, name):
    client, bucket = boto
    return plaintext(client.get_object(Bucket=bucket, Key=name)["Body"])


class Unsized(io.RawIOBase):
    def __init__(self, data, error=None):
        self.data, self.error = io.BytesIO(data), error

    def read(self, size):
        if (data := self.data.read(size)) or not self.error:
            return data
        raise self.error


def test_the_manual_and_its_range_server(boto, monkeypatch, tmp_path):
    class Quiet(WSGIRequestHandler):
        def log_message(self, *arguments):
            pass

    monkeypatch.chdir(tmp_path)
    client, _ = boto
    client.create_bucket(Bucket="backups")
    url = client.generate_presigned_url("put_object", {"Bucket": "backups", "Key": "signed"})
    names = check_examples("guides/python-streams.md", s3=client, url=url)
    video = (tmp_path / "video.mp4").read_bytes()
    body = client.get_object(Bucket="backups", Key="signed")["Body"]
    assert ccb3.open(body, key=names["key"]).read() == video
    with serving(make_server("127.0.0.1", 0, names["app"], handler_class=Quiet)) as url:
        for header, status, expected in [
            ("bytes=70000-70099", 206, video[70000:70100]),
            ("bytes=5-", 206, video[5:]),
            ("bytes=5-99999999", 206, video[5:]),
            ("bytes=99999999-", 416, b""),
            ("", 200, video),
        ]:
            response = urllib3.request("GET", url, headers={"Range": header})
            assert (response.status, response.data) == (status, expected)


@pytest.mark.parametrize("size", [0, 9 << 20])
def test_boto3_uploads_in_one_part_or_several(size, boto):
    client, bucket = boto
    client.upload_fileobj(ccb3.encrypting(Unsized(noise(size)), key=KEY), bucket, "a")
    assert stored(boto, "a") == noise(size)
    failing = ccb3.encrypting(Unsized(noise(size), LookupError("mine")), key=KEY)
    with pytest.raises(LookupError, match="mine"):
        client.upload_fileobj(failing, bucket, "a")
    assert stored(boto, "a") == noise(size)


@pytest.mark.parametrize("source", [io.BytesIO, Unsized])
def test_http_clients_send_it_as_a_body(source, boto):
    client, bucket = boto
    data = noise(200_000)
    for name, put in {
        "requests": lambda url, body: http_requests.put(url, body).raise_for_status(),
        "urllib3": lambda url, body: urllib3.request("PUT", url, body=body),
    }.items():
        url = client.generate_presigned_url("put_object", {"Bucket": bucket, "Key": name})
        put(url, ccb3.encrypting(source(data), key=KEY))
        assert stored(boto, name) == data
    upload = ccb3.encrypting(source(data), key=KEY)
    headers = http_requests.Request("PUT", url, data=upload).prepare().headers
    assert headers.get("Content-Length") == (upload.size and str(upload.size))


def test_a_download_that_breaks_off_is_not_sealed(path):
    class CutShort(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 10\r\n\r\nhalf.")

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), CutShort)) as url:
        for work in (
            lambda response: ccb3.encrypting(response, key=KEY).read(),
            lambda response: ccb3.encrypt_file(response, path, key=KEY),
        ):
            with direct.open(url) as response, pytest.raises(OSError, match="after 5 of 10"):
                work(response)
    assert path.read_bytes() == b"old"
