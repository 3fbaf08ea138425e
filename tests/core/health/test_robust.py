"""Glitches and heavy tails neither blind a check nor raise one."""

import numpy as np
import pytest

from ordwatch import Monitor, Settings
from ordwatch.sources.faults import inject
from ordwatchd.errors import UserError
from ordwatchd.state.baseline_files import load_baseline
from tests.core.health.common import DEADLINE, checks, feed, first, judge
from tests.support.hardware import NAMED_BY, Source
from tests.support.outside import capture

LEARN = 1 << 18


def glitched(x, rate, seed=0):
    rng, x = np.random.default_rng(seed), x.copy()
    hit = rng.random(len(x)) < rate
    x[hit] = rng.integers(-32768, 32768, hit.sum())
    return x


def baseline_of(x):
    monitor = Monitor(Settings(baseline_samples=len(x)))
    assert feed(monitor, x) == []
    return monitor.baseline


def real(name):
    if name.endswith("u32le"):
        return np.fromfile(capture(name), "<u4")
    return np.array(capture(name).read_text().split(), float)


@pytest.mark.parametrize("colour", ["white", "oversampled"])
@pytest.mark.parametrize(("before", "after"), [(0, 3e-4), (3e-4, 0), (3e-3, 3e-3)])
def test_glitches_that_come_or_go_raise_nothing(colour, before, after):
    source = Source(1, colour, "i16")
    baseline = baseline_of(glitched(source.read(LEARN), before))
    alarms, report = judge(glitched(source.read(LEARN), after, 1), baseline)
    assert (alarms, report.status) == ([], "ok")


@pytest.mark.parametrize("fault", ["power-drop", "clipping", "bandwidth-loss", "stuck-bit", "tone"])
def test_glitches_hide_no_fault(fault):
    source = Source(2, output="i16")
    baseline = baseline_of(glitched(source.read(LEARN), 5e-4))
    assert baseline.deviation == pytest.approx(300, rel=0.01)
    x = glitched(inject(source.read(DEADLINE), fault, 0), 5e-4, 1)
    assert NAMED_BY[fault] in checks(judge(x, baseline)[0])


def test_a_glitch_that_is_no_whole_number_sticks_no_bit():
    x = Source(3, output="i16").read(LEARN).astype(float)
    x[LEARN // 2 :: 5000] = 1e6 + 0.5
    assert judge(x, baseline_samples=LEARN // 4)[0] == []


@pytest.mark.parametrize("freedom", [1, 2, 3])
def test_half_the_spread_of_a_heavy_tailed_source_is_critical(freedom):
    x = np.random.default_rng(freedom).standard_t(freedom, 2 * LEARN)
    x[-DEADLINE:] /= 2
    alarms, report = judge(x, baseline_samples=LEARN)
    assert alarms[0].sample > len(x) - DEADLINE
    assert report.active["power"].severity == "critical"


def test_a_source_of_rare_pulses_alarms_when_they_stop():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 1, 2 * LEARN)
    x[:-DEADLINE] += (rng.random(len(x)) < 0.02)[DEADLINE:] * 100
    assert "far-out samples fell" in first(judge(x, baseline_samples=LEARN)[0], "power").message


@pytest.mark.parametrize(
    "name",
    [
        "cpu_jitter_1.u32le",
        "cpu_jitter_2.u32le",
        "coso_counts.txt",
        "arduino_room.txt",
        "neon_on.txt",
    ],
)
def test_a_spiky_capture_is_quiet_against_its_first_half(name):
    x = real(name)
    assert judge(x, baseline_samples=len(x) // 2)[0] == []


@pytest.mark.parametrize(("learned", "judged"), ["12", "21"])
@pytest.mark.parametrize("spike", [25_000, 100_000])
def test_jitter_is_quiet_against_another_run_until_its_spread_shrinks(learned, judged, spike):
    baseline = load_baseline(capture(f"cpu_jitter_{learned}.u32le"), Settings(), "u32le")
    x = real(f"cpu_jitter_{judged}.u32le")
    assert judge(x, baseline)[0] == []
    narrow = np.where(x < spike, np.median(x) + (x - np.median(x)) / 4, x).astype(x.dtype)
    assert judge(narrow[:DEADLINE], baseline)[1].active["power"].severity == "critical"


@pytest.mark.parametrize(
    ("healthy", "changed", "words"),
    [("arduino_room", "arduino_fridge", "rose"), ("neon_on", "neon_off", "fell by 40")],
)
def test_a_real_change_is_caught_against_a_recorded_baseline(healthy, changed, words):
    baseline = load_baseline(capture(f"{healthy}.txt"), Settings(), None)
    x = real(f"{changed}.txt").astype(baseline.sample_type)
    assert words in first(judge(x, baseline)[0], "power").message


def test_a_recorded_baseline_starts_at_a_rise_and_is_refused_at_a_fall(tmp_path):
    dark, bright = Source(1, output="coarse").read(50_000), Source(2).read(150_000)
    np.concatenate([dark, bright]).tofile(tmp_path / "rise.bin")
    np.concatenate([bright, dark]).tofile(tmp_path / "fall.bin")
    baseline = load_baseline(tmp_path / "rise.bin", Settings(), "u8")
    assert baseline.deviation == pytest.approx(30, rel=0.01)
    with pytest.raises(UserError, match=r"is not healthy.*at sample 1[56]\d,"):
        load_baseline(tmp_path / "fall.bin", Settings(), "u8")


def test_a_dark_capture_need_not_be_healthy_but_must_vary(tmp_path):
    settings = Settings(min_entropy=4)
    hum = np.rint(5 + 2 * np.sin(np.arange(100_000) * np.pi / 50))
    hum.astype(np.uint8).tofile(tmp_path / "hum.bin")
    baseline = load_baseline(tmp_path / "hum.bin", settings, "u8", dark=True)
    assert baseline.deviation == pytest.approx(hum.std(), rel=0.01)
    (tmp_path / "flat.bin").write_bytes(bytes(100_000))
    with pytest.raises(UserError, match="vary"):
        load_baseline(tmp_path / "flat.bin", settings, "u8", dark=True)


@pytest.mark.parametrize("length", [5000, 50_000])
def test_the_recent_level_and_deviation_leave_out_glitches(length):
    _, report = judge(glitched(Source(4, output="i16").read(length), 0.01))
    assert (report.level, report.deviation) == pytest.approx((-40, 300), abs=20)
