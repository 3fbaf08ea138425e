"""The next sample has become easier to predict."""

import math
from collections.abc import Iterator

from ordwatch.health.batch import Batch
from ordwatch.health.check import MOSTLY_GAPS, Context, Event, Off
from ordwatch.health.cutting import BLOCK
from ordwatch.health.evidence import Cusum
from ordwatch.health.frames import SKILL

_SMALLEST = 0.01
_SHARE = 0.1  # of the baseline's own skill, for drift
_WHITE_SPREAD = 0.006  # above the spread of the skill on independent samples
_FEWEST_SCORES = 6


class ForecastSkill:
    name = "forecast"

    def __init__(self, context: Context) -> None:
        if context.conditioned:
            context.require_ideal()
            self._normal, high, spread = 0.0, 0.0, _WHITE_SPREAD
        else:
            skill = context.require_baseline().skill
            if skill.count < _FEWEST_SCORES:
                raise Off(MOSTLY_GAPS)
            self._normal = max(float(skill.mean[SKILL]), 0.0)
            high = self._normal * (1 + _SHARE) + _SMALLEST + skill.error[SKILL]
            spread = max(skill.spread[SKILL], _WHITE_SPREAD)
        self._cusum = Cusum.gaussian(SKILL, -math.inf, high, spread, context.limit(BLOCK))

    def judge(self, batch: Batch) -> Iterator[Event]:
        if batch.frames:
            for sample, gauge, skill in self._cusum.changes(batch.frames.skill):
                yield Event(sample, None if gauge is None else self._message(skill))

    def _message(self, skill: float) -> str:
        return (
            f"the output has become predictable: the share of its variance that a one-step "
            f"forecast explains rose from {-math.expm1(-self._normal):z.0%} to "
            f"{-math.expm1(-skill):.0%}"
        )
