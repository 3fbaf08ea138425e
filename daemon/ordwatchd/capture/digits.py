"""Bytes written as hex digits, and bits written as a string of 0 and 1."""

import re
from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture.file import CaptureFile, Decoded, quoted

_HEX_PAIRS = re.compile(r"(?:\s|[0-9a-fA-F]{2})*+", re.ASCII)
_SEPARATORS = str.maketrans(",:;", "   ")
_SHOWN = 4096  # characters that a format is recognised from


def looks_like_hex(head: str) -> bool:
    """Accept bytes and long strings only: groups of four or eight digits may be wider words."""
    words = _bare(head[:_SHOWN]).split()
    words = words[:-1] or words
    digits = "".join(words)
    letters = len(re.findall(r"[a-dfA-DF]", digits))
    hexadecimal = re.fullmatch(r"[0-9a-fA-F]+", digits) and letters > len(digits) / 20
    return bool(hexadecimal) and all(len(word) == 2 or len(word) > 16 for word in words)


def looks_like_bits(head: str) -> bool:
    """Accept a long string, or groups of eight or more: with leading zeros, not decimal numbers."""
    long, grouped = r"[01]{20}[01\s]*", r"(?=(?:1+[01]*+\s+)*+0)(?:[01]{8,}+\s+){20}[01\s]*"
    return bool(re.fullmatch(rf"\s*(?:{long}|{grouped})", head[:_SHOWN]))


def read_hex(file: CaptureFile) -> Decoded:
    def blocks() -> Iterator[Samples]:
        line, rest = 1, ""
        for piece in file.text():
            text = _bare(rest + piece)
            # A piece may end inside a byte, or between the 0 and the x of a prefix.
            end = len(text) - (len(text) - len(text.rstrip("0123456789abcdefABCDEF"))) % 2
            text, rest = text[:end], text[end:]
            try:
                yield np.frombuffer(bytes.fromhex(text), np.uint8)
            except ValueError:
                good = _HEX_PAIRS.split(text, 1)[-1]
                raise file.error(
                    f"{quoted(good[:2].strip())} is not a pair of hex digits; "
                    "the file is truncated, or not hex",
                    line + text[: len(text) - len(good)].count("\n"),
                ) from None
            line += text.count("\n")
        if rest:
            raise file.error("ends in half a byte; the file is truncated", line)

    return Decoded(np.dtype(np.uint8), blocks())


def read_bits(file: CaptureFile) -> Decoded:
    def blocks() -> Iterator[Samples]:
        line = 1
        for text in file.text():
            if wrong := re.search(r"[^01\s]", text):
                line += text[: wrong.start()].count("\n")
                raise file.error(f"{quoted(wrong[0])} is not 0 or 1", line)
            line += text.count("\n")
            yield np.frombuffer("".join(text.split()).encode(), np.uint8) & np.uint8(1)

    return Decoded(np.dtype(np.uint8), blocks())


def _bare(text: str) -> str:
    return text.translate(_SEPARATORS).replace("0x", " ").replace("0X", " ")
