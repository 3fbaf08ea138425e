"""Find the data in a text table: below headings, units and settings, and beside metadata."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordwatch.settings import MIN_WINDOW
from ordwatchd.capture.columns import MAX_COLUMNS, Column, choose, is_axis_name, too_wide
from ordwatchd.capture.dialect import (
    NUMBER,
    STAMP,
    Dialect,
    Row,
    cell_at,
    filled_cells,
    find_dialect,
    is_comment,
)
from ordwatchd.capture.digits import type_of
from ordwatchd.capture.file import CaptureFile, quoted
from ordwatchd.capture.header import Head
from ordwatchd.capture.labels import SENSOR_NAME, refuse_mixed_rows, refuse_unread_channel
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.formats.numbers import MISSING

_NAME = re.compile(r"\w+( ?[(\[].*)?\s*")
_UNIT = re.compile(r"[(\[].*[)\]]|[munpµμk]?(s|V|A|Hz)|(?i:secs?|seconds?|volts?|sequence)")


@dataclass(frozen=True)
class Layout:
    """`start` lines precede the data. Rows have `width` cells, the first `filled` in use."""

    dialect: Dialect
    start: int
    width: int
    filled: int
    position: int
    channel: str | None
    axis: int | None
    dtype: np.dtype[Any]


def find_layout(
    file: CaptureFile, lines: list[str], sample: list[str], options: CaptureOptions
) -> Layout:
    wanted = options.column
    dialect = find_dialect(file, lines, sample, options)
    sampled = [dialect.cells(line) for line in sample]
    width = Counter(map(len, sampled)).most_common(1)[0][0]
    if width > MAX_COLUMNS or (width >= MIN_WINDOW and width > len(lines) and not wanted):
        raise too_wide(file)
    numeric, stamped = _column_kinds(sampled, width)
    rows = [dialect.cells(line) for line in lines]
    worded = [position for position in range(width) if position not in numeric + stamped]
    if wanted is None or not numeric:
        refuse_unread_channel(file, rows, sampled, worded)
    if all(MISSING.fullmatch(cell) for row in sampled for cell in row):  # it opens with a long gap
        numeric = list(range(width))
    if not numeric:
        if not (line := next((each for each in lines if NUMBER.match(each.lstrip(' \t"'))), "")):
            raise file.error("has no rows of numbers; give --format if it is not a table")
        raise file.error(
            f"{quoted(line)} has no plain number; remove units and thousands separators, "
            "give --delimiter, or give --format if this is not a table",
            lines.index(line) + 1,
        )
    head = Head(lines, rows, numeric, stamped)
    data = head.data()
    if not data:
        raise file.error("has no complete row of numbers", lines.index(sample[0]) + 1)
    start = head.start(data, guess=options.skip_rows is None)
    body = [rows[index] for index in data if index >= start]
    above = [_names(line, dialect, body, width) for line in lines[:start]]
    plain = [names for names, line in zip(above, lines, strict=False) if not is_comment(line)]
    headings = _headings(above, numeric, stamped) or _headings(plain, numeric, stamped)
    columns = [
        Column(
            position,
            tuple(name for row in headings if (name := cell_at(row, position))),
            np.array([dialect.value(cell_at(row, position)) for row in body], np.float64)
            if position in numeric
            else np.empty(0),
        )
        for position in range(width)
        if position in numeric or all(MISSING.fullmatch(cell_at(row, position)) for row in sampled)
    ]
    # One name over `20;5` may be that of either cell, or of both. Row numbers open with 0 or 1.
    split = all(len(row) == 2 and "".join(row).lstrip("-").isdecimal() for row in body)
    lone = start and _NAME.fullmatch(lines[start - 1]) and body[0][0] not in ("0", "1")
    if split and lone and not (wanted or "").isdecimal():
        raise file.error("has one name for two columns; give --column 1 or --column 2", start)
    column = choose(file, columns, wanted, bool(stamped), may_flatten=not (stamped or headings))
    ids = [
        c.position for c in columns if c is not column and SENSOR_NAME.fullmatch("".join(c.names))
    ]
    refuse_mixed_rows(file, body, worded + ids)
    first = head.used[0]
    return Layout(
        dialect,
        start,
        width,
        filled=max(*numeric, *stamped, column.position) + 1,
        position=column.position,
        channel=column.label if column.names or width > 1 else None,
        axis=None if first == column.position else first,
        dtype=type_of(file, [cell_at(row, column.position) for row in body], options),
    )


def _column_kinds(rows: list[Row], width: int) -> tuple[list[int], list[int]]:
    """Return the positions that hold numbers, and those that hold dates or clock times."""
    numeric, stamped = [], []
    for position in range(width):
        cells = filled_cells(rows, position)
        if sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 2:
            numeric.append(position)
        elif sum(bool(STAMP.fullmatch(cell)) for cell in cells) > len(cells) / 2:
            stamped.append(position)
    return numeric, stamped


def _names(line: str, dialect: Dialect, body: list[Row], width: int) -> Row:
    """Split a heading as the rows are or, if that does not fit them, at blanks."""
    line = line.lstrip("#% ") if is_comment(line) else line
    names = dialect.cells(line)
    if _lacks_row_numbers(names, line, body, dialect):
        return ["", *names]
    splits = (names, re.split(r"\s{2,}|\t", line.strip()), line.split())
    fitting = splits if dialect.delimiter in (None, "\t") else ()
    widths = (width, width - (not any(row[-1] for row in body)))  # rows may end with a delimiter
    return next((s for s in fitting if len(s) in widths), names if dialect.delimiter else [])


def _lacks_row_numbers(names: Row, line: str, body: list[Row], dialect: Dialect) -> bool:
    """R gives its row numbers no heading. A trailing delimiter also makes rows one cell longer."""
    counts = [dialect.value(row[0]) or 0 for row in body[:2]]
    if not 0 < len(names) == len(body[0]) - 1 or counts[1:] != [counts[0] + 1]:
        return False
    if is_axis_name(names[0]) and STAMP.fullmatch(body[0][1]):
        return True
    filled = bool(names[-1]) == any(row[-1] for row in body)
    # So do decimal commas between commas, which leave nothing but whole numbers.
    split = dialect.delimiter == "," and not any("." in "".join(row[-2:]) for row in body)
    return filled and (line.startswith('"') or not (split or is_axis_name(names[0])))


def _headings(above: list[Row], numeric: list[int], stamped: list[int]) -> list[Row]:
    """Return the row that names the columns and, if there is one below it, the row of units."""
    first, *others = sorted(numeric + stamped)
    full = [row for row in above if any(row)][-2:]
    covers = [all(cell_at(row, position) for position in others or [first]) for row in full]
    if not full or not covers[-1]:
        return full[:1] if covers == [True, False] else []
    # A lone V beside `time` is a name; beside `s`, beside nothing or repeated, it is a unit.
    axis, *cells = (cell_at(full[-1], position) for position in [first, *others])
    repeated = len(set(cells)) < len(cells)
    units = repeated or all(_UNIT.fullmatch(cell) for cell in ([axis] if axis else cells))
    return full if units and all(covers) else full[-1:]
