"""How a text table separates its cells and writes its numbers."""

import csv
import math
import re
from dataclasses import dataclass
from itertools import pairwise

from ordwatchd.capture.file import CaptureFile, quoted

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\d\d?/\d\d?|\d{4}-\d\d|[A-Za-z]{3,9} \d\d?(,? \d{4})?"
_CLOCK = r"\d+:\d\d(:\d\d)?([.,:]\d+)?( ?[A-Za-z]{1,4})?( ?[+-]\d\d:?(\d\d)?)?"
STAMP = re.compile(rf"\[?(({_DATE})([ T_,]+{_CLOCK})?|{_CLOCK})\]?")
# With the errors that a spreadsheet writes where it has no value: #N/A, #DIV/0!, #NAME?
MISSING = re.compile(r"|[+-]?(nan|inf|infinity)|nat|#?n/?a|null|none|#[a-z/0]+[!?]", re.IGNORECASE)

_WORD = re.compile(r'"[^"]*"|\S+')
_ONE_COLUMN = ";"  # a delimiter that leaves a lone number, or a heading with spaces, whole
_THOUSANDS = {",": ".", ".": ","}  # by decimal mark

Row = list[str]


def cell_at(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def filled_cells(rows: list[Row], position: int) -> list[str]:
    return [cell for row in rows if not MISSING.fullmatch(cell := cell_at(row, position))]


def is_comment(line: str) -> bool:
    """Spreadsheets' errors (#N/A, #DIV/0!) open with # too, but stand for a cell."""
    return bool(re.match(r"\s*(#(?!N/A|[A-Z/0]+[!?]|#+$)|%|//)", line))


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
            other_mark = _THOUSANDS.get(self.decimal)
            return None if other_mark and other_mark in cell else float(cell.replace(",", "."))
        return math.nan if MISSING.fullmatch(cell) else None


def find_dialect(file: CaptureFile, lines: list[str], sample: list[str], chosen: bool) -> Dialect:
    """Recognise the dialect of `sample`, rows of data from `lines`.

    `chosen` says that the user gave a column, and so holds the file to have several.
    """
    delimiter = _delimiter(sample)
    if delimiter == "," and _one_column_with_commas(file, lines, sample, chosen):
        delimiter = None
    rows = [Dialect(delimiter).cells(line) for line in sample]
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    commas, points = (sum(mark in cell for cell in numbers) for mark in ",.")
    decimal = "," if commas > points else "." if points or delimiter == "," else ""
    if decimal == "," and delimiter != ";":
        _refuse_thousands(file, lines, numbers, ",")
    elif decimal == "." and delimiter == ";":
        for column in zip(*rows, strict=False):
            if any(cell.isdigit() for cell in column):
                _refuse_thousands(file, lines, list(column), ".")
    if delimiter is None and sum(len(row) > 1 for row in rows) <= len(rows) / 2:
        delimiter = _ONE_COLUMN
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


def _one_column_with_commas(
    file: CaptureFile, lines: list[str], sample: list[str], chosen: bool
) -> bool:
    """Tell decimal commas, as in `84,07`, from two columns of whole numbers, as in `84,7`."""
    numbers = [line.strip().strip('"') for line in sample if NUMBER.fullmatch(line.strip('" '))]
    if len(numbers) < 0.9 * len(sample) or any("." in number for number in numbers):
        return False
    if any(line.startswith('"') for line in sample):
        return True
    pairs = [number.split(",") for number in numbers if "," in number and number[-1] != ","]
    if not pairs or not all(left.lstrip("+-") and len(left) < 30 for left, _ in pairs):
        return False
    steps = {int(b) - int(a) for (a, _), (b, _) in pairwise(pairs)}
    if len(steps) == 1 and steps != {0}:
        return False
    if any(left == "-0" or re.match(r"0\d|.*[eE]", right) for left, right in pairs):
        return True
    if any(len(right) > 1 for _, right in pairs):  # a tenth of true fractions would open with 0
        return False
    headings = [line for line in lines if line.strip() and not NUMBER.match(line.strip())]
    if headings:
        return "," not in headings[-1]
    if sum("," not in number for number in numbers) > 1:
        return True
    if chosen:
        return False
    raise file.error(
        f"{quoted(sample[0])} may be one number or two; "
        "give --column if two, or add a one-word heading if one",
        lines.index(sample[0]) + 1,
    )


def _refuse_thousands(file: CaptureFile, lines: list[str], numbers: list[str], mark: str) -> None:
    marked = [number for number in numbers if mark in number]
    if marked and all(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", number) for number in marked):
        raise file.error(
            f"{quoted(marked[0])} may be a fraction or thousands; "
            "save it with commas between cells, decimal points and no thousands separators",
            next((number for number, line in enumerate(lines, 1) if marked[0] in line), None),
        )
