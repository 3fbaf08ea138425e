"""Numbers in JSON documents. Only the wanted value is ever built, and a long array in pieces."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from ordwatch.arrays import Samples
from ordwatchd.formats.base import Format, Payload, Rejected, empty
from ordwatchd.formats.json_text import elements, require_shallow, standard
from ordwatchd.formats.numbers import (
    FLOATS,
    PIECE_BYTES,
    Cell,
    NumberDecoder,
    Part,
    cut,
    not_a_number,
)

_Scalar = int | float | str | None
_VALUE = msgspec.json.Decoder(_Scalar | list[_Scalar])
_ANY = msgspec.json.Decoder(Raw)
OBJECT = msgspec.json.Decoder(dict[str, Raw])


_LONE_NUMBER = re.compile(rb"\s*+[-+.\deE]++\s*+")  # JSON itself has no +2.1E1, .5 or 007
_COMMA = re.compile(rb",")
_UNDERSCORE = ord("_")
_ABSENT = Raw()
_PACKED = struct.Struct("d").pack
_NEAR_INDEX = 256  # a type needs a field for each element before the wanted one
_FIELDS_NAMED = 12
_LISTED_BYTES = 1 << 16  # to list its fields, an object is built whole
READABLE_FIELD = re.compile(r'[^\0-\x1f"\\\ud800-\udfff]{0,256}')  # msgspec matches no other key
FIELD_RULE = "of up to 256 printable characters, with no quote or backslash"


class JsonDecoder(NumberDecoder):
    """A number, or an array of them in which null marks a gap, at the dotted path `field`."""

    reasons = (*NumberDecoder.reasons, "missing_field", "too_deep")

    def __init__(self, field: str | None, depth: int, dtype: np.dtype[Any] | None) -> None:
        super().__init__(dtype)
        self._field, self._depth = field, depth
        steps = field.split(".") if field else []
        self._steps = [_Step(steps, at) for at in range(len(steps))]
        # Most messages hold one number. msgspec takes that in one call, given the path as a type.
        self._lone = msgspec.json.Decoder(_path_type(steps), strict=False).decode
        self._inner = attrgetter(".".join(["value"] * len(steps))) if steps else None
        self._expects_lone = False

    def decode(self, payload: Payload) -> Part:
        depth = self._depth
        if self._expects_lone and (len(payload) <= depth or _brackets(payload) <= depth):
            try:
                found = self._lone(payload)
                if isfinite(number := self._inner(found) if self._inner else found):
                    return _PACKED(number)
            except (msgspec.DecodeError, UnicodeError):
                pass
        part = super().decode(payload)
        self._expects_lone = len(part) == 1 and self.dtype is FLOATS
        return part

    def count(self, part: Part) -> int:
        return 1 if type(part) is bytes else len(part)

    def cells(self, payload: Payload) -> Iterable[Sequence[Cell]]:
        if len(payload) > self._depth and _brackets(payload) > self._depth:
            require_shallow(payload, self._depth)
        try:
            value = self._find(payload) if self._steps else payload
            if len(value) > PIECE_BYTES:
                return _long_value(bytes(_ANY.decode(value)))
            return (_short_value(value),)
        except (msgspec.DecodeError, UnicodeError):
            if not payload.strip():
                raise empty() from None
            if not self._steps and _LONE_NUMBER.fullmatch(payload):
                return ([payload],)
            if (strict := standard(payload)) != payload:
                return self.cells(strict)
            raise Rejected("malformed", "it is not valid JSON") from None

    def _find(self, payload: Payload) -> Any:
        value: Any = payload
        at = 0
        while at < len(self._steps):
            inner, at = self._steps[at].take(value)
            if inner is _ABSENT:
                # Devices send other news on the same topic, so no sample need have been lost.
                detail = f"it has no {self._field!r}; {_fields(value)}"
                raise Rejected("missing_field", detail, gap=False)
            value = inner
        return value


class _Never:
    """No JSON value is of this type."""


def _path_type(steps: list[str]) -> Any:
    """Return a type that fits only a document with one number at the path's plainest reading."""
    if not steps:
        return float
    value = ("value", _path_type(steps[1:]))
    if steps[0].isdecimal() and int(steps[0]) < _NEAR_INDEX:
        before = [(f"before{n}", Raw) for n in range(int(steps[0]))]
        return msgspec.defstruct("Array", [*before, value], array_like=True)
    dotted = {f"to{end}": ".".join(steps[:end]) for end in range(2, len(steps) + 1)}
    fields: list[Any] = [value, *((name, _Never, None) for name in dotted)]
    return msgspec.defstruct("Object", fields, rename={"value": steps[0], **dotted})


def _brackets(payload: Payload) -> int:
    return payload.count(b"[") + payload.count(b"{")


class _Step:
    """One step of a path, into an object or an array. A key may itself hold dots."""

    def __init__(self, steps: list[str], at: int) -> None:
        ends = range(len(steps), at, -1)  # the longest key comes first
        self._ends = [(f"to{end}", end) for end in ends]
        keys = {name: ".".join(steps[at:end]) for name, end in self._ends}
        wanted = msgspec.defstruct("Wanted", [(name, Raw, _ABSENT) for name in keys], rename=keys)
        self._object = msgspec.json.Decoder(wanted)
        self._index = int(steps[at]) if steps[at].isdecimal() else None
        self._next = at + 1

    def take(self, value: Any) -> tuple[Raw, int]:
        """Return what the step leads to, and the place in the path to go on from."""
        try:
            found = self._object.decode(value)
        except msgspec.ValidationError:
            value = bytes(_ANY.decode(value))
            if self._index is None or not value.startswith(b"["):
                return _ABSENT, self._next
            return next(islice(elements(value), self._index, None), _ABSENT), self._next
        for name, end in self._ends:
            if (inner := getattr(found, name)) is not _ABSENT:
                return inner, end
        return _ABSENT, self._next


def _short_value(text: Any) -> Sequence[Cell]:
    try:
        value = _VALUE.decode(text)
    except msgspec.ValidationError:
        raise _no_numbers(bytes(_ANY.decode(text))) from None
    if type(value) is float:
        return (value,)
    if _UNDERSCORE in bytes(text):  # Python alone reads "1_0" as a number
        raise not_a_number()
    return value if type(value) is list else (value,)


def _long_value(text: bytes) -> Iterator[Sequence[Cell]]:
    if not text.startswith(b"["):
        raise _no_numbers(text)
    try:
        for piece in cut(text[1:], _COMMA):  # each ends with a comma or the closing bracket
            yield _short_value(b"[" + piece[:-1] + b"]")
    except (msgspec.DecodeError, UnicodeError):  # it was cut inside a string or an inner array
        raise _no_numbers(text) from None


def _no_numbers(value: bytes) -> Rejected:
    if value.startswith(b"{"):
        return Rejected("not_a_number", f"the value is an object; {_fields(value)}")
    kinds = {b"[": "an array of more than numbers", b"t": "true or false", b"f": "true or false"}
    return Rejected("not_a_number", f"the value is {kinds.get(value[:1], 'text, or too large')}")


def _fields(value: Any) -> str:
    if len(value) > _LISTED_BYTES:
        return "it is too long to list its fields"
    try:
        names = [repr(name[:40]) for name in islice(OBJECT.decode(value), _FIELDS_NAMED)]
    except msgspec.ValidationError:
        names = []
    return f"the fields there are {', '.join(names)}" if names else "there are no fields there"


@dataclass(frozen=True)
class Json(Format):
    has_fields = True

    def decoder(self, field: str | None, json_depth: int, exact: bool = False) -> JsonDecoder:
        return JsonDecoder(field, json_depth, None if exact else FLOATS)

    def encode(self, samples: Samples) -> bytes:
        return msgspec.json.encode(samples.tolist())


JSON = Json("json", FLOATS)
