"""WAV, MATLAB and HDF5 files, each read by its usual library."""

import math
import pickle
import struct
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatchd.capture.arrays import Stored, read_array, read_named
from ordwatchd.capture.containers import HDF5, MAT, WAV
from ordwatchd.capture.decoded import Decoded
from ordwatchd.capture.file import HEAD_BYTES, MAX_EXPANSION, CaptureFile
from ordwatchd.capture.options import CaptureOptions

MAX_HELD_BYTES = 1 << 30  # scipy reads a WAV or MATLAB file whole
_EXTENSIBLE = 0xFFFE  # the kind of WAV file that states how many bits of a word are valid
# One wrong byte can make scipy's reader crash or take all memory, so it has a process of its own.
_LOAD_MAT = """
import contextlib, os, pickle, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import scipy.io
with contextlib.suppress(ValueError):
    resource.setrlimit(resource.RLIMIT_AS, [int(sys.argv[1])] * 2)
pickle.dump(scipy.io.loadmat(sys.stdin.buffer, simplify_cells=True), sys.stdout.buffer, 5)
"""


def read_wav(file: CaptureFile, options: CaptureOptions) -> Decoded:
    from scipy.io import wavfile

    head, stream = file.peek(HEAD_BYTES), file.seekable()
    _require_small(file, file.size or 0)
    with file.reading_as("WAV"), warnings.catch_warnings(action="ignore"):  # of chunks it skips
        rate, frames = wavfile.read(stream)
        layout = ">H12xH2xH" if head.startswith(b"RIFX") else "<H12xH2xH"
        tag, stored, valid = struct.unpack_from(layout, head, head.index(b"fmt ") + 8)
    bits = None if frames.dtype.kind == "f" else 8 * frames.itemsize
    # Narrower codes are padded with zeros, which would pass for stuck bits.
    used = int(np.bitwise_or.reduce(frames, axis=None)) if bits else 0
    for stated in (valid if tag == _EXTENSIBLE else 0, stored):
        if bits and 0 < stated < bits and used % (1 << bits - stated) == 0:
            frames, bits = np.right_shift(frames, bits - stated, out=frames), stated
            break
    decoded = read_array(file, Stored.of(frames), options)
    return replace(decoded, sample_rate=float(rate) or None, word_bits=bits)


def read_mat(file: CaptureFile, options: CaptureOptions) -> Decoded:
    from scipy.io import whosmat

    stream = file.seekable()
    with file.reading_as("MATLAB"), warnings.catch_warnings(action="ignore"):
        values = sum(math.prod(shape) for _, shape, _ in whosmat(stream))
        _require_small(file, max(8 * values, file.size or 0))
        room = MAX_HELD_BYTES + 2 * max(8 * values, MAX_EXPANSION * (file.size or 0))
        command = [sys.executable, "-P", "-c", _LOAD_MAT, str(room)]
        with Popen(command, stdin=stream, stdout=PIPE, stderr=DEVNULL) as child:
            assert child.stdout
            arrays = dict(_variables(pickle.load(child.stdout), ""))
    return read_named(file, arrays, options)


def _variables(structure: dict[str, Any], path: str) -> Iterator[tuple[str, Stored]]:
    for name, value in structure.items():
        if isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
            value = {str(number): cell for number, cell in enumerate(value, 1)}
        if isinstance(value, dict):
            yield from _variables(value, f"{path}{name}/")
        elif isinstance(value, np.ndarray) and not name.startswith("__"):
            yield path + name, Stored.of(value)


def read_hdf5(file: CaptureFile, options: CaptureOptions) -> Decoded:
    h5py = file.library("h5py")
    from_matlab = file.peek(6) == b"MATLAB"  # which stores every array transposed
    arrays: dict[str, Stored] = {}

    def note(name: str, item: Any) -> None:
        # The data of an external or virtual dataset are in other files, which nobody named.
        if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
            stored = Stored(item.shape, item.dtype, lambda part: read(item, part))
            arrays[str(name)] = stored.transposed() if from_matlab else stored

    @lru_cache(maxsize=1)
    def unpacked(dataset: Any, edges: tuple[tuple[int, int], ...]) -> Samples:
        with file.reading_as("HDF5"):
            return np.asarray(dataset[tuple(slice(*edge) for edge in edges)])

    def read(dataset: Any, part: tuple[slice, ...]) -> Samples:
        """Unpack whole chunks and keep them, or a long one would be unpacked for each part."""
        chunk = dataset.chunks or (1,) * len(part)
        file.require_bounded(max(dataset.size, math.prod(chunk)) * dataset.dtype.itemsize)
        axes = list(zip(part, chunk, strict=True))
        edges = tuple((axis.start // n * n, -(-axis.stop // n) * n) for axis, n in axes)
        within = (slice(axis.start % n, axis.stop - axis.start // n * n) for axis, n in axes)
        return unpacked(dataset, edges)[tuple(within)].copy()

    with file.reading_as("HDF5"):
        root = h5py.File(file.seekable(), "r")
        file.closing(root)
        root.visititems(note)
    return read_named(file, arrays, options)


READERS = {WAV: read_wav, MAT: read_mat, HDF5: read_hdf5}


def _require_small(file: CaptureFile, size: int) -> None:
    if size > MAX_HELD_BYTES:
        raise file.error(
            f"holds over {MAX_HELD_BYTES >> 30} GiB, and must be read whole; "
            "save it as raw words, .npy or HDF5"
        )
