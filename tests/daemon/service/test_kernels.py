import os
import subprocess
import sys

import psutil

from ordwatchd.runtime import compiling
from tests.support.brokers import wait_for
from tests.support.daemon import with_path

# One small kernel stands in for the many that a real cold start compiles.
SMALL = """
import numpy as np
from ordwatch.ordinal.patterns import count

def warm_up():
    count(np.zeros(4, 'u2'), np.zeros(9, 'i8'))
"""
SCRIPT = """
from ordwatchd.runtime.kernels import load_kernels
from small import count
load_kernels("small")
print(count.stats.cache_hits.total(), len(count.signatures))
"""


def test_on_a_cold_cache_a_child_compiles_and_the_daemon_only_loads(tmp_path):
    (tmp_path / "small.py").write_text(SMALL)
    environment = os.environ | with_path(tmp_path) | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) == b"1 1\n"


def test_each_part_that_helpers_compile_is_one_that_a_monitor_needs():
    script = """
import gc, numba
from ordwatch.monitor import warm_up
from ordwatch.warming import PARTS, warm_up_part
def forms():
    kernels = [k for k in gc.get_objects() if isinstance(k, numba.core.dispatcher.Dispatcher)]
    return {(k.__name__, str(form)) for k in kernels for form in k.signatures}
warm_up("uint8")
needed = forms()
for number in range(len(PARTS)):
    warm_up_part(number, "uint8")
print(len(needed) > 50, sorted(forms() - needed))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True []\n"


def test_helpers_fill_the_cache_and_end_with_the_job(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiling, "cores", lambda: 2)
    before = set(psutil.Process().children())
    with compiling.helpers("uint8"):
        (helper,) = set(psutil.Process().children()) - before
        wait_for(lambda: any(tmp_path.rglob("*.kernel")))
    assert not helper.is_running()


def test_no_loop_over_samples_is_left_to_compile_once_messages_come():
    script = """
import gc, numba, numpy as np
from ordwatch import Monitor, Settings
from ordwatch.monitor import warm_up
def forms():
    kernels = [k for k in gc.get_objects() if isinstance(k, numba.core.dispatcher.Dispatcher)]
    return {(k.__name__, str(f)) for k in kernels for f in k.signatures if "Array" in str(f)}
warm_up("int16")
ready, noise = forms(), np.random.default_rng(1).normal(size=1 << 17)
for x in 3 * np.rint(300 * noise), np.convolve(900 * noise, np.hanning(9)), noise > 0, 0 * noise:
    for profile in "raw", "conditioned", "sensor":
        monitor = Monitor(Settings(profile=profile, baseline_samples=1 << 16))
        samples = x.astype("i2")[: 3000 if profile == "sensor" else None]
        monitor.feed(samples).readings[-1], monitor.snapshot(), monitor.pictures()
print(len(ready) > 50, sorted(forms() - ready))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True []\n"
