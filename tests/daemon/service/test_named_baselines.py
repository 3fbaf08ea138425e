"""The files that `baseline` and `dark` name must describe the stream that they are used for."""

import numpy as np
import pytest

from ordwatch import Settings
from ordwatch.sources import generate
from ordwatchd.errors import UserError
from ordwatchd.state.baseline_files import load_baseline
from ordwatchd.state.references import References, from_file
from tests.daemon.capture.support import run, saved
from tests.daemon.service.rig import entry, noise


@pytest.mark.parametrize("key", ["baseline", "dark"])
@pytest.mark.parametrize(("channels", "fields"), [(2, ["v"]), (1, ["i", "q"])])
def test_one_saved_baseline_does_not_serve_several_signals(tmp_path, key, channels, fields):
    np.save(capture := tmp_path / "x.npy", noise(20_000))
    path = saved(tmp_path, load_baseline(capture, Settings(), "json").to_bytes(), "kept")
    for part in entry(format="json", channels=channels, **{key: path}).split(fields, 0):
        assert "describes only one channel or field" in References.load(part).problem
        assert from_file(str(path), part).samples == 20_000  # as `baseline record` names one
    (alone,) = entry(format="json", **{key: path}).split(["v"], 0)
    assert References.load(alone).problem is None
    with pytest.raises(UserError, match="describes only one channel"):
        run("analyze", capture, "--channels", 2, f"--{key}", path)


def as_dark(folder, x):
    np.save(folder / "dark.npy", x)
    return load_baseline(folder / "dark.npy", Settings(), None, dark=True)


@pytest.mark.parametrize("gain", [1.6, 30])
@pytest.mark.parametrize("lit", [np.s_[-3000:], np.s_[15_000:], np.s_[:9000], np.s_[20_000:26_000]])
def test_a_dark_capture_with_the_source_on_for_a_part_is_refused(tmp_path, lit, gain):
    x = generate("gaussian", 50_000)
    x[lit] *= gain
    with pytest.raises(UserError, match="is not dark throughout"):
        as_dark(tmp_path, x)


def test_hum_drift_glitches_and_gaps_are_no_light(tmp_path):
    x, time = generate("gaussian", 100_000), np.arange(100_000)
    spoilt = np.where(time % 7001 < 5, 1e6, np.where(abs(time - 40_000) < 3000, np.nan, x))
    smooth = np.convolve(x, np.hanning(100), "same")
    for dark in (x + 30 * np.sin(time / 700), np.rint(x / 5 + time / 1e5), spoilt, smooth):
        assert as_dark(tmp_path, dark).deviation > 0
