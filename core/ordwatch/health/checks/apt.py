"""SP 800-90B's adaptive proportion test: one value is too common for the source's entropy."""

from collections.abc import Iterable

import numpy as np

from ordwatch.health.check import Context, Latch, NotYet
from ordwatch.health.cutoffs import BINARY_WINDOW, WINDOW, apt_cutoff, first_value_counts
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Alarm, Event


class AdaptiveProportion:
    name = "apt"

    def __init__(self, context: Context) -> None:
        if (min_entropy := context.min_entropy) is None:
            raise NotYet
        self._min_entropy = min_entropy
        # The standard's formula forgets that a window's first sample always matches itself, and
        # so overspends its chance: for 64-bit words, in every window.
        self._cutoffs = {
            window: 1 + apt_cutoff(min_entropy, context.chance * window, window - 1)
            for window in (WINDOW, BINARY_WINDOW)
        }
        self._by_column = np.array(list(self._cutoffs.values()))
        self.smallest = f"one value filling {self._cutoffs[WINDOW]} of {WINDOW} samples"
        self._latch = Latch()

    def resume(self, alarm: Alarm) -> None:
        self._latch.resume()

    def judge(self, batch: Batch) -> Iterable[Event]:
        if not len(batch.blocks):
            return ()
        problems, counts = {}, first_value_counts(batch.blocks)
        for number in (counts >= self._by_column).nonzero()[0].tolist():
            plain, binary = counts[number].tolist()
            window = BINARY_WINDOW if binary else WINDOW
            if (count := binary or plain) >= self._cutoffs[window]:
                problems[number] = (
                    f"one value filled {count} of {window} samples, where a min-entropy of "
                    f"{self._min_entropy:.3g} bits a sample allows {self._cutoffs[window] - 1}"
                )
        return self._latch.events(problems, batch.block_ends)
