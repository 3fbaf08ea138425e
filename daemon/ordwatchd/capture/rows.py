"""Text whose rows, one after another, are one series."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture.columns import MAX_COLUMNS, Column, clock_among, too_wide
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.dialect import (
    NUMBER,
    OTHER_MARK,
    Dialect,
    find_dialect,
    is_comment,
    sample_of,
)
from ordwatchd.capture.file import MAX_LINE, CaptureFile, Skipped, cut_after
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.formats import Rejected
from ordwatchd.formats.numbers import MISSING, Cell, to_numbers, type_for
from ordwatchd.formats.text import split

_LABEL = re.compile(r'(?i)(?!(?:nan?|inf|null)\b)"?[^\W\d]\D{0,80}[\s,;]')  # before a lone row
_NO_CHANCE = 8  # so many samples do not count up from 0 by chance


def read_rows(
    file: CaptureFile, pieces: Iterator[str], lines: list[str], options: CaptureOptions
) -> Decoded:
    """Unless `options.flatten` allows more, there may be one row only."""
    if options.flatten and options.column:
        raise file.error("--flatten reads every column; leave out --column")
    if not options.flatten and (label := _LABEL.match(lines[0])):
        lines = [lines[0][label.end() :], *lines[1:]]
        pieces = chain([next(pieces)[label.end() :]], pieces)
    sample = sample_of(file, lines)
    dialect = find_dialect(file, lines, sample, options)
    separator = dialect.delimiter or " "
    skipped = Skipped(next((n for n, line in enumerate(lines) if _opens_data(line, dialect)), 0))
    if options.flatten and _numbers_the_columns(dialect.cells(lines[skipped.header_lines])):
        skipped.header_lines += options.skip_rows is None
    if (clock := clock_among(_columns(sample, dialect))) and clock.evenly_stepped:
        raise file.error(f"has a time or an index in {clock.label}; remove it, or use --column")

    def cells(text: str) -> list[Cell]:
        """Spell part of a row as a text message is spelt, and split it as one."""
        if dialect.decimal and OTHER_MARK[dialect.decimal] in text.replace(separator, ""):
            raise Rejected("malformed", "it has another decimal mark, or thousands separators")
        text = re.sub(r'"([^"]*)"', lambda cell: cell[1].replace(",", ".") or "nan", text)
        text = text.replace(separator, ";" if dialect.delimiter else " ")
        return list(split(text.replace(",", ".").encode()))

    try:
        dtype = type_for([cell for line in sample for cell in cells(line)])
    except Rejected:
        dtype = type_for([])

    def blocks() -> Iterator[Samples]:
        line, comment, first = 0, False, None
        opening = True
        for piece in cut_after(pieces, "\n" + (dialect.delimiter or " \t"), MAX_LINE):
            parts = []
            for text in re.findall(r"[^\n]*\n|[^\n]+", piece):
                if opening:
                    line, comment = line + 1, is_comment(text) or not text.strip(" \t,;\n")
                    skipped.rows += comment and line > skipped.header_lines and bool(text.strip())
                opening = text.endswith("\n")
                if comment or line <= skipped.header_lines:
                    continue
                if (first := first or line) != line and not options.flatten:
                    raise too_wide(file)
                try:
                    if len(text) > MAX_LINE:
                        raise Rejected("too_large", f"it is longer than {MAX_LINE:,} characters")
                    parts.append(to_numbers([cells(text)], dtype))
                except Rejected as rejection:
                    raise file.error(
                        f"{rejection}; correct it, or write NaN for a gap", line
                    ) from None
            yield np.frombuffer(b"".join(parts), dtype)

    return Decoded(dtype, blocks(), skipped=skipped)


def has_a_column_each(file: CaptureFile, lines: list[str], options: CaptureOptions) -> bool:
    """Is it a table of the interleaved channels, and of nothing else?"""
    sample = sample_of(file, lines)
    columns = _columns(sample, find_dialect(file, lines, sample, options))
    return len(columns) == options.channels and not clock_among(columns)


def _columns(sample: list[str], dialect: Dialect) -> list[Column]:
    rows = (map(dialect.value, dialect.cells(line)[:MAX_COLUMNS]) for line in sample)
    columns = (np.array(values, np.float64) for values in zip(*rows, strict=False))
    return [Column(at, (), values) for at, values in enumerate(columns) if any(np.isfinite(values))]


def _numbers_the_columns(cells: list[str]) -> bool:
    """pandas calls unnamed columns 0, 1, …"""
    return len(cells) >= _NO_CHANCE and cells == list(map(str, range(len(cells))))


def _opens_data(line: str, dialect: Dialect) -> bool:
    """A heading or a setting has more words than numbers, or opens with one."""
    cells = [cell for cell in dialect.cells(line) if not MISSING.fullmatch(cell)]
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    return not is_comment(line) and numbers > len(cells) / 2
