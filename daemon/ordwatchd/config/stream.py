"""The keys of one entry of `streams`, their defaults, and what makes a value wrong."""

import math
import os
import termios
from collections.abc import Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from pathlib import Path

from ordwatch.channels import MOST_CHANNELS
from ordwatch.settings import SettingError, Settings, require_choice
from ordwatchd.formats import FORMATS
from ordwatchd.formats.json import FIELD_RULE, READABLE_FIELD
from ordwatchd.inputs.mqtt.topics import filter_problem, has_wildcard, is_topic, overlap

MAX_KEPT_SAMPLES = 1 << 24  # twice the longest loop that `replay` finds
_CAPTURE_KEYS = ("baseline", "dark")
NOT_A_KEY = {"key": False}


def require_at_least(key: str, value: float, low: float) -> None:
    if not low <= value < math.inf:
        raise SettingError(key, f"{value} is out of range; use {low} or more")


@dataclass(frozen=True, kw_only=True)
class StreamConfig:
    """One entry of `streams`. In the file, the keys of `settings` stand beside the others.

    An entry with several fields or channels is `split` into one of these for each.
    """

    topic: str = ""
    """Or the name of its `source`."""
    source: Path | None = None
    rate: float | None = None
    baud: int | None = None
    format: str
    channels: int = 1
    field: str | None = None
    header: str = "none"
    qos: int = 0
    publish_forecasts: bool | None = None
    baseline: Path | None = None
    dark: Path | None = None
    learn_for: float = 600
    stale_after: float | None = None
    assess_every: float | None = None
    keep_samples: int = 0
    settings: Settings = default(default_factory=Settings)
    channel: int | None = default(default=None, metadata=NOT_A_KEY)
    has_siblings: bool = default(default=False, metadata=NOT_A_KEY, compare=False)
    """Whether the file's entry gives other fields or channels too."""
    place: int = default(default=0, metadata=NOT_A_KEY, compare=False)
    """Where it stands in the file's list."""

    def __post_init__(self) -> None:
        if self.source:
            self._check_source(self.source)
        else:
            self._check_topic()
        if not 1 <= self.channels <= MOST_CHANNELS:
            raise SettingError(
                "channels", f"{self.channels} is out of range; use 1 to {MOST_CHANNELS}"
            )
        require_choice("format", self.format, tuple(FORMATS))
        require_choice("header", self.header, ("none", "index64"))
        if self.field is not None and self.format != "json":
            raise SettingError("field", f"{self.format} has no fields; use format json")
        field = self.field
        if field is not None and not (
            field and field.isprintable() and READABLE_FIELD.fullmatch(field)
        ):
            raise SettingError("field", f"give a name {FIELD_RULE}")
        if self.qos not in (0, 1):
            raise SettingError("qos", f"{self.qos} is not supported; use 0 or 1")
        require_at_least("learn_for", self.learn_for, 0)
        if self.stale_after is not None:
            require_at_least("stale_after", self.stale_after, 0.1)
        if self.assess_every is not None:
            require_at_least("assess_every", self.assess_every, 0.1)
        if not 0 <= self.keep_samples <= MAX_KEPT_SAMPLES:
            raise SettingError(
                "keep_samples", f"{self.keep_samples} is out of range; use 0 to {MAX_KEPT_SAMPLES}"
            )
        for key in _CAPTURE_KEYS:
            if getattr(self, key) and not self.settings.profile.has_baseline:
                raise SettingError(key, "only the raw profile has one; remove it")
        FORMATS[self.format].require_possible_entropy(self.settings.min_entropy)

    def _check_topic(self) -> None:
        if not self.topic:
            remedy = "add it (in quotes, if it starts with #), or a source"
            raise SettingError("topic", f"is missing; {remedy}")
        if problem := filter_problem(self.topic):
            raise SettingError("topic", problem)
        for key in ("rate", "baud"):
            if getattr(self, key) is not None:
                raise SettingError(
                    key, "is only for a source; for a topic, did you mean sample_rate?"
                )

    def _check_source(self, source: Path) -> None:
        if self.topic not in ("", str(source)):
            raise SettingError("source", "topic is set too; keep one of them")
        object.__setattr__(self, "topic", str(source))
        if self.header != "none":
            raise SettingError("header", "a source has no messages to open; remove it")
        if self.rate is not None:
            require_at_least("rate", self.rate, 0.001)
        if self.baud is not None and not (self.baud and hasattr(termios, f"B{self.baud}")):
            raise SettingError("baud", f"{self.baud} is no standard speed, such as 115200")

    def split(self, fields: Sequence[str], place: int) -> list["StreamConfig"]:
        """Return one entry for each of `fields`, if there are any, and each channel."""
        if len(set(fields)) < len(fields):
            raise SettingError("field", "names one field twice; keep one")
        channels = range(self.channels) if self.channels > 1 else [None]
        several = len(fields) > 1 or self.channels > 1
        return [
            replace(self, field=field, channel=channel, has_siblings=several, place=place)
            for field in list[str | None](fields) or [self.field]
            for channel in channels
        ]

    def require_files(self) -> None:
        """Raise `SettingError` unless each path names what its key calls for."""
        if (
            self.source
            and os.access(self.source, os.F_OK)
            and (self.source.is_file() or self.source.is_dir())
        ):
            remedy = "give a device or a named pipe, or run `ordwatch analyze` on a capture"
            raise SettingError("source", f"{self.source} is a file or a folder; {remedy}")
        for key in _CAPTURE_KEYS:
            if (path := getattr(self, key)) and not os.access(path, os.R_OK):
                raise SettingError(key, f"cannot read {path}; give a capture or a saved baseline")

    @property
    def analysis(self) -> tuple[str, int, Settings]:
        """What cannot change without starting a stream's window and counters afresh."""
        return self.format, self.channels, self.settings

    @property
    def is_filter(self) -> bool:
        return self.source is None and has_wildcard(self.topic)

    @property
    def part(self) -> str | None:
        """Its field, its channel, or both: what follows the topic in a label."""
        return ":".join(str(p) for p in (self.field, self.channel) if p is not None) or None

    @property
    def may_be_redelivered(self) -> bool:
        """Whether a message can be fed twice. A header lets the inbox tell."""
        return not (self.indexed or self.source)

    @property
    def indexed(self) -> bool:
        return self.header == "index64"

    @property
    def uses_forecasts(self) -> bool:
        """Whether anyone sees them, rather than only how good they are."""
        return self.publishes_forecasts or not self.settings.profile.is_noise

    @property
    def publishes_forecasts(self) -> bool:
        if self.publish_forecasts is None:
            return not self.settings.profile.is_noise
        return self.publish_forecasts

    def label(self, topic: str) -> str:
        """Return the name of the stream that this entry makes of `topic`."""
        return f"{topic}:{self.part}" if self.part else topic

    def topic_of(self, label: str) -> str | None:
        """Return the topic from which this entry makes the stream `label`, if there is one."""
        topic = label.removesuffix(self.label(""))
        if self.source:
            return self.topic if label == self.label(self.topic) else None
        named = self.label(topic) == label and is_topic(topic)
        return topic if named and overlap(self.topic, topic) else None
