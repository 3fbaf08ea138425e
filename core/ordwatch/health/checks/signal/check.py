"""Look at blocks and at sketches for each shape, and raise the alarm once one is proved."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ordwatch.arrays import Samples
from ordwatch.entropy.scores import CHAOTIC, CONTEXTS, LINEAR, SMOOTH, TRAINED
from ordwatch.entropy.scout import SCOUT_EVERY
from ordwatch.health.check import Context, NotForProfile
from ordwatch.health.checks.signal.cycles import Cycles
from ordwatch.health.checks.signal.tones import SameLines, Tones
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.shapes import MOSTLY, Shape, is_flow, is_slow, ramp
from ordwatch.health.meter import CLOSE_LOOK
from ordwatch.health.results import Alarm, Event, Severity
from ordwatch.health.streak import Streak

_BRIEF = 512  # samples: an oscillator whose phase wanders is still a line in so few
# A sketch is every 32nd sample of 16 blocks. It shows what is too slow for one block.
_SKETCH_STEP, _SKETCH_BLOCKS = 32, 16
_SKETCHES = 3  # that must agree, which they can within 2^18 samples
_SAME_POWER, _SAME_SLOPE = 0.03, 0.15  # so few looks prove something only if they agree closely
_CHAOTIC_BLOCKS = 4  # so that a short burst of interference is not taken for the source
# The test for a flow costs as much as hundreds of blocks. It is made on so many, twice in a row,
# as the first may hold the change itself.
_FLOW_EVERY, _FLOW_LOOKS, _FLOW_REST = 2048, (0, 8), 256
# A table has found a cycle if it is mostly right where the plain guesses seldom are. They get
# half of all bits, so no stream of bits is judged so.
_SELDOM = 1 / 3
_CHAOS = Shape(0.0, 1.0)  # has no strength to compare
_CALM = 16  # blocks, in which the scout would find a signal that has only changed its form


class Signal:
    name = "signal"
    smallest = f"a steady tone, a ramp or chaos with {MOSTLY:.0%} of the power"

    def __init__(self, context: Context) -> None:
        if context.conditioned:
            raise NotForProfile
        self._context = context
        declared = context.settings.min_entropy is not None
        self._severity = Severity.WARNING if declared else Severity.CRITICAL
        self._tones = [Tones(length, _CALM) for length in (BLOCK, _BRIEF)]
        self._cycles, self._wave = Cycles(), Streak(1, 0.0, _SKETCHES - 1)
        self._slow_tone = Streak(_SKETCHES, _SAME_POWER, _SKETCHES - 1)
        self._slow_lines = SameLines(self._slow_tone)
        self._ramp = Streak(_SKETCHES, _SAME_SLOPE, _SKETCHES - 1)
        self._chaos = Streak(_CHAOTIC_BLOCKS, 0.0, _CALM)
        self._flow = Streak(_CHAOTIC_BLOCKS, 0.0, _CALM, _FLOW_REST)
        self._streaks = (
            *(streak for tones in self._tones for streak in tones.streaks),
            self._wave,
            self._slow_tone,
            self._ramp,
            self._chaos,
            self._flow,
        )
        self._sketch = bytearray()
        self._blocks = self._smooth_rows = 0
        self._active = self._sketching = False
        self._restated: Alarm | None = None

    def resume(self, alarm: Alarm) -> None:
        self._active = True
        self._restated = alarm if alarm.severity is not self._severity else None
        for streak in self._streaks:
            streak.resume()

    def judge(self, batch: Batch) -> Iterator[Event]:
        if batch.guesses is None:
            return
        if alarm := self._restated:  # min_entropy has been declared or withdrawn since
            self._restated = None
            yield Event(alarm.sample, alarm.message, self._severity)
        rows, ends, _, stride = batch.guesses
        places = batch.block_ends.searchsorted(ends).tolist()
        played = list(zip(places, map(_flags, rows.tolist()), strict=True))[::-1]
        start = 0
        while start < len(batch.blocks):
            phase = self._blocks % _SKETCH_BLOCKS
            if phase == 0:
                idle = not (self._active or self._slow_tone.length or self._ramp.length)
                skipped = self._blocks // _SKETCH_BLOCKS % stride and self._blocks >= CLOSE_LOOK
                self._sketching = not (idle and skipped)
                if not self._sketching:
                    self._cycles.forget()
            stop = min(start + _SKETCH_BLOCKS - phase, len(batch.blocks))
            while played and played[-1][0] < stop:
                place, flags = played.pop()
                if any(flags[:2]) or self._active or self._smooth_rows or self._chaos.length:
                    message = self._look_at_block(batch.blocks[place], *flags)
                    yield from self._events(int(batch.block_ends[place]), message)
            self._blocks += stop - start
            if self._sketching:
                self._sketch += batch.blocks[start:stop, ::_SKETCH_STEP].tobytes()
                if self._blocks % _SKETCH_BLOCKS == 0:
                    yield from self._events(int(batch.block_ends[stop - 1]), self._look_at_sketch())
            start = stop

    def _look_at_block(self, block: Samples, smooth: bool, chaotic: bool, trained: bool) -> str:
        """Return what the source has proved to be, if anything."""
        found, age = "", self._smooth_rows
        self._smooth_rows = (age + 1) * smooth
        for tones in self._tones:
            if shape := tones.look(block if smooth else None, age % SCOUT_EVERY == 0, trained):
                found = found or self._describe(shape)
        explained = chaotic or any(tones.streaks[0].length for tones in self._tones)
        flow = (lambda: _CHAOS if is_flow(block) else None) if smooth and not explained else None
        flows = self._flow.look(flow, age % _FLOW_EVERY in _FLOW_LOOKS, trained)
        if self._chaos.look((lambda: _CHAOS) if chaotic else None, trusted=trained) or flows:
            return "chaos or a cycle: each sample all but follows from those before it"
        return found

    def _look_at_sketch(self) -> str:
        sketch, self._sketch = np.frombuffer(self._sketch, self._context.dtype), bytearray()
        slow = is_slow(sketch)
        # Tones that beat are told apart only here, though they may be too fast for the sketch.
        lines = partial(self._slow_lines.tone, sketch) if slow or self._smooth_rows else None
        tones = self._slow_tone.look(lines)
        wave = self._look_for_wave(sketch if slow else None)
        if line := self._ramp.look(partial(ramp, sketch, _SKETCHES) if slow else None):
            return f"a ramp, which has {line.share:.0%} of its power"
        if tones:
            return f"periodic: steady tones have {tones.share:.0%} of its power"
        return f"periodic: a slow wave has {wave.share:.0%} of its power" if wave else ""

    def _look_for_wave(self, sketch: Samples | None) -> Shape | None:
        cycles = self._cycles
        if sketch is None:
            cycles.forget()
        else:
            cycles.add(sketch)
        return self._wave.look(cycles.wave, trusted=cycles.complete) if cycles.due else None

    def _describe(self, shape: Shape) -> str:
        return (
            f"periodic: steady tones have {shape.share:.0%} of its power, and the strongest is at "
            f"{self._context.frequency(shape.frequency)}"
        )

    def _events(self, sample: int, found: str) -> Iterator[Event]:
        if found and not self._active:
            self._active = True
            hint = "; if that is its design, declare min_entropy" * (self._severity == "critical")
            yield Event(sample, f"the source is not noise but {found}{hint}", self._severity)
        elif self._active and not any(streak.proved for streak in self._streaks):
            self._active = False
            yield Event(sample, None)


def _flags(row: list[float]) -> tuple[bool, bool, bool]:
    """Return whether the guessers found a block smooth or chaotic, and whether they are trained."""
    cycle = row[CONTEXTS] > MOSTLY * BLOCK and max(row[: LINEAR + 1]) < _SELDOM * BLOCK
    return bool(row[SMOOTH]), bool(row[CHAOTIC]) or cycle, bool(row[TRAINED])
