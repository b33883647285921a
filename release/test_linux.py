"""What the Linux binaries need of a system, and which instructions they can use."""

import os
import re
import zipfile
from pathlib import Path

import pytest

from packages import RUBIES, find_ruby, package, run, unpack_command
from systems import GLIBC, HOST, LINUX_TARGETS, ROOT, System, ask

pytestmark = pytest.mark.skipif("-linux-" not in HOST, reason="only Linux builds these packages")

GLIBC_ITSELF = re.compile(r"lib(c|m|dl|pthread|rt|util)\.so\.\d|ld-linux-.*")


def libraries(path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", path, cwd=ROOT))


def check_glibc(path):
    assert all(GLIBC_ITSELF.fullmatch(name) for name in libraries(path)), libraries(path)
    needs = re.findall(r"GLIBC_(\S+)", run("readelf", "--version-info", "-W", path, cwd=ROOT))
    newest = max(tuple(map(int, version.rstrip(")").split("."))) for version in needs)
    assert newest <= tuple(map(int, GLIBC.split(".")))


@pytest.mark.parametrize("target", LINUX_TARGETS)
def test_the_command_and_the_wheel_need_only_an_old_c_library(target, tmp_path):
    system, command = System(target), unpack_command(tmp_path, target)
    with zipfile.ZipFile(package("chacha20blake3", f"-*{system.wheel_platform}*.whl")) as wheel:
        (extension,) = (wheel.extract(name, tmp_path) for name in wheel.namelist() if ".so" in name)
    if system.is_musl:
        assert libraries(command) == []
        assert "INTERP" not in run("readelf", "--segments", command, cwd=ROOT)
        assert libraries(extension) == ["libc.so"]
    else:
        check_glibc(command)
        check_glibc(extension)


def test_the_gem_needs_only_an_old_glibc(gem):
    extensions = list(gem.directory.glob("gems/chacha20blake3-*/**/*.so"))
    assert len(extensions) == len(RUBIES)
    for extension in extensions:
        check_glibc(extension)


def test_rubygems_does_not_choose_the_gem_for_musl():
    cpu = System(HOST).cpu
    script = f"""
        spec = Gem::Package.new(ARGV[0]).spec
        hosts = ["", "-gnu", "-musl"].map {{ Gem::Platform.new("{cpu}-linux" + _1) }}
        p hosts.map {{ spec.platform === _1 }}
        p %w[3.3.21 3.3.22].map {{ spec.required_rubygems_version === Gem::Version.new(_1) }}
    """
    gem = package("chacha20blake3", f"-{cpu}-linux-gnu.gem")
    output = run(find_ruby(RUBIES[-1]), "-rrubygems/package", "-e", script, gem, cwd=ROOT)
    assert output == "[true, true, false]\n[false, true]\n"


@pytest.mark.parametrize("target", LINUX_TARGETS)
def test_aegis_has_its_fastest_code(target):
    """libaegis leaves out, without a word, the code that its compiler seems unable to build."""
    objdump, instructions = "objdump", [r"vaesenc +.*%zmm", r"vaesenc +.*%ymm", r"aesenc +.*%xmm"]
    if System(target).cpu == "aarch64":
        ask("scripts/setup", "aarch64")
        objdump, instructions = "aarch64-linux-gnu-objdump", [r"\taese\t"]
    build = Path(os.environ["CARGO_TARGET_DIR"])
    archives = list(build.glob(f"dist/*/{target}/release/build/aegis-*/out/libaegis.a"))
    assert archives
    for archive in archives:
        code = run(objdump, "--disassemble", "--no-show-raw-insn", archive, cwd=ROOT)
        assert [pattern for pattern in instructions if not re.search(pattern, code)] == []
