"""Find the data in a text table: below headings, units and settings, and beside metadata."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ordwatch.settings import MIN_WINDOW
from ordwatchd.capture.columns import MAX_COLUMNS, Column, choose
from ordwatchd.capture.dialect import MISSING, NUMBER, STAMP, Dialect, find_dialect
from ordwatchd.capture.file import CaptureFile, quoted

_HEAD_LINES = 2000  # a header may fill half of these
_SAMPLE_LINES = 200
_STRAY_ROWS = 5  # settings that look like data, as a row of gains does, above a row of headings
_UNIT = re.compile(r"[(\[].*[)\]]|[munpµμk]?(s|V|A|Hz)|(?i:secs?|seconds?|volts?|sequence)")

Row = list[str]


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


def is_comment(line: str) -> bool:
    """Spreadsheets' errors (#N/A, #DIV/0!) open with # too, but stand for a cell."""
    return bool(re.match(r"\s*(#(?!N/A|[A-Z/0]+[!?]|#+$)|%|//)", line))


def find_layout(file: CaptureFile, lines: list[str], wanted: str | None) -> Layout:
    lines = lines[:_HEAD_LINES]
    content = [line for line in lines if line.strip(' \t,;"') and not is_comment(line)]
    if not content:
        raise file.error("holds no samples")
    sample = content[len(content) // 2 :][-_SAMPLE_LINES:]
    dialect = find_dialect(file, lines, sample, wanted is not None)
    sampled = [dialect.cells(line) for line in sample]
    width = Counter(map(len, sampled)).most_common(1)[0][0]
    if width > MAX_COLUMNS or (width >= MIN_WINDOW > 10 * len(content)):
        raise file.error(f"has rows of {width:,} cells; save each series as a column, not a row")
    numeric, stamped = _column_kinds(sampled, width)
    if not numeric:
        if not any(NUMBER.match(line.lstrip(' \t"')) for line in content):
            raise file.error("has no rows of numbers; give --format if it is not a table")
        raise file.error(
            f"{quoted(sample[0])} has no plain number; remove units and thousands separators, "
            "or give --format if this is not a table",
            lines.index(sample[0]) + 1,
        )
    rows = [dialect.cells(line) for line in lines]
    data = [
        index
        for index, row in enumerate(rows)
        if not is_comment(lines[index]) and _is_data(row, numeric, stamped)
    ]
    if not data:
        raise file.error("has no complete row of numbers", lines.index(sample[0]) + 1)
    start = _start(rows, data, numeric, stamped)
    headings = _headings([_names(line, dialect, width) for line in lines[:start]], numeric, stamped)
    body = [rows[index] for index in data if index >= start]
    columns = [
        Column(
            position,
            tuple(name for row in headings if (name := _cell(row, position))),
            np.array([dialect.value(_cell(row, position)) for row in body], np.float64)
            if position in numeric
            else np.empty(0),
        )
        for position in range(width)
        if position in numeric or all(MISSING.fullmatch(_cell(row, position)) for row in sampled)
    ]
    column = choose(file, columns, wanted, dated=bool(stamped))
    first = min(numeric + stamped)
    return Layout(
        dialect,
        start,
        width,
        filled=max(*numeric, *stamped, column.position) + 1,
        position=column.position,
        channel=column.label if column.names or width > 1 else None,
        axis=None if first == column.position else first,
    )


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _column_kinds(rows: list[Row], width: int) -> tuple[list[int], list[int]]:
    """Return the positions that hold numbers, and those that hold dates or clock times."""
    numeric, stamped = [], []
    for position in range(width):
        cells = [cell for row in rows if not MISSING.fullmatch(cell := _cell(row, position))]
        if sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 2:
            numeric.append(position)
        elif sum(bool(STAMP.fullmatch(cell)) for cell in cells) > len(cells) / 2:
            stamped.append(position)
    return numeric, stamped


def _is_data(row: Row, numeric: list[int], stamped: list[int]) -> bool:
    """A row of data opens with its time, or its first value; others may be missing or spoilt."""
    if len(row) <= numeric[-1]:
        return False
    if stamped:
        return all(STAMP.fullmatch(_cell(row, position)) for position in stamped)
    first = row[numeric[0]]
    return bool(NUMBER.fullmatch(first) or (first and MISSING.fullmatch(first)))


def _start(rows: list[Row], data: list[int], numeric: list[int], stamped: list[int]) -> int:
    """Return where the data begin: at the first such row, unless headings come soon after it."""
    start = data[0]
    if len(numeric + stamped) > 1:
        for index in range(start, data[: _STRAY_ROWS + 1][-1]):
            cells = [_cell(rows[index], position) for position in numeric + stamped]
            if index not in data and all(re.search(r"[^\W\d_eE]", cell) for cell in cells):
                start = min(later for later in data if later > index)
    # A first cell may be empty where no time precedes it, but so is the heading of an index.
    while start > 1 and not stamped and _opens_with_gap(rows[start - 1], numeric):
        start -= 1
    return start


def _opens_with_gap(row: Row, numeric: list[int]) -> bool:
    first, *others = (_cell(row, position) for position in numeric)
    if row == [""] or not any(row):
        return False
    return not first and bool(others) and all(NUMBER.fullmatch(cell) for cell in others)


def _names(line: str, dialect: Dialect, width: int) -> Row:
    """Split a heading. Between blanks, names may hold blanks too, and then need wider gaps."""
    line = line.lstrip("#% ") if is_comment(line) else line
    if dialect.delimiter is not None:
        return dialect.cells(line)
    splits = (dialect.cells(line), re.split(r"\s{2,}|\t", line.strip()))
    return next((names for names in splits if len(names) == width), [])


def _headings(above: list[Row], numeric: list[int], stamped: list[int]) -> list[Row]:
    """Return the row that names the columns and, if there is one below it, the row of units."""
    first, *others = sorted(numeric + stamped)
    full = [row for row in above if any(row)][-2:]
    covers = [all(_cell(row, position) for position in others or [first]) for row in full]
    if not full or not covers[-1]:
        return full[:1] if covers == [True, False] else []
    # A lone V beside `time` is a name; beside `s`, beside nothing or repeated, it is a unit.
    axis, *cells = (_cell(full[-1], position) for position in [first, *others])
    repeated = len(set(cells)) < len(cells)
    units = repeated or all(_UNIT.fullmatch(cell) for cell in ([axis] if axis else cells))
    return full if units and all(covers) else full[-1:]
