"""JSON: an array of numbers, or documents one after another, as in a log of MQTT messages."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from ordwatch.arrays import Floats
from ordwatchd.capture.columns import Column, choose
from ordwatchd.capture.dialect import MISSING, NUMBER
from ordwatchd.capture.file import CaptureFile, Decoded, cut_after, quoted

MAX_DOCUMENT = 1 << 25  # characters. Only an array of numbers can be read in pieces
MAX_DEPTH = 32
_RECORDS_SHOWN = 1000
_WIDEST_ROW = 64
_BLOCK = 1 << 14
_BLANKS = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=float)

Record = tuple[int, dict[str, Any]]
"""The line where a record's document starts, and its values by dotted path."""


def looks_like_json(head: str) -> bool:
    return bool(re.match(r'\s*(\{\s*"|\[\s*(\{|\[|(-?[\d.eE+-]+|null|NaN)\s*,))', head))


def read_json(file: CaptureFile, wanted: str | None) -> Decoded:
    head, whole = file.head
    dtype = np.dtype(np.float64)
    if not (whole or file.live) and wanted is None and re.fullmatch(r"\s*\[[^\[\]{}]*", head):
        return Decoded(dtype, _blocks(file, _long_array(file), ""))
    records = _records(file)
    first = list(islice(records, 1 if file.live else _RECORDS_SHOWN))
    if _are_rows(first):
        first, records = list(map(_as_row, first)), map(_as_row, records)
    shown: dict[str, list[float | None]] = {}
    for _, record in first:
        for path, value in record.items():
            values = value[:_RECORDS_SHOWN] if isinstance(value, list) else [value]
            shown.setdefault(path, []).extend(map(_number, values))
    numeric = {path: x for path, x in shown.items() if x.count(None) < len(x) / 2}
    if not numeric:
        raise file.error("holds no numbers")
    # Beside arrays, single numbers are settings.
    longest = max(map(len, numeric.values()))
    paths = [path for path, x in numeric.items() if len(x) > longest / 20 or path == wanted]
    columns = [
        Column(position, (path,) if path else (), np.array(numeric[path], np.float64))
        for position, path in enumerate(paths)
    ]
    path = paths[choose(file, columns, wanted).position]
    blocks = _blocks(file, chain(first, records), path)
    return Decoded(dtype, blocks, None, quoted(path) if path else None)


def _are_rows(first: list[Record]) -> bool:
    """Arrays one after another are batches of one series, unless a clock runs through them."""
    arrays: list[Any] = [record.get("") for _, record in first]
    if not all(isinstance(array, list) for array in arrays):
        return False
    widths = {len(array) for array in arrays}
    if len(widths) != 1 or not 1 < min(widths) <= _WIDEST_ROW:
        return False
    clocks = [
        Column(0, (), np.array(list(map(_number, cells)), np.float64)).runs_one_way(least=10)
        for cells in zip(*arrays, strict=True)
    ]
    return any(clocks) and not all(clocks)


def _as_row(record: Record) -> Record:
    line, values = record
    cells = values.get("")
    return (line, _numbered(cells)) if isinstance(cells, list) else record


def _numbered(cells: list[Any]) -> dict[str, Any]:
    return {str(position): cell for position, cell in enumerate(cells, 1)}


def _number(value: Any) -> float | None:
    if value is None or (isinstance(value, str) and MISSING.fullmatch(value)):
        return math.nan
    if isinstance(value, str) and "," not in value and NUMBER.fullmatch(value.strip()):
        return float(value)
    return value if isinstance(value, float) else None


def _blocks(file: CaptureFile, records: Iterator[Record], path: str) -> Iterator[Floats]:
    block: list[float | None] = []
    for line, record in records:
        value = record.get(path)
        values = value if isinstance(value, list) else [value]
        numbers = values if set(map(type, values)) <= {float} else list(map(_number, values))
        if numbers is not values and None in numbers:
            wrong = quoted(json.dumps(values[numbers.index(None)]))
            raise file.error(f"{wrong} is not a number; correct it, or write null for a gap", line)
        block += numbers
        if file.live or len(block) >= _BLOCK:
            yield np.array(block, np.float64)
            block = []
    yield np.array(block, np.float64)


def _records(file: CaptureFile) -> Iterator[Record]:
    for line, document in _documents(file):
        nested = isinstance(document, list) and document and isinstance(document[0], dict | list)
        for item in document if nested else [document]:
            if nested and isinstance(item, list):  # a row of a table
                item = _numbered(item)
            yield line, dict(_leaves(item, ()))


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and len(path) < MAX_DEPTH:
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield ".".join(path), value


def _documents(file: CaptureFile) -> Iterator[tuple[int, Any]]:
    line, text, retry_at = 1, "", 0
    for piece in chain(cut_after(file.text(), "\n", MAX_DOCUMENT), [None]):
        text += piece or ""
        if piece is not None and len(text) < min(retry_at, MAX_DOCUMENT):
            continue
        position = 0
        while (start := _BLANKS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", position, start)
            position = start
            try:
                document, position = _DECODER.raw_decode(text, start)
            except json.JSONDecodeError as error:
                if len(text) - start >= MAX_DOCUMENT:
                    problem = f"opens a document of over {MAX_DOCUMENT >> 20} MiB; use JSON Lines"
                    raise file.error(problem, line) from None
                if piece is None or text[error.pos :].strip():
                    raise _invalid(file, error, line + text.count("\n", start, error.pos)) from None
                break
            except RecursionError:
                raise file.error("is nested too deeply", line) from None
            yield line, document
            line += text.count("\n", start, position)
        text = text[position:]
        retry_at = 2 * len(text)  # doubling keeps the work on one long document linear


def _long_array(file: CaptureFile) -> Iterator[Record]:
    line, opening = 1, ""
    closed = False
    for text in cut_after(file.text(), ",", MAX_DOCUMENT):
        closed = not text.endswith(",")
        try:
            values = _DECODER.decode(opening + (text if closed else text[:-1] + "]"))
        except json.JSONDecodeError as error:
            raise _invalid(file, error, line + error.lineno - 1) from None
        except RecursionError:
            raise file.error("is nested too deeply", line) from None
        yield line, {"": values}
        line, opening = line + text.count("\n"), "["
    if not closed:
        raise file.error("ends inside an array; the file is truncated", line)


def _invalid(file: CaptureFile, error: json.JSONDecodeError, line: int) -> Exception:
    if not error.doc[error.pos :].strip():
        return file.error("ends inside a JSON document; the file is truncated", line)
    return file.error(f"is not JSON from {quoted(error.doc[error.pos :].split(None, 1)[0])}", line)
