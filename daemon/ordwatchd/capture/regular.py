"""Lift the signal out of regular rows, without making a Python string of each row or cell.

A kernel copies its cells into a JSON array, which msgspec converts exactly and several times faster
than numpy's text reader. Whatever is unusual is declined, and left to a closer look.
"""

import msgspec
import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats
from ordwatch.jit import kernel
from ordwatchd.capture.layout import Layout

Text = NDArray[np.uint8]

_NEWLINE, _TAB, _SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE = b'\n\t "+,-.09'
_HASH, _PERCENT, _SLASH, _CAPITAL_E, _A, _E, _L, _N, _U = b"#%/Eaelnu"
_LOWER_CASE = 0x20
_BLANKS = 0  # as a delimiter
_DECLINED = -1
_DECODER = msgspec.json.Decoder(list[float | None])


def parse_regular(text: str, layout: Layout) -> Floats | None:
    """Return the signal in whole lines of `text`, or None if any row is unusual."""
    if not text.endswith("\n"):
        return None
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    array = np.empty(3 * len(data) + 8, np.uint8)  # at worst, `,\n` becomes `null,`
    delimiter, marks = layout.dialect.delimiter, layout.dialect.decimal or ".,"
    size = _copy_column(
        data,
        ord(delimiter) if delimiter else _BLANKS,
        (ord(marks[0]), ord(marks[-1])),
        layout.width,
        layout.position,
        -1 if layout.axis is None else layout.axis,
        array,
    )
    if size == _DECLINED:
        return None
    try:
        return np.array(_DECODER.decode(b"[%b]" % array[:size][:-1].tobytes()), np.float64)
    except msgspec.DecodeError:
        return None


@kernel
def _copy_column(
    text: Text,
    delimiter: int,
    marks: tuple[int, int],
    width: int,
    column: int,
    axis: int,
    out: Text,
) -> int:
    """Write each row's number and a comma to `out`; return the bytes written."""
    at = size = 0
    while at < len(text):
        cells = first = last = 0
        empty = True
        while True:
            start, end, at = _next_cell(text, at, delimiter)
            if at == _DECLINED:
                return _DECLINED
            if end > start:
                empty, opening = False, text[start]
                if cells == 0 and opening in (_HASH, _PERCENT, _SLASH):
                    return _DECLINED
                if cells == axis and not _PLUS <= opening <= _NINE:
                    return _DECLINED
            if cells == column:
                first, last = start, end
            cells += 1
            if text[at] == _NEWLINE:
                break
            at += delimiter != _BLANKS
        at += 1
        if not empty:
            size = _copy_number(text, first, last, marks, out, size)
            if cells != width or size == _DECLINED:
                return _DECLINED
    return size


@kernel
def _next_cell(text: Text, at: int, delimiter: int) -> tuple[int, int, int]:
    """Return where the cell's content starts and ends, and where the blanks after it end."""
    while _is_blank(text[at], delimiter):
        at += 1
    start = at
    if text[at] == _QUOTE:
        start = end = at + 1
        while text[end] != _QUOTE and text[end] != _NEWLINE:
            end += 1
        if text[end] == _NEWLINE or end == start:
            return 0, 0, _DECLINED
        at = end + 1
        if text[at] != _NEWLINE and not _ends_cell(text[at], delimiter):
            return 0, 0, _DECLINED
    else:
        while text[at] != _NEWLINE and not _ends_cell(text[at], delimiter):
            at += 1
        end = at
        while end > start and _is_blank(text[end - 1], delimiter):
            end -= 1
    while _is_blank(text[at], delimiter):
        at += 1
    return start, end, at


@kernel
def _is_blank(character: int, delimiter: int) -> bool:
    return character == _SPACE or (character == _TAB and delimiter != _TAB)


@kernel
def _ends_cell(character: int, delimiter: int) -> bool:
    return _is_blank(character, delimiter) if delimiter == _BLANKS else character == delimiter


@kernel
def _copy_number(
    text: Text, at: int, end: int, marks: tuple[int, int], out: Text, size: int
) -> int:
    """Spell a cell as JSON does: no plus or leading zeros, a point, and null for a gap."""
    if at == end or (
        end - at == 3
        and (text[at] | _LOWER_CASE, text[at + 1] | _LOWER_CASE, text[at + 2] | _LOWER_CASE)
        == (_N, _A, _N)
    ):
        out[size], out[size + 1], out[size + 2], out[size + 3], out[size + 4] = (
            _N,
            _U,
            _L,
            _L,
            _COMMA,
        )
        return size + 5
    if text[at] == _MINUS:
        out[size] = _MINUS
        size += 1
    at += text[at] == _MINUS or text[at] == _PLUS
    if at == end or not _ZERO <= text[at] <= _NINE:
        return _DECLINED
    while text[at] == _ZERO and at + 1 < end and _ZERO <= text[at + 1] <= _NINE:
        at += 1
    for character in text[at:end]:
        if character in marks:
            out[size] = _POINT
        elif _ZERO <= character <= _NINE or character in (_PLUS, _MINUS, _E, _CAPITAL_E):
            out[size] = character
        else:
            return _DECLINED
        size += 1
    out[size] = _COMMA
    return size + 1
