"""Tell what a file is, and hand it to the reader of its kind."""

import re
from dataclasses import replace

import numpy as np

from ordwatchd.capture import containers, digits, records, scientific
from ordwatchd.capture.arrays import read_array, read_named, within
from ordwatchd.capture.columns import MAX_COLUMNS, folded
from ordwatchd.capture.containers import named
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.file import CaptureFile, suffix_of
from ordwatchd.capture.inner import text_file
from ordwatchd.capture.npy import open_npy
from ordwatchd.capture.options import CaptureOptions
from ordwatchd.capture.packed import COMPRESSED, Archive, decompressed
from ordwatchd.capture.text import read_text
from ordwatchd.capture.words import read_words
from ordwatchd.capture.workbook import read_workbook
from ordwatchd.formats import FORMATS
from ordwatchd.formats.words import Words

SUFFIXES = {name: name for name in (*FORMATS, "npy")} | {
    **dict.fromkeys(("csv", "tsv", "tab", "txt"), "text"),
    **dict.fromkeys(("jsonl", "ndjson"), "json"),
}
_NOT_TEXT = re.compile(r"[^\t\n -~\w]")


def decode(file: CaptureFile, options: CaptureOptions) -> tuple[str, Decoded]:
    """Return the name of the file's format, and its signal."""
    kind = containers.container_of(file)
    if not file.peek(1):
        raise file.error("is empty")
    if kind in COMPRESSED:
        return decode(decompressed(file, kind), options)
    if kind is containers.ZIP:
        return _read_zip(file, options)
    if kind is containers.NPY or (kind is None and options.format == "npy"):
        return "npy", read_array(file, open_npy(file), options)
    if kind:
        return kind.name, scientific.READERS[kind](file, options)
    return _read_plain(file, options)


def _read_zip(file: CaptureFile, options: CaptureOptions) -> tuple[str, Decoded]:
    archive = Archive(file)
    names = archive.names
    if "xl/workbook.xml" in names:
        return "xlsx", read_workbook(file, options)
    if {"content.xml", "xl/workbook.bin"} & set(names):
        raise containers.unread(file, containers.WORKBOOK)
    if {"version", "metadata"} <= set(names):
        raise file.error("is a sigrok session, which ordwatch does not read; export it as CSV")
    if 0 < len(names) <= MAX_COLUMNS and all(suffix_of(name) == "npy" for name in names):
        arrays = {name[: -len(".npy")]: open_npy(archive.member(name)) for name in names}
        return "npz", read_named(file, arrays, options)
    name, column = named(file, names, names, options.column, "file")
    format, decoded = decode(archive.member(name), replace(options, column=column))
    return format, within(decoded, name) if len(names) > 1 else decoded


def _read_plain(file: CaptureFile, options: CaptureOptions) -> tuple[str, Decoded]:
    format = options.format or SUFFIXES.get(file.suffix)
    if isinstance(words := FORMATS.get(format or ""), Words):
        if options.describes_a_table:
            raise file.error(
                f"is {words}, to which --delimiter, --decimal and --skip-rows do not apply"
            )
        return words.name, _only_signal(file, options, read_words(file, words))
    if format == "hex" and file.live and not options.skip_rows:
        return format, _only_signal(file, options, digits.read_hex(file))
    if options.skip_rows:
        file = text_file(file, file.text(), "text", options.skip_rows)
    head, _ = file.head
    if _is_binary(head):
        raise file.error(
            f"is binary, not {format}; give its --format, such as u8 or i16le"
            if format
            else "is binary, which does not say what its samples are; "
            "give --format, such as u8, i16le, f32le or bits"
        )
    if options.skip_rows is None and format != "json" and (above := digits.header_lines(head)):
        headed = folded(options.column or "") in map(folded, head.split("\n", above)[:above])
        options = replace(options, skip_rows=above, column=None if headed else options.column)
        format, decoded = _read_plain(file, options)
        decoded.skipped.header_lines += above
        return format, decoded
    spelling = None if options.decimal else digits.spelling_of(head, format == "hex")
    if not options.format and format in (None, "text"):
        if digits.looks_like_hex(head) and not (spelling and spelling.base == 2):
            format, spelling = "hex", None
        elif records.looks_like_json(head):
            format = "json"
    if format == "json":
        return format, records.read_json(file, options)
    if spelling:
        return "text", _read_spelt(file, options, spelling)
    if format == "hex":
        return format, _only_signal(file, options, digits.read_hex(file))
    if digits.looks_like_bits(head):
        return "text", _only_signal(file, options, digits.read_bits(file))
    return "text", read_text(file, options)


def _read_spelt(file: CaptureFile, options: CaptureOptions, spelling: digits.Spelling) -> Decoded:
    decoded = read_text(file, replace(options, format=None, delimiter="space"), spelling)
    dtype = np.dtype(f"u{spelling.bits // 8}")
    return replace(
        decoded,
        dtype=dtype,
        blocks=(block.astype(dtype) for block in decoded.blocks),
        channel=", ".join(filter(None, (decoded.channel, str(spelling)))),
        word_bits=spelling.bits,
    )


def _only_signal(file: CaptureFile, options: CaptureOptions, decoded: Decoded) -> Decoded:
    if options.column not in (None, "1"):
        raise file.error("has no columns; leave out --column")
    return decoded


def _is_binary(head: str) -> bool:
    """A few odd characters may be a heading in another encoding."""
    return len(_NOT_TEXT.findall(head[:4096])) > max(len(head[:4096]) / 5, 20)
