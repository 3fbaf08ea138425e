import io
import json
import os
import threading
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ordwatch.sources import generate
from ordwatchd.capture import CaptureOptions, open_capture
from ordwatchd.capture.reader import FILE_FORMATS
from ordwatchd.capture.writer import fit_to_format, write_samples
from ordwatchd.errors import UserError
from ordwatchd.formats.words import WORDS
from tests.daemon.capture.support import read, refused, saved
from tests.support.outside import capture

NOISE = generate("gaussian", 500)
TIME = np.arange(500) / 10


def encoded(x, format):
    stream = io.BytesIO()
    write_samples(stream, fit_to_format(x, format), format)
    return stream.getvalue()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def piped(folder, data):
    """Return a named pipe that delivers `data` in pieces that split words and lines."""

    def deliver():
        with suppress(BrokenPipeError), (folder / "pipe").open("wb", buffering=0) as pipe:
            for start in range(0, len(data), 4093):
                pipe.write(data[start : start + 4093])

    os.mkfifo(folder / "pipe")
    threading.Thread(target=deliver, daemon=True).start()
    return folder / "pipe"


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_what_is_written_reads_back_from_a_file_and_a_pipe(tmp_path, format):
    x = generate("gaussian", 140_000)
    data, expected = encoded(x, format), fit_to_format(x, format)
    assert np.corrcoef(x, expected)[0, 1] > (0.75 if "bits" in format else 0.999)
    assert np.array_equal(read(saved(tmp_path, data, f"x.{format}")), expected)
    assert np.array_equal(read(piped(tmp_path, data), format), expected)
    if format in map(str, WORDS):
        layout = expected.dtype.newbyteorder(">" if format.endswith("be") else "<")
        assert np.array_equal(np.frombuffer(data, layout), expected)


def test_codes_keep_their_values_where_they_fit():
    codes = np.array([0, 100, 255], np.uint8)
    assert fit_to_format(codes, "i16le").tolist() == [0, 100, 255]
    assert fit_to_format(codes, "i8").tolist() == [-128, -28, 127]
    assert encoded(np.array([1, 1, 1, 1, 1, 1, 0, 1], np.uint8), "bits") == b"\xfd"


@pytest.mark.parametrize("format", ["npy", "text", "json", "hex"])
def test_a_format_that_shows_is_recognised_without_a_name(tmp_path, format):
    assert np.array_equal(
        read(piped(tmp_path, encoded(NOISE, format))), fit_to_format(NOISE, format)
    )


@pytest.mark.parametrize(
    "array",
    [
        NOISE.astype(">f8"),
        NOISE[:, None],
        NOISE[None, None],
        np.c_[TIME, NOISE],
        np.array([TIME, NOISE]),
        np.asfortranarray(np.c_[TIME, NOISE]),
        np.asfortranarray([TIME, NOISE]),
        np.rec.fromarrays([TIME, NOISE, ["a"] * 500], names="t,v,label"),
    ],
)
def test_npy_arrays_of_any_arrangement(tmp_path, array):
    assert np.array_equal(read(saved(tmp_path, npy(array), "x.npy"), "u8"), NOISE)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(NOISE.tolist(), indent=1),
        json.dumps({"rate": 1e6, "unit": "V", "data": {"x": NOISE.tolist()}}, indent=1),
        json.dumps([{"time": t, "v": v} for t, v in zip(TIME, NOISE, strict=True)]),
        json.dumps(np.c_[TIME, NOISE].tolist()),
        "".join(json.dumps({"ts": i, "s": {"v": str(v)}}) + "\n" for i, v in enumerate(NOISE)),
        "".join(json.dumps(part.tolist()) + "\n" for part in np.split(NOISE, 10)),
    ],
    ids=range(6),
)
def test_json_of_any_arrangement(tmp_path, text):
    assert np.array_equal(read(saved(tmp_path, text, "x.json")), NOISE)


def test_a_json_null_is_a_gap_and_an_absent_field_is_not(tmp_path):
    path = saved(tmp_path, '{"a":1,"b":{"c":2}}\n{"a":5,"b":{"c":null}}\n{"a":2}\n', "x.jsonl")
    assert np.array_equal(read(path, column="b.c"), [2, np.nan], equal_nan=True)


@pytest.mark.parametrize("spelling", ["{:02X}", "{:02x} ", "0x{:02x}, ", "{:02x}:", "{:02x}\r\n"])
def test_hex_in_any_spelling(tmp_path, spelling):
    data = generate("bytes", 50_000)
    text = " " + "".join(map(spelling.format, data.tolist()))
    assert np.array_equal(read(saved(tmp_path, text, "x.txt")), data)


def test_a_string_of_binary_digits_is_bits(tmp_path):
    path = saved(tmp_path, ("   " + "011" * 8 + "\n") * 9, "x.txt")
    assert read(path).tolist() == [0, 1, 1] * 72


@pytest.mark.parametrize(
    ("name", "content", "format", "message"),
    [
        ("x.bin", encoded(NOISE, "u8"), None, "give --format, such as u8"),
        ("x.txt", encoded(NOISE, "f32le"), None, "is binary, not text"),
        ("x.bin", b"abc", "i16le", "its 3 bytes end inside a 2-byte i16le sample"),
        ("x.bin", b"abc", "i16", "--format: 'i16' is not known"),
        ("x.xls", b"abc", None, "save it as .xlsx or CSV"),
        ("x.npy", b"hello, world", None, "is not a .npy file"),
        ("x.npy", npy(NOISE)[:40], None, "header is damaged or truncated"),
        ("x.npy", npy(NOISE)[:-1], None, "is truncated"),
        ("x.npy", npy(np.empty(0)), None, "holds no samples"),
        ("x.npy", npy(np.array([{}])), None, "holds object values"),
        ("x.npy", npy(NOISE * 1j), None, "holds complex128 values"),
        ("x.npy", npy(np.ones((3, 3, 3))), None, "shape (3, 3, 3)"),
        ("x.npy", npy(np.c_[NOISE, NOISE]), None, "has 2 channels: column 1, column 2"),
        ("x.hex", "ab\ncd\nzz\n", None, "line 3: 'zz' is not a pair of hex digits"),
        ("x.hex", "ab\nabc", None, "line 2: ends in half a byte"),
        ("x.json", "[1,\n2,\n", None, "the file is truncated"),
        ("x.json", "[" + "1.5," * 100_000, None, "the file is truncated"),
        ("x.json", "[1, 2, true]", None, "holds no numbers"),
        ("x.json", "[" + "1.5,\n" * 100_000 + "true]", None, "an array of more than numbers"),
        ("x.json", '{\n"a":1,\n"b":}\n', None, "line 3: is not JSON"),
        ("x.json", "[" * 100_000, None, "nested too deeply"),
        ("x.json", '{"a":1,"b\\t":2}', None, "cannot be read at 'b\\t'; give --column a field"),
        ("x.json", '{"a":1,"%s":2}' % ("9" * 5000), None, "of up to 256 printable"),
        ("x.json", '{"a":1,"b":2}', None, "has 2 channels: 'a' (column 1), 'b'"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_the_cause(tmp_path, name, content, format, message):
    refused(saved(tmp_path, content, name), message, format)


def test_a_missing_file_a_folder_and_a_cut_pipe_are_named(tmp_path):
    refused(tmp_path / "a\nb", "a\\nb: cannot be read: No such file")
    refused(tmp_path, "cannot be read: Is a directory")
    refused(piped(tmp_path, bytes(10_001)), "its 10,001 bytes end inside", "i16le")


TABLE = "Model;X1\nt;a\ns;V\n" + "".join(
    f"{t};{v}\n" for t, v in zip(TIME, NOISE[:40], strict=False)
)
SEEDS = [
    ("x.csv", TABLE.encode()),
    ("x.csv", TABLE.replace(";", ",").encode()),
    ("x.txt", b"1,05\n2,25\n" * 4),
    ("x.npy", npy(np.c_[TIME, NOISE][:9])),
    ("x.json", b'{"t":1,"v":[1.5,2]}\n' * 5),
    ("x", encoded(NOISE[:64], "hex")),
]
SPLICES = st.one_of(
    st.binary(max_size=3),
    st.sampled_from(
        [bytes([c]) for c in b'\n\r\t,;" .#-e0[]{}()'] + [b"nan", b"1e999", b"9" * 400]
    ),
)


@settings(max_examples=500)
@given(
    seed=st.sampled_from(SEEDS),
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), SPLICES), min_size=1, max_size=5),
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning:ordwatchd")
def test_a_damaged_file_gives_samples_or_one_line(tmp_path_factory, seed, edits):
    name, data = seed
    for place, removed, inserted in edits:
        at = int(place * len(data))
        data = data[:at] + inserted + data[at + removed :]
    try:
        assert len(read(saved(tmp_path_factory.getbasetemp(), data, name))) > 0
    except UserError as error:
        assert str(error).isprintable() and len(str(error)) < 1000


@pytest.mark.parametrize("format", ["f64le", "npy", "text", "json", "hex"])
def test_memory_does_not_grow_with_the_file(tmp_path, format):
    def peak(length):
        path = saved(tmp_path, encoded(generate("uniform", length), format), f"x.{format}")
        tracemalloc.start()
        with open_capture(path) as opened:
            assert sum(map(len, opened.blocks())) == length
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(600_000) < peak(300_000) + 250_000


def test_real_captures_read_right():
    hexadecimal = capture("hashlet_hex.txt")
    assert read(hexadecimal).tobytes() == bytes.fromhex(hexadecimal.read_text())
    laser = read(capture("santafe_laser_A.npy"))
    assert (len(laser), laser[:4].tolist()) == (10_093, [86, 141, 95, 41])
    bits = read(capture("infnoise_raw.bin"), "bits")
    assert np.mean(bits[1:] != bits[:-1]) == pytest.approx(0.62, abs=0.01)


@pytest.mark.parametrize(
    ("format", "column", "first", "second"),
    [
        ("u8", None, b"\x07", b"\x08"),
        ("text", None, b"7\n", b"8\n"),
        ("text", "v", b"t,v\r\n0,7\r\n", b"1,8\r\n"),
        ("hex", None, b"07\n", b"08\n"),
        ("json", "v", b'{"v":7}\n', b'{"v":8}\n'),
    ],
)
def test_a_live_pipe_is_passed_on_as_it_comes(format, column, first, second, monkeypatch):
    monkeypatch.setattr("ordwatchd.capture.file._LIVE_SECONDS", 0.01)
    reader, writer = os.pipe()
    os.write(writer, first)
    with open_capture(f"/dev/fd/{reader}", CaptureOptions(format, column), live=True) as opened:
        blocks = opened.blocks()
        assert next(blocks).tolist() == [7]
        os.write(writer, second)
        assert next(blocks).tolist() == [8]
    os.close(reader)
    os.close(writer)
