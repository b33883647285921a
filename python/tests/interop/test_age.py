"""`ccb3` and the real age open each other's files, and refuse the same damage."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from support import ROOT, flipped, noise

TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
AGE = Path(os.environ.get("AGE", TARGET / "tools/age"))
CHUNK, TAG = 65_536, 16
# The last three lie around the end of the first batch that a thread takes.
SIZES = [0, 1, *(chunks * CHUNK + step for chunks in (1, 2, 5) for step in (-1, 0, 1))]
# An identity is in the file of that name, and its recipient in NAME.pub.
KEYS = ["x25519", "pq", "ssh", "our-x25519", "our-pq"]
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(TARGET / "release"), str(AGE), os.environ["PATH"]]),
    "AGE_PASSPHRASE": "correct hörse",
    # age's own scrypt is made cheap. Ours has no such setting.
    "AGE_PASSPHRASE_WORK_FACTOR": "10",
}

armors = pytest.mark.parametrize("armor", ["", "-a"], ids=["binary", "armored"])


def attempt(command, data=b""):
    """It has no terminal, so it cannot wait for an answer."""
    return subprocess.run(
        command.split(), input=data, capture_output=True, env=ENVIRONMENT, start_new_session=True
    )


def run(command, data=b""):
    result = attempt(command, data)
    assert result.returncode == 0, f"{command}: {result.stderr.decode()}"
    return result.stdout


@pytest.fixture(scope="module", autouse=True)
def _keys(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("age"))
        assert (AGE / "age").exists(), "run `make test-interop`, which builds age"
        run("age-keygen -pq=false -o x25519")
        run("age-keygen -pq -o pq")
        run("ccb3 keygen --identity --format age -o our-x25519")
        run("ccb3 keygen --identity --format age --pq -o our-pq")
        for name in {*KEYS} - {"ssh"}:
            Path(f"{name}.pub").write_bytes(run(f"age-keygen -y {name}"))
        # ssh-keygen wrote these.
        for name in "ssh", "ssh.pub", "ssh-locked":
            shutil.copy(ROOT / "crates/core/tests/samples/age" / name, name)
        yield


@pytest.mark.parametrize("key", KEYS)
def test_both_find_the_same_recipient(key):
    assert run(f"ccb3 recipient {key}").split() == Path(f"{key}.pub").read_bytes().split()[:2]


@armors
@pytest.mark.parametrize("key", KEYS)
def test_each_opens_the_files_of_the_other(key, armor):
    for size in SIZES:
        data = noise(size)
        ours = run(f"ccb3 encrypt --format age {armor} -R {key}.pub", data)
        theirs = run(f"age {armor} -R {key}.pub", data)
        assert len(ours) == len(theirs)
        assert run(f"age -d -i {key}", ours) == data, size
        assert run(f"ccb3 decrypt -i {key}", theirs) == data, size


@armors
def test_each_opens_the_files_of_the_other_with_a_passphrase(armor):
    passphrase = "--passphrase-env AGE_PASSPHRASE"
    for size in SIZES:
        theirs = run(f"age -e {armor} -j batchpass", noise(size))
        assert run(f"ccb3 decrypt {passphrase}", theirs) == noise(size), size
    # At full cost each of these takes a second or two.
    for size in (CHUNK + 1,) if armor else (CHUNK,):
        ours = run(f"ccb3 encrypt --format age {armor} {passphrase}", noise(size))
        assert run("age -d -j batchpass", ours) == noise(size)


def test_armor_ends_alike_at_every_length_of_its_last_line():
    for size in range(48):
        ours = run("ccb3 encrypt --format age -a -R x25519.pub", noise(size))
        assert run("age -d -i x25519", ours) == noise(size)
        assert run("ccb3 decrypt -i x25519", run("age -a -R x25519.pub", noise(size))) == noise(
            size
        )


def test_a_stanza_that_we_cannot_open_is_named_skipped_and_kept():
    pair = rsa.generate_private_key(65537, 2048)
    Path("rsa").write_bytes(pair.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    Path("rsa.pub").write_bytes(
        pair.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    )
    theirs = run("age -R rsa.pub -R ssh.pub", b"text")
    assert run("ccb3 decrypt -i ssh", theirs) == b"text"
    for command in "decrypt -i x25519", "decrypt -i rsa", "encrypt -R rsa.pub":
        assert b"type ssh-rsa" in attempt(f"ccb3 {command}", theirs).stderr
    more = run("ccb3 rekey -i ssh --keep --new-recipients-file x25519.pub", theirs)
    for key in "rsa", "ssh", "x25519":
        assert run(f"age -d -i {key}", more) == b"text"


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (PrivateFormat.OpenSSH, b"ecdsa-or-ml-dsa"),
        (PrivateFormat.TraditionalOpenSSL, b"ecdsa"),
        (PrivateFormat.PKCS8, b"pkcs8"),
    ],
)
def test_a_private_key_of_another_type_is_named(form, name):
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(Encoding.PEM, form, NoEncryption())
    assert b"type %s, which is not supported" % name in attempt("ccb3 recipient", key).stderr


def test_rekey_converts_from_age_and_back():
    data = noise(3 * CHUNK)
    theirs = run("age -R ssh.pub", data)
    ours = run("ccb3 rekey -i ssh --format ccb3 --new-recipients-file x25519.pub", theirs)
    assert attempt("age -d -i x25519", ours).returncode == 1
    back = run("ccb3 rekey -i x25519 --format age -a --new-recipients-file pq.pub", ours)
    assert run("age -d -i pq", back) == data


def test_identities_that_age_or_ssh_keygen_locked_are_opened():
    several = Path("x25519").read_bytes() + Path("pq").read_bytes()
    run("age -e -a -j batchpass -o several.age", several)
    for identity, key, passphrase in (
        ("several.age", "x25519", ENVIRONMENT["AGE_PASSPHRASE"]),
        ("several.age", "pq", ENVIRONMENT["AGE_PASSPHRASE"]),
        ("ssh-locked", "ssh", "correct horse"),
    ):
        Path("passphrase").write_text(passphrase, "utf-8")
        command = f"ccb3 decrypt -i {identity} --identity-passphrase-file passphrase"
        assert run(command, run(f"age -R {key}.pub", b"text")) == b"text"


def damaged_binary(file):
    """Copies of a file that has three whole chunks."""
    stride = CHUNK + TAG
    body = len(file) - 3 * stride
    header, (a, b, c) = file[:body], (file[body + i * stride :][:stride] for i in range(3))
    edges = [body + chunks * stride + step for chunks in range(3) for step in (-1, 0, TAG)]
    for at in 0, 21, 40, body - 30, body - 16, *edges, len(file) - 1:
        yield f"cut at {at}", file[:at]
        yield f"changed at {at}", flipped(file, at)
    yield "swapped", header + b + a + c
    yield "last chunk moved", header + a + c + b
    yield "chunk dropped", header + a + c
    yield "chunk repeated", header + a + a + b + c
    yield "extended", file + b"\0"


def damaged_armor(file):
    lines = file.splitlines(keepends=True)
    for at in 10, 50, len(file) // 2, len(file) - 40, len(file) - 5:
        yield f"cut at {at}", file[:at]
        yield f"changed at {at}", flipped(file, at)
    yield "line dropped", b"".join(lines[:2000] + lines[2001:])
    yield "lines swapped", b"".join([*lines[:2000], lines[2001], lines[2000], *lines[2002:]])
    yield "END line dropped", b"".join(lines[:-1])
    yield "extended", file + b"more\n"


@armors
@pytest.mark.parametrize("writer", ["age", "ccb3 encrypt --format age"])
@pytest.mark.parametrize("key", KEYS[:3])
def test_both_refuse_a_damaged_file(key, writer, armor):
    data = noise(3 * CHUNK)
    file = run(f"{writer} {armor} -R {key}.pub", data)
    for damage, copy in damaged_armor(file) if armor else damaged_binary(file):
        ours = attempt(f"ccb3 decrypt -i {key}", copy)
        assert ours.returncode == 1, damage
        assert data.startswith(ours.stdout), damage
        assert len(ours.stdout) % CHUNK == 0, damage
        assert attempt(f"age -d -i {key}", copy).returncode == 1, damage
