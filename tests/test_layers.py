"""What may import what."""

import re
import subprocess
import sys

from tests.support.outside import ROOT


def imported_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_library_knows_no_daemon_sockets_clocks_or_logging():
    banned = re.compile(
        r"^\s*(import|from) (ordwatchd|socket|asyncio|time|datetime|logging)\b", re.M
    )
    assert [p.name for p in ROOT.glob("core/**/*.py") if banned.search(p.read_text())] == []


def test_the_daemon_loads_nothing_that_only_training_or_plots_need():
    heavy = {"sklearn", "colorednoise", "matplotlib", "amqtt", "scipy.stats", "scipy.signal"}
    assert not heavy & imported_by("import ordwatchd.service")


def test_help_loads_no_numerics():
    assert not {"numpy", "numba"} & imported_by("import ordwatchd.cli.main")
