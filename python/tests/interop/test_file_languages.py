"""Ruby, Python, `ccb3` and the independent reader open each other's files."""

import os
import subprocess
from pathlib import Path

import pytest
from independent_reader import parse_key_file, read

from chacha20blake3 import Identity, decrypt_file, encrypt_file, generate_key, load_key, save_key
from support import ALGORITHMS, ROOT, noise

CCB3 = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/ccb3"
PEER = Path(__file__).with_name("file_peer.rb")
PASSPHRASE, DATA = "correct hörse", noise(150_001)
CASES = [(name, kind) for name in ALGORITHMS for kind in ("key", "passphrase", "identity")]


def secret(kind):
    return {
        "key": {"key": load_key("key")},
        "passphrase": {"passphrase": PASSPHRASE},
        "identity": {"identity": Identity.load("identity")},
    }[kind]


def python(jobs):
    for verb, algorithm, kind, *paths in jobs:
        options = secret(kind)
        if verb == "decrypt":
            decrypt_file(*paths, aad=b"context", **options)
            continue
        if kind == "identity":
            options = {"recipients": options["identity"].recipient}
        encrypt_file(*paths, aad=b"context", algorithm=algorithm, **options)


def ruby(jobs):
    command = [os.environ.get("RUBY", "ruby"), "-I", ROOT / "ruby/lib", PEER]
    subprocess.run(command, input="\n".join(map(" ".join, jobs)), text=True, check=True)


def ccb3(jobs):
    for verb, algorithm, kind, source, destination in jobs:
        options = ["--passphrase-file" if kind == "passphrase" else f"--{kind}", kind]
        if verb == "encrypt":
            if kind == "identity":
                options = ["--recipient", Identity.load("identity").recipient]
            options += ["--algorithm", algorithm]
        subprocess.check_call([CCB3, verb, "--aad=context", *options, "-o", destination, source])


def independent(jobs):
    for _, _, kind, source, destination in jobs:
        text = Path(kind).read_text("utf-8")
        value = text if kind == "passphrase" else parse_key_file(text, f"ccb3-{kind}1")
        plaintext = read(Path(source).read_bytes(), aad=b"context", **{kind: value})
        Path(destination).write_bytes(plaintext)


@pytest.mark.parametrize("writer", [python, ruby, ccb3])
def test_every_other_reader_opens_the_files_of(writer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_key("key", generate_key())
    Identity.generate().save("identity")
    Path("passphrase").write_text(PASSPHRASE, "utf-8")
    Path("plain").write_bytes(DATA)

    writer([("encrypt", *case, "plain", f"{i}.ccb3") for i, case in enumerate(CASES)])
    algorithm_ids = {path.read_bytes()[9] for path in tmp_path.glob("*.ccb3")}
    assert len(algorithm_ids) == len(ALGORITHMS)
    for reader in {python, ruby, ccb3, independent} - {writer}:
        jobs = [
            ("decrypt", *case, f"{i}.ccb3", f"{i}.{reader.__name__}.out")
            for i, case in enumerate(CASES)
        ]
        reader(jobs)
        for job in jobs:
            assert Path(job[-1]).read_bytes() == DATA, job
