"""The upload in the Ruby manual, to an S3 server."""

import os
import subprocess

import chacha20blake3
from support import ROOT


def test_the_ruby_manual_uploads_to_s3(boto, tmp_path):
    client, bucket = boto
    url = client.generate_presigned_url("put_object", {"Bucket": bucket, "Key": "video"})
    script = "include PageHelper; eval(PageHelper::CHECKS + program(ARGV[0]))"
    ruby = [os.environ.get("RUBY", "ruby"), "-I", ROOT / "ruby/lib"]
    page = ROOT / "docs/guides/ruby-streams.md"
    ruby += ["-r", ROOT / "ruby/test/page_helper.rb", "-e", script, page]
    subprocess.run(ruby, cwd=tmp_path, env=os.environ | {"UPLOAD_URL": url}, check=True)
    body = client.get_object(Bucket=bucket, Key="video")["Body"]
    with chacha20blake3.open(body, key=chacha20blake3.load_key(tmp_path / "app.key")) as file:
        assert file.read() == (tmp_path / "video.mp4").read_bytes()
