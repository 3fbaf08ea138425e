"""Lines of named values, such as `t=21.5 h=40` or `Dur:8520 ms CPM:25.4`."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ordwatchd.capture.columns import Column, choose, folded
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.dialect import (
    NUMBER,
    STAMP,
    Dialect,
    are_no_fractions,
    is_comment,
    refuse_thousands,
)
from ordwatchd.capture.digits import type_of
from ordwatchd.capture.file import MAX_LINE, CaptureFile, cut_after, quoted
from ordwatchd.capture.labels import SCALED_UNIT, SENSOR_NAME, refuse_mixed_rows
from ordwatchd.capture.layout import Layout
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.capture.table import read_table

_NAME = r"(?<![\w.])([^\W\d][\w.-]{0,63}+) ?[:=] *+"
_VALUE = r'([-+.]*+\d(?>[^\s,;|"]|,(?=\d))*+|[^\s,;|"=:]*+(?![=:]))'
_UNIT_APART = r'(?: ([^\W\d][^\s,;|=:"]*+)(?! ?[:=]))?'
# A bare number after a value may be more of it, unless it is a date, a clock or a Unix time.
_MORE = rf"(?=((?:[\s,;]++(?!{STAMP.pattern}|\d{{10}})[-+.]*+\d)?))"
_PAIR = re.compile(_NAME + _VALUE + _MORE + _UNIT_APART)
_UNIT = re.compile(r"(?<=\d)(?>[^\W\d]|[°%/])++$")
_THOUSANDS = re.compile(r"(?<=\d)\s\d{3}\b")
_SEVERAL = "gives {} several numbers; give each a one-word name, and use no thousands separators"


def _pairs(line: str) -> list[tuple[str, str, str, bool]]:
    """Return each name, with its value, its unit, and whether a bare number follows.

    >>> _pairs("12:00:01 t=21,5°C, Dur: 85 ms CPM:3 4")
    [('t', '21,5', '°C', False), ('Dur', '85', 'ms', False), ('CPM', '3', '', True)]
    """
    return [
        (name, bare := _UNIT.sub("", cell), cell[len(bare) :] or unit, bool(more) and bare == cell)
        for name, cell, more, *_, unit in ([] if is_comment(line) else _PAIR.findall(line))
    ]


def has_pairs(sample: list[str], wanted: str | None) -> bool:
    """Beside numbers that stand alone, a pair is only a label, unless it is asked for."""
    rows = [[name for name, cell, *_ in _pairs(line) if NUMBER.fullmatch(cell)] for line in sample]
    if sum(map(bool, rows)) <= len(sample) / 2:
        return False
    asked = wanted and any(folded(name) == folded(wanted) for row in rows for name in row)
    sample = sample if wanted else [_THOUSANDS.sub("", line) for line in sample]
    alone = sum(bool(re.search(r"\d", STAMP.sub("", _PAIR.sub("", line)))) for line in sample)
    return bool(asked) or alone <= len(sample) / 2


def read_pairs(
    file: CaptureFile, pieces: Iterator[str], lines: list[str], options: CaptureOptions
) -> Decoded:
    shown: dict[str, list[str]] = defaultdict(list)
    for name, cell, *_ in (pair for line in lines for pair in _pairs(line)):
        shown[name].append(cell)
    most = max(map(len, shown.values()))  # beside the readings, a rare name is a setting
    columns = [
        Column(position, (name,), np.array(list(map(Dialect(None).value, cells)), np.float64))
        for position, (name, cells) in enumerate(shown.items())
        if any(map(NUMBER.fullmatch, cells)) and (len(cells) > most / 20 or name == options.column)
    ]
    wanted = choose(file, columns, options.column).names[0]
    rows = [dict(pair[:2] for pair in _pairs(line)) for line in lines]
    labels = [
        name
        for name, cells in shown.items()
        if not any(map(NUMBER.match, cells)) or (name != wanted and SENSOR_NAME.fullmatch(name))
    ]
    table = [[row.get(name, "") for name in labels] for row in rows if wanted in row]
    refuse_mixed_rows(file, table, list(range(len(labels))))
    if not options.decimal:
        refuse_thousands(file, lines, shown[wanted], ",")
        if are_no_fractions([cell.split(",")[1] for cell in shown[wanted] if "," in cell]):
            raise file.error(_SEVERAL.format(quoted(wanted)))
    dtype = type_of(file, shown[wanted], options)
    layout = Layout(Dialect(";", options.decimal or ""), 0, 1, 1, 0, quoted(wanted), None, dtype)
    return read_table(file, _as_a_column(file, pieces, wanted), layout)


def _as_a_column(file: CaptureFile, pieces: Iterator[str], wanted: str) -> Iterator[str]:
    """Leave only the wanted value on each line, or nothing."""
    number, usual = 0, None
    for text in cut_after(pieces, "\n", MAX_LINE):
        cells = []
        for line in text.removesuffix("\n").split("\n"):
            number += 1
            found = [pair for pair in _pairs(line) if pair[0] == wanted]
            for _, cell, unit, more in found:
                if more or len(found) > 1:
                    raise file.error(_SEVERAL.format(quoted(wanted)), number)
                if not NUMBER.match(cell):  # a gap has no unit
                    continue
                usual = unit if usual is None else usual
                if unit != usual and all(map(SCALED_UNIT.fullmatch, (unit, usual))):
                    problem = f"mixes the units {quoted(usual)} and {quoted(unit)}"
                    raise file.error(f"{problem}; save every value in one unit", number)
            cells.append(found[0][1] or "nan" if found else "")
        yield "\n".join(cells) + "\n"
