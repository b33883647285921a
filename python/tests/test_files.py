"""Whole files, key files and identities."""

import errno
import io
import os
import pickle
import signal
import tempfile
import threading

import pytest

import rencrypt
from chacha20blake3 import (
    DecryptionError,
    Identity,
    decrypt_file,
    derive_key,
    encode_key,
    encrypt_file,
    load_key,
    save_key,
)
from support import flipped, noise

KEY, DATA = noise(32), noise(200_001)


@pytest.fixture(autouse=True)
def plain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain").write_bytes(DATA)
    return tmp_path / "plain"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    return tmp_path / "out"


def test_a_file_can_replace_itself(plain, algorithm, key):
    encrypt_file(plain, "plain", key=key, algorithm=algorithm)
    assert DATA[:32] not in plain.read_bytes()
    decrypt_file(b"plain", plain, key=[KEY, bytearray(key)])
    assert plain.read_bytes() == DATA
    assert plain.stat().st_mode & 0o777 == 0o600


def test_each_secret_opens_it_alone(out):
    ann, bo = Identity.generate(), Identity.generate()
    encrypt_file("plain", "enc", key=KEY, passphrase="é", recipients=ann.recipient, aad=b"v1")
    for secret in {"key": KEY}, {"passphrase": "e\u0301"}, {"identity": [bo, ann]}:
        out.unlink()
        decrypt_file("enc", out, aad=b"v1", **secret)
        assert out.read_bytes() == DATA
    with pytest.raises(DecryptionError, match="no key fits"):
        decrypt_file("enc", out, identity=bo, aad=b"v1")
    with pytest.raises(DecryptionError, match="wrong aad"):
        decrypt_file("enc", out, key=KEY)


def test_damage_leaves_the_destination_alone(plain, out):
    encrypt_file(plain, plain, key=KEY)
    plain.write_bytes(flipped(plain.read_bytes(), -1))
    with pytest.raises(DecryptionError, match="damaged or cut short"):
        decrypt_file(plain, out, key=KEY)
    assert out.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("call", "options", "error", "message"),
    [
        (encrypt_file, {}, ValueError, "needs a key"),
        (encrypt_file, {"passphrase": ""}, ValueError, "empty"),
        (encrypt_file, {"key": KEY.hex().encode()}, ValueError, "hex"),
        (encrypt_file, {"key": "text"}, TypeError, "bytes-like"),
        (encrypt_file, {"recipients": [Identity.generate().encode()]}, ValueError, "recipient"),
        (encrypt_file, {"key": KEY, "progress": 1}, TypeError, "not callable"),
        (decrypt_file, {"key": KEY, "passphrase": "x"}, ValueError, "exactly one"),
        (decrypt_file, {"identity": "path"}, TypeError, "Identity"),
    ],
)
def test_mistakes(out, call, options, error, message):
    with pytest.raises(error, match=message):
        call("plain", out, **options)
    assert out.read_bytes() == b"old"


@pytest.mark.parametrize(("src", "dst"), [("no/\udcff", "out"), ("plain", "no/\udcff")])
def test_os_errors_name_the_path(src, dst):
    with pytest.raises(FileNotFoundError) as caught:
        encrypt_file(src, dst, key=KEY)
    assert caught.value.filename == "no/\udcff"
    assert caught.value.strerror == os.strerror(errno.ENOENT)


def test_progress_ends_at_the_total_and_can_still_cancel(tmp_path, out):
    class StopError(Exception):
        pass

    def progress(done, total):
        if done == total == len(DATA):
            raise StopError

    with pytest.raises(StopError):
        encrypt_file("plain", out, key=KEY, progress=progress)
    assert out.read_bytes() == b"old"
    assert {path.name for path in tmp_path.iterdir()} == {"plain", "out"}


def test_ctrl_c_from_another_thread_stops_a_job_that_waits_on_a_pipe(out):
    os.mkfifo("pipe")
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        encrypt_file("pipe", out, key=KEY)
    timer.join()
    signal.signal(signal.SIGINT, previous)
    assert out.read_bytes() == b"old"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_by_the_callback_leaves_the_job_to_its_parent(out):
    encrypt_file("plain", "enc", key=KEY)
    parent, statuses = os.getpid(), []

    def progress(done, total):
        if child := os.fork():
            statuses.append(os.waitpid(child, 0)[1])

    status = 1
    try:
        decrypt_file("enc", out, key=KEY, progress=progress)
    except RuntimeError:
        status = 0
    finally:
        if os.getpid() != parent:
            os._exit(status)
    assert set(statuses) == {0}
    assert out.read_bytes() == DATA


def test_key_files_are_private_and_never_overwritten(tmp_path):
    identity = Identity.generate()
    save_key("key", KEY)
    identity.save("id")
    for name in "key", "id":
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
        with pytest.raises(FileExistsError):
            save_key(name, KEY)
        with pytest.raises(ValueError, match="key file"):
            encrypt_file("plain", name, key=KEY)
    assert load_key("key") == KEY
    assert Identity.load("id").recipient == identity.recipient
    with pytest.raises(ValueError, match="id: "):
        load_key("id")


def test_an_identity_shows_only_its_recipient():
    identity = Identity.generate()
    assert repr(Identity.parse(identity.encode())).endswith(f"Identity of {identity.recipient}>")
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(identity)


@pytest.mark.parametrize("kind", rencrypt.Cipher)
def test_rencrypt_uses_the_same_format_with_its_own_cipher(kind, plain, out):
    key = kind.generate_key()
    enc = rencrypt.REncrypt(kind, key)
    enc.encrypt_file("plain", "plain", b"AAD")
    encrypt_file(out, out, key=key, algorithm=kind.value)
    assert plain.read_bytes()[:10] == out.read_bytes()[:10]
    decrypt_file(plain, out, key=key, aad=b"AAD")
    enc.decrypt_file(plain, plain, b"AAD")
    assert plain.read_bytes() == out.read_bytes() == DATA
    with pytest.raises(DecryptionError, match=r"convert_rencrypt_file\.py"):
        enc.decrypt_file(plain, out, b"AAD")


@pytest.mark.parametrize(
    "temporary",
    [
        tempfile.NamedTemporaryFile,
        tempfile.TemporaryFile,
        tempfile.SpooledTemporaryFile,
        io.BytesIO,
    ],
)
def test_open_files_are_worked_through(temporary, out):
    with temporary() as source, temporary() as middle, temporary() as result:
        source.write(DATA)
        result.write(DATA * 2)
        result.seek(0)
        calls = []
        encrypt_file(source, middle, key=KEY, progress=lambda done, total: calls.append(done))
        assert calls[-1] == len(DATA)
        out.write_bytes(middle.read())
        decrypt_file(middle, result, key=KEY)
        assert result.read() == DATA
        with pytest.raises(ValueError, match="overwrite the input"):
            encrypt_file(result, result, key=KEY)
        result.seek(0)
        decrypt_file(out, result, key=KEY)
        encrypt_file(result, "again", key=KEY)
    with out.with_name("again").open("rb") as again:
        decrypt_file(again, out, key=KEY)
    assert (out.read_bytes(), out.stat().st_mode & 0o077) == (DATA, 0)


def test_a_failure_from_a_file_object_leaves_a_path_alone(plain, out):
    encrypt_file(plain, sealed := io.BytesIO(), key=KEY)
    with pytest.raises(DecryptionError):
        decrypt_file(io.BytesIO(sealed.getvalue()[:-1]), out, key=KEY)
    with pytest.raises(ZeroDivisionError):
        encrypt_file(sealed, out, key=KEY, progress=lambda done, total: 1 / 0)
    with plain.open("ab") as same, pytest.raises(ValueError, match="overwrite the input"):
        encrypt_file(plain, same, key=KEY)
    assert (out.read_bytes(), plain.read_bytes()) == (b"old", DATA)


@pytest.mark.parametrize("secret", [encode_key(KEY), Identity.generate().encode(), KEY.hex(), KEY])
def test_a_key_in_place_of_its_path_is_not_repeated(secret):
    for load in load_key, Identity.load:
        with pytest.raises(ValueError, match=r"^expected the path of a file, but got .* itself$"):
            load(secret)


def test_no_key_is_derived_from_nothing():
    with pytest.raises(ValueError, match="must not be empty"):
        derive_key("context", b"")
