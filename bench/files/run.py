"""Times `ccb3` on files in tmpfs, as whole processes, and prints records for bench/report.py.

    run.py peers CCB3 AGE_DIRECTORY     1 GiB beside age and cp, 1 KiB beside age, and peak memory
    run.py age CCB3 AGE_DIRECTORY       age's format beside age: 1 GiB, armor, and post-quantum keys
    run.py tree CCB3 AGE_DIRECTORY      1,000 small files beside shell loops, best run on a disk
    run.py sweep CCB3                   random sizes, odd AAD, each backend, and two at once
    run.py scaling CCB3                 1 to 10 GiB, which needs 20 GiB free

BENCH_DIR replaces /dev/shm.
"""

import filecmp
import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

GIB = 1 << 30
Commands = dict[str, list[str]]


def emit(**record: object) -> None:
    print(json.dumps(record), flush=True)


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def need_room(size: int) -> None:
    if shutil.disk_usage(".").free < size:
        sys.exit(f"{Path.cwd().parent} needs {size / GIB:.0f} GiB free; set BENCH_DIR")


def write_plain(size: int) -> None:
    block = os.urandom(min(size, 1 << 20))
    with Path("plain").open("wb") as file:
        file.writelines(block[: size - at] for at in range(0, size, len(block)))


def seconds(command: list[str]) -> float:
    """Every command writes `out`. Freeing the previous one is not part of the time."""
    Path("out").unlink(missing_ok=True)
    start = time.perf_counter()
    # Captured, since age warns on every use of an X25519 key.
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    elapsed = time.perf_counter() - start
    if result.returncode:
        sys.exit(f"{command[0]} failed: {result.stderr}")
    return elapsed


def peak_mib(command: list[str]) -> str:
    """Asks GNU time, since a child of this process would start from Python's own peak."""
    seconds(["time", "--format=%M", "--output=peak", *command])
    return f"{int(Path('peak').read_text()) / 1024:.1f} MiB"


def race(commands: Commands, rounds: int) -> dict[str, float]:
    """The best time of each command, run in alternation.

    A virtual machine gives idle pages back to its host. A lap that needs those pages again takes
    several times as long, and that happens too often for a median to hide it.
    """
    laps = [{name: seconds(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(lap[name] for lap in laps) for name in commands}


def peers(ccb3: str, age_directory: str) -> None:
    need_room(5 * GIB + (4 << 20))
    age, age_keygen = f"{age_directory}/age", f"{age_directory}/age-keygen"
    # By default age makes a post-quantum key, which is more work than ours.
    subprocess.run([age_keygen, "-pq=false", "-o", "age.id"], check=True, capture_output=True)
    our_recipient = output(ccb3, "keygen", "--identity", "-o", "ccb3.id")
    emit(note=f"age {output(age, '--version')}.")
    ours = [ccb3, "encrypt", "-r", our_recipient, "-o", "out", "plain"]
    encrypt = {
        "default": ours,
        "aegis-256x4": [*ours, "--algorithm", "aegis-256x4"],
        "age": [age, "-r", output(age_keygen, "-y", "age.id"), "-o", "out", "plain"],
    }
    decrypt = {name: [ccb3, "decrypt", "-i", "ccb3.id", "-o", "out", name] for name in encrypt}
    decrypt["age"] = [age, "-d", "-i", "age.id", "-o", "out", "age"]

    large = "A 1 GiB file in tmpfs"
    for size in 1024, GIB:
        write_plain(size)
        for name in encrypt:
            encrypt_peak = peak_mib(encrypt[name])
            Path("out").replace(name)
            decrypt_peak = peak_mib(decrypt[name])
            filecmp.clear_cache()
            if not filecmp.cmp("plain", "out", shallow=False):
                sys.exit(f"{name} did not give the plaintext back")
            if size == GIB:
                label = name if name == "age" else f"Ours, {name}"
                peaks = f"{encrypt_peak} to encrypt and {decrypt_peak} to decrypt"
                emit(table=large, note=f"{label}: the peak memory is {peaks}.")
        for verb, commands in ("encrypt", encrypt), ("decrypt", decrypt):
            if size == GIB:
                times = race(commands | {"cp": ["cp", "--reflink=never", "plain", "out"]}, 5)
                for name in "default", "aegis-256x4":
                    cells = {"Ours": times[name], "age": times["age"], "cp": times["cp"]}
                    row = f"{verb}, {name}"
                    emit(table=large, row=row, bytes=size, seconds=cells)
            else:
                times = race({"Ours": commands["default"], "age": commands["age"]}, 101)
                emit(table="A 1 KiB file in tmpfs", row=verb, seconds=times)


def in_age_format(ccb3: str, age_directory: str) -> None:
    need_room(4 * GIB)
    age, age_keygen = f"{age_directory}/age", f"{age_directory}/age-keygen"
    for key, option in ("x25519", "-pq=false"), ("pq", "-pq"):
        subprocess.run([age_keygen, option, "-o", key], check=True, capture_output=True)
        output(age_keygen, "-y", "-o", f"{key}.pub", key)
    emit(note=f"age {output(age, '--version')}.")

    for table, suffix, size, key, options, rounds in (
        ("A 1 KiB age file for a post-quantum recipient", "", 1024, "pq", [], 101),
        ("Large age files in tmpfs", ", 1 GiB", GIB, "x25519", [], 7),
        ("Large age files in tmpfs", ", 256 MiB with armor", GIB // 4, "x25519", ["-a"], 3),
    ):
        write_plain(size)
        lock = [*options, "-R", f"{key}.pub", "-o", "out", "plain"]
        unlock = ["-i", key, "-o", "out", "sealed"]
        encrypt = {"Ours": [ccb3, "encrypt", "--format", "age", *lock], "age": [age, *lock]}
        decrypt = {"Ours": [ccb3, "decrypt", *unlock], "age": [age, "-d", *unlock]}
        # Each opens the file of the other.
        encrypt_peak, decrypt_peak = {}, {}
        for writer, reader in ("Ours", "age"), ("age", "Ours"):
            encrypt_peak[writer] = peak_mib(encrypt[writer])
            Path("out").replace("sealed")
            decrypt_peak[reader] = peak_mib(decrypt[reader])
            subprocess.run(["cmp", "plain", "out"], check=True)
        if size == GIB:
            for name in encrypt:
                peaks = f"{encrypt_peak[name]} to encrypt and {decrypt_peak[name]} to decrypt"
                emit(table=table, note=f"{name}: the peak memory is {peaks}.")
        for verb, commands in ("encrypt", encrypt), ("decrypt", decrypt):
            times = race(commands, rounds)
            if size == 1024:
                emit(table=table, row=verb, seconds=times)
            else:
                emit(table=table, row=verb + suffix, bytes=size, seconds=times)


def tree(ccb3: str, age_directory: str) -> None:
    age, age_keygen = f"{age_directory}/age", f"{age_directory}/age-keygen"
    subprocess.run([age_keygen, "-pq=false", "-o", "age.id"], check=True, capture_output=True)
    ours = output(ccb3, "keygen", "--identity", "-o", "ccb3.id")
    theirs = output(age_keygen, "-y", "age.id")
    generator = random.Random(1)
    for number in range(1000):
        path = Path("plain", str(number // 100), str(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(generator.randbytes(generator.randrange(16 << 10)))

    loop = 'mkdir -p "$1"/{0..9}; cd "$2"; for f in */*; do "${@:3}" -o "../$1/$f" "$f"; done'
    rows = {
        "encrypt": ([ccb3, "encrypt", "-r", ours], [age, "-r", theirs]),
        "decrypt": (
            [ccb3, "decrypt", "-i", str(Path("ccb3.id").resolve())],
            [age, "-d", "-i", str(Path("age.id").resolve())],
        ),
    }
    sources = {"Ours": "plain", "age in a loop": "plain"}
    for row, (our_command, their_command) in rows.items():
        laps: dict[str, list[float]] = {name: [] for name in sources}
        for lap in range(3):
            to = {name: f"{row}-{lap}-{index}" for index, name in enumerate(sources)}
            commands = {
                "Ours": [*our_command, "--recursive", "-o", to["Ours"], sources["Ours"]],
                "age in a loop": [
                    *["bash", "-ec", loop, "loop", to["age in a loop"], sources["age in a loop"]],
                    *their_command,
                ],
            }
            for name, command in commands.items():
                os.sync()
                laps[name].append(seconds(command))
        sources = to
        times = {name: statistics.median(values) for name, values in laps.items()}
        emit(table="1,000 files of up to 16 KiB, on disk", row=row, seconds=times)
    subprocess.run(["diff", "-r", "plain", sources["Ours"]], check=True)


def sweep(ccb3: str) -> None:
    need_room(GIB)
    output(ccb3, "keygen", "-o", "key")
    generator = random.Random(1)
    for bits in 6, 17, 22, 26:
        size, aad = generator.randrange(1 << bits, 2 << bits), "a" * (generator.randrange(30) | 1)
        write_plain(size)
        options = ["-k", "key", "--aad", aad]
        encrypt = [ccb3, "encrypt", *options, "-o", "out", "plain"]
        seconds(encrypt)
        Path("out").replace("sealed")
        commands = {
            "Ours, encrypt": encrypt,
            "Ours, decrypt": [ccb3, "decrypt", *options, "-o", "out", "sealed"],
        }
        times = race(commands, 7)
        for backend in "avx512", "avx2", "neon", "portable":
            with mock.patch.dict(os.environ, CHACHA20BLAKE3_BACKEND=backend):
                Path("out").unlink(missing_ok=True)
                if subprocess.run(encrypt, capture_output=True).returncode == 0:
                    times |= race({f"Ours, `{backend}`": encrypt}, 7)
        times["Ours, two at once"] = statistics.median(two_at_once(encrypt) for _ in range(7))
        emit(table="`ccb3` in tmpfs, random sizes, odd AAD", row=f"{size:,} B", seconds=times)


def two_at_once(command: list[str]) -> float:
    """The seconds until both have finished. The second writes `other` in place of `out`."""
    commands = [command, ["other" if word == "out" else word for word in command]]
    for name in "out", "other":
        Path(name).unlink(missing_ok=True)
    start = time.perf_counter()
    children = list(map(subprocess.Popen, commands))
    if any(list(map(subprocess.Popen.wait, children))):
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start


def scaling(ccb3: str) -> None:
    need_room(20 * GIB + (20 << 20))
    output(ccb3, "keygen", "-o", "key")
    for gib in 1, 2, 5, 10:
        Path("out").unlink(missing_ok=True)
        write_plain(gib * GIB)
        times: dict[str, float] = {}
        peaks = []
        for verb in "encrypt", "decrypt":
            command = [ccb3, verb, "-k", "key", "-o", "out", "plain"]
            peaks.append(f"{verb} {peak_mib(command)}")
            times |= race({f"Ours, {verb}": command}, 3)
            Path("out").replace("plain")
        emit(note=f"{gib} GiB, peak memory: {', '.join(peaks)}")
        emit(table="Large files in tmpfs", bytes=gib * GIB, seconds=times)


def main() -> None:
    # Unwinding removes the files, which would otherwise hold gigabytes of memory.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    mode, *paths = sys.argv[1:]
    ccb3, *rest = (str(Path(path).resolve()) for path in paths)
    with tempfile.TemporaryDirectory(dir=os.environ.get("BENCH_DIR", "/dev/shm")) as directory:
        os.chdir(directory)
        if mode in ("peers", "age", "tree"):
            {"peers": peers, "age": in_age_format, "tree": tree}[mode](ccb3, *rest)
        else:
            {"sweep": sweep, "scaling": scaling}[mode](ccb3)


if __name__ == "__main__":
    main()
