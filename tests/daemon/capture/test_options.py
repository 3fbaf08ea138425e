"""Text that can be read in two ways, the options that settle it, and real files that need them."""

import gzip
import re

import h5py
import numpy as np
import pytest

from ordwatchd.capture import CaptureOptions
from ordwatchd.errors import UserError
from tests.daemon.capture.support import read, refused, saved
from tests.daemon.capture.test_tables import VALUES, commas, rows
from tests.support.outside import capture

WORDS = np.random.default_rng(0).integers(0, 2**64, 300, np.uint64)


@pytest.mark.parametrize("heading", ["Temperatur\n", "Temp (°C)\n", ""])
@pytest.mark.parametrize("step", [0.25, 0.5, 0.1, 0.125, -0.05])
def test_rising_decimal_commas_are_one_column(tmp_path, heading, step):
    values = (20.5 + step * np.arange(300)).round(3)
    assert np.array_equal(read(saved(tmp_path, heading + commas(rows("{v:g}", values)))), values)


@pytest.mark.parametrize("text", ["21,5\n21,7\n22,1\n", "Run 7\n51,49\n52,47\n50,48\n"])
def test_a_comma_that_may_be_either_is_settled_by_an_option(tmp_path, text):
    path = saved(tmp_path, text)
    refused(path, "give --decimal comma if one, or --delimiter comma if two")
    left, right = np.array(re.findall(r"(\d+),(\d+)", text)).T
    assert read(path, decimal="comma").tolist() == list(map(float, left + "." + right))
    assert read(path, column="2", delimiter=",").tolist() == list(map(float, right))


def test_thousands_or_fractions_are_settled_by_an_option(tmp_path):
    path = saved(tmp_path, "t\tv\n0\t1,234\n1\t1,100\n2\t1,350\n")
    refused(path, "give --decimal comma")
    assert read(path, decimal=",").tolist() == [1.234, 1.1, 1.35]


def test_any_delimiter_can_be_given(tmp_path):
    assert np.array_equal(read(saved(tmp_path, rows("{i}:{v}")), delimiter=":"), VALUES)
    with pytest.raises(UserError, match="--delimiter: '1' cannot"):
        CaptureOptions(delimiter="1")


def test_skipped_rows_may_be_many_and_look_like_data(tmp_path):
    text = "5\n" * 200_000 + "v\n" + rows("{v}")
    assert np.array_equal(read(saved(tmp_path, text), column="v", skip_rows=200_000), VALUES)
    refused(saved(tmp_path, text + "x\n"), "line 200302: 'x'", skip_rows=200_000)
    assert len(read(saved(tmp_path, "Board 7\n" + "0110" * 9), skip_rows=1)) == 36


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_rows_of_any_length_are_flattened(tmp_path, separator):
    parts = np.split(VALUES, [7, 14, 21, 28])
    text = "Run 7\n" + "".join(separator.join(map(str, part)) + "\n# more\n" for part in parts)
    assert np.array_equal(read(saved(tmp_path, text), flatten=True), VALUES)
    if separator != ",":
        assert np.array_equal(read(saved(tmp_path, commas(text)), flatten=True), VALUES)


@pytest.mark.parametrize(
    ("template", "column"),
    [
        ("temp={v}", None),
        ("temp={v},hum=4{i}", "temp"),
        ("2024-01-02T10:00:00Z INFO n={i} temp = {v}°C", None),
        ("{i} A0: {v} mV; A1: 7 mV", "a0"),
        ("room,site=lab temp={v},up=1i 1700000000{i}", "temp"),
    ],
)
def test_named_values(tmp_path, template, column):
    assert np.array_equal(read(saved(tmp_path, rows(template), "x.log"), column=column), VALUES)


@pytest.mark.parametrize(
    "template", ["{v}", "{i},{v}", "word={v}", "0x{v:x}", "{v:X}", "{v:b}", "{v},"]
)
def test_whole_numbers_are_exact(tmp_path, template):
    words = read(saved(tmp_path, rows(template, WORDS.tolist())))
    assert words.tolist() == WORDS.tolist()


def test_a_named_value_may_be_a_gap_or_absent(tmp_path):
    path = saved(tmp_path, "v=1,5 V\nv=nan\nbooting\nv=2 V\nv=\nv=3,25 V\nv=4 V\nv=5 V\n")
    assert np.array_equal(read(path), [1.5, np.nan, 2, np.nan, 3.25, 4, 5], equal_nan=True)
    refused(saved(tmp_path, path.read_text() + "v=1 V\nv=err\n"), "line 10: 'err' is not a number")


@pytest.mark.parametrize("text", ["adc\n512\n498\n505\n", "a1f 512\na2c 498\na3d 505\n"])
def test_names_made_of_hex_letters_do_not_make_numbers_hex(tmp_path, text):
    assert read(saved(tmp_path, text)).tolist() == [512, 498, 505]


def test_signed_words_are_exact_and_a_gap_among_them_is_named(tmp_path):
    signed = WORDS.view(np.int64).tolist()
    assert read(saved(tmp_path, rows("{v}", signed))).tolist() == signed
    refused(saved(tmp_path, rows("{v}", signed) + "NaN\n"), "line 301: 'NaN' is not a whole")


@pytest.mark.parametrize(
    "text",
    [
        '"a","v","b"\n' + rows('"{i}",7,{v},8'),
        "date,v,b\n" + rows("{i},2024-01-02,{v},"),
        "n,v,b\n" + rows("{i},{v},8,"),
        "n v b\n" + rows("{i}\t{v}\t8"),
    ],
    ids=range(4),
)
def test_headings_that_are_not_written_like_the_rows(tmp_path, text):
    assert np.array_equal(read(saved(tmp_path, text), column="v"), VALUES)


def loaded(name, **options):
    return np.loadtxt(capture(name), **options)


REAL = {
    "rp2040_u64.csv": ({}, lambda n: loaded(n, dtype=np.uint64)),
    "hex_words_unpadded.txt": (
        {},
        lambda n: loaded(n, dtype="u2", converters=lambda w: int(w, 16)),
    ),
    "occupancy_r_table.txt": (
        {"column": "CO2"},
        lambda n: loaded(n, delimiter=",", skiprows=1, usecols=5),
    ),
    "telosb_mote1.txt": ({"column": "Humidity"}, lambda n: loaded(n, skiprows=1, usecols=2)),
    "geiger.log": ({"column": "Dur"}, lambda n: loaded(n, usecols=0, converters=lambda w: w[4:])),
    "cosic_rows.csv": ({"flatten": True}, lambda n: loaded(n, delimiter=",").ravel()),
    "z1ffer_month.csv": ({}, lambda n: loaded(n, delimiter=",", usecols=1)),
    "nab_ambient.csv": ({}, lambda n: loaded(n, delimiter=",", skiprows=1, usecols=1)),
    "gps_1pps.txt.gz": ({}, loaded),
    "bistable_rows.npz": ({"flatten": True}, lambda n: np.load(capture(n))["arr_0"].ravel()),
    "ligo_H1.hdf5": ({"format": "f64le"}, lambda n: h5py.File(capture(n))["strain/Strain"][:]),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files_and_their_resavings(tmp_path, name):
    options, load = REAL[name]
    expected, data = load(name), capture(name).read_bytes()
    samples = read(capture(name), **options)
    assert samples.dtype == expected.dtype and np.array_equal(samples, expected)
    if data.isascii():
        data = data.decode().replace("\n", "\r\n").encode("utf-16")
    assert np.array_equal(
        read(saved(tmp_path, gzip.compress(data, 1), "x.gz"), **options), expected
    )
    if "flatten" in options:
        refused(capture(name), "--flatten")


def test_a_real_trace_is_named():
    refused(capture("lecroy_2.trc"), "export it as CSV", "i16le")
