"""age's format, armor, chunk sizes, keyrings and every kind of key, through each call."""

import io
import sys
import threading
import time

import pytest

import chacha20blake3 as ccb3
from chacha20blake3 import DecryptionError, Identity, Keyring
from support import AGE_SAMPLES, noise

KEY = noise(32)
ME = Identity.generate()
DATA = noise(150_000)
LOCKED = {"passphrase": "correct horse"}


def by_path(path, data, **options):
    path.write_bytes(data)
    ccb3.encrypt_file(path, path, **options)
    return path.read_bytes()


def by_objects(path, data, **options):
    ccb3.encrypt_file(io.BytesIO(data), sink := io.BytesIO(), **options)
    return sink.getvalue()


def by_writer(path, data, **options):
    with ccb3.open(path, "wb", **options) as file:
        file.write(data)
    return path.read_bytes()


def by_upload(path, data, **options):
    return ccb3.encrypting(io.BytesIO(data), **options).read()


def by_encryptor(path, data, **options):
    encryptor = ccb3.Encryptor(**options)
    return encryptor.update(data) + encryptor.finish()


@pytest.fixture(params=[by_path, by_objects, by_writer, by_upload, by_encryptor])
def encrypt(request, path):
    return lambda data=DATA, **options: request.param(path, data, **options)


def decrypt(file, **options):
    with ccb3.open(io.BytesIO(file), **options) as reader:
        return reader.read()


def header(file):
    return ccb3.inspect_file(io.BytesIO(file))


@pytest.mark.parametrize("armor", [False, True])
@pytest.mark.parametrize("format", ["ccb3", "age"])
def test_every_call_writes_either_format(encrypt, format, armor):
    file = encrypt(recipients=ME.recipient, format=format, armor=armor)
    assert file.startswith(f"-----BEGIN {format.upper()} ".encode()) == armor
    assert file.startswith(b"age-encryption.org/v1\n") == (format == "age" and not armor)
    found = header(file)
    assert (found.format, found.armor, found.post_quantum) == (format, armor, False)
    assert decrypt(file, identity=ME) == DATA


def test_every_call_takes_a_chunk_size_and_a_keyring(encrypt):
    ring = Keyring({1: noise(32, 1), 2: KEY}, current=2, algorithm="aegis-256")
    file = encrypt(key=ring, chunk_size=4096)
    assert (header(file).chunk_size, header(file).algorithm) == (4096, "aegis-256")
    later = Keyring({2: KEY, 3: noise(32, 3)}, current=3)
    assert decrypt(file, key=KEY) == decrypt(file, key=later) == DATA
    with pytest.raises(DecryptionError, match="no key fits"):
        decrypt(file, key=noise(32, 1))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithm": "chacha20-blake3"}, "no algorithm other"),
        ({"aad": b"x"}, "no aad"),
        ({"key": KEY}, "no symmetric keys"),
        ({"chunk_size": 4096}, "no chunk size"),
        ({"chunk_size": -1}, "must not be negative"),
        ({"passphrase": "x"}, "no passphrase beside"),
        ({"format": "pgp"}, "format"),
    ],
)
def test_what_age_lacks_is_an_error(encrypt, options, cause):
    with pytest.raises(ValueError, match=cause):
        encrypt(**{"recipients": ME.recipient, "format": "age"} | options)


def test_an_age_file_does_not_open_with_aad(path):
    file = by_path(path, DATA, recipients=ME.recipient, format="age")
    for attempt in (
        lambda: decrypt(file, identity=ME, aad=b"x"),
        lambda: ccb3.decrypt_file(path, path, identity=ME, aad=b"x"),
        lambda: ccb3.Decryptor(identity=ME, aad=b"x").update(file),
    ):
        with pytest.raises(DecryptionError, match="aad was given"):
            attempt()


@pytest.mark.parametrize("option", [{"format": "age"}, {"armor": True}, {"chunk_size": 4096}])
def test_a_reader_takes_no_option_for_writing(option, path):
    with pytest.raises(ValueError, match="takes no"):
        ccb3.open(path, key=KEY, **option)


def test_rekeying_converts_either_way_and_keeps_what_is_not_given(path):
    by_path(path, DATA, key=KEY, aad=b"x", chunk_size=4096, armor=True)
    ccb3.rekey_file(path, path, key=KEY, aad=b"x", new_recipients=ME.recipient)
    assert (ccb3.inspect_file(path).chunk_size, ccb3.inspect_file(path).armor) == (4096, True)
    to_age = {"identity": ME, "aad": b"x", "new_recipients": ME.recipient, "format": "age"}
    with pytest.raises(ValueError, match="no aad"):
        ccb3.rekey_file(path, path, **to_age)
    ccb3.rekey_file(path, path, **to_age, new_aad=b"", armor=False)
    assert path.read_bytes().startswith(b"age-")
    ccb3.rekey_file(path, path, identity=ME, new_key=KEY, format="ccb3")
    assert decrypt(path.read_bytes(), key=KEY) == DATA
    with pytest.raises(TypeError, match="takes paths"):
        ccb3.rekey_file(io.BytesIO(), path, key=KEY, new_key=KEY)


def test_an_armored_reader_cannot_seek_and_can_still_be_read(path):
    file = by_path(path, DATA, key=KEY, armor=True)
    for source in path, io.BytesIO(b"\r\n" + file.replace(b"\n", b"\r\n")):
        with ccb3.open(source, key=KEY) as reader:
            assert not reader.seekable()
            with pytest.raises(io.UnsupportedOperation, match="armored"):
                reader.seek(1)
            with pytest.raises(io.UnsupportedOperation, match="armored"):
                reader.pread(1, 1)
            assert decrypt(ccb3.encrypting(reader, key=KEY).read(), key=KEY) == DATA


def test_inspecting_reads_a_long_header_and_leaves_the_position(path):
    recipients = [Identity.generate(pq=True).recipient] * 200
    file = io.BytesIO(b"x" + by_path(path, b"", recipients=recipients, format="age", armor=True))
    file.seek(1)
    found = ccb3.inspect_file(file)
    assert (found.post_quantum, found.opens_with, file.tell()) == (
        True,
        "a post-quantum identity",
        1,
    )
    for bad, cause in (b"", "not a"), (DATA, "not a"), (file.getvalue()[1:9000], "cut short"):
        with pytest.raises(DecryptionError, match=cause):
            header(bad)


@pytest.mark.parametrize("format", ["ccb3", "age"])
def test_every_kind_of_key_opens_either_format(format, path):
    quantum, ssh = Identity.generate(pq=True), Identity.load(AGE_SAMPLES / "ssh")
    for identity, recipient in (
        (quantum, quantum.recipient),
        (quantum, quantum.spelled_for("age").recipient),
        (ME, ME.spelled_for("age").recipient),
        (ssh, (AGE_SAMPLES / "ssh.pub").read_text()),
    ):
        file = by_path(path, b"text", recipients=recipient, format=format)
        assert header(file).post_quantum == identity.post_quantum == (identity is quantum)
        assert decrypt(file, identity=Identity.parse(identity.encode())) == b"text"
    with pytest.raises(ValueError, match="protects nothing"):
        by_path(path, b"", recipients=[quantum.recipient, ME.recipient], format=format)


def test_a_key_in_the_spelling_of_age():
    identity = Identity.generate(pq=True, format="age")
    assert identity.encode().startswith("AGE-SECRET-KEY-PQ-1")
    assert identity.recipient.startswith("age1pq1")
    assert len(repr(identity)) < 100
    assert identity.spelled_for("ccb3").recipient.startswith("ccb3-recipient-pq1")


def test_a_file_of_several_identities(path):
    others = [Identity.generate(format="age"), Identity.generate(pq=True)]
    path.write_text("".join(f"# a key\r\n{each.encode()}\r\n" for each in others))
    for found in Identity.load_all(path), Identity.parse_all(path.read_text()):
        assert [each.recipient for each in found] == [each.recipient for each in others]
    with pytest.raises(ValueError, match="found 2"):
        Identity.load(path)


@pytest.mark.parametrize(
    ("locked", "plain"), [("ssh-locked", "ssh"), ("x25519.txt.age", "x25519.txt")]
)
def test_an_identity_with_a_passphrase(locked, plain):
    path, expected = AGE_SAMPLES / locked, Identity.load(AGE_SAMPLES / plain).recipient
    assert Identity.load(path, **LOCKED).recipient == expected
    assert Identity.parse(path.read_text(), **LOCKED).recipient == expected
    with pytest.raises(ValueError, match="none was given"):
        Identity.load(path)
    with pytest.raises(ValueError, match=r"^wrong passphrase"):
        Identity.parse_all(path.read_text(), passphrase="other")


def test_authorized_keys_is_a_file_of_recipients(path):
    line, ssh = (AGE_SAMPLES / "ssh.pub").read_text(), Identity.load(AGE_SAMPLES / "ssh")
    path.write_text(f'# team\ncommand="a b",no-pty {line}\n{ME.recipient}\n')
    assert ccb3.load_recipients(path) == [ssh.recipient, ME.recipient]
    path.write_text(f"{line}ssh-rsa AAAA old\n")
    with pytest.raises(ValueError, match="line 2 has a key of type ssh-rsa"):
        ccb3.load_recipients(path)


def lets_others_run(work):
    """Nothing forces a switch during the call, so another thread runs only if `work` lets it."""
    ticks, done = [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(0.0001)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    (thread := threading.Thread(target=tick)).start()
    try:
        before = len(ticks)
        result = work()
        assert len(ticks) > before
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()
    return result


def test_scrypt_and_bcrypt_release_the_interpreter():
    text = (AGE_SAMPLES / "ssh-locked").read_text()
    lets_others_run(lambda: Identity.parse(text, **LOCKED))
    file = lets_others_run(lambda: ccb3.Encryptor(format="age", **LOCKED)).finish()
    decryptor = ccb3.Decryptor(**LOCKED)
    assert lets_others_run(lambda: decryptor.update(file)) + decryptor.finish() == b""
