"""Samples pile up at the highest or the lowest value."""

from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.health import drift
from ordwatch.health.batch import Batch
from ordwatch.health.check import Context, Event
from ordwatch.health.cutting import BLOCK
from ordwatch.health.evidence import WEIGHT, Cusum, Table
from ordwatch.health.scale import BINS
from ordwatch.health.survey import END_BINS, FAR_TIES, PILES
from ordwatch.jit import kernel

# A pile counts when it is this many times what its value should hold, and this many samples more.
_TIMES, _MORE = 2.0, 10.0
_SLOPE = 16.0  # nats for each factor of e beyond that


class Clipping:
    name = "clipping"

    def __init__(self, context: Context) -> None:
        baseline = context.require_baseline()
        blocks = baseline.blocks
        ties = blocks.mean[FAR_TIES]
        if baseline.wanders:
            one_value = np.full(BINS, 2 * ties)  # about the commonest value's share
        else:
            values_a_bin = max(np.sum(drift.shares(baseline) ** 2) / max(ties, 1e-9), 1.0)
            one_value = drift.drifted_shares(baseline).max(axis=0) / values_a_bin
        self._usual = blocks.mean[PILES : PILES + 2]
        usual = (blocks.mean + blocks.spread)[PILES : PILES + 2, None]
        self._allowed = _TIMES * np.maximum(BLOCK * one_value, usual) + _MORE
        self._cusum = Cusum(1, [-np.inf] * 2, 0.0, _SLOPE, context.limit(BLOCK))

    def judge(self, batch: Batch) -> Iterator[Event]:
        if batch.amplitudes is None:
            return
        rows, ends = batch.amplitudes
        for sample, end, _ in self._cusum.changes(
            Table(_excess(rows, PILES, END_BINS, self._allowed), ends)
        ):
            if end is None:
                yield Event(sample, None)
                continue
            pile = rows[np.searchsorted(ends, sample), PILES + end]
            yield Event(
                sample,
                f"the signal is clipped at the {('bottom', 'top')[end]}: the share of samples at "
                f"its {('lowest', 'highest')[end]} value rose from "
                f"{self._usual[end] / BLOCK:.2%} to {pile / BLOCK:.2%}",
            )


@kernel
def _excess(rows: Floats, piles: int, bins: int, allowed: Floats) -> Floats:
    excess = np.empty((len(rows), 3))
    for i in range(len(rows)):
        excess[i, WEIGHT] = rows[i, WEIGHT]
        for end in range(2):
            pile, place = rows[i, piles + end], int(rows[i, bins + end])
            excess[i, 1 + end] = np.log(pile / allowed[end, place])
    return excess
