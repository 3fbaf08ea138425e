"""Open a capture in any format, as a stream of sample blocks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture import binary, digits, records, table
from ordwatchd.capture.file import CaptureFile, Decoded
from ordwatchd.errors import UserError
from ordwatchd.formats import BINARY, FORMATS

FILE_FORMATS = (*FORMATS, "npy")
_SUFFIXES = {name: name for name in FILE_FORMATS} | {
    **dict.fromkeys(("csv", "tsv", "tab", "txt"), "text"),
    **dict.fromkeys(("jsonl", "ndjson"), "json"),
}
# Read as samples, these would give a confident report on their packing.
_CONTAINERS = {
    **dict.fromkeys(("xlsx", "xls", "ods"), "is a workbook; save the sheet as CSV"),
    **dict.fromkeys(("gz", "bz2", "xz", "zst", "zip"), "is compressed; unpack it, or pipe it to -"),
    **dict.fromkeys(("npz", "mat", "h5"), "holds named arrays; save one with numpy.save"),
    **dict.fromkeys(("wav", "flac"), "is audio; convert it to raw samples and give --format"),
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


class Capture:
    """One signal from a file. `length` is None where only reading it all would tell."""

    def __init__(self, file: CaptureFile, format: str, decoded: Decoded) -> None:
        self.file = file
        self.format = format
        self.dtype = decoded.dtype
        self.length = decoded.length
        self.channel = decoded.channel
        self.notes = decoded.notes
        self._blocks = decoded.blocks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.file.close()

    def blocks(self) -> Iterator[Samples]:
        """Yield the samples, once, in blocks of any size. A non-finite value is a gap."""
        empty = True
        for block in self._blocks:
            if len(block):
                empty = False
                yield block
        if empty:
            raise self.file.error("holds no samples")

    def read_all(self) -> Samples:
        return np.concatenate(list(self.blocks()))


def open_capture(path: str | Path, format: str | None = None, column: str | None = None) -> Capture:
    """Open a file, or standard input for `-`. Every fault in it is a `UserError`."""
    format = checked_format(format)
    file = CaptureFile(path)
    try:
        if not file.peek(1):
            raise file.error("is empty")
        if file.peek(len(binary.NPY_MAGIC)) == binary.NPY_MAGIC:
            format = "npy"
        format = format or _recognise(file, path)
        return Capture(file, format, _decode(file, format, column))
    except UserError:
        file.close()
        raise


def checked_format(format: str | None) -> str | None:
    """Return the format's own name, also for one given as a suffix is (`CSV`)."""
    if format is not None and format.lower() not in _SUFFIXES:
        raise UserError(f"--format: {format!r} is not known; use one of {', '.join(FILE_FORMATS)}")
    return format and _SUFFIXES[format.lower()]


def format_of_name(path: str | Path) -> str | None:
    return _SUFFIXES.get(_suffix(path))


def _suffix(path: str | Path) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def _recognise(file: CaptureFile, path: str | Path) -> str:
    if _suffix(path) in _CONTAINERS:
        raise file.error(_CONTAINERS[_suffix(path)])
    named = format_of_name(path)
    if named not in (None, "text"):
        return str(named)
    head, _ = file.head_text()
    if named is None and (_CONTROL.search(head) or head.count("\ufffd") > len(head) / 10):
        raise file.error(
            "is binary, which does not say what its samples are; "
            "give --format, such as u8, i16le, f32le or bits"
        )
    if digits.looks_like_hex(head):
        return "hex"
    return "json" if records.looks_like_json(head) else "text"


def _decode(file: CaptureFile, format: str, column: str | None) -> Decoded:
    if format == "npy":
        return binary.read_npy(file, column)
    if format == "json":
        return records.read_json(file, column)
    if format == "text" and not digits.looks_like_bits(file.head_text()[0]):
        if _CONTROL.search(file.head_text()[0]):
            raise file.error("is binary, not text; give its --format, such as u8 or i16le")
        return table.read_table(file, column)
    if column not in (None, "1"):
        raise file.error(f"has no columns as {format}; leave out --column")
    if format in BINARY:
        return binary.read_words(file, format)
    return digits.read_hex(file) if format == "hex" else digits.read_bits(file)
