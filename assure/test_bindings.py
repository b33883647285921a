"""The installed gem, wheel and command: on an old CPU, under valgrind, and over a million calls."""

import random
import shutil
from pathlib import Path
from xml.etree import ElementTree

ALGORITHMS = ["chacha20-blake3", "chacha20-poly1305", "xchacha20-poly1305"]
ALGORITHMS += ["aes-256-gcm", "aes-128-gcm", "aes-256-gcm-siv"]
ALGORITHMS += ["aegis-256x4", "aegis-128x4", "aegis-256"]
RUBY, PYTHON = (Path(__file__).with_name(name) for name in ("workload.rb", "workload.py"))
# It has no AVX, AES or carry-less multiplication, and qemu kills a process that uses them.
NEHALEM = shutil.which("qemu-x86_64"), "-cpu", "Nehalem"
# The smallest leak, one block of glibc's for each call, would be 30 MiB.
GROWTH_KIB = 8 << 10


def check_old_cpu(install, workload):
    _, digest = install.run(workload, "sweep").split()
    assert install.run(workload, "sweep", under=NEHALEM).split() == ["portable", digest]


def is_ours(error):
    """Interpreters branch on unwritten memory by design, as when Ruby's GC scans the stack."""
    objects = [Path(frame.findtext("obj", "")) for frame in error.find("stack")]
    # Valgrind's own memcpy and the like stand in front of their callers.
    objects = [path for path in objects if not path.name.startswith("vgpreload")]
    kind = error.findtext("kind")
    if kind == "SyscallParam":
        return error.findtext("what").startswith("Syscall param write(buf)")
    suspects = objects[:1] if kind.startswith("Uninit") else objects
    return any("chacha20blake3" in path.parts for path in suspects)


def check_valgrind(install, workload, *extra_options, **env):
    log = install.directory / "valgrind.xml"
    options = "--error-limit=no", "--num-callers=50", "--show-leak-kinds=none", "--xml=yes"
    valgrind = shutil.which("valgrind"), *options, *extra_options, f"--xml-file={log}"
    install.run(workload, "sweep", under=valgrind, PYTHONMALLOC="malloc", **env)
    errors = filter(is_ours, ElementTree.parse(log).iter("error"))
    assert not [error.findtext("what") for error in errors], f"the stack traces are in {log}"


def check_flat_memory(install, workload):
    before, after = map(int, install.run(workload, "repeat").split())
    print(f"{before} KiB, then {after}")
    assert after - before < GROWTH_KIB


def test_the_gem_on_an_old_cpu(gem):
    check_old_cpu(gem, RUBY)


def test_the_wheel_on_an_old_cpu(wheel):
    check_old_cpu(wheel, PYTHON)


def test_the_command_on_an_old_cpu(ccb3):
    """Each CPU opens what the other wrote."""
    text = random.Random(0).randbytes(1_000_001)
    (ccb3.directory / "text").write_bytes(text)
    (ccb3.directory / "passphrase").write_text("plinth gravel oboe")
    recipient = ccb3.run("keygen", "--identity", "-o", "id", under=NEHALEM).strip()
    passphrase = ["--passphrase-file", "passphrase"]
    cases = [(["--algorithm", name, "-r", recipient], ["-i", "id"]) for name in ALGORITHMS]
    for lock, unlock in [*cases, (passphrase, passphrase)]:
        for writer, reader in (NEHALEM, ()), ((), NEHALEM):
            ccb3.run("encrypt", *lock, "-fo", "sealed", "text", under=writer)
            ccb3.run("decrypt", *unlock, "-o", "opened", "sealed", under=reader)
            assert (ccb3.directory / "opened").read_bytes() == text
            (ccb3.directory / "opened").unlink()


def test_the_gem_under_valgrind(gem):
    """After the GC has scanned the stack, valgrind can take new objects' addresses for unwritten.
    So one run looks for bad accesses, and one without the GC for unwritten memory too."""
    check_valgrind(gem, RUBY, "--undef-value-errors=no")
    check_valgrind(gem, RUBY, WITHOUT_GC="1", RUBYOPT="--disable-gems")


def test_the_wheel_under_valgrind(wheel):
    check_valgrind(wheel, PYTHON)


def test_the_gem_has_flat_memory(gem):
    check_flat_memory(gem, RUBY)


def test_the_wheel_has_flat_memory(wheel):
    check_flat_memory(wheel, PYTHON)
