"""Each package installs outside the checkout, has our version, and runs the README's examples."""

import re
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from packages import (
    BUILDING,
    ENV,
    RUBIES,
    VERSION,
    Install,
    find_ruby,
    install_gems,
    install_python,
    package,
    run,
    unpack_command,
    without_tools,
)
from systems import HOST, ROOT, SYSTEMS, System, ask

README = ROOT / "README.md"
KEY_EXCHANGE = """
# RubyGems would not activate this gem without omq, which the protocol itself does not use.
$LOAD_PATH.concat(Dir["gems/omq-blake3zmq-*/lib"])
require "omq/blake3zmq/protocol"
include OMQ::Blake3ZMQ
a, b = Array.new(2) { Crypto::PrivateKey.generate }
abort unless a.diffie_hellman(b.public_key) == b.diffie_hellman(a.public_key)
print OMQ::Blake3ZMQ::VERSION
"""
RUBY_EXAMPLES = """
require "chacha20blake3"
require ARGV[0]
include PageHelper
examples = program(ARGV[1])
abort "no examples" unless examples.include?("documented(")
Dir.mktmpdir { |empty| Dir.chdir(empty) { eval(CHECKS + examples, binding, "README.md") } }
puts ChaCha20Blake3::VERSION, $LOADED_FEATURES.grep(/chacha20blake3[.](so|bundle)$/)
"""
PYTHON_EXAMPLES = """
import contextlib, sys, tempfile
import chacha20blake3, rencrypt
sys.path.append(sys.argv[1])
from support import check_examples
with tempfile.TemporaryDirectory() as empty, contextlib.chdir(empty):
    check_examples(sys.argv[2])
print(chacha20blake3.VERSION, chacha20blake3.__file__, sep="\\n")
"""
# musl gives a thread 128 KiB of stack. The counter of forks is what stops a child reusing nonces.
THREADS_AND_FORKS = """
import io, os, sys, threading, chacha20blake3 as c
key, text, results = c.generate_key(), bytes(1 << 20), []

def work():
    for algorithm in "chacha20-blake3", "aes-256-gcm-siv", "aegis-256x4":
        cipher = c.Cipher(key, algorithm=algorithm)
        results.append(cipher.open(cipher.seal(text)) == text)

threading.stack_size(128 << 10)
(thread := threading.Thread(target=work)).start()
thread.join()
writer = c.open(io.BytesIO(), "wb", key=key)
if (child := os.fork()) == 0:
    work()
    try:
        writer.write(b"text")
    except RuntimeError:
        os._exit(0 if results == [True] * 6 else 2)
    os._exit(1)
writer.close()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def check_ruby(ruby, *options):
    output = ruby.run(*options, "-e", RUBY_EXAMPLES, ROOT / "ruby/test/page_helper.rb", README)
    version, extension = output.splitlines()[-2:]
    assert version == VERSION
    assert extension.startswith(str(ruby.directory))


def check_python(python):
    version, path = python.run("-c", PYTHON_EXAMPLES, ROOT / "python/tests", README).splitlines()
    assert version == VERSION
    assert path.startswith(str(python.directory))


def tracked(*paths):
    return set(ask("git", "ls-files", "--", *paths).splitlines())


def test_the_precompiled_gem(gem):
    check_ruby(gem)


@pytest.mark.skipif(
    "-linux-" not in HOST or "3.3" not in RUBIES, reason="needs the Linux gem for 3.3"
)
def test_the_precompiled_gem_on_the_oldest_system(tmp_path):
    """conda-forge's Ruby 3.3 is itself built for our oldest glibc."""
    ruby = install_gems(
        tmp_path, "3.3", without_tools(tmp_path), package("chacha20blake3", "-*.gem")
    )
    program = Path(ask("scripts/conda-env", "ruby3.3", "ruby=3.3"), "bin/ruby")
    ruby.program = System(HOST, old_cpu=True, old_glibc=True).launcher(program, tmp_path / "ruby")
    check_ruby(ruby)


def test_the_source_gem(tmp_path):
    gem = package("chacha20blake3", ".gem")
    check_ruby(install_gems(tmp_path, RUBIES[0], BUILDING, gem))


def test_the_gem_from_git(tmp_path):
    source = f'git: "{ROOT.as_uri()}", ref: "{ask("git", "rev-parse", "HEAD")}"'
    (tmp_path / "Gemfile").write_text(f'gem "chacha20blake3", {source}\n')
    ruby = Install(tmp_path, find_ruby(RUBIES[0]), BUILDING | {"GEM_HOME": str(tmp_path)})
    ruby.run("-e", 'load Gem.activate_bin_path("bundler", "bundle")', "install")
    check_ruby(ruby, "-rbundler/setup")


def test_the_zmq_gem(tmp_path):
    gems = package("chacha20blake3", "-*.gem"), package("omq-blake3zmq", ".gem")
    env = without_tools(tmp_path)
    ruby = install_gems(tmp_path, RUBIES[-1], env, "--ignore-dependencies", *gems)
    assert ruby.run("-e", KEY_EXCHANGE) == VERSION


@pytest.mark.parametrize("ending", [".gem", "-*.gem"])
def test_the_gems_have_every_file(ending):
    listing = "-rrubygems/package", "-e", "puts Gem::Package.new(ARGV[0]).contents"
    files = run(find_ruby(RUBIES[0]), *listing, package("chacha20blake3", ending), cwd=ROOT)
    wanted = tracked("ruby/lib", "ruby/sig", ":!ruby/sig/_private")
    assert "ruby/lib/chacha20blake3/active_record.rb" in wanted
    assert wanted - set(files.splitlines()) == set()


@pytest.mark.parametrize("system", SYSTEMS, ids=str)
def test_the_wheel(system, wheel, tmp_path):
    python = wheel
    if system != System(HOST):
        path = package("chacha20blake3", f"-*{system.wheel_platform}*.whl")
        options = "--no-deps", "--target", "site", "--platform", system.wheel_platform
        run(sys.executable, "-m", "pip", "install", *options, path, cwd=tmp_path)
        env = without_tools(tmp_path) | {"PYTHONPATH": str(tmp_path / "site")}
        python = Install(tmp_path, system.python(tmp_path / "python"), env)
    check_python(python)
    python.run("-c", THREADS_AND_FORKS)
    # Every algorithm gives the same bytes on every system. The first word names the backend.
    sweep = ROOT / "assure/workload.py", "sweep"
    assert python.run(*sweep).split()[1] == wheel.run(*sweep).split()[1]


def test_the_python_package_from_git(tmp_path):
    url = f"git+{ROOT.as_uri()}@{ask('git', 'rev-parse', 'HEAD')}"
    check_python(install_python(tmp_path, BUILDING, url))


def test_the_sdist(tmp_path):
    """After the test above, since its files have old dates and cargo would trust an older build."""
    check_python(install_python(tmp_path, BUILDING, package("chacha20blake3", ".tar.gz")))


def test_the_python_packages_have_every_file():
    wanted = tracked("python/chacha20blake3", "python/rencrypt")
    assert "python/chacha20blake3/django/management/commands/reseal.py" in wanted
    sdist = package("chacha20blake3", ".tar.gz")
    with tarfile.open(sdist) as archive:
        assert wanted - {name.partition("/")[2] for name in archive.getnames()} == set()
    for path in sdist.parent.glob(f"*-{VERSION}-*.whl"):
        with zipfile.ZipFile(path) as archive:
            assert wanted - {f"python/{name}" for name in archive.namelist()} == set()


@pytest.mark.parametrize("system", SYSTEMS, ids=str)
def test_the_command(system, tmp_path):
    """The command's own tests of its documentation, on the packaged program."""
    program = system.launcher(unpack_command(tmp_path, system.target), tmp_path / "bin/ccb3")
    test = "cargo", "test", "--release", "--locked", "-p", "ccb3", "--test", "cli"
    run(*test, "documentation::", cwd=ROOT, env=ENV | {"CCB3_UNDER_TEST": str(program)})
    assert program.with_suffix(".ran").exists()
    assert run(program, "--version", cwd=tmp_path) == f"ccb3 {VERSION}\n"


def test_the_crate(tmp_path):
    """Its examples are those of its documentation."""
    run("tar", "-xmf", package("chacha20blake3", ".crate"), "--strip-components=1", cwd=tmp_path)
    assert (tmp_path / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    # The workspace's profile, so that the dependencies are not built again.
    profile = "--release", "--config", "profile.release.codegen-units=1"
    output = run("cargo", "test", "--locked", "--doc", *profile, cwd=tmp_path, env=BUILDING)
    assert re.search(r"ok\. [1-9]\d* passed", output)
