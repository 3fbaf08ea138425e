"""The baselines that a stream entry names itself, with the keys `baseline` and `dark`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ordwatch import Baseline
from ordwatchd.capture import CaptureOptions
from ordwatchd.config import StreamConfig
from ordwatchd.errors import UserError
from ordwatchd.state.baseline_files import load_baseline


@dataclass(frozen=True)
class NamedBaseline:
    """What such a key gave: a baseline, or why it gave none. Neither, if it is not set."""

    saved_form: bytes = b""
    problem: str | None = None
    baseline: Baseline | None = field(default=None, compare=False)


@dataclass(frozen=True)
class References:
    healthy: NamedBaseline = NamedBaseline()
    dark: NamedBaseline = NamedBaseline()

    @classmethod
    def load(cls, entry: StreamConfig) -> "References":
        return cls(_load(entry.baseline, entry), _load(entry.dark, entry, dark=True))

    @property
    def problem(self) -> str | None:
        """The key whose file is of no use, and why."""
        named = {"baseline": self.healthy, "dark": self.dark}
        return next((f"{key}: {n.problem}" for key, n in named.items() if n.problem), None)


def _load(path: Path | None, entry: StreamConfig, dark: bool = False) -> NamedBaseline:
    if path is None:
        return NamedBaseline()
    try:
        baseline = from_file(str(path), entry, dark=dark, shared=entry.has_siblings)
    except UserError as error:
        return NamedBaseline(problem=str(error))
    return NamedBaseline(baseline.to_bytes(), baseline=baseline)


def from_file(
    path: str,
    entry: StreamConfig,
    options: CaptureOptions | None = None,
    *,
    dark: bool = False,
    shared: bool = False,
) -> Baseline:
    """Return the baseline of a capture of this entry's source, or a saved one."""
    channel = (entry.channel or 0, entry.channels)
    options = replace(options or CaptureOptions(), field=entry.field)
    return load_baseline(
        path, entry.settings, entry.format, options, channel=channel, dark=dark, shared=shared
    )
