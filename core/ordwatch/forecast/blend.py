"""Blend the models' forecasts, a sample at a time, and decide which samples to believe.

`values` are the samples as they came. In `believed`, each spike has been replaced by its forecast.
A model's offer is its forecast, clipped to stay near the signal, or NaN if it has none.
"""

import math
import sys

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast import spikes, weights
from ordwatch.forecast.results import ACTUAL, FORECAST, KERNEL, LAST, LEADER, MODELS, RECENT
from ordwatch.forecast.weights import (
    BLEND,
    BLENDED,
    FRESH_ERROR,
    NO_WEIGHT,
    RESOLUTION,
    USUAL_ERROR,
)
from ordwatch.jit import kernel

_REPORTED = len(MODELS)
_LARGEST = sys.float_info.max


class Blend:
    """Each model's penalty and usual error, and what has become of the signal's leaps."""

    def __init__(self) -> None:
        self._penalties = np.full(BLENDED, NO_WEIGHT)  # a fitted map must earn its weight
        self._penalties[LAST] = 0
        self._record = weights.no_record()
        self._leap, self._votes = spikes.no_leaps()

    def run(
        self,
        values: Floats,
        believed: Floats,
        first: int,
        bounds: tuple[float, float],
        table: Floats,
    ) -> int:
        """Blend each column from `first` on, then learn from its value, unless that is NaN.

        It stops once it has changed one of `believed`, and returns the position of the next column.
        Wherever a model has no forecast, the last value is put in its place.
        """
        kept = self._penalties, self._record, self._leap
        return _run(values, believed, first, *bounds, table, *kept, self._votes)

    @property
    def usual_errors(self) -> tuple[float, float]:
        """The usual error of the best cheap model, and that of the kernel map."""
        usual = self._record[USUAL_ERROR].tolist()
        return min(usual[:KERNEL]), usual[KERNEL]

    @property
    def recent_leads(self) -> bool:
        """Whether `recent` has weight, and every other fitted model is as far behind as can be."""
        penalties, usual = self._penalties.tolist(), self._record[USUAL_ERROR].tolist()
        return penalties[RECENT] < NO_WEIGHT and all(
            penalties[other] == weights.MAX_PENALTY and usual[other] > usual[RECENT]
            for other in range(BLENDED)
            if other not in (LAST, RECENT)
        )

    def note_refit(self) -> None:
        """A model may have become far better at once, which its next few errors will show."""
        self._record[FRESH_ERROR] = 0

    def forgive(self) -> None:
        """Let models that were just refitted earn weight quickly. The weights stay as they are."""
        np.minimum(self._penalties, NO_WEIGHT, out=self._penalties)
        self.note_refit()

    def doubt(self) -> None:
        """After a change of regime, only `last` and `recent` keep the weight that they earned."""
        kept = self._penalties[[LAST, RECENT]]
        self._penalties[:], self._penalties[[LAST, RECENT]] = NO_WEIGHT, kept - kept.min()

    def drop_leap(self) -> None:
        """Leave the last sample as it is believed now, since the next will not be seen."""
        self._leap[spikes.SIZE] = 0


@kernel
def _run(
    values: Floats,
    believed: Floats,
    first: int,
    low: float,
    high: float,
    table: Floats,
    penalties: Floats,
    record: Floats,
    leap: Floats,
    votes: spikes.Votes,
) -> int:
    margin = high / 2 - low / 2
    offers, errors = np.zeros(BLENDED), np.zeros(BLEND + 1)
    for t in range(first, len(values)):
        value = values[t]
        unbroken = not math.isnan(values[t - 1])
        before = t - 1 if unbroken else t - 2
        last = offers[LAST] = believed[before]
        # A map can say anything away from its data. Keep it near what has been seen.
        floor, ceiling = min(low, last) - margin, max(high, last) + margin
        for model in range(LAST + 1, BLENDED):
            offer = table[model, t]
            offers[model] = min(max(offer, floor), ceiling) if math.isfinite(offer) else np.nan
        for model in range(_REPORTED):
            if model == LAST or not math.isfinite(table[model, t]):
                table[model, t] = values[before]
        forecast, leader = weights.combine(offers, penalties)
        table[FORECAST, t], table[LEADER, t], table[ACTUAL, t] = forecast, leader, value
        error, step = abs(value - forecast), abs(value - values[before])
        if math.isnan(error):
            continue

        least = spikes.least_leap(
            record[USUAL_ERROR, BLEND], record[USUAL_ERROR, LAST], record[RESOLUTION]
        )
        if leader == KERNEL and low <= value <= high:
            least = math.inf  # chaos has sharp peaks of its own, which the map must see to learn
        if leap[spikes.SIZE] and not spikes.dwarfs_leap(leap, value, forecast, least):
            believed[before] = spikes.close_leap(leap, votes, value)
            if believed[before] == values[before] and unbroken:  # the leap was a step
                missed = abs(value - table[leader, t]) > max(least, spikes.SHARP * step)
                weights.follow_step(offers, penalties, missed)
        elif least < error < math.inf:
            believed[t] = spikes.open_leap(leap, votes, value, forecast, last, margin)
        if 0 < step < math.inf and not 0 < record[RESOLUTION] < step:
            record[RESOLUTION] = step
        changed = believed[t] != value or believed[before] != last
        errors[BLEND] = min(error, _LARGEST)
        for model in range(BLENDED):  # one with no offer fares as the blend does
            absent = math.isnan(offers[model])
            errors[model] = errors[BLEND] if absent else min(abs(value - offers[model]), _LARGEST)
        weights.record_errors(errors, record)
        if changed:
            return t + 1
        if unbroken:  # neither a gap nor a sample in doubt shows which model is best
            weights.charge(value, offers, errors, record, penalties)
    return len(values)
