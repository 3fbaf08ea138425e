"""Stream one column of a text table, through numpy's text reader."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.dialect import NUMBER, STAMP, cell_at, is_comment
from ordwatchd.capture.file import MAX_LINE, CaptureFile, Skipped, counted, cut_after, quoted
from ordwatchd.capture.layout import Layout
from ordwatchd.formats.numbers import FLOATS, MISSING

_OPENS_A_TIME = b"+-.,0123456789["


def read_table(file: CaptureFile, pieces: Iterator[str], layout: Layout) -> Decoded:
    skipped = Skipped(header_lines=layout.start)

    def blocks() -> Iterator[Samples]:
        before = samples = 0  # lines, and the values in them
        for text in cut_after(pieces, "\n", MAX_LINE):
            if len(text) > MAX_LINE:
                raise file.error(f"is longer than {MAX_LINE:,} characters", before + 1)
            if before < layout.start:
                *header, text = text.split("\n", layout.start - before)
                before += len(header)
            try:
                values, lines = _load(text, layout)
            except ValueError:
                cells = list(_mended(file, text, before, layout))
                values, lines = np.array(cells, layout.dtype), text.count("\n")
            before += lines + (text[-1:] not in "\n")
            samples += len(values)
            if len(values):  # empty rows after the last sample are not worth a mention
                trailing = text[len(text.rstrip(" \t\n,;")) : -1].count("\n")
                skipped.rows = max(before - trailing - layout.start - samples, 0)
            yield values

    return Decoded(layout.dtype, blocks(), None, layout.channel, skipped)


def _load(text: str, layout: Layout) -> tuple[Samples, int]:
    """Return the signal and the count of line ends. Unless all rows are plain: `ValueError`."""
    if not text or text.isspace():
        return np.empty(0, layout.dtype), text.count("\n")
    delimiter, quote = layout.dialect.delimiter, '"' if '"' in text else None
    if layout.dialect.decimal == ",":
        text, delimiter = _with_marks_swapped(text), "." if delimiter == "," else delimiter
    if layout.width == 1 and not quote and "\0" not in text:
        # A column is read faster as one long row, since no line need become a string.
        row = text.removesuffix("\n").replace("\n", "\0")
        values = np.loadtxt([row], layout.dtype, None, "\0", ndmin=1)
        return values, len(values) - (text[-1] != "\n")
    lines = text.split("\n")
    if delimiter != "\t" and lines[0].startswith(" "):
        lines = list(map(str.lstrip, lines))
    checked = {0, layout.axis or 0} - {layout.position}  # other cells are only counted
    kinds: list[Any] = [("", "S1" if at in checked else "S0") for at in range(layout.width)]
    kinds[layout.position] = ("", layout.dtype)
    rows = np.loadtxt(lines, kinds, None, delimiter, quotechar=quote, ndmin=1)
    if quote and len(rows) != len(lines) - lines.count(""):
        raise ValueError("a quote has joined rows")
    for position in checked:
        openings, times = rows[f"f{position}"].tobytes(), position == layout.axis
        if openings.translate(None, _OPENS_A_TIME) if times else re.search(b"[#%/]", openings):
            raise ValueError("a row may be a comment, or a total")
    return np.ascontiguousarray(rows[f"f{layout.position}"]), len(lines) - 1


def _with_marks_swapped(text: str) -> str:
    """A comma and a point differ in one bit. `str.translate` takes three times as long."""
    codes = np.frombuffer(text.encode(), np.uint8)
    return str(codes ^ (codes | 2 == ord(".")) * np.uint8(2), "utf-8")


def _mended(file: CaptureFile, text: str, before: int, layout: Layout) -> Iterator[str]:
    """Yield each row's cell, spelt plainly and with `nan` for a gap, or name the faulty line."""
    dialect = layout.dialect
    lines = text.split("\n")
    for number, line in enumerate(lines, before + 1):
        cells = dialect.cells(line)
        quoted_nothing = layout.width == 1 and '"' in line  # how csv writers mark an empty cell
        if (any(cells) or quoted_nothing) and not is_comment(line):
            if problem := _misshapen(cells, layout, unfinished=number == before + len(lines)):
                raise file.error(problem, number)
            cell = cell_at(cells, layout.position)
            if dialect.value(cell) is None:
                raise file.error(dialect.fault_in(cell), number)
            if layout.dtype is not FLOATS and not _is_word(cell, layout.dtype):
                problem = f"{quoted(cell)} is not a whole number of 64 bits, as the others are"
                advice = "remove the row, or give --decimal point to read them all as floats"
                raise file.error(f"{problem}; {advice}", number)
            yield "nan" if MISSING.fullmatch(cell) else cell.replace(",", ".")


def _is_word(cell: str, dtype: np.dtype[Any]) -> bool:
    limits = np.iinfo(dtype)
    return bool(re.fullmatch(r"[+-]?\d{1,30}", cell)) and limits.min <= int(cell) <= limits.max


def _misshapen(cells: list[str], layout: Layout, unfinished: bool) -> str | None:
    """Writers may drop a row's last empty cells; between blanks, that shifts the columns."""
    beside = cells[layout.width :]
    short = len(cells) < layout.filled and (unfinished or layout.dialect.delimiter is None)
    if short or (beside and NUMBER.fullmatch(beside[0])):
        cause = (
            "the file is truncated or damaged"
            if short
            else "give --flatten if the rows are one series, or check --delimiter"
        )
        return f"has {counted(len(cells), 'cell')} where other rows have {layout.filled}; {cause}"
    if layout.axis is not None and layout.axis < len(cells):
        label = cells[layout.axis]
        if not any(kind.fullmatch(label) for kind in (NUMBER, STAMP, MISSING)):
            return f"{quoted(label)} is not a time or a number; correct it, or remove the row"
    return None
