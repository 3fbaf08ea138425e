"""The kinds of file that hold more than samples. Read as raw words, they would pass for noise."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ordwatchd.capture.columns import LISTED, folded
from ordwatchd.capture.file import CaptureFile, quoted
from ordwatchd.errors import UserError

HDF5_MARK = b"\x89HDF\r\n\x1a\n"
FIRST_USER_BLOCK = 512  # bytes that may come before that mark, or this times any power of two
_MAGIC_BYTES = (FIRST_USER_BLOCK << 9) + len(HDF5_MARK)
_USER_BLOCK = b"|".join(b".{%d}" % (FIRST_USER_BLOCK << power) for power in range(10))
# Version 4 has no mark. It opens with a type, two sizes, a flag, and a name after its length.
_NAMED = b"|".join(rb"\x%02x\0{0,3}[A-Za-z]\w{%d}\0" % (n + 2, n) for n in range(63))
_MATLAB_4 = (
    rb"([\0-\x34]\0{3}.{8}[\0\1]\0{3}(?=.\0{3})|\0\0[\3\4].{9}\0{3}[\0\1]\0{3}(?=.\w))(%b)" % _NAMED
)


@dataclass(frozen=True)
class Container:
    """`magic` matches its first bytes. `export` says what to do with one that we do not read."""

    name: str
    suffixes: str
    magic: bytes | None
    export: str | None = None


NPY = Container("npy", "npy", rb"\x93NUMPY")
WAV = Container("wav", "wav", rb"R(IFF|IFX|F64)....WAVE")
HDF5 = Container("hdf5", "h5 hdf5 he5", b"(%b|)%b" % (_USER_BLOCK, HDF5_MARK))
MAT = Container("mat", "mat", rb"MATLAB 5\.0 MAT-file|" + _MATLAB_4)
ZIP = Container("zip", "zip npz xlsx xlsm", rb"PK(\x03\x04|\x05\x06)")
GZIP = Container("gzip", "gz tgz", rb"\x1f\x8b\x08[\x00-\x1f]")
BZIP2 = Container("bzip2", "bz2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
XZ = Container("xz", "xz", rb"\xfd7zXZ\x00")

_FROM_SCOPE = "export it as CSV from the oscilloscope or its maker's software"
_UNPACK = "unpack it first"
_AS_WAV = "convert it to WAV"
_AS_ARRAY = "save the series as CSV or .npy"
WORKBOOK = Container("a workbook", "xls xlsb ods", rb"\xd0\xcf\x11\xe0", "save it as .xlsx or CSV")
_KNOWN = (
    *(NPY, WAV, HDF5, MAT, ZIP, GZIP, BZIP2, XZ, WORKBOOK),
    Container("a LeCroy trace (.trc)", "trc", rb".{0,32}WAVEDESC", _FROM_SCOPE),
    Container("an oscilloscope's waveform (.wfm)", "wfm", rb"..:?WFM#", _FROM_SCOPE),
    Container("a Tektronix waveform (.isf)", "isf", rb":WFM(P|PRE|OUTPRE):", _FROM_SCOPE),
    Container("a Keysight or Rigol waveform", "", rb"[AR]G(0[1-3]|10).{5}\0\0\0", _FROM_SCOPE),
    Container("a PicoScope file", "psdata", None, _FROM_SCOPE),
    Container("a Saleae capture", "sal", rb"<SALEAE>", "export it as CSV from Logic"),
    Container("a LabVIEW file (.tdms)", "tdms", rb"TDS[mh].\0\0\0", "export it as CSV or HDF5"),
    Container("FLAC audio", "flac", rb"fLaC[\0\x80]", _AS_WAV),
    Container("AIFF audio", "aif aiff", rb"FORM....AIF[FC]", _AS_WAV),
    Container("AU, CAF or Wave64 audio", "au caf w64", rb"\.snd\0|caff\0\x01|riff\.\x91", _AS_WAV),
    Container("lossy audio", "mp3 ogg m4a", rb"OggS\0|ID3[\2-\4]\0\0", "record it as WAV"),
    Container("a tar archive", "tar", rb".{257}ustar[\0 ]", _UNPACK),
    Container("compressed with zstd", "zst", rb"\x28\xb5\x2f\xfd", _UNPACK),
    Container("compressed with LZMA", "lzma", None, _UNPACK),
    Container("compressed with LZ4", "lz4", rb"\x04\x22\x4d\x18", _UNPACK),
    Container("a 7z or RAR archive", "7z rar", rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07", _UNPACK),
    Container("a Parquet or Arrow table", "parquet feather", rb"PAR1\x15|ARROW1\0", _AS_ARRAY),
    Container("an SQLite database", "sqlite", rb"SQLite format 3\0", _AS_ARRAY),
    Container("a FITS file", "fits", rb"SIMPLE  = ", _AS_ARRAY),
    Container("a netCDF file", "nc", rb"CDF[\1\2\5]", _AS_ARRAY),
    Container("a Python pickle", "pkl pickle", rb"\x80[\4\5]\x95.{4}\0{4}[\x8c}\]]", _AS_ARRAY),
    Container("a picture or a PDF", "png pdf", rb"\x89PNG\r\n|%PDF-\d", _AS_ARRAY),
)
BY_SUFFIX = {suffix: kind for kind in _KNOWN for suffix in kind.suffixes.split()}


def container_of(file: CaptureFile) -> Container | None:
    """Return what the file's first bytes say it is or, if they say nothing, what its name does."""
    start = file.arrived(_MAGIC_BYTES)
    shown = (kind for kind in _KNOWN if kind.magic and re.match(kind.magic, start, re.DOTALL))
    kind = next(shown, BY_SUFFIX.get(file.suffix))
    if kind and kind.export:
        raise unread(file, kind)
    return kind


def without_hdf5(file: CaptureFile, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Pass a file's bytes on, and look for the marks that `container_of` was too early to see."""
    start, place, seen = 0, FIRST_USER_BLOCK, b""
    for block in blocks:
        while place < start + len(block):
            seen += block[max(place - start, 0) : place - start + len(HDF5_MARK)]
            if seen == HDF5_MARK:
                raise file.error("is an HDF5 file behind a long user block; end its name in .h5")
            if len(seen) < len(HDF5_MARK):
                break
            place, seen = 2 * place, b""
        start += len(block)
        yield block


def unread(file: CaptureFile, kind: Container) -> UserError:
    return file.error(f"is {kind.name}, which ordwatch does not read; {kind.export}")


def named(
    file: CaptureFile, names: list[str], likely: list[str], wanted: str | None, noun: str
) -> tuple[str, str | None]:
    """Pick one of a container's parts, and return it with the column that is wanted within it.

    `wanted` is a part, or `part/column`. It may leave out the part if only one is `likely`.
    """
    whole = (wanted or "").strip("/")
    for part, _, column in ((whole, "", ""), whole.rpartition("/")):
        found = [name for name in names if name == part] or [
            name for name in names if folded(f"/{name}").endswith(folded(f"/{part}"))
        ]
        if part and len(found) == 1:
            return found[0], column or None
    if len(likely) == 1:
        return likely[0], wanted
    if not likely:
        raise file.error(f"holds no {noun} of numbers")
    shown = ", ".join(map(quoted, likely[:LISTED]))
    raise file.error(
        f"has the {noun}s {shown}; choose one with --column NAME, or --column NAME/COLUMN"
    )
