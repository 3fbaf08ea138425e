"""Files inside files: gzip, bzip2, xz and zip, unpacked as they are read."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from ordwatchd.capture.containers import BZIP2, GZIP, XZ, Container
from ordwatchd.capture.file import CaptureFile
from ordwatchd.capture.inner import InnerFile

COMPRESSED: dict[Container, Callable[[Any], Any]] = {
    GZIP: gzip.open,
    BZIP2: bz2.open,
    XZ: lzma.open,
}


def decompressed(file: CaptureFile, kind: Container) -> CaptureFile:
    """Return what `file` holds, named as it is without its last suffix if that names `kind`."""
    name = PurePath(file.path).stem if file.suffix in kind.suffixes.split() else file.path
    return InnerFile(file, name, kind.name, lambda: COMPRESSED[kind](file))


class Archive:
    """A zip file. `names` are its files, without the folders and what macOS adds."""

    def __init__(self, file: CaptureFile) -> None:
        self._file = file
        with file.reading_as("zip"):
            self._zip = zipfile.ZipFile(file.seekable())
            members = [member for member in self._zip.infolist() if not member.is_dir()]
        file.require_bounded(sum(member.file_size for member in members))
        self.names = [
            member.filename
            for member in members
            if not PurePath(member.filename).name.startswith(".")
        ]

    def member(self, name: str) -> CaptureFile:
        member = self._zip.getinfo(name)
        if member.flag_bits & 1:
            raise self._file.error("needs a password; unpack it first")
        return InnerFile(self._file, name, "zip", lambda: self._zip.open(member), member.file_size)
