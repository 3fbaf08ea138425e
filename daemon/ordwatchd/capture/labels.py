"""Columns of text that would make the numbers beside them mislead."""

import re
from itertools import pairwise

from ordwatchd.capture.dialect import NUMBER, Row, cell_at, filled_cells
from ordwatchd.capture.file import CaptureFile, quoted

# A number in hex, or with a label, a unit or thousands separators. Seconds are only a clock.
_DRESSED = re.compile(
    r"([^\W\d]\w* ?[:=] ?|[$€£])?[+-]?\d([\d.,'\s]*\d)?(?!\s?[mµun]?s$)\s?([^\W\d]|[°%]){0,3}"
    r"|0[xX][\da-fA-F]+"
)
SCALED_UNIT = re.compile(r"[munpµμhkMG]?(V|A|Hz|W|Ω|Ohm|Pa|s|g)|[kMG]?")
_CALENDAR = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun|[ap]m|q[1-4]"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t?ember|ober)?",
    re.IGNORECASE,
)
SENSOR_NAME = re.compile(r"(sensor|device|node|mote|channel|ch|probe|pin)[ _-]?(id|no)?|id", re.I)
_MOST_LABELS = 32  # more are identifiers or checksums, not sensors


def refuse_unread_channel(
    file: CaptureFile, rows: list[Row], sampled: list[Row], positions: list[int]
) -> None:
    """If such a column were skipped, a counter beside it would be read as the signal."""
    for position in positions:
        cells = filled_cells(sampled, position)
        dressed = [cell for cell in cells if _DRESSED.fullmatch(cell)]
        if len(dressed) > 0.9 * len(cells) and len(set(dressed)) > 2:
            for line, row in enumerate(rows, 1):
                cell = cell_at(row, position)
                if _DRESSED.fullmatch(cell) and not NUMBER.fullmatch(cell):
                    raise file.error(
                        f"{quoted(cell)} is no plain number; remove units, labels and thousands "
                        "separators, write it in decimal, or choose another --column",
                        line,
                    )


def refuse_mixed_rows(file: CaptureFile, rows: list[Row], positions: list[int]) -> None:
    """Several sensors in turn, or a meter that changes range, are not one series."""
    for position in positions:
        cells = filled_cells(rows, position)
        labels = list(dict.fromkeys(cells))
        few = 1 < len(labels) <= min(len(cells) / 10, _MOST_LABELS)
        if not few or all(map(_CALENDAR.fullmatch, labels)):
            continue
        both = f"{quoted(labels[0])} and {quoted(labels[1])} (column {position + 1})"
        if all(map(SCALED_UNIT.fullmatch, labels)):
            raise file.error(f"mixes the units {both}; save every value in one unit")
        if sum(a != b for a, b in pairwise(cells)) > 0.9 * len(cells):
            raise file.error(
                f"has rows for {both} in turn; keep the rows of one, "
                "or remove that column if they are one signal"
            )
