"""Stream one column of a text table."""

import math
import re
from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatchd.capture.dialect import MISSING, NUMBER, STAMP, Dialect, cell_at, is_comment
from ordwatchd.capture.file import CaptureFile, Decoded, Skipped, counted, cut_after, quoted
from ordwatchd.capture.layout import Layout, find_layout
from ordwatchd.capture.regular import parse_regular

MAX_LINE = 1 << 20  # characters: thousands of columns
_LONG_ROW = 100  # a lone row of this many numbers is a series, not a table
_ARRIVAL = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # Arduino's serial monitor


def read_table(file: CaptureFile, wanted: str | None) -> Decoded:
    head, whole = file.head
    head = head.replace("−", "-")
    pieces: Iterator[str] = (piece.replace("−", "-") for piece in file.text())
    if _ARRIVAL.search(head):  # whatever separates the cells, only a blank follows it
        head = _ARRIVAL.sub("", head)
        pieces = (_ARRIVAL.sub("", piece) for piece in cut_after(pieces, "\n", MAX_LINE))
    if separator := _row_separator(head):
        head = head.strip().replace(separator, "\n")
        pieces = _row_as_column(file, pieces, separator)
    lines = head.split("\n")
    if not whole and len(lines) == 1:
        raise file.error("is too long for a row of a table; give --format if it is not one", 1)
    layout = find_layout(file, lines if whole else lines[:-1], wanted)
    skipped = Skipped(header_lines=0 if separator else layout.start)
    blocks = _blocks(file, pieces, layout, Skipped() if separator else skipped)
    return Decoded(np.dtype(np.float64), blocks, None, layout.channel, skipped)


def _row_separator(head: str) -> str | None:
    row = head.strip()
    if "\n" not in row:
        for separator in "\t;, ":
            cells = row.replace('"', "").split(separator, _LONG_ROW * 20)[:-1]
            if sum(bool(NUMBER.fullmatch(cell.strip())) for cell in cells) >= _LONG_ROW - 1:
                return separator
    return None


def _row_as_column(file: CaptureFile, pieces: Iterator[str], separator: str) -> Iterator[str]:
    ended = False
    for piece in cut_after(pieces, separator, MAX_LINE):
        if "\n" in piece.strip() or (ended and piece.strip()):
            raise file.error("has its series in rows; save them as columns")
        ended = ended or "\n" in piece[len(piece.rstrip()) :]
        if separator != " ":  # an empty cell must not become an empty row, which is skipped
            piece = re.sub(f"(?<![^{separator}]) *(?={separator})", "nan", piece)
        yield piece.replace(separator, "\n")


def _blocks(
    file: CaptureFile, pieces: Iterator[str], layout: Layout, skipped: Skipped
) -> Iterator[Floats]:
    before = samples = 0  # lines, and the values in them
    for text in cut_after(pieces, "\n", MAX_LINE):
        if len(text) > MAX_LINE:
            raise file.error(f"is longer than {MAX_LINE:,} characters", before + 1)
        if before < layout.start:
            *header, text = text.split("\n", layout.start - before)
            before += len(header)
        if not text:
            continue
        values = parse_regular(text, layout)
        if values is None:
            values = np.fromiter(_parse_rows(file, text, before, layout), np.float64)
        before, samples = before + text.count("\n") + (text[-1] != "\n"), samples + len(values)
        if len(values):  # empty rows after the last sample are not worth a mention
            trailing = text[len(text.rstrip(" \t\n,;")) : -1].count("\n")
            skipped.rows = max(before - trailing - layout.start - samples, 0)
        yield values


def _parse_rows(file: CaptureFile, text: str, before: int, layout: Layout) -> Iterator[float]:
    """Take a closer look: at comments, rarer spellings and uneven rows, or for a faulty line."""
    dialect = layout.dialect
    lines = text.split("\n")
    for number, line in enumerate(lines, before + 1):
        cells = dialect.cells(line)
        if not any(cells):
            if layout.width == 1 and '"' in line:  # how csv writers mark a lone empty cell
                yield math.nan
        elif not is_comment(line):
            unfinished = number == before + len(lines)
            if problem := _misshapen(cells, layout, unfinished):
                raise file.error(problem, number)
            cell = cell_at(cells, layout.position)
            if (value := dialect.value(cell)) is None:
                raise file.error(_not_a_number(cell, dialect), number)
            yield value


def _misshapen(cells: list[str], layout: Layout, unfinished: bool) -> str | None:
    """Writers may drop a row's last empty cells; between blanks, that shifts the columns."""
    beside = cells[layout.width :]
    short = len(cells) < layout.filled and (unfinished or layout.dialect.delimiter is None)
    if short or (beside and NUMBER.fullmatch(beside[0])):
        cause = "the file is truncated or damaged" if short else "a number may hold the separator"
        return f"has {counted(len(cells), 'cell')} where other rows have {layout.filled}; {cause}"
    if layout.axis is not None and layout.axis < len(cells):
        label = cells[layout.axis]
        if not any(kind.fullmatch(label) for kind in (NUMBER, STAMP, MISSING)):
            return f"{quoted(label)} is not a time or a number; correct it, or remove the row"
    return None


def _not_a_number(cell: str, dialect: Dialect) -> str:
    if re.fullmatch(r"[+-]?\d[\d.,' \xa0\u202f]*\d", cell):
        mark = "comma" if dialect.decimal == "," else "point"
        return f"{quoted(cell)} is not a number with a decimal {mark} and no thousands separators"
    return f"{quoted(cell)} is not a number; correct it, or write NaN for a gap"
