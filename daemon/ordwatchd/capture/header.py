"""Where a table's header ends and its data begin."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import islice

from ordwatchd.capture.dialect import NUMBER, STAMP, Row, cell_at, is_comment
from ordwatchd.formats.numbers import MISSING

_STRAY_ROWS = 5  # settings that look like data, as a row of gains does, above a row of headings
_BODY_ROWS = 500  # show what each column is
_MODEL_ROWS = 50  # show how a column's numbers are written
_LETTER = re.compile(r"[^\W\d_eE]")
_AXIS = re.compile(r"([tni]|time|timestamp|index|idx|sample|millis)\s*([(\[_].*)?", re.IGNORECASE)
_FRACTION = re.compile(r"(?<![\w.])[+-]?\d+[.,](\d+)([eE][+-]?\d+)?")
# What instruments print in place of a reading. In lower case, `error` is more often a heading.
_FAILURE = re.compile(r"ERR(OR)?|OL|\?+|(?i:ovf|overflow|overload|timeout|invalid|failed)")


@dataclass(frozen=True)
class Head:
    """A table's first lines, their cells, and the positions that hold numbers and dates."""

    lines: list[str]
    rows: list[Row]
    numeric: list[int]
    stamped: list[int]

    @property
    def used(self) -> list[int]:
        return sorted(self.numeric + self.stamped)

    def data(self) -> list[int]:
        """Return the first rows that open with their time or first value; others may be spoilt."""
        rows = enumerate(zip(self.rows, self.lines, strict=True))
        data = (at for at, (row, line) in rows if not is_comment(line) and self._is_data(row))
        return list(islice(data, _BODY_ROWS))

    def start(self, data: list[int], guess: bool) -> int:
        """Return the first row of data, even if it is faulty, so that it is not lost unseen."""
        if guess and self._has_numbered_headings(data):
            return data[1]
        start = data[0]
        if guess and len(self.used) > 1:
            for index in range(start, data[: _STRAY_ROWS + 1][-1]):
                if index not in data and self._is_heading(self.rows[index]):
                    start = min(later for later in data if later > index)
        model = [self.rows[index] for index in data if index >= start][:_MODEL_ROWS]
        names = next((i for i in reversed(range(start)) if self._names_an_axis(i)), start)
        for index in reversed(range(start)):
            row, line = self.rows[index], self.lines[index]
            if row == [""] and '"' in line:  # how csv writers mark a lone empty cell
                start = index if len(model[0]) == 1 else start
            elif any(row) and not is_comment(line):
                if not self._is_faulty_data(row, model, below_names=index > names):
                    break
                start = index
        return start

    def _is_data(self, row: Row) -> bool:
        if len(row) <= self.numeric[-1]:
            return False
        if self.stamped:
            return all(STAMP.fullmatch(cell_at(row, position)) for position in self.stamped)
        first = row[self.numeric[0]]
        return bool(NUMBER.fullmatch(first) or (first and MISSING.fullmatch(first)))

    def _is_heading(self, row: Row) -> bool:
        return all(_LETTER.search(cell_at(row, position)) for position in self.used)

    def _names_an_axis(self, index: int) -> bool:
        """Settings come in pairs of words too, but no setting is called `t` or `time`."""
        row = self.rows[index]
        names = [cell_at(row, position) for position in self.used]
        return len(names) > 1 and self._is_heading(row) and any(map(_AXIS.fullmatch, names))

    def _has_numbered_headings(self, data: list[int]) -> bool:
        """pandas calls unnamed columns 0, 1, …, and would have written such samples as 0.0.

        Other writers do spell them 0 and 1, so the rows below must look like its work.
        """
        first, *others = (self.rows[index] for index in data)
        if data[0] or first != [str(position) for position in range(len(first))]:
            return False
        cells = [cell for row in others for cell in row if NUMBER.fullmatch(cell)]
        if not cells or any(cell.lstrip("-").isdigit() for cell in cells):
            return False
        sizes = [abs(float(cell.replace(",", "."))) for cell in cells]
        far_from_zero = len(cells) > _MODEL_ROWS and min(sizes) > max(sizes) / 4
        return far_from_zero or any(cell.endswith(".0") or len(cell) > 17 for cell in cells)

    def _is_faulty_data(self, row: Row, model: list[Row], below_names: bool) -> bool:
        """Tell a row whose first cell is missing or spoilt from a heading or a setting."""
        first, *others = cells = [
            unicodedata.normalize("NFKC", cell_at(row, position)) for position in self.used
        ]
        if not others:
            spoilt = NUMBER.fullmatch(first) or _FAILURE.fullmatch(first)
            return bool(spoilt) or _is_written_like(first, model, self.used[0])
        if not all(any(k.fullmatch(cell) for k in (NUMBER, STAMP, MISSING)) for cell in others):
            return False
        if below_names:
            return any(NUMBER.fullmatch(cell) or STAMP.fullmatch(cell) for cell in cells)
        if not any(others) or _are_numbered(others):
            return False
        # pandas leaves the heading of its index empty, and a column's name may be a number.
        indexed = self.stamped or all(cell_at(other, self.used[0]).isdigit() for other in model)
        unnamed_index = indexed and not first and row is self.rows[0]
        if not unnamed_index and any(k.fullmatch(first) for k in (NUMBER, MISSING, _FAILURE)):
            return True
        return all(
            _is_written_like(cell, model, position)
            for cell, position in zip(others, self.used[1:], strict=True)
        )


def _are_numbered(cells: list[str]) -> bool:
    """Channels may be named 1, 2, … or 0, 1, …, beside an index with no name."""
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _is_written_like(cell: str, model: list[Row], position: int) -> bool:
    """Does `cell` hold a fraction with as many digits as the column's, and of their size?"""
    found = _FRACTION.search(cell)
    usual = [match for row in model if (match := _FRACTION.fullmatch(cell_at(row, position)))]
    if not found or not usual or len(cell.split()) > 2:
        return False
    value, *values = (float(match[0].replace(",", ".")) for match in (found, *usual))
    margin = (max(values) - min(values)) / 2
    in_range = min(values) - margin <= value <= max(values) + margin
    return in_range and len(found[1]) in {len(match[1]) for match in usual}
