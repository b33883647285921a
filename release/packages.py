"""A pytest plugin that installs the packages of `make dist` outside the checkout."""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from systems import HOST, ROOT

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
RUBIES = os.environ["DIST_RUBIES"].split()

# What leads back to the checkout, or to the environment that runs the tests.
INHERITED = ("BUNDLE", "GEM_", "MAKE", "PYTHON", "RUBY", "VIRTUAL_ENV")
ENV = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
BUILDING = ENV | {"RUSTC_WORKSPACE_WRAPPER": str(ROOT / "scripts/unoptimised")}


@dataclass
class Install:
    """A directory with a package in it, and the program that runs that package."""

    directory: Path
    program: Path
    env: dict

    def run(self, *arguments, under=(), **env):
        return run(*under, self.program, *arguments, cwd=self.directory, env=self.env | env)


def run(*command, cwd, env=ENV):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def package(name, ending):
    (path,) = Path(os.environ["PKG"]).glob(f"{name}-{VERSION}{ending}")
    return path


def without_tools(directory):
    """An environment in which no cargo, compiler or make can be found."""
    return {"PATH": str(directory), "HOME": str(directory), "LANG": "C.UTF-8"}


def find_ruby(version):
    return Path(run("release/with-ruby", version, "ruby", "-e", "print RbConfig.ruby", cwd=ROOT))


def install_gems(directory, version, env, *gems):
    env = env | {"GEM_HOME": str(directory), "GEM_PATH": str(directory)}
    ruby = Install(directory, find_ruby(version), env)
    gem = "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)"
    ruby.run(*gem, "install", "--local", "--no-document", "--install-dir", directory, *gems)
    return ruby


def unpack_command(directory, target):
    run("tar", "-xf", package("ccb3", f"-{target}.tar.gz"), cwd=directory)
    return directory / "ccb3"


def install_python(directory, env, *what):
    run(sys.executable, "-m", "venv", directory, cwd=directory)
    python = Install(directory, directory / "bin/python", env)
    python.run("-m", "pip", "install", "--no-cache-dir", *what)
    return python


@pytest.fixture(scope="session", params=RUBIES)
def gem(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("gem")
    path = package("chacha20blake3", "-*.gem")
    # Debian 12's RubyGems is older than the gem asks for, and its users are told to do this.
    is_old = 'print Gem.rubygems_version < Gem::Version.new("3.3.22")'
    force = ["--force"] if run(find_ruby(request.param), "-e", is_old, cwd=ROOT) == "true" else []
    return install_gems(directory, request.param, without_tools(directory), *force, path)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    # pip picks the wheel for this machine.
    what = "--no-index", "--only-binary=:all:", "--find-links", os.environ["PKG"]
    return install_python(directory, without_tools(directory), *what, f"chacha20blake3=={VERSION}")


@pytest.fixture(scope="session")
def ccb3(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ccb3")
    return Install(directory, unpack_command(directory, HOST), without_tools(directory))
