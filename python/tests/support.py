import doctest
import io
import random
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import chacha20blake3

ROOT = Path(__file__).parents[2]
# What age and ssh-keygen wrote. The passphrase of those that have one is "correct horse".
AGE_SAMPLES = ROOT / "crates/core/tests/samples/age"

# The lengths of key, nonce and tag.
ALGORITHMS = {
    "chacha20-blake3": (32, 24, 32),
    "chacha20-poly1305": (32, 12, 16),
    "xchacha20-poly1305": (32, 24, 16),
    "aes-256-gcm": (32, 12, 16),
    "aes-128-gcm": (16, 12, 16),
    "aes-256-gcm-siv": (32, 12, 16),
    "aegis-256x4": (32, 32, 32),
    "aegis-128x4": (16, 16, 32),
    "aegis-256": (32, 32, 32),
}
AEGIS = ["aegis-256x4", "aegis-128x4", "aegis-256"]
SEALING = ["chacha20-blake3", "xchacha20-poly1305", "aes-256-gcm-siv", *AEGIS]

# Around a block, a BLAKE3 chunk, letting go of the GIL, and sharing between threads.
SIZES = [0, 1, 63, 64, 65, 1023, 1025, 65_535, 65_536, 300_001]


def noise(size, seed=0):
    return random.Random(f"{size} {seed}").randbytes(size)


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def opened(file, mode="rb", **options):
    return chacha20blake3.open(file, mode, key=noise(32), **options)


def sealed(data):
    with opened(sink := io.BytesIO(), "wb") as file:
        file.write(data)
    return sink.getvalue()


def plaintext(file):
    with opened(file) as reader:
        return reader.read()


def run_example(name, *arguments):
    return subprocess.check_output(
        [sys.executable, ROOT / "examples" / name, *arguments], text=True
    )


def check_examples(page, *, pandas=False, **names):
    """Runs a page's examples, which can use `names`, and returns what they define.

    One after the line `<!-- needs: pandas -->` runs only if the caller says that it has pandas.
    """
    text = (ROOT / "docs" / page).read_text("utf-8")
    found = re.findall(r"(<!-- needs: pandas -->\n)?```pycon\n(.*?)```", text, re.S)
    blocks = [block for needs_pandas, block in found if pandas or not needs_pandas]
    test = doctest.DocTestParser().get_doctest("\n".join(blocks), names, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test, clear_globs=False)
    assert attempted
    assert not failed
    return test.globs


def run_script(script, *arguments):
    """Runs a new Python, which has the package as `ccb3` and a key as `KEY`."""
    prelude = f"import chacha20blake3 as ccb3, sys\nKEY = {noise(32)!r}\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)
