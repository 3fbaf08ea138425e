"""What one window measures, and the same for many windows as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, overload

import numpy as np

from ordwatch.arrays import Floats, Ints, as_samples
from ordwatch.flicker.network import shipped_network
from ordwatch.flicker.reference import shipped_reference
from ordwatch.measures.trace import Trace
from ordwatch.measures.verdict import Verdict, judge
from ordwatch.ordinal.entropy import complexity, entropies
from ordwatch.ordinal.patterns import ORDER, Codes, histogram_of
from ordwatch.settings import Settings


@dataclass(frozen=True, slots=True)
class Reading:
    """One window. `end` is the number of input samples up to its end."""

    end: int
    alpha_e: float
    entropy: float
    reference_entropy: float
    omega: float
    omega_threshold: float
    complexity: float
    verdict: Verdict
    tied_ratio: float


class Summary(NamedTuple):
    """All that the readings need of some windows' histograms."""

    patterns: Ints
    alpha_e: Floats
    entropy: Floats

    @classmethod
    def of(cls, histograms: Ints) -> "Summary":
        return cls(*shipped_network().evaluate(histograms), entropies(histograms))

    @classmethod
    def join(cls, parts: Sequence["Summary"]) -> "Summary":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Readings(Sequence[Reading]):
    """Consecutive windows. The columns cost nothing to read; each `Reading` pays for a verdict."""

    end: Ints
    patterns: Ints  # in each window: fewer than its length − 5 where it has gaps
    alpha_e: Floats
    entropy: Floats
    reference_entropy: Floats
    omega: Floats
    omega_threshold: Floats
    settings: Settings
    trace: Trace

    @classmethod
    def measure(cls, end: Ints, summary: Summary, settings: Settings, trace: Trace) -> "Readings":
        """Measure each window against flicker noise with as many patterns."""
        patterns, alpha_e, entropy = summary
        length, flicker = patterns + (ORDER - 1), shipped_reference()
        reference = flicker.entropy(alpha_e, length)
        omega = np.abs(reference - entropy) / reference
        threshold = flicker.threshold(alpha_e, length, settings.false_alarm)
        return cls(end, patterns, alpha_e, entropy, reference, omega, threshold, settings, trace)

    @classmethod
    def none(cls, settings: Settings, trace: Trace) -> "Readings":
        return cls(*_NO_INTS, *_NO_FLOATS, settings, trace)

    def select(self, rows: slice | Ints) -> "Readings":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def last(self, recent: Trace) -> "Readings":
        """Return the last window alone. It holds on to `recent`, or a copy, but no long input."""
        start = int(self.end[-1]) // self.settings.decimate - self.settings.window_length
        if recent.first > start:
            window = self.window(-1)
            recent = Trace(as_samples(window.samples.copy()), window.first, window.gaps)
        columns = {name: getattr(self, name)[-1:].copy() for name in _COLUMNS}
        return Readings(**columns, settings=self.settings, trace=recent)

    def __len__(self) -> int:
        return len(self.end)

    def __repr__(self) -> str:
        return f"<{len(self)} readings>"

    @overload
    def __getitem__(self, row: int) -> Reading: ...
    @overload
    def __getitem__(self, row: slice) -> "Readings": ...
    def __getitem__(self, row: int | slice) -> "Reading | Readings":
        if isinstance(row, slice):
            return self.select(row)
        window = self.window(row)
        codes = window.codes(self.settings.ties)
        return self.complete(row, window, codes, histogram_of(codes))

    def window(self, row: int) -> Trace:
        """Return the decimated samples of one window."""
        end = int(self.end[row]) // self.settings.decimate
        return self.trace.between(end - self.settings.window_length, end)

    def complete(self, row: int, window: Trace, codes: Codes, histogram: Ints) -> Reading:
        """Add the costly measures to one row, given its window's patterns."""
        alpha_e, omega = float(self.alpha_e[row]), float(self.omega[row])
        threshold = float(self.omega_threshold[row])
        length = int(self.patterns[row]) + ORDER - 1
        verdict, tied_ratio = judge(
            window.samples, codes, length, alpha_e, omega <= threshold, self.settings.false_alarm
        )
        return Reading(
            end=int(self.end[row]),
            alpha_e=alpha_e,
            entropy=float(self.entropy[row]),
            reference_entropy=float(self.reference_entropy[row]),
            omega=omega,
            omega_threshold=threshold,
            complexity=complexity(histogram),
            verdict=verdict,
            tied_ratio=tied_ratio,
        )


_COLUMNS = [field.name for field in fields(Readings) if field.name not in ("settings", "trace")]
_NO_INTS = (np.empty(0, np.int64), np.empty(0, np.int64))
_NO_FLOATS = (np.empty(0), np.empty(0), np.empty(0), np.empty(0), np.empty(0))
