"""Times rivals in alternation, so that a noisy moment costs them all alike.

The records that it prints are for bench/report.py.
"""

import json
import math
import timeit
from collections.abc import Callable, Mapping

import chacha20blake3

# Does its work that many times, and returns the seconds taken.
Timer = Callable[[int], float]

SLICE_SECONDS = 0.01
ROUNDS = 5
# For work that takes many slices to do once.
LONG_SECONDS, LONG_ROUNDS = 0.1, 2


def statement(code: str, **names: object) -> Timer:
    """Compiles `code` into the loop, so that no call of ours is timed along with it."""
    return timeit.Timer(code, globals=names).timeit


def prepared(prepare: Callable[[], object], work: Callable[[], object]) -> Timer:
    """For `work` that uses up its input, which `prepare` makes again off the clock."""
    return lambda count: sum(timeit.repeat(work, prepare, number=1, repeat=count))


def on_one_thread(timer: Timer) -> Timer:
    def limited(count: int) -> float:
        before = chacha20blake3.threads()
        chacha20blake3.set_threads(1)
        try:
            return timer(count)
        finally:
            chacha20blake3.set_threads(before)

    return limited


def calibrate(timer: Timer) -> tuple[int, float]:
    """How many calls fill a slice, and the seconds that one took."""
    count = 1
    while (seconds := timer(count)) < SLICE_SECONDS / 10:
        count *= 8
    return math.ceil(count * SLICE_SECONDS / seconds), seconds / count


def record(table: str, size: int, timers: Mapping[str, Timer], row: str | None = None) -> None:
    """Prints each timer's best seconds a call. A named `row` is shown as a time, not a rate."""
    trials = {name: calibrate(timer) for name, timer in timers.items()}
    best = {name: seconds for name, (_, seconds) in trials.items()}
    for _ in range(LONG_ROUNDS if max(best.values()) > LONG_SECONDS else ROUNDS):
        for name, (count, _) in trials.items():
            best[name] = min(best[name], timers[name](count) / count)
    label = {"row": row} if row else {"bytes": size}
    print(json.dumps({"table": table, **label, "seconds": best}), flush=True)


def note(text: str) -> None:
    print(json.dumps({"note": text}), flush=True)
