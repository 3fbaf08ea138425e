"""Numbers written as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec

from ordwatch.arrays import Samples
from ordwatchd.formats.base import Format, Payload, Rejected
from ordwatchd.formats.numbers import FLOATS, PIECE_BYTES, Cell, NumberDecoder, cut, not_a_number

_COMMA, _SEMICOLON, _UNDERSCORE = b",;_"  # as numbers, for which `in` is several times faster
_SEPARATORS = bytes.maketrans(b",;", b"  ")
_DECIMAL_COMMAS = re.compile(rb"(?>\s*+[-+]?\d++(?:,\d++(?:[eE][-+]?\d++)?)?(?:,?[\s;]++|\Z))++")
_INNER_COMMA = re.compile(rb",\d")
_EMPTY_CELL = re.compile(rb"(?<![^,;\n])[ \t]*+(?=[,;])")
_CELL_END = re.compile(rb"[,;\n]|\s(?=[^\s,;])")


class TextDecoder(NumberDecoder):
    """Numbers between blanks, commas or semicolons. Among others, `nan` marks a gap."""

    def cells(self, payload: Payload) -> Iterable[Sequence[Cell]]:
        if _COMMA in payload and may_have_decimal_commas(payload):
            raise Rejected(
                "malformed",
                "its comma may be a decimal mark or a separator; "
                "write decimals with a point, and put a space after a separating comma",
            )
        if len(payload) > PIECE_BYTES:
            return map(split, cut(payload, _CELL_END))
        return (split(payload),)


def may_have_decimal_commas(text: Payload) -> bool:
    """Tell `21,5` and `21,5, 22` from `21,5,22` and `21, 5`."""
    return bool(_DECIMAL_COMMAS.fullmatch(text) and _INNER_COMMA.search(text))


def split(text: Payload) -> Sequence[Cell]:
    """Return the cells of a short text. A separator at the end of a line opens none.

    >>> split(b"1,,2;\\n3 4")
    [b'1', b'nan', b'2', b'3', b'4']
    """
    if _UNDERSCORE in text:  # Python alone reads 1_0 as a number
        raise not_a_number()
    if _COMMA in text or _SEMICOLON in text:
        text = _EMPTY_CELL.sub(b"nan", text).translate(_SEPARATORS)
    return text.split()


@dataclass(frozen=True)
class Text(Format):
    def decoder(self, field: str | None, json_depth: int, exact: bool = False) -> TextDecoder:
        return TextDecoder(None if exact else FLOATS)

    def encode(self, samples: Samples) -> bytes:
        return msgspec.json.Encoder().encode_lines(samples.tolist()).replace(b"null", b"nan")


TEXT = Text("text", FLOATS)
