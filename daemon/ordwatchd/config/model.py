"""The whole configuration, and its limits."""

import os
from collections import defaultdict
from dataclasses import dataclass, fields
from dataclasses import field as default
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

from ordwatch.settings import SettingError
from ordwatchd.config.broker import Broker
from ordwatchd.config.stream import StreamConfig, require_at_least
from ordwatchd.inputs.mqtt.topics import overlap
from ordwatchd.runtime.machine import cores

MAX_JSON_DEPTH = 256  # well inside the interpreter's recursion limit


def default_state_dir() -> Path:
    if managed := os.environ.get("STATE_DIRECTORY"):
        return Path(managed.split(":")[0])
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "ordwatch"


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What bounds the daemon's memory, whatever arrives."""

    streams: int = 4096
    payload_bytes: int = 4 << 20
    json_depth: int = 32
    buffered_bytes: int = 64 << 20
    stray_after: float = 3600

    def __post_init__(self) -> None:
        for limit in fields(self):
            require_at_least(limit.name, getattr(self, limit.name), 1)
        if self.json_depth > MAX_JSON_DEPTH:
            raise SettingError("json_depth", f"is too deep; use {MAX_JSON_DEPTH} or less")
        if self.buffered_bytes < 2 * self.payload_bytes:
            raise SettingError(
                "buffered_bytes",
                f"must hold two of the largest messages; use {2 * self.payload_bytes} or more, "
                "or lower payload_bytes",
            )


@dataclass(frozen=True, kw_only=True)
class Config:
    """A whole, valid configuration."""

    streams: tuple[StreamConfig, ...]
    broker: Broker | None = None
    listen: str = "127.0.0.1:19720"
    state_dir: Path = default(default_factory=default_state_dir)
    alarm_hold: float = 60
    workers: int = min(4, max(2, cores()))
    limits: Limits = default(default_factory=Limits)

    def __post_init__(self) -> None:
        self.address()
        require_at_least("alarm_hold", self.alarm_hold, 0)
        if not 1 <= self.workers <= 256:
            raise SettingError("workers", f"{self.workers} is out of range; use 1 to 256")
        if not self.streams:
            raise SettingError("streams", "is empty; list at least one topic and its format")
        if len(self.streams) > self.limits.streams:
            raise SettingError("limits.streams", f"is too low; use {len(self.streams)} or more")
        if self.broker is None and not all(entry.source for entry in self.streams):
            raise SettingError("broker", "is missing; add it, as a stream has a topic")
        self._require_distinct_labels()

    def address(self) -> tuple[str, int]:
        """Return the host and port of `listen`."""
        try:
            parts = urlsplit(f"//{self.listen}")
            if parts.hostname and parts.port is not None and not parts.path:
                parts.hostname.encode("idna")  # as the resolver will
                return parts.hostname, parts.port
        except ValueError:
            pass
        raise SettingError(
            "listen", f"{self.listen!r} is not an address; use HOST:PORT, such as 127.0.0.1:19720"
        )

    def _require_distinct_labels(self) -> None:
        # Filters are listed by the levels before their wildcard, so that few need comparing.
        wild: dict[tuple[str | None, ...], list[StreamConfig]] = defaultdict(list)
        for entry in filter(lambda entry: entry.is_filter, self.streams):
            wild[_fixed_start(entry)].append(entry)
        first_with: dict[str, StreamConfig] = {}
        of_source: dict[Path, StreamConfig] = {}
        for entry in self.streams:
            rivals = [first_with.setdefault(entry.label(entry.topic), entry)]
            if entry.source is None:
                start = _fixed_start(entry)
                near = (o for end in range(len(start)) for o in wild.get(start[: end + 1], ()))
                rivals += [other for other in near if overlap(other.topic, entry.topic)]
            elif (first := of_source.setdefault(entry.source, entry)).place != entry.place:
                raise SettingError(
                    f"streams[{entry.place}].source",
                    f"streams[{first.place}] reads it too, and each would get only some of its "
                    "bytes; keep one entry, with a list of fields if need be",
                )
            if rival := next((other for other in rivals if other is not entry), None):
                raise SettingError(
                    f"streams[{entry.place}].topic",
                    f"{entry.topic!r} and {rival.topic!r} in streams[{rival.place}] give the same "
                    "stream label; narrow or remove one of them",
                )


def _fixed_start(entry: StreamConfig) -> tuple[str | None, ...]:
    return entry.part, *takewhile(lambda level: level not in ("+", "#"), entry.topic.split("/"))
