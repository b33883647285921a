"""The systems that stand in, on this machine, for those where the packages will run."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
TARGETS = os.environ["DIST_TARGETS"].split()
GLIBC = "2.17"
# Nehalem has neither AVX nor AES instructions, and qemu kills a process that uses them.
OLDEST_CPU = {"x86_64": "Nehalem", "aarch64": "cortex-a53"}
CONDA_PLATFORM = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


def ask(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


HOST = ask("rustc", "--print", "host-tuple")


@dataclass(frozen=True)
class System:
    """This machine, unless it has an emulated old CPU or an old glibc."""

    target: str
    old_cpu: bool = False
    old_glibc: bool = False

    def __str__(self) -> str:
        return self.target + "-old-cpu" * self.old_cpu + "-old-glibc" * self.old_glibc

    @property
    def cpu(self) -> str:
        return self.target.split("-")[0]

    @property
    def is_musl(self) -> bool:
        return self.target.endswith("-musl")

    @property
    def wheel_platform(self) -> str:
        libc = "musllinux_1_2" if self.is_musl else f"manylinux_{GLIBC.replace('.', '_')}"
        return f"{libc}_{self.cpu}"

    def conda(self, glibc: str) -> Path:
        platform = CONDA_PLATFORM[self.cpu]
        packages = "--platform", platform, f"sysroot_{platform}={glibc}", "python=3.11"
        return Path(ask("scripts/conda-env", f"glibc-{glibc}-{self.cpu}", *packages))

    def python(self, path: Path) -> Path:
        """Writes a script at `path` that runs a Python on this system."""
        if self.is_musl:
            return self.launcher(Path(ask("release/musl-python")), path)
        # On glibc 2.17, conda-forge's x86-64 Python crashes in `setvbuf` before it runs any code.
        glibc = "2.28" if self.cpu == "x86_64" else GLIBC
        return self.launcher(self.conda(glibc) / "bin/python", path, glibc)

    def launcher(self, program: Path, path: Path, glibc: str = GLIBC) -> Path:
        """Writes a script at `path` that runs `program` on this system, and notes that it ran."""
        command: list[object] = []
        if self.old_cpu:
            ask("scripts/setup", "qemu")
            command += shutil.which(f"qemu-{self.cpu}"), "-cpu", OLDEST_CPU[self.cpu]
        if self.old_glibc:
            (loader,) = self.conda(glibc).glob(f"*/sysroot/lib64/ld-{glibc}.so")
            command += loader, "--library-path", loader.parent
        words = shlex.join(map(str, [*command, program]))
        path.parent.mkdir(exist_ok=True)
        # QEMU can hang after a fork while another thread holds the lock of GLib's allocator.
        path.write_text(f'#!/bin/sh\n: >"$0.ran"\nG_SLICE=always-malloc exec {words} "$@"\n')
        path.chmod(0o755)
        return path


LINUX_TARGETS = [target for target in TARGETS if "-linux-" in target]
NATIVE_TARGETS = [target for target in TARGETS if System(target).cpu == System(HOST).cpu]
SYSTEMS = [System(target) for target in NATIVE_TARGETS]
SYSTEMS += [System(target, old_cpu=True) for target in LINUX_TARGETS if target in NATIVE_TARGETS]
SYSTEMS += [
    System(target, old_cpu=target not in NATIVE_TARGETS, old_glibc=True)
    for target in LINUX_TARGETS
    if not System(target).is_musl
]
