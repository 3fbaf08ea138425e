"""Past and open incidents, in bounded room. The field names here are a stored format."""

import io
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace as changed

from ordwatch import Severity
from ordwatch.arrays import Samples
from ordwatchd.state.folder import Content, Kind, Slot, StateFolder
from ordwatchd.state.records import Seconds

MOST_OF_A_STREAM = 50
MOST_INCIDENTS = 5000  # above one for each stream of a large fleet
MOST_WITH_PICTURES = 1000  # of about 20 kB each
MOST_SAMPLE_BYTES = 512 << 20
NO_PICTURES = msgspec.Raw(b"null")


class IncidentAlarm(msgspec.Struct, frozen=True):
    """A check's first alarm at the worst severity that it reached."""

    check: str
    severity: Severity
    sample: int
    message: str
    since: Seconds


class Incident(msgspec.Struct, frozen=True):
    """The alarms of one fault. Times are Unix times, and `end` is None while it is open."""

    id: str
    stream: str
    start: Seconds
    end: Seconds | None
    severity: Severity
    title: str
    cause: str
    alarms: tuple[IncidentAlarm, ...]


class KeptSamples(msgspec.Struct, frozen=True):
    """Describes an incident's file of samples. Its first alarm fired at the one at `alarm_at`."""

    count: int
    alarm_at: int
    bytes: int


class Dossier(msgspec.Struct, frozen=True):
    """An incident's file."""

    incident: Incident
    settings: dict[str, object]
    pictures: msgspec.Raw = NO_PICTURES
    samples: KeptSamples | None = None
    version: int = 1

    @property
    def is_drawn(self) -> bool:
        return self.pictures != NO_PICTURES

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def read(cls, folder: StateFolder, id: str) -> "Dossier | None":
        with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError):
            dossier = msgspec.json.decode(folder.read(Slot(id, Kind.INCIDENT)), type=cls)
            return dossier if dossier.incident.id == id else None
        return None


class SampleFile(NamedTuple):
    samples: Samples

    def to_bytes(self) -> bytes:
        np.save(file := io.BytesIO(), self.samples)
        return file.getvalue()


def new_id(start: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S-", time.gmtime(start)) + secrets.token_hex(3)


def dossiers(folder: StateFolder) -> Iterator[Dossier]:
    ids = sorted(slot.stem for slot in folder.listing() if slot.kind is Kind.INCIDENT)
    return filter(None, (Dossier.read(folder, id) for id in ids))


class IncidentLog:
    """Each change is passed to `save`. The oldest go when there are too many, but no open one."""

    def __init__(self, save: Callable[[Slot, Content | None], None]) -> None:
        self._save = save
        self._dossiers: dict[str, Dossier] = {}  # the oldest first
        self._of_stream: dict[str, tuple[Incident, ...]] = {}

    def of(self, label: str | None) -> tuple[Incident, ...]:
        """Return one stream's incidents, or all, the newest first."""
        if label is None:
            return tuple(dossier.incident for dossier in reversed(self._dossiers.values()))
        return self._of_stream.get(label, ())

    def dossier(self, id: str) -> Dossier | None:
        return self._dossiers.get(id)

    def pictures(self, id: str) -> msgspec.Raw | None:
        dossier = self._dossiers.get(id)
        return dossier.pictures if dossier and dossier.is_drawn else None

    def recall(self, found: list[Dossier]) -> None:
        for dossier in sorted(found, key=lambda dossier: dossier.incident.start):
            self._hold(dossier)

    def keep(self, dossier: Dossier) -> None:
        self._hold(dossier)
        self._save(Slot(dossier.incident.id, Kind.INCIDENT), dossier)
        closed = [i for i in self.of(dossier.incident.stream)[MOST_OF_A_STREAM:] if i.end]
        if len(self._dossiers) > MOST_INCIDENTS:
            closed += islice((d.incident for d in self._dossiers.values() if d.incident.end), 1)
        for incident in closed:
            self._drop(incident)

    def keep_pictures(self, id: str, pictures: bytes) -> None:
        if id in self._dossiers:
            self.keep(changed(self._dossiers[id], pictures=msgspec.Raw(pictures)))
            drawn = [d for d in self._dossiers.values() if d.is_drawn]
            for dossier in drawn[:-MOST_WITH_PICTURES]:
                self.keep(changed(dossier, pictures=NO_PICTURES))

    def keep_samples(self, id: str, samples: Samples, alarm_at: int) -> None:
        self._save(Slot(id, Kind.SAMPLES), SampleFile(samples))
        kept = KeptSamples(len(samples), alarm_at, samples.nbytes)
        self.keep(changed(self._dossiers[id], samples=kept))
        room = MOST_SAMPLE_BYTES
        for dossier in list(reversed(self._dossiers.values())):
            if dossier.samples and (room := room - dossier.samples.bytes) < 0:
                self._save(Slot(dossier.incident.id, Kind.SAMPLES), None)
                self.keep(changed(dossier, samples=None))

    def close(self, label: str, end: float) -> None:
        """End a stream's open incident, if it has one."""
        for incident in self.of(label):
            if incident.end is None:
                ended = changed(incident, end=round(max(end, incident.start), 3))
                self.keep(changed(self._dossiers[incident.id], incident=ended))

    def forget(self, label: str) -> None:
        for incident in self.of(label):
            self._drop(incident)

    def _hold(self, dossier: Dossier) -> None:
        incident, others = dossier.incident, self.of(dossier.incident.stream)
        if incident.id in self._dossiers:
            others = tuple(incident if other.id == incident.id else other for other in others)
        else:
            others = (incident, *others)
        self._dossiers[incident.id], self._of_stream[incident.stream] = dossier, others

    def _drop(self, incident: Incident) -> None:
        if dossier := self._dossiers.pop(incident.id, None):
            others = tuple(i for i in self._of_stream.pop(incident.stream) if i.id != incident.id)
            self._of_stream |= {incident.stream: others} if others else {}
            self._save(Slot(incident.id, Kind.INCIDENT), None)
            if dossier.samples:
                self._save(Slot(incident.id, Kind.SAMPLES), None)
