"""Times loading each library in a fresh interpreter, and prints records for bench/report.py.

python bench/load.py RUBY [OPTION...]
"""

import json
import os
import subprocess
import sys
import tempfile

ROUNDS = 7
PYTHON = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
RUBY = """now = -> {{ Process.clock_gettime(Process::CLOCK_MONOTONIC) }}
started = now.call; require "{}"; print now.call - started"""


def row(label: str, command: list[str], script: str, ours: str, peer: str) -> None:
    def seconds(library: str) -> float:
        return float(subprocess.check_output([*command, script.format(library)]))

    laps = [(seconds(ours), seconds(peer)) for _ in range(ROUNDS)]
    best = dict(zip(("Ours", "Peer"), map(min, zip(*laps, strict=True)), strict=True))
    print(json.dumps({"table": "Loading the library", "row": label, "seconds": best}), flush=True)


def main() -> None:
    ruby, python = [*sys.argv[1:], "-e"], [sys.executable, "-c"]
    aead = "cryptography.hazmat.primitives.ciphers.aead"
    row("Ruby, beside `openssl`", ruby, RUBY, "chacha20blake3", "openssl")
    row("Python, beside `cryptography`", python, PYTHON, "chacha20blake3", aead)
    row("Python's `rencrypt`, beside `cryptography`", python, PYTHON, "rencrypt", aead)


if __name__ == "__main__":
    # An installed package has its bytecode, and a checkout may not.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
        main()
