"""Is this noise still noise? Arrays in, frozen results out."""

from ordwatch.forecast import Forecaster
from ordwatch.health import Alarm, Baseline
from ordwatch.monitor import Monitor, Snapshot, Update
from ordwatch.ordinal import ordinal_histogram
from ordwatch.readings import Reading, Readings
from ordwatch.settings import SettingError, Settings
from ordwatch.windows import assess

__all__ = [
    "Alarm",
    "Baseline",
    "Forecaster",
    "Monitor",
    "Reading",
    "Readings",
    "SettingError",
    "Settings",
    "Snapshot",
    "Update",
    "assess",
    "ordinal_histogram",
]
