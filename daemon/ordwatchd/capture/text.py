"""Choose how to read numbers in text: as messages, as named values, row by row, or as a table."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.dialect import sample_of
from ordwatchd.capture.digits import Spelling
from ordwatchd.capture.file import MAX_LINE, CaptureFile, cut_after
from ordwatchd.capture.layout import find_layout
from ordwatchd.capture.messages import are_text_messages, lines_of, read_messages
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.capture.pairs import has_pairs, read_pairs
from ordwatchd.capture.rows import has_a_column_each, read_rows
from ordwatchd.capture.table import read_table
from ordwatchd.formats.text import TEXT

_HEAD_LINES = 2000  # a header may fill half of these
_LONG_ROW = 100  # a lone row of this many numbers is a series, not a table
_CELL_NUMBER = re.compile(r"\d[\d.eE+-]*")
_CELL = re.compile(r"[^\s=:,;]+")
_LOOSE_SIGN = re.compile(r"(?<![^\s=:,;])([-+]) +(?=\.?\d)")
_ARRIVAL = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # Arduino's serial monitor


def read_text(
    file: CaptureFile, options: CaptureOptions, spelling: Spelling | None = None
) -> Decoded:
    """A stated format means a stream's messages, unless the text is plainly a table."""
    head, whole = file.head
    if options.format and not (options.column or options.describes_a_table):
        messages = [line.encode() for line in _lines(head, whole) if line.strip()]
        if are_text_messages(file, messages, options.flatten):
            return read_messages(file, TEXT.decoder(None, 0), messages, lines_of(file))
    head = head.replace("−", "-")
    pieces: Iterator[str] = (piece.replace("−", "-") for piece in file.text())
    if spelling:
        head = "".join(spelling.in_decimal(file, iter([head])))
        pieces = spelling.in_decimal(file, pieces)
    if ">" in head and _ARRIVAL.search(head):  # only a blank follows it, whatever the delimiter
        head = _ARRIVAL.sub("", head)
        pieces = (_ARRIVAL.sub("", piece) for piece in cut_after(pieces, "\n", MAX_LINE))
    lines = _lines(head, whole)
    if _has_loose_signs(lines):
        head, lines = _with_signs(head), [*map(_with_signs, lines)]
        pieces = map(_with_signs, cut_after(pieces, "\n", MAX_LINE))
    if options.channels > 1 and not options.column and has_a_column_each(file, lines, options):
        options = replace(options, flatten=True)
    one_row = "\n" not in head.strip() and len(_CELL_NUMBER.findall(head)) >= _LONG_ROW
    if options.flatten or (one_row and options.column in (None, "1")):
        return read_rows(file, pieces, lines, options)
    if has_pairs(sample := sample_of(file, lines), options.column):
        return read_pairs(file, pieces, lines, options)
    return read_table(file, pieces, find_layout(file, lines, sample, options))


def _has_loose_signs(lines: list[str]) -> bool:
    """Tell a sign that stands apart, as balances print it, from a dash or a missing value."""
    text = "\n".join(lines)
    if "- " not in text and "+ " not in text:
        return False
    shapes = {
        ("".join(_LOOSE_SIGN.findall(line)), len(_CELL.findall(_with_signs(line))))
        for line in lines[len(lines) // 2 :]
        if line.strip()
    }
    signs, counts = {signs for signs, _ in shapes}, {count for _, count in shapes}
    # A dash in every line may only separate. One that stands for a cell shortens its line.
    return len(counts) == 1 and (len(signs) > 1 or signs == {"+"} or "=- " in text)


def _with_signs(text: str) -> str:
    return _LOOSE_SIGN.sub(r"\1", text)


def _lines(head: str, whole: bool) -> list[str]:
    """Return the first lines. If the very first is unfinished, its whole cells stand for it."""
    *lines, last = head.split("\n")
    if not whole and lines:
        return lines[:_HEAD_LINES]
    return [*lines, last if whole else last[: max(map(last.rfind, ",;\t "))]][:_HEAD_LINES]
