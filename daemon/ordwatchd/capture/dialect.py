"""How a text table separates its cells and writes its numbers."""

import csv
import math
import re
from dataclasses import dataclass
from itertools import pairwise

from ordwatchd.capture.file import CaptureFile, quoted
from ordwatchd.capture.options import BLANKS, CaptureOptions
from ordwatchd.formats.numbers import MISSING
from ordwatchd.formats.text import may_have_decimal_commas

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\d\d?/\d\d?|\d{4}-\d\d|[A-Za-z]{3,9} \d\d?(,? \d{4})?"
_CLOCK = r"\d+:\d\d(:\d\d)?([.,:]\d+)?( ?[A-Za-z]{1,4})?( ?[+-]\d\d:?(\d\d)?)?"
STAMP = re.compile(rf"\[?(({_DATE})([ T_,]+{_CLOCK})?|{_CLOCK})\]?")

_WORD = re.compile(r'"[^"]*"|\S+')
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?]|#+$)|%|//)")
_SAMPLE_LINES = 200
_ONE_COLUMN = ";"  # a delimiter that leaves a lone number, or a heading with spaces, whole
OTHER_MARK = {",": ".", ".": ","}  # for each decimal mark, that of thousands

Row = list[str]


def cell_at(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def filled_cells(rows: list[Row], position: int) -> list[str]:
    return [cell for row in rows if not MISSING.fullmatch(cell := cell_at(row, position))]


def is_comment(line: str) -> bool:
    """Spreadsheets' errors (#N/A, #DIV/0!) open with # too, but stand for a cell."""
    return bool(_COMMENT.match(line))


@dataclass(frozen=True)
class Dialect:
    """`delimiter` is None for runs of blanks. `decimal` is empty until a fraction has shown it."""

    delimiter: str | None
    decimal: str = ""

    def cells(self, line: str) -> list[str]:
        if self.delimiter is None:
            return [cell.strip('"') for cell in _WORD.findall(line)]
        if '"' in line and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        else:
            cells = line.split(self.delimiter)
        return [cell.strip() for cell in cells]

    def value(self, cell: str) -> float | None:
        """Return a cell's number: NaN if it is missing, None if it is something else."""
        if NUMBER.fullmatch(cell):
            other_mark = OTHER_MARK.get(self.decimal)
            return None if other_mark and other_mark in cell else float(cell.replace(",", "."))
        return math.nan if MISSING.fullmatch(cell) else None

    def fault_in(self, cell: str) -> str:
        wanted = "; correct it, or write NaN for a gap"
        if re.fullmatch(r"[+-]?\d[\d.,'\s]*\d", cell):
            mark = "comma" if self.decimal == "," else "point"
            wanted = f" with a decimal {mark} and no thousands separators"
        return f"{quoted(cell)} is not a number{wanted}"


def sample_of(file: CaptureFile, lines: list[str]) -> list[str]:
    """Return lines that are data, since they are far from the top."""
    content = [line for line in lines if line.strip(' \t,;"') and not is_comment(line)]
    if not content:
        raise file.error("holds no samples")
    return content[len(content) // 2 :][-_SAMPLE_LINES:]


def find_dialect(
    file: CaptureFile, lines: list[str], sample: list[str], options: CaptureOptions
) -> Dialect:
    """Recognise what `options` leave open of the dialect of `sample`, rows of data in `lines`."""
    delimiter = options.delimiter or _delimiter(sample)
    if not options.delimiter and delimiter == "," and _are_decimal(file, lines, sample, options):
        delimiter = None
    delimiter = None if delimiter == BLANKS else delimiter
    rows = [Dialect(delimiter).cells(line) for line in sample]
    if delimiter is None and sum(len(row) > 1 for row in rows) <= len(rows) / 2:
        delimiter = _ONE_COLUMN
    if options.decimal:
        return Dialect(delimiter, options.decimal)
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    commas, points = (sum(mark in cell for cell in numbers) for mark in ",.")
    decimal = "," if commas > points else "." if points or delimiter == "," else ""
    # Semicolons go with decimal commas, so there it is a point that may mark thousands.
    semicolons = any(";" in line for line in sample) and delimiter == ";"
    if decimal == "," and not semicolons:
        refuse_thousands(file, lines, numbers, ",")
    elif decimal == "." and delimiter != ",":
        for column in zip(*rows, strict=False):
            if any(cell.isdigit() and (semicolons or len(cell) == 3) for cell in column):
                refuse_thousands(file, lines, list(column), ".")
    return Dialect(delimiter, decimal)


def _delimiter(sample: list[str]) -> str | None:
    """Return the delimiter that leaves the fewest cells unexplained."""

    def unexplained(delimiter: str | None) -> float:
        cells = [cell for line in sample for cell in Dialect(delimiter).cells(line)]
        others = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        if len(others) == len(cells):
            return math.inf
        return sum(not (STAMP.fullmatch(cell) or MISSING.fullmatch(cell)) for cell in others)

    present = [mark for mark in "\t;|," if sum(mark in line for line in sample) > len(sample) / 2]
    if present[1:] and present[0] == ";" and unexplained(";") < math.inf:
        return ";"  # any commas are then in fractions or labels
    return min([*present, None], key=unexplained)


def _are_decimal(
    file: CaptureFile, lines: list[str], sample: list[str], options: CaptureOptions
) -> bool:
    """Tell decimal commas, as in `84,07`, from two columns of whole numbers, or else refuse."""
    if sum(bool(NUMBER.fullmatch(line.strip('" '))) for line in sample) < 0.9 * len(sample):
        stated = options.decimal == "," and not any('"' in line for line in sample)
        if stated or all(", " in row and may_have_decimal_commas(row.encode()) for row in sample):
            raise file.error(
                "may have commas both in and between its numbers; put semicolons between them, "
                "or give --delimiter comma if all are whole"
            )
        return False
    numbers = [cell for line in lines if NUMBER.fullmatch(cell := line.strip('" '))]
    pairs = [number.split(",") for number in numbers if re.search(r"\d,\d", number)]
    if options.decimal or not pairs:
        return bool(pairs) and options.decimal == ","
    heading = [line for line in lines if line.strip() and not NUMBER.match(line.strip('" '))][-1:]
    one = (
        sample[0].startswith('"')
        or any(left == "-0" or re.match(r"0\d|.*[eE]", right) for left, right in pairs)
        or len(numbers) - len(pairs) > 1  # whole numbers among the fractions
        or (bool(heading) and "," not in heading[0] and all(len(right) == 1 for _, right in pairs))
    )
    steps = {float(b) - float(a) for (a, _), (b, _) in pairwise(pairs)}
    two = (
        are_no_fractions([right for _, right in pairs])
        or (len(steps) == 1 and steps != {0})  # the first counts the rows
        or (bool(heading) and len(Dialect(",").cells(heading[0])) == 2)
    )
    if one != two or (not one and options.column not in (None, "1")):
        return one
    raise file.error(
        f"{quoted(example := ','.join(pairs[0]))} may be one number or two; "
        "give --decimal comma if one, or --delimiter comma if two",
        next(number for number, line in enumerate(lines, 1) if example in line),
    )


def are_no_fractions(digits: list[str]) -> bool:
    """What follows a decimal comma has one length throughout, or no needless 0 at its end."""
    return len(set(map(len, digits))) > 1 and any(each[1:].endswith("0") for each in digits)


def refuse_thousands(file: CaptureFile, lines: list[str], numbers: list[str], mark: str) -> None:
    marked = [number for number in numbers if mark in number]
    if marked and all(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", number) for number in marked):
        raise file.error(
            f"{quoted(marked[0])} may be a fraction or thousands; "
            f"give --decimal {'comma' if mark == ',' else 'point'} if it is a fraction, "
            "or else save it without thousands separators",
            next((number for number, line in enumerate(lines, 1) if marked[0] in line), None),
        )
