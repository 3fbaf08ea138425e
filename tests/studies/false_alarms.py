"""Count the alarms that healthy sources raise, each run against a baseline of its own.

python -m tests.studies.false_alarms [--samples 2e10] [--budget 1e16] [--seed 0]
"""

import argparse
import itertools
import sys
from collections import Counter

import numpy as np

from ordwatch import Monitor, Settings
from tests.support.hardware import Source

# Name: colour, outputs taken in turn, whether it drifts, profile.
SOURCES = {
    "White": ("white", ["u8", "i16", "f32"], False, "raw"),
    "Band-limited": ("band-limited", ["u8", "i16 left-aligned", "f64"], False, "raw"),
    "Flicker, α=1": ("flicker", ["f32", "f64"], False, "raw"),
    "Coarsely quantised (σ of 2 and 0.5 codes)": ("white", ["coarse", "very coarse"], False, "raw"),
    "Biased bits (60% and 90% ones)": ("white", ["bits 60%", "bits 90%"], False, "raw"),
    "Uniform bytes": (None, [None], False, "raw"),
    "Uniform bytes, as `conditioned`": (None, [None], False, "conditioned"),
    "Drifting, white": ("white", ["u8", "f32", "very coarse", "bits 60%", "uniform"], True, "raw"),
    "Drifting, band-limited": ("band-limited", ["u8", "i16", "coarse", "bits 90%"], True, "raw"),
}
BASELINES = (1 << 20, 50_000, 1 << 20, 1 << 17, 1 << 20, 1 << 22, 1 << 20)
PIECE = 1 << 18


def run(name, number, length, budget, seed):
    """Return the alarms of one source, in `length` samples past its baseline."""
    colour, outputs, drifts, profile = SOURCES[name]
    output = outputs[number % len(outputs)]
    rng = np.random.default_rng(seed)
    if colour:
        # From a drift that the baseline sees whole, to one that it sees only an extreme of.
        period = 2 ** rng.uniform(19, np.log2(length)) if drifts else None
        read = Source(rng.integers(1 << 62), colour, output, period).read
    else:

        def read(n):
            return np.frombuffer(rng.bytes(n), np.uint8)

    learn = BASELINES[number % len(BASELINES)]
    monitor = Monitor(
        Settings(profile=profile, baseline_samples=learn, samples_per_false_alarm=budget),
        forecasts=False,
    )
    alarms = []
    for size in itertools.chain([learn], itertools.repeat(PIECE, length // PIECE)):
        alarms += monitor.feed(read(size)).alarms
    for alarm in alarms:
        print(f"{name}, {output}, baseline {learn}: {alarm}", file=sys.stderr)
    return alarms, monitor.snapshot().health.samples_judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=2e10)
    parser.add_argument("--budget", type=float, default=Settings().samples_per_false_alarm)
    parser.add_argument("--baselines", type=int, default=42, help="for each source")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    pieces = np.ceil(arguments.samples / len(SOURCES) / arguments.baselines / PIECE)
    print("| Source | Runs | Samples judged | Alarms | The budget allows |\n|---|--:|--:|--:|--:|")
    total = Counter()
    for index, name in enumerate(SOURCES):
        counts = Counter(runs=arguments.baselines)
        for number in range(arguments.baselines):
            seed = [arguments.seed, index, number]
            alarms, judged = run(name, number, int(pieces) * PIECE, arguments.budget, seed)
            counts.update(judged=judged, alarms=len(alarms))
        total += counts
        print(row(name, counts, arguments.budget), flush=True)
    print(row("All", total, arguments.budget))


def row(name, counts, budget):
    return (
        f"| {name} | {counts['runs']} | {counts['judged']:.3g} | {counts['alarms']} "
        f"| {counts['judged'] / budget:.3g} |"
    )


if __name__ == "__main__":
    main()
