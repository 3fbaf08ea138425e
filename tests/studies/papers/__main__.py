"""Draw every figure, or those NAMEd, in docs/figures, and print the results that go with them."""

import os
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from tests.studies.papers import forecasts, noisy, systems

STUDIES = {
    "2": systems.plane,
    "3": systems.quantifiers,
    "4": systems.lengths,
    "5": noisy.chaos,
    "6": noisy.sine_map,
    "7": noisy.sine_curves,
    "8": noisy.two_noises,
    "forecasts": forecasts.comparisons,
}

for name in sys.argv[1:] or STUDIES:
    print(f"\n## {STUDIES[name].__doc__}")
    for line in STUDIES[name]():
        print(line, flush=True)
