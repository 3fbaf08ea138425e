"""Weigh the models by their running out-of-sample errors.

Each sample adds to a model's penalty, and its weight is exp(-penalty). Among models of like quality
the charge is proportional to the squared error, which is what a forecast is judged by. Charges and
penalties are bounded, so one bad moment is soon forgotten.
"""

import math
import sys

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.results import CORRECTED, GF, KERNEL, LAST, LINEAR, RECENT
from ordwatch.jit import kernel

RECENT_SAMPLES = 256
"""What "lately" means: `recent` is fitted to this many, and in as many a penalty fades to 1/e."""
_RATE = 0.03  # for each squared usual error: a model a tenth worse ends with a tenth of the weight
NO_WEIGHT = 6.0  # from this penalty on: even a sliver of a poor model would swamp an exact one
MAX_PENALTY = 2 * NO_WEIGHT  # so that a model can come back soon after a change of regime
_USUAL_SAMPLES = 64  # that a usual error is the mean of
_USUAL_CLIP = 4.0  # in usual errors: no error counts for more, so that spikes do not raise it
_LUCK = 1e-3  # errors that would be so small with less than this chance show a better model

BLENDED = GF
"""How many models are blended."""

# A blend keeps a record of errors, with a column for each model and then one for itself. Its rows
# hold the usual error, and the mean error since the last refit.
BLEND = BLENDED
USUAL_ERROR, FRESH_ERROR = range(2)
# One more column holds the signal's smallest step, and the number of samples since that refit.
RESOLUTION, SINCE_REFIT = (USUAL_ERROR, BLEND + 1), (FRESH_ERROR, BLEND + 1)

# n errors in a row are all m times smaller than usual with a chance of about m ** -n.
_MARGINS = _LUCK ** (-1 / np.arange(1, _USUAL_SAMPLES + 1))
_TINY, _EPSILON = sys.float_info.min, sys.float_info.epsilon


def no_record() -> Floats:
    return np.zeros((FRESH_ERROR + 1, BLEND + 2))


@kernel
def follow_step(offers: Floats, penalties: Floats, missed: bool) -> None:
    """After a step, put behind `last` each model that has lost sight of the signal.

    If the forecast has `missed` the new level a second time, they all have.
    """
    if missed:
        penalties[LAST] = 0
    for model in range(LAST + 1, BLENDED):
        if missed or math.isnan(offers[model]):
            penalties[model] = penalties[LAST] + NO_WEIGHT


@kernel
def combine(offers: Floats, penalties: Floats) -> tuple[float, int]:
    """Return the weighted mean of the offers that are not NaN, and the weightiest of them."""
    leader = LAST
    for model in range(BLENDED):
        # Where the leader has no offer, as after a gap, the rest may tie. Any fit beats none.
        tied = leader == LAST and penalties[model] == penalties[LAST]
        if not math.isnan(offers[model]) and (tied or penalties[model] < penalties[leader]):
            leader = model
    # Summing differences from the leader loses nothing to a large offset.
    total, shift = 1.0, 0.0
    for model in range(BLENDED):
        if model != leader and penalties[model] < NO_WEIGHT and not math.isnan(offers[model]):
            weight = math.exp(penalties[leader] - penalties[model])
            total += weight
            shift += weight * (offers[model] - offers[leader])
    forecast = offers[leader] + shift / total
    return forecast if math.isfinite(forecast) else offers[leader], leader


@kernel
def record_errors(errors: Floats, record: Floats) -> None:
    """Update the usual errors. They do not jump at a spike, nor linger after a better fit."""
    record[SINCE_REFIT] += 1
    count = int(record[SINCE_REFIT])
    for model in range(BLEND + 1):
        error, usual = errors[model], record[USUAL_ERROR, model] or errors[model]
        usual += (min(error, _USUAL_CLIP * usual + record[RESOLUTION]) - usual) / _USUAL_SAMPLES
        if count <= _USUAL_SAMPLES:
            record[FRESH_ERROR, model] += (error - record[FRESH_ERROR, model]) / count
            usual = min(usual, _MARGINS[count - 1] * record[FRESH_ERROR, model] or usual)
        record[USUAL_ERROR, model] = usual


@kernel
def charge(value: float, offers: Floats, errors: Floats, record: Floats, penalties: Floats) -> None:
    """Add each model's error on `value` to its penalty. This overwrites `errors`."""
    unit = max(_unit(errors, record), _EPSILON * abs(value), _TINY)
    due = errors
    for model in range(BLENDED):
        # A poor model is sometimes right by luck, so none is charged less than its usual error.
        inverse = unit / max(errors[model], record[USUAL_ERROR, model], _TINY)
        # This is the rate times the squared error, but it levels off at the largest penalty.
        added = 1 / (inverse * inverse / _RATE + 1 / MAX_PENALTY)
        due[model] = penalties[model] * (1 - 1 / RECENT_SAMPLES) + added
    least = min(due[LAST], due[LINEAR], due[RECENT])
    # One lucky guess in a storm must not hand the forecast to a polynomial that strays wildly.
    if record[USUAL_ERROR, CORRECTED] > record[USUAL_ERROR, LINEAR]:
        due[CORRECTED] = max(due[CORRECTED], least + NO_WEIGHT)
    if offers[KERNEL] == offers[LINEAR]:  # it is not fitted, and must not double that one's weight
        due[KERNEL] = max(due[KERNEL], least + NO_WEIGHT)
    least = min(least, due[CORRECTED], due[KERNEL])
    for model in range(BLENDED):
        floor = penalties[model] if math.isnan(offers[model]) else 0.0  # absence earns no weight
        penalties[model] = min(max(due[model] - least, floor), MAX_PENALTY)


@kernel
def _unit(errors: Floats, record: Floats) -> float:
    """Return the size in which errors are charged, which is mostly the best usual error."""
    best, nearest = record[USUAL_ERROR, BLEND], errors[BLEND]
    for model in range(BLENDED):
        best, nearest = min(best, record[USUAL_ERROR, model]), min(nearest, errors[model])
    # Where the value mostly stands still, a flicker of its last digit must not decide everything.
    flicker = (
        record[RESOLUTION] / _USUAL_CLIP if record[USUAL_ERROR, LAST] < record[RESOLUTION] else 0.0
    )
    # Where every model errs widely, the charges must not all level off alike.
    storm = nearest * math.sqrt(_RATE / MAX_PENALTY)
    return float(max(best, flicker, storm))
