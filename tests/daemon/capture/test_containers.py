import bz2
import gzip
import io
import lzma
import struct
import sys
import tarfile
import wave
import zipfile
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat, wavfile

from ordwatchd.capture import open_capture
from ordwatchd.errors import UserError
from tests.daemon.capture.support import read, refused, saved
from tests.daemon.capture.test_formats import npy, piped
from tests.daemon.capture.test_tables import VALUES, rows

TIME = np.arange(300) / 10
CODES = (VALUES * 100).astype("<i2")


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def zipped(**members):
    def write(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)

    return written(write)


def hdf5(prefix=b"", block=512, **datasets):
    def write(stream):
        with h5py.File(stream, "w", userblock_size=block * bool(prefix)) as file:
            file.update(datasets)

    return prefix + written(write)[len(prefix) :]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    return written(book.save)


DATED = [["Run 7"], [], ["when", "v"]] + [
    [datetime(2024, 1, 2) + timedelta(minutes=i), v] for i, v in enumerate(VALUES.tolist())
]
FILES = {
    "x.csv": ("t,v\n" + rows("{t},{v}")).encode(),
    "x.f64le": VALUES.tobytes(),
    "x.npy": npy(np.array([TIME, VALUES])),
    "x.npz": written(lambda s: np.savez_compressed(s, t=TIME, v=VALUES, rate=10)),
    "x.wav": written(lambda s: wavfile.write(s, 8000, VALUES)),
    "x.mat": written(lambda s: savemat(s, {"run": {"t": TIME, "v": VALUES, "by": "me"}, "fs": 1})),
    "x.h5": hdf5(**{"run/time": TIME, "run/v": VALUES, "gains": [1, 2], "by": "me"}),
    "v73.mat": hdf5(b"MATLAB 7.3 MAT-file", v=VALUES[None]),
    "v4.mat": written(lambda s: savemat(s, {"volts": VALUES}, format="4")),
    "v4-big-endian.mat": struct.pack(">5i2s300d", 1000, 300, 1, 0, 2, b"v", *VALUES),
    "noted.h5": hdf5(b"Notes of the run", 1 << 14, v=VALUES),
    "x.xlsx": workbook(Notes=[["Gain", 2]], Data=DATED),
}


@pytest.mark.parametrize("name", FILES)
def test_every_file_reads_bare_and_packed(tmp_path, name):
    data = FILES[name]
    for suffix, content in {
        "": data,
        ".gz": gzip.compress(data),
        ".bz2": bz2.compress(data),
        ".xz": lzma.compress(data),
        ".zip": zipped(**{f"run/{name}": data, f"__MACOSX/._{name}": b"\0"}),
    }.items():
        assert np.array_equal(read(saved(tmp_path, content, name + suffix)), VALUES), suffix


@pytest.mark.parametrize("name", list(FILES)[2:])
def test_a_container_is_never_read_as_raw_words(tmp_path, name):
    assert np.array_equal(read(saved(tmp_path, FILES[name], "noise.bin"), "u8"), VALUES)
    assert np.array_equal(read(piped(tmp_path, gzip.compress(FILES[name])), "u8"), VALUES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#9000200350WAVEDESC" + bytes(99), "is a LeCroy trace (.trc), which ordwatch does not"),
        (b"\x0f\x0f:WFM#003" + bytes(99), "export it as CSV"),
        (b"TDSm\x0e\0\0\0" + bytes(99), "is a LabVIEW file"),
        (hdf5(b"Notes", 1 << 21, v=VALUES), "is an HDF5 file behind a long user block"),
        (gzip.compress(tarfile.TarInfo("x").tobuf()), "is a tar archive"),
        (zipped(**{"content.xml": "<a/>"}), "save it as .xlsx or CSV"),
        (gzip.compress(CODES.tobytes())[:-9], "cannot be read as gzip"),
        (zipped(a=b"1", b=b"2"), "has the files 'a', 'b'; choose one with --column"),
        (hdf5(i=VALUES, q=VALUES), "has the arrays 'i', 'q'; choose one with --column"),
        (workbook(A=DATED, B=DATED), "has the sheets 'A', 'B'"),
        (written(lambda s: np.savez(s, x=np.array([{}, {}]))), "holds no array of numbers"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named_whatever_its_suffix(tmp_path, content, message):
    refused(saved(tmp_path, content, "noise.bin"), message, "u8")


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (hdf5(**{"a/i": -VALUES, "a/q": VALUES}), "/a/q"),
        (hdf5(**{"a/i": -VALUES, "a/q": VALUES}), "Q"),
        (hdf5(i=-VALUES, iq=np.c_[-VALUES, VALUES]), "iq/2"),
        (hdf5(r=np.rec.fromarrays([-VALUES, VALUES], names="i,q")), "q"),
        (written(lambda s: savemat(s, {"m": np.array([-VALUES, VALUES])})), "2"),
        (written(lambda s: wavfile.write(s, 8000, np.c_[-VALUES, VALUES])), "2"),
        (workbook(A=[[1]] * 300, B=DATED), "B/v"),
        (zipped(**{"a.csv": "1\n", "b.csv": FILES["x.csv"]}), "b.csv"),
    ],
    ids=range(8),
)
def test_a_column_picks_a_part(tmp_path, content, column):
    assert np.array_equal(read(saved(tmp_path, content, "x"), column=column), VALUES)


def test_rows_are_flattened_as_their_program_shows_them(tmp_path):
    grid = VALUES.reshape(3, 100)
    for content in (
        npy(grid),
        npy(np.asfortranarray(grid)),
        npy(VALUES.reshape(100, 3)),
        written(lambda s: savemat(s, {"m": grid})),
        hdf5(b"MATLAB 7.3 MAT-file", m=grid.T),
        workbook(A=grid.tolist()),
    ):
        refused(path := saved(tmp_path, content, "x"), "--flatten")
        assert np.array_equal(read(path, flatten=True), VALUES)


def test_a_wav_gives_its_rate_and_its_own_codes(tmp_path):
    codes = CODES.astype("<i4") * 257
    with wave.open(str(tmp_path / "x.wav"), "wb") as file:
        file.setparams((1, 3, 96_000, 0, "NONE", ""))
        file.writeframes(codes.view("u1").reshape(-1, 4)[:, :3].tobytes())
    with open_capture(tmp_path / "x.wav") as capture:
        assert (capture.sample_rate, capture.word_bits) == (96_000, 24)
        assert np.array_equal(capture.read_all(), codes)


def test_unpacking_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("ordwatchd.capture.file.FREELY_UNPACKED_BYTES", 1 << 20)
    zeros = bytes(4 << 20)
    unwritten = written(
        lambda s: h5py.File(s, "w").create_dataset("x", 10**12, "u1", chunks=True).file.close()
    )
    for content in (gzip.compress(zeros), zipped(a=zeros), unwritten):
        refused(saved(tmp_path, content, "x"), "unpacks to over 1 MiB", "u8")
    for _ in range(5):
        zeros = gzip.compress(zeros)
    refused(saved(tmp_path, zeros, "x"), "is packed over 4 times", "u8")


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    refused(saved(tmp_path, FILES["x.h5"], "x.h5"), "pip install 'ordwatch[formats]'")


@pytest.mark.parametrize("name", ["x.npz", "x.wav", "x.h5", "x.mat", "x.xlsx"])
def test_a_truncated_container_gives_its_start_or_one_line(tmp_path, name):
    for end in range(1, len(FILES[name]), 211):
        try:
            samples = read(saved(tmp_path, FILES[name][:end], name))
            assert np.array_equal(samples, VALUES[: len(samples)])
        except UserError as error:
            assert str(error).isprintable()


@pytest.mark.parametrize("chunks", [(700, 1), (64, 7), (700, 30)])
def test_each_chunk_of_a_dataset_is_unpacked_only_a_few_times(tmp_path, monkeypatch, chunks):
    grid, unpacked = np.random.default_rng(0).normal(size=(700, 30)), []
    with h5py.File(path := tmp_path / "x.h5", "w") as file:
        file.create_dataset("x", data=grid, chunks=chunks, compression="gzip")
    monkeypatch.setattr("ordwatchd.capture.arrays.BLOCK_BYTES", 1000)
    get = h5py.Dataset.__getitem__
    monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda *a: unpacked.append(a) or get(*a))
    assert np.array_equal(read(path, flatten=True), grid.ravel())
    assert np.array_equal(read(path, column="9"), grid[:, 8])
    assert len(unpacked) < 50


def test_a_matlab_file_that_crashes_scipy_gets_one_line(tmp_path):
    data = bytearray(written(lambda s: savemat(s, {"v": VALUES})))
    data[data.index(VALUES.tobytes()) - 8] = 0  # the type of its numbers
    refused(saved(tmp_path, data, "x.mat"), "cannot be read as MATLAB: it is damaged")
