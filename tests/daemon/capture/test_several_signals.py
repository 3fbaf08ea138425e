"""Files that hold more than one signal, or more than samples, must not pass for one series."""

import struct

import numpy as np
import pytest
from scipy.io import savemat, wavfile

from tests.daemon.capture.support import read, refused, saved

A, B = np.random.default_rng(0).integers(0, 1024, (2, 600), np.int16)
BOTH = np.c_[A, B]


def lines(template):
    return "".join(template.format(i=i, a=a, b=b) + "\n" for i, (a, b) in enumerate(BOTH))


def test_a_column_for_each_channel_is_read_interleaved(tmp_path):
    wavfile.write(tmp_path / "stereo.wav", 8000, BOTH)
    np.save(tmp_path / "columns.npy", BOTH)
    np.save(tmp_path / "rows.npy", BOTH.T.copy())
    savemat(tmp_path / "iq.mat", {"iq": BOTH})
    saved(tmp_path, "I,Q\n" + lines("{a},{b}"), "named.csv")
    saved(tmp_path, lines("{a}\t{b}"), "bare.txt")
    saved(tmp_path, lines("{a}\n{b}"), "one.txt")
    for path in tmp_path.iterdir():
        for flatten in (False, True):
            assert np.array_equal(read(path, channels=2, flatten=flatten), BOTH.ravel()), path


def test_a_time_is_never_one_of_the_channels(tmp_path):
    np.save(array := tmp_path / "timed.npy", np.c_[np.arange(len(A)), A])
    table = saved(tmp_path, lines("{i},{a}.5"))
    assert np.array_equal(read(array, channels=2), A)
    assert np.array_equal(read(table, channels=2), A + 0.5)
    refused(table, "has a time or an index in column 1", flatten=True)


def test_the_column_numbers_that_pandas_writes_are_not_flattened(tmp_path):
    rows = "".join(",".join(map(str, row)) + "\n" for row in [range(30), *A.reshape(-1, 30)])
    assert np.array_equal(read(saved(tmp_path, rows), flatten=True), A)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (lines("Inside temp: {a}  Outside temp: {b}"), None, "line 1: gives 'temp' several"),
        (lines("x-raw={a} y-raw={b}"), None, "has 2 channels: 'x-raw'"),
        (lines("adc={a},{b}"), "adc", "gives 'adc' several numbers"),
        (lines("sensor=0 v={a}\nsensor=1 v={b}"), "v", "rows for '0' and '1'"),
        ("t,mote,v\n" + lines("{i},1,{a}\n{i},2,{b}"), "v", "rows for '1' and '2'"),
        (lines("{i},{a:#x}"), None, "write it in decimal"),
        ("Nr,Temp\n" + lines("{i},21,{b}"), "Temp", "has no column 'Temp'"),
        ("21,5\n21,7\n22,1\n", "1", "may be one number or two"),
        ("count\n998\n1.002\n997\n1.010\n999\n", None, "may be a fraction or thousands"),
        ("title\n" + lines("{a}.5D+01"), None, "line 2: "),
        (lines("v=1 {a:03} Hz"), None, "line 1: gives 'v' several numbers"),
        ("v=998 Hz\nv=1\u202f002 Hz\nv=997 Hz\n", None, "line 2: gives 'v' several numbers"),
        (lines("acc: {a}.5, {b}.5"), "acc", "line 1: gives 'acc' several numbers"),
        ("f=998\nf=1.2k\n", None, "line 2: mixes the units '' and 'k'"),
        (lines("{a:#x} {b:#x}"), None, "has 2 channels"),
        (lines("{i},{a:b}"), None, "may be binary"),
        (lines("v={a:b}"), None, "may be binary"),
        (lines("{a:b}") * 9 + "102\n", None, "line 5401: is not 16-bit words in binary"),
        ("Temp\n" + lines("2{i:03};{a}"), None, "line 1: has one name for two columns"),
        ("Temp (°C)\n" + lines("2{i:03} {a}"), "Temp", "line 1: has one name for two columns"),
        ("20,0\n20,25\n20,5\n20,75\n21,0\n", None, "may be one number or two"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_text_that_would_mislead_is_refused(tmp_path, text, column, message):
    refused(saved(tmp_path, text), message, column=column)


@pytest.mark.parametrize(
    ("template", "options", "message"),
    [
        ("{a},5", {"flatten": True}, "may be one number or two"),
        ("{a},5", {"channels": 2}, "may be one number or two"),
        ("{a},5, {b},25", {"flatten": True}, "commas both in and between"),
        ("{a},5, {b},25", {"format": "text"}, "commas both in and between"),
        ("{a},5,{b},25", {"flatten": True, "decimal": ","}, "commas both in and between"),
    ],
)
def test_decimal_commas_are_not_split_into_samples(tmp_path, template, options, message):
    refused(saved(tmp_path, lines(template)), message, **options)


@pytest.mark.parametrize("template", ["{a:#x}, {b:#x}", "{a:#06x} {b:#06x}", "{a:b} {b:b}"])
def test_words_in_hex_or_binary_have_columns_like_any_numbers(tmp_path, template):
    path = saved(tmp_path, lines(template))
    assert np.array_equal(read(path, column="2"), B)
    assert np.array_equal(read(path, flatten=True), BOTH.ravel())
    assert np.array_equal(read(path, channels=2), BOTH.ravel())


@pytest.mark.parametrize("header", ["word\n", "adc\n", "# run 7, 3 V\n\n", "Run 7\nword\n"])
def test_hex_and_bits_may_stand_under_a_header(tmp_path, header):
    for template in ("{a:#x}", "{a:x}", "{a:b}", "{a:#b}"):
        assert np.array_equal(read(saved(tmp_path, header + lines(template))), A)
    assert np.array_equal(read(saved(tmp_path, header + "".join(map(str, A % 2)))), A % 2)


def test_a_short_array_is_not_read_in_place_of_a_signal_of_another_kind(tmp_path):
    np.savez(path := tmp_path / "x.npz", iq=A + 1j * B, gains=B[:20])
    refused(path, "holds complex")
    savemat(path := tmp_path / "x.mat", {"runs": np.array([A, B[1:]], object), "gains": B[:20]})
    refused(path, "has the arrays 'runs/1', 'runs/2'")
    assert np.array_equal(read(path, column="runs/2"), B[1:])


@pytest.mark.parametrize("padded", [True, False])
def test_a_wav_file_with_24_valid_bits_in_32_gives_the_codes(tmp_path, padded):
    data = (A.astype("<i4") << 8 * padded).tobytes()
    pcm = bytes.fromhex("0100000000001000800000aa00389b71")
    layout = struct.pack("<IHHIIHHHHI", 40, 0xFFFE, 1, 8000, 32000, 4, 32, 22, 24, 4) + pcm
    body = b"WAVEfmt " + layout + b"data" + struct.pack("<I", len(data)) + data
    assert np.array_equal(read(saved(tmp_path, b"RIFF" + struct.pack("<I", len(body)) + body)), A)


@pytest.mark.parametrize(
    "text",
    ["n,a,b\n# saved today\n" + lines("{i},{a},{b}"), "n a b\t\n" + lines("{i}\t{a}\t{b}\t")],
    ids=["a comment below them", "a tab after each row"],
)
def test_names_are_kept(tmp_path, text):
    assert np.array_equal(read(saved(tmp_path, text), column="b"), B)
