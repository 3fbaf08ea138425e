"""Bytes and bits written as strings of digits, and words written in hex or binary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.dialect import is_comment
from ordwatchd.capture.file import MAX_LINE, CaptureFile, cut_after, quoted
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.formats import Rejected
from ordwatchd.formats.hex import HEX, bare
from ordwatchd.formats.numbers import type_for

_DIGITS = b"0123456789abcdefABCDEF"
_HEX_PAIRS = re.compile(rb"(?>\s|[0-9a-fA-F]{2})*+")
_SHOWN = 4096  # characters that a format is recognised from
_WIDEST = 16  # digits in a word
_BY_CHANCE = 3  # different decimal numbers, such as 100, 101 and 110, may have no digit above 1
_HEADER = re.compile(r"(?>(?:[#%/].*|(?=.*[g-wyz]).*|(?:adc|dac)|[ \t]*)\n)++", re.IGNORECASE)


def header_lines(head: str) -> int:
    """Return how many comments and headings stand above text that this module reads, or 0."""
    header = match[0] if (match := _HEADER.match(head)) else ""
    rest = head[len(header) : len(header) + _SHOWN]
    if not header.strip() or len(header) > len(head) / 2:
        return 0
    # A heading over several cells names columns, which are not one series.
    named = not all(map(is_comment, filter(str.strip, header.splitlines())))
    if named and re.search(r"\w[^\w\n]+\w", rest):
        return 0
    is_digits = looks_like_hex(rest) or spelling_of(rest) or looks_like_bits(rest)
    return header.count("\n") if is_digits else 0


def looks_like_hex(head: str) -> bool:
    """Accept bytes and long strings only: groups of four or eight digits may be wider words."""
    groups = _hex_groups(head)
    return bool(groups) and all(len(group) == 2 or len(group) > _WIDEST for group in groups)


@dataclass(frozen=True)
class Spelling:
    """Words of `bits` bits, each written with the digits of `base`: 16 or 2."""

    base: int
    bits: int

    def __str__(self) -> str:
        return f"{self.bits}-bit words in {'hex' if self.base == 16 else 'binary'}"

    def in_decimal(self, file: CaptureFile, pieces: Iterator[str]) -> Iterator[str]:
        """Respell the words, so that their rows and columns are read like any others."""
        digits, most = ("0-9a-fA-F", self.bits // 4) if self.base == 16 else ("01", self.bits)
        wrong, line = re.compile(rf"[^\s{digits}]|\w{{{most + 1}}}"), 1
        for piece in cut_after(pieces, "\n ,:;\t", MAX_LINE):
            text = bare(piece.encode()).decode() if self.base == 16 else piece.replace("0b", "")
            if found := wrong.search(text):
                line += text.count("\n", 0, found.start())
                raise file.error(f"is not {self}, as the first are", line)
            line += text.count("\n")
            yield re.sub(r"\w+", lambda word: str(int(word[0], self.base)), text)


def spelling_of(head: str, stated_hex: bool = False) -> Spelling | None:
    """Recognise words such as `0x4f8d` and `0xf8`, or `0b101` and `1101`."""
    text = head[:_SHOWN].lower()
    words = text.replace("0b", "").split()[:-1]
    lengths = set(map(len, words))
    # Groups of one length, eight digits or more, are a string of bits.
    unpadded = max(lengths, default=0) < 8 or (
        len(lengths) > 1 and all(word == "0" or word[0] == "1" for word in words)
    )
    if not stated_hex and _are_binary(words) and (unpadded or text.count("0b") > len(words)):
        base, bits = 2, max(lengths)
    else:
        groups = _hex_groups(head)
        lengths, prefixed = set(map(len, groups)), text.count("0x") >= len(groups)
        if stated_hex and not (prefixed and any(length % 2 for length in lengths)):
            return None
        # Bare words stand one to a line. Letters in the first alone are a heading, such as `adc`.
        if not prefixed and (
            re.search(r"\w[^\w\n]+\w", text) or not re.search(r"\n.*[a-df]", text.strip())
        ):
            return None
        base, bits = 16, 4 * max(lengths, default=0)
    return next((Spelling(base, size) for size in (8, 16, 32, 64) if 0 < bits <= size), None)


def type_of(file: CaptureFile, cells: list[str], options: CaptureOptions) -> np.dtype[Any]:
    """Return the type for a column that opens with `cells`, which must be decimal numbers."""
    if not options.decimal and _are_binary(cells):
        raise file.error(
            "has numbers with no digit above 1, which may be binary; save them in decimal or "
            "alone on their lines, or give --decimal point if they are decimal"
        )
    return type_for([] if options.decimal else cells)


def _are_binary(words: list[str]) -> bool:
    return not "".join(words).strip("01") and len(set(words) - {""}) > _BY_CHANCE


def _hex_groups(head: str) -> list[bytes]:
    text = head[:_SHOWN].encode()
    groups = bytes(bare(text)).split()
    groups = groups[:-1] or groups
    digits = b"".join(groups)
    lettered = len(re.findall(rb"[a-dfA-DF]", digits)) > len(digits) / 20
    prefixed = text.lower().count(b"0x") >= len(groups)
    return groups if (lettered or prefixed) and not digits.strip(_DIGITS) else []


def looks_like_bits(head: str) -> bool:
    """Accept a long string, or groups of eight or more: with leading zeros, not decimal numbers."""
    long, grouped = r"[01]{20}[01\s]*", r"(?=(?>1+[01]*+\s+)*+0)(?:[01]{8,}+\s+){20}[01\s]*"
    return bool(re.fullmatch(rf"\s*(?:{long}|{grouped})", head[:_SHOWN]))


def read_hex(file: CaptureFile) -> Decoded:
    def blocks() -> Iterator[Samples]:
        line, rest = 1, b""
        for piece in file.text():
            text = bytes(bare(rest + piece.encode()))
            # A piece may end inside a byte, or between the 0 and the x of a prefix.
            end = len(text) - (len(text) - len(text.rstrip(_DIGITS))) % 2
            text, rest = text[:end], text[end:]
            try:
                yield HEX.join([HEX.decode(text)] if text.strip() else [])
            except Rejected:
                wrong = _HEX_PAIRS.split(text, 1)[-1]
                raise file.error(
                    f"{quoted(wrong[:2].strip().decode(errors='replace'))} is not a pair of hex "
                    "digits; the file is truncated, or not hex",
                    line + text[: len(text) - len(wrong)].count(b"\n"),
                ) from None
            line += text.count(b"\n")
        if rest:
            raise file.error("ends in half a byte; the file is truncated", line)

    return Decoded(HEX.dtype, blocks(), word_bits=HEX.sample_bits)


def read_bits(file: CaptureFile) -> Decoded:
    def blocks() -> Iterator[Samples]:
        line = 1
        for text in file.text():
            if wrong := re.search(r"[^01\s]", text):
                line += text[: wrong.start()].count("\n")
                raise file.error(f"{quoted(wrong[0])} is not 0 or 1", line)
            line += text.count("\n")
            yield np.frombuffer("".join(text.split()).encode(), np.uint8) & np.uint8(1)

    return Decoded(np.dtype(np.uint8), blocks(), word_bits=1)
