"""Files that could lose a sample, gain one or mix two series without anyone noticing."""

import json

import numpy as np
import pytest

from ordwatchd.errors import UserError
from tests.daemon.capture.support import read, refused, run, saved
from tests.daemon.capture.test_tables import VALUES, rows

PRECISE = np.random.default_rng(1).normal(size=300)
STAMPED = "2024-01-02 10:00:00.{i:03},{v}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ERR\n" + rows("{v}"), "line 1: 'ERR' is not a number"),
        ("v\novf\n\novf\n" + rows("{v}"), "line 2: 'ovf' is not a number"),
        ("v\nabout 21.1234\n" + rows("{v}"), "line 2: 'about 21.1234' is not a number"),
        ("v\n\uff12\uff11\n" + rows("{v}"), "line 2: '\uff12\uff11' is not a number"),
        ("t,v\nstart,5\n" + rows("{t},{v}"), "line 2: 'start' is not a time"),
        ("n,v\nstart,5\n" + rows("{i},{v}"), "line 2: 'start' is not a time"),
        ("\uff10,5\n" + rows("{i},{v}"), "line 1: '\uff10' is not a time"),
        ("start,21.1234\n" + rows("{t},{v}"), "line 1: 'start' is not a time"),
        ("v,time\nnothing,0\n" + rows("{v},{t}"), "line 2: 'nothing' is not a number"),
    ],
    ids=lambda value: value[:12],
)
def test_a_spoilt_first_row_is_not_taken_for_a_heading(tmp_path, text, message):
    refused(saved(tmp_path, text), message)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('v\n""\n' + rows("{v}"), [np.nan]),
        ('""\n' + rows("{v}"), [np.nan]),
        (",-0.001\n" + rows("{v},{t}"), [np.nan]),
        ("t,v\n-0.001\n" + rows("{t},{v}"), [np.nan]),
        ("when,v\n,5\n" + rows(STAMPED), [5]),
        ("when,v\nNaT,5\n" + rows(STAMPED), [5]),
        ("nan\n" * 2500 + rows("{v}"), [np.nan] * 2500),
        ("0\n" + rows("{v:.10g}"), [0]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_first_samples_keep_their_place(tmp_path, text, first):
    assert np.array_equal(read(saved(tmp_path, text)), np.r_[first, VALUES], equal_nan=True)


@pytest.mark.parametrize(
    ("header", "template", "values"),
    [
        ("0\n", "{v}", PRECISE),
        ("0\n", "{v}", (VALUES + 1000).round(4)),
        ("0,1\n", "{t},{v}", VALUES),
        (",2023\n", "{i},{v}", VALUES),
        (",7\n", STAMPED, VALUES),
        ("Run 7\n,0\n", "{i},{v}", VALUES),
        ("Model,X1\nRate,50\nGain,1.5\n", "{t},{v}", VALUES),
        ("Time base,Main\nRate,50\n", "{t},{v}", VALUES),
        ("ID,bench\nX Units,s\nPoints,300\n", "{t},{v}", VALUES),
        ("Firmware 1.2\n", "{v}", VALUES),
        ("error\n", "{v}", VALUES),
        ("ratio\n-\n", "{v}", VALUES),
        ("10:00:00.000 -> Ready\n", "10:00:00.{i:03} -> {v},{i}", VALUES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_headings_and_settings_are_not_taken_for_samples(tmp_path, header, template, values):
    assert np.array_equal(read(saved(tmp_path, header + rows(template, values))), values)


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("10:00:00.{i:03} -> {v},{v}", "has 2 channels"),
        ("{t},temp,{v}\n{t},hum,{v}", "rows for 'temp' and 'hum' (column 2) in turn"),
        ("{v} V\n{v} V\n{v} mV", "mixes the units 'V' and 'mV'"),
        ("{t},{v}mV,1", "line 1: '23.7719mV' is no plain number"),
        ("A0:{v} V\nA0:{v} mV", "line 2: mixes the units 'V' and 'mV'"),
        ("id=a v={v}\nid=b v={v}", "rows for 'a' and 'b'"),
    ],
)
def test_series_are_neither_mixed_nor_overlooked(tmp_path, template, message):
    refused(saved(tmp_path, rows(template)), message)


@pytest.mark.parametrize("labels", [["Mon", "Tue", "Wed"], ["ok"] * 9 + ["warm"]])
def test_a_weekday_or_a_status_beside_the_signal_does_no_harm(tmp_path, labels):
    text = "".join(f"{labels[i % len(labels)]},{v}\n" for i, v in enumerate(VALUES))
    assert np.array_equal(read(saved(tmp_path, text)), VALUES)


def test_json_lines_of_time_and_value_are_rows(tmp_path):
    assert np.array_equal(read(saved(tmp_path, rows("[{t}, {v}]"), "x.jsonl")), VALUES)
    pairs = "".join(f"{pair}\n" for pair in VALUES.reshape(-1, 2).tolist())
    assert np.array_equal(read(saved(tmp_path, pairs, "x.jsonl")), VALUES)


def test_a_json_word_for_no_value_is_a_gap(tmp_path):
    x = read(saved(tmp_path, '{"v":1}\n{"v":"n/a"}\n{"v":2}\n', "x.jsonl"))
    assert np.array_equal(x, [1, np.nan, 2], equal_nan=True)


def test_groups_of_binary_digits_are_not_decimal_numbers(tmp_path):
    codes = np.random.default_rng(0).integers(0, 256, 300, np.uint8)
    assert np.array_equal(read(saved(tmp_path, rows("{v:08b}", codes))), np.unpackbits(codes))


def test_simulate_writes_no_text_under_a_binary_name(tmp_path):
    with pytest.raises(UserError, match="add --format"):
        run("simulate", "uniform", "-n", 8, "-o", tmp_path / "x.bin")
    assert not (tmp_path / "x.bin").exists()


def test_both_commands_say_what_they_skipped(tmp_path):
    path = saved(tmp_path, "Run 7\nlevel\n" + rows("{v}") + "\n1.5\n")
    skipped = "2 lines of header, and 1 row among the data"
    assert skipped in run("analyze", path).stdout
    summary = json.loads(run("analyze", path, "--json").stdout.splitlines()[-1])
    assert (summary["header_lines"], summary["channel"]) == (2, "'level' (column 1)")
    report = run("forecast", path, "--train", 100).stdout
    assert skipped in report and report.startswith(f"{path}, 'level' (column 1): ")
    assert skipped in run("forecast", path, "--train", 100, "--json").stderr


def test_a_lone_counter_is_pointed_out(tmp_path):
    assert "as a time or a counter does" in run("analyze", saved(tmp_path, rows("{i}"))).stdout
    assert "a counter does" not in run("analyze", saved(tmp_path, rows("{v}"))).stdout


SIGNED = np.round(np.random.default_rng(2).normal(0, 30, 400), 1)


@pytest.mark.parametrize("plus", "+ ")
@pytest.mark.parametrize(
    "line", ["{s}{v:7.1f}", "w={s}{v:6.1f} g", "N {s}{v:7.1f} g", "{i},{s} {v}", "W: {s} {v}"]
)
def test_a_sign_that_stands_apart_belongs_to_its_number(tmp_path, line, plus):
    lines = (line.format(i=i, s="-" if v < 0 else plus, v=abs(v)) for i, v in enumerate(SIGNED))
    assert np.array_equal(read(saved(tmp_path, "\n".join(lines))), SIGNED)


@pytest.mark.parametrize("line", ["- {v}", "10:00:00.{i:03} - {v}", "{flag} {v}"])
def test_a_dash_that_separates_or_stands_for_a_cell_is_no_sign(tmp_path, line):
    lines = (line.format(i=i, flag="-x"[i % 3 == 0], v=abs(v)) for i, v in enumerate(SIGNED))
    assert np.array_equal(read(saved(tmp_path, "\n".join(lines))), abs(SIGNED))
