"""Installs the package as a user would, and runs it away from the checkout.

Set CARGO_TARGET_DIR to reuse compiled dependencies, as `make test-python-install` does.
"""

import shutil
import subprocess
import sys

import pytest

from support import ROOT

PROGRAM = """
import sys
sys.path.insert(0, "site")
import chacha20blake3, rencrypt
cipher = chacha20blake3.Cipher(chacha20blake3.generate_key())
enc = rencrypt.REncrypt(rencrypt.Cipher.AES256GCM, bytes(32))
print(cipher.open(cipher.seal(enc.decrypt_from(enc.encrypt_from(b"installed", 0), 0))).decode())
"""


def run(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True)


def wheel(directory):
    run("maturin", "build", "--locked", "--out", directory, cwd=ROOT)
    (path,) = directory.glob("chacha20blake3-*-cp311-abi3-*.whl")
    return path


def sdist(directory):
    run("maturin", "sdist", "--out", directory, cwd=ROOT)
    (path,) = directory.glob("chacha20blake3-*.tar.gz")
    return path


def git_url(directory):
    """A repository of the working tree, so that the test sees changes not yet committed."""
    repository = directory / "repository"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Snapshot"]:
        run("git", *author, *command, cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, sdist, git_url])
def test_pip_installs_from(source, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--target", "site", source(tmp_path), cwd=tmp_path)

    # Without `site`, nothing but the standard library and this install can be imported.
    assert run(sys.executable, "-I", "-S", "-c", PROGRAM, cwd=tmp_path) == "installed\n"
    site = tmp_path / "site"
    packages = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert packages == {"chacha20blake3", "rencrypt"}
    assert len(list(site.glob("*/*.so"))) == 1
    for name in "chacha20blake3/py.typed", "chacha20blake3/_native.pyi", "rencrypt/py.typed":
        assert (site / name).is_file()
