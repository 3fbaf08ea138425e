"""JSON files: find the field or column that holds the signal, and read it as a stream would."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ordwatchd.capture.columns import MAX_COLUMNS, SHOWN, Column, choose, clock_among, too_wide
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.documents import documents, is_document, is_one_a_line
from ordwatchd.capture.file import CaptureFile, quoted
from ordwatchd.capture.messages import (
    Batch,
    first_cells,
    lines_of,
    read_messages,
    two_readings,
)
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.formats.json import FIELD_RULE, JSON, OBJECT, READABLE_FIELD, JsonDecoder
from ordwatchd.formats.json_text import elements, standard
from ordwatchd.formats.numbers import FLOATS, to_numbers

MAX_DEPTH = 32
_WIDEST_ROW = 64  # a longer array is a series
_MOST_KEYS = 1 << 16  # in a document whose fields are listed, since each costs memory
_NESTED = re.compile(rb"\s*\[\s*[\[{]")


def looks_like_json(head: str) -> bool:
    return bool(re.match(r'\s*(\{\s*"|\[\s*(\{|\[|(-?[\d.eE+-]+|null|NaN)\s*,))', head))


def read_json(file: CaptureFile, options: CaptureOptions) -> Decoded:
    """With a stated format, a field means what it means to a stream."""
    by_line = is_one_a_line(*file.head)
    head, batches = _look_ahead(file, lines_of(file) if by_line else documents(file))
    wanted = options.column or options.field
    _require_readable(file, wanted or "")
    as_sent = bool(options.field or (options.format and by_line))
    if wanted and (as_sent or not wanted.isdecimal()) and _columns(head, [wanted]):
        if not options.field and wanted.isdecimal():
            _refuse_two_countings(file, head, int(wanted))
        return _read(file, wanted, head, batches, by_line)
    good = [message for message in head if is_document(message)] or head
    if nested := sum(bool(_NESTED.match(message)) for message in good) > len(good) / 2:
        head, batches = _look_ahead(file, _unnested(batches))
        by_line = False
    if head[0].startswith(b"[") and not options.flatten:
        column = _table_column(file, head, wanted, nested, as_sent)
        if column:
            decoded = _read(file, str(column.position), head, batches, by_line)
            return replace(decoded, channel=column.label)
    if as_sent and not wanted and _columns(head, [""]):
        return _read(file, "", head, batches, by_line)
    paths = dict.fromkeys(path for message in head for path in _paths(file, message))
    columns = _columns(head, islice(paths, MAX_COLUMNS + 1))
    if not columns:
        raise file.error(
            "holds no numbers to read; objects in an array are read only if that is the whole file"
        )
    # Beside arrays, single numbers are settings.
    longest = max(len(column.values) for column in columns)
    kept = [c for c in columns if len(c.values) > longest / 20 or c.names == (wanted,)]
    column = choose(file, [replace(c, position=at) for at, c in enumerate(kept)], wanted)
    return _read(file, "".join(column.names), head, batches, by_line)


def _require_readable(file: CaptureFile, path: str) -> str:
    if not READABLE_FIELD.fullmatch(path):
        raise file.error(f"cannot be read at {quoted(path)}; give --column a field {FIELD_RULE}")
    return path


def _refuse_two_countings(file: CaptureFile, rows: list[bytes], number: int) -> None:
    """A field counts an array's elements from 0, but a table's columns are counted from 1."""
    clock = clock_among(_columns(rows, map(str, range(_WIDEST_ROW))))
    if clock and number not in (0, clock.position + 1):
        raise file.error(
            f"has a time in column {clock.position + 1}, so it may be a table or messages; "
            "leave out --format, and count --column from 1"
        )


def _table_column(
    file: CaptureFile, rows: list[bytes], wanted: str | None, nested: bool, as_sent: bool
) -> Column | None:
    """Arrays one after another are batches of one series, unless a clock runs through them."""
    widths = {len(first_cells(_decoder(""), row)) for row in rows}
    if max(widths) > _WIDEST_ROW:
        if nested:
            raise too_wide(file)
        return None
    if not (nested or (len(rows) > 1 and (wanted or len(widths) == 1))):
        return None
    columns = [replace(c, names=()) for c in _columns(rows, map(str, range(_WIDEST_ROW)))]
    if not (nested or wanted):
        if not (clock := clock_among(columns)):
            return None
        if as_sent:
            raise two_readings(file, clock)
    return choose(file, columns, wanted, may_flatten=True) if columns else None


def _read(
    file: CaptureFile, path: str, head: list[bytes], batches: Iterable[Batch], by_line: bool
) -> Decoded:
    decoded = read_messages(file, _decoder(path), head, batches, by_line)
    return replace(decoded, channel=quoted(path) if path else None)


def _decoder(path: str) -> JsonDecoder:
    return JSON.decoder(path, MAX_DEPTH)


def _look_ahead(file: CaptureFile, batches: Iterator[Batch]) -> tuple[list[bytes], Iterator[Batch]]:
    """Return the first messages, and all the batches."""
    first = next((batch for batch in batches if any(map(bytes.strip, batch[1]))), None)
    if first is None:
        raise file.error("holds no samples")
    head = [message.strip() for message in first[1][:SHOWN] if message.strip()]
    return head, chain([first], batches)


def _unnested(batches: Iterator[Batch]) -> Iterator[Batch]:
    for line, messages in batches:
        rows: list[bytes] = []
        for message in messages:
            nested = _NESTED.match(message) and is_document(message)
            for row in elements(bytes(standard(message)).strip()) if nested else [message]:
                rows.append(bytes(row))
                if len(rows) == SHOWN:
                    yield line, rows
                    rows = []
        yield line, rows


def _columns(head: list[bytes], paths: Iterable[str]) -> list[Column]:
    """Return the first values at each path that has any."""
    columns = []
    for position, path in enumerate(paths):
        decoder = _decoder(path)
        cells = list(islice((c for message in head for c in first_cells(decoder, message)), SHOWN))
        if cells:
            values = np.frombuffer(to_numbers([cells], FLOATS))
            columns.append(Column(position, (path,) if path else (), values))
    return columns


def _paths(file: CaptureFile, value: bytes, path: tuple[str, ...] = ()) -> Iterator[str]:
    if not path and not is_document(value):
        return
    if not value.startswith(b"{") or len(path) == MAX_DEPTH:
        yield _require_readable(file, ".".join(path))
    elif value.count(b":") > _MOST_KEYS:
        raise file.error("has too many fields to list; give the signal's dotted path as --column")
    else:
        for key, inner in OBJECT.decode(standard(value)).items():
            yield from _paths(file, bytes(inner), (*path, key))
