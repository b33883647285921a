"""Each package installs outside the checkout, has our version, and runs its README example."""

import re

from packages import (
    ENV,
    ROOT,
    RUBIES,
    VERSION,
    install_gems,
    install_python,
    package,
    run,
    without_tools,
)

KEY_EXCHANGE = """
# RubyGems would not activate this gem without omq, which the protocol itself does not use.
$LOAD_PATH.concat(Dir["gems/omq-blake3zmq-*/lib"])
require "omq/blake3zmq/protocol"
include OMQ::Blake3ZMQ
a, b = Array.new(2) { Crypto::PrivateKey.generate }
abort unless a.diffie_hellman(b.public_key) == b.diffie_hellman(a.public_key)
print OMQ::Blake3ZMQ::VERSION
"""


def example(language):
    (block,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    return block


def check_ruby(ruby):
    program, checks = re.subn(r"(?m)^(.*) # => (.*)$", r"(\1) == (\2) or abort", example("ruby"))
    assert checks
    report = "puts ChaCha20Blake3::VERSION, $LOADED_FEATURES.grep(/chacha20blake3/)"
    version, *loaded = ruby.run("-e", program + report).splitlines()
    assert version == VERSION
    assert all(path.startswith(str(ruby.directory)) for path in loaded)


def check_python(python):
    (python.directory / "example.txt").write_text(example("pycon"))
    assert re.search(r"\n[1-9]\d* passed", python.run("-m", "doctest", "-v", "example.txt"))
    report = "import chacha20blake3 as c, rencrypt; print(c.VERSION); print(c.__file__)"
    version, path = python.run("-c", report).splitlines()
    assert version == VERSION
    assert path.startswith(str(python.directory))


def test_the_precompiled_gem(gem):
    check_ruby(gem)


def test_the_source_gem(tmp_path):
    check_ruby(install_gems(tmp_path, RUBIES[0], ENV, package("chacha20blake3", ".gem")))


def test_the_zmq_gem(tmp_path):
    gems = package("chacha20blake3", "-*.gem"), package("omq-blake3zmq", ".gem")
    env = without_tools(tmp_path)
    ruby = install_gems(tmp_path, RUBIES[-1], env, "--ignore-dependencies", *gems)
    assert ruby.run("-e", KEY_EXCHANGE) == VERSION


def test_the_wheel(wheel):
    check_python(wheel)


def test_the_sdist(tmp_path):
    check_python(install_python(tmp_path, ENV, package("chacha20blake3", ".tar.gz")))


def test_the_command(ccb3):
    lines = example("console").splitlines(keepends=True)
    script = "".join(line[2:] for line in lines if line.startswith("$ "))
    shown = "".join(line for line in lines if not line.startswith("$ "))
    assert shown
    assert run("/bin/sh", "-ec", script, cwd=ccb3.directory, env=ccb3.env) == shown
    assert ccb3.run("--version") == f"ccb3 {VERSION}\n"


def test_the_crate(tmp_path):
    """Its examples are those of its documentation."""
    run("tar", "-xf", package("chacha20blake3", ".crate"), "--strip-components=1", cwd=tmp_path)
    assert (tmp_path / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    # The workspace's profile, so that the dependencies are not built again.
    profile = "--release", "--config", "profile.release.codegen-units=1"
    output = run("cargo", "test", "--locked", "--doc", *profile, cwd=tmp_path)
    assert re.search(r"ok\. [1-9]\d* passed", output)
