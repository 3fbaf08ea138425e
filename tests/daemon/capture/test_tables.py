import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ordwatchd.capture import open_capture
from tests.daemon.capture.support import read, refused, saved
from tests.support.outside import capture

VALUES = np.random.default_rng(0).normal(20, 30, 300).round(4)


def rows(template, values=VALUES):
    return "".join(template.format(i=i, t=i / 1000, v=v) + "\n" for i, v in enumerate(values))


def commas(text):
    return text.replace(".", ",")


LAYOUTS = {
    "bare": rows("{v}"),
    "byte-order mark": "\ufeff" + rows("{v}"),
    "heading with spaces": "Heart rate (bpm)\n" + rows("{v}"),
    "title and settings": "Run 7\nRate,1000\n\nt,v\n" + rows("{t},{v}"),
    "settings that look like data": "Gains\n1,2\ntime,volts\n" + rows("{t},{v}"),
    "unnamed time": rows("{t} {v}"),
    "aligned": rows("{i:>6}   {v:>12}"),
    "aligned names with blanks": "Time (s)   CH 1 (V)\n" + rows("{t} {v}"),
    "time last": "v,time\n" + rows("{v},{t}"),
    "index and time": "n,t,v\n" + rows("{i},{t},{v}"),
    "pandas": ",0\n" + rows("{i},{v}"),
    "numpy": "# t v\n" + rows("{t:.18e} {v:.18e}"),
    "dates": "when,who,v\n" + rows("2024-01-02T10:00:00.{i:03}Z,lab 1,{v}"),
    "dates between blanks": rows("2024-01-02 10:00:00.{i:03} {v}"),
    "dates and decimal commas": commas(rows("2024-01-02 10:00:00;lab;{v}")),
    "labels in another script": rows("Лаборатория,{v}"),
    "uneven clock": "".join(f"{i * 10 + i * i % 7},{v}\n" for i, v in enumerate(VALUES)),
    "restarting index": "".join(f"{i % 100},{v}\n" for i, v in enumerate(VALUES)),
    "semicolons": "sep=;\nZeit;Wert\n(s);(V)\n" + commas(rows("{t};{v}")),
    "tabs and decimal commas": commas(rows("{t}\t{v}")),
    "lone decimal commas": commas(rows("{v}")),
    "quoted decimal commas": commas(rows('"{t}"|"{v}"')).replace("|", ","),
    "quoted lone decimal commas": commas(rows('"{v}"')),
    "trailing separator": rows("{v},"),
    "double spaced": rows("{t},{v}\r\r"),
    "empty rows": rows("{t},{v}\n,"),
    "comments": rows("# 3,4\n{t},{v}"),
    "metadata on the left": f"Length,300,,-1,{VALUES[0]},\nUnit,V,,-0.5,{VALUES[1]},\n"
    + rows(",,,{t},{v},", VALUES[2:]),
    "metadata on the right": f"-1,{VALUES[0]},,Rate,1000\n" + rows("{t},{v}", VALUES[1:]),
    "an unused channel": "t,a,b\n" + rows("{t},,{v}"),
    "one row": ",".join(map(str, VALUES)) + "\n",
    "one row with a label": "values: " + " ".join(map(str, VALUES)),
    "one row between blanks": " ".join(map(str, VALUES)),
    "typographic minus": rows("{v}").replace("-", "−"),
    "no last newline": rows("{t},{v}").rstrip(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_gives_its_signal_however_it_is_laid_out(tmp_path, layout):
    assert np.array_equal(read(saved(tmp_path, LAYOUTS[layout])), VALUES)


@pytest.mark.parametrize("gap", ["", " ", "NaN", "nan", "NA", "#N/A", "#DIV/0!", "null", '""'])
@pytest.mark.parametrize("row", [0, 150, 299])
def test_a_missing_value_is_a_gap_in_its_place(tmp_path, gap, row):
    cells = [gap if i == row else v for i, v in enumerate(VALUES)]
    x = read(saved(tmp_path, "t,v\n" + rows("{t},{v}", cells)))
    assert np.array_equal(x, np.where(np.arange(300) == row, np.nan, VALUES), equal_nan=True)


def test_in_one_column_a_quoted_nothing_is_a_gap_and_an_empty_row_is_counted(tmp_path):
    with open_capture(saved(tmp_path, rows("{v}") + '""\n\n1\n\n\n')) as opened:
        assert np.array_equal(opened.read_all()[-2:], [np.nan, 1], equal_nan=True)
        assert opened.skipped.rows == 1


@pytest.mark.parametrize("template", ["{t},", "{t},nan"])
def test_a_time_column_is_not_taken_for_want_of_values(tmp_path, template):
    assert np.isnan(read(saved(tmp_path, rows(template)))).all()


def test_a_signal_is_not_mistaken_for_an_axis(tmp_path):
    assert np.array_equal(read(saved(tmp_path, "time\n" + rows("{v}"))), VALUES)
    rising = np.cumsum(np.abs(VALUES))
    assert np.array_equal(read(saved(tmp_path, "t,kWh\n" + rows("{t},{v}", rising))), rising)
    assert np.array_equal(read(saved(tmp_path, rows("{i}"))), np.arange(300))


@pytest.mark.parametrize("column", ["Channel B (mV)", "channel b", "CHANNEL_B", "3"])
def test_a_column_is_chosen_by_name_or_position(tmp_path, column):
    text = "Time,Channel A (mV),Channel B (mV)\n" + rows("{t},7.5,{v}")
    assert np.array_equal(read(saved(tmp_path, text), column=column), VALUES)


TWO = "t,a,b\n" + rows("{t},{v},{v}")
LONG = "t,v\n" + rows("{t},{v}", np.tile(VALUES, 100))


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", None, "is empty"),
        ("\n \n", None, "holds no samples"),
        ("time,value\n", None, "has no rows of numbers"),
        (TWO, None, "has 2 channels: 'a' (column 2), 'b' (column 3); choose one with --column"),
        (TWO, "c", "has no column 'c' of numbers; choose from 'a'"),
        ("a,b\n" + rows("{v},{v}", np.cumsum(abs(VALUES))), None, "has 2 channels"),
        (TWO, "0", "has no column '0'"),
        (TWO, "1", "'t' (column 1) is a time or an index"),
        (TWO.replace("b", "a"), "a", "could be 'a' (column 2), 'a' (column 3)"),
        ("time\n" + rows("{t}"), None, "holds only what looks like a time or an index"),
        ("1\n2\nx\n" + rows("{v}"), None, "line 3: 'x' is not a number"),
        (LONG + "30,oops\n", None, "line 30002: 'oops' is not a number"),
        (LONG + "30.0", None, "line 30002: has 1 cell where other rows have 2; the file is trunc"),
        (LONG + "30,1.5e-", None, "line 30002: '1.5e-' is not a number"),
        (LONG + "30,1,5\n", None, "line 30002: has 3 cells"),
        (LONG + "Total,17\n", None, "line 30002: 'Total' is not a time or a number"),
        (rows("{t} {v} {v}") + "1 2\n3 4 5\n", "2", "line 301: has 2 cells"),
        (commas(rows("{t};{v}")) + "1;1.234\n", None, "line 301: '1.234' is not a number with"),
        (rows('{i},"1,{i:03}"'), None, "may be a fraction or thousands"),
        ("21,5\n21,7\n22,1\n" * 50, None, "may be one number or two"),
        (rows("{v} V").replace(" ", ""), None, "line 1: '23.7719V' is no plain number; remove"),
        ((" ".join(map(str, VALUES)) + "\n") * 2, None, "give --flatten"),
        (rows("{v}") + "7" * (1 << 21), None, "line 301: is longer than"),
        ("a,\x1b[2Jb\n" + rows("{v},{v}"), None, "'\\x1b[2Jb' (column 2)"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_table_gets_one_line_with_the_cause(tmp_path, text, column, message):
    refused(saved(tmp_path, text), message, column=column)


@given(
    delimiter=st.sampled_from([",", ", ", ";", "\t", " ", "|"]),
    decimal_comma=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quote=st.sampled_from(["", '"']),
    style=st.sampled_from(["{!r}", "{:.16e}", "{:+.16E}"]),
    title=st.lists(st.sampled_from(["", "Bench 3, 25 °C", "Rate: 1000", "# µV", "42"]), max_size=4),
    length=st.sampled_from([100, 333, 7000]),
    seed=st.integers(0, 99),
)
def test_any_way_of_saving_a_table_reads_back(
    tmp_path_factory, delimiter, decimal_comma, newline, encoding, quote, style, title, length, seed
):
    grid = np.c_[np.arange(length) * 1e-3, np.random.default_rng(seed).normal(size=(length, 2))]
    mark = "," if decimal_comma and (quote or "," not in delimiter) else "."
    cells = [[style.format(x).replace(".", mark) for x in row] for row in grid.tolist()]
    lines = [delimiter.join(quote + cell + quote for cell in row) for row in [list("tab"), *cells]]
    content = newline.join([*title, *lines, ""]).encode(encoding)
    assert np.array_equal(read(saved(tmp_path_factory.mktemp("t"), content), None, "b"), grid[:, 2])


@pytest.mark.parametrize(
    ("name", "column", "header", "position"),
    [
        ("mit_hr.11839.txt", None, 0, 0),
        ("qrng_lecroy_wr640zi_head.csv", None, 14, 1),
        ("scope_keysight_2ch.csv", "1", 2, 1),
        ("scope_keysight_2ch.csv", "2", 2, 2),
        ("scope_rigol_ds1054z.csv", "CH4", 2, 4),
        ("scope_tek_mso3012.csv", "CH1", 21, 1),
    ],
)
def test_real_captures_read_right_and_so_do_their_resavings(
    tmp_path, name, column, header, position
):
    expected = np.loadtxt(capture(name), delimiter=",", skiprows=header, usecols=position)
    text = capture(name).read_text()
    for content in (
        text,
        text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "\ufeffMy capture\n\n" + commas(text.replace(",", ";")),
    ):
        assert np.array_equal(read(saved(tmp_path, content), column=column), expected)
