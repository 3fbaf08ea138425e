"""Programs and captures that live outside the project."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"


def _missing(reason):
    (pytest.fail if os.environ.get("ORDWATCH_REQUIRE_ALL") else pytest.skip)(reason)


def capture(name):
    """Return the path of a real capture, or skip the test."""
    if not (DATA / name).exists():
        _missing(f"the capture ../shared/data/{name} is absent")
    return DATA / name


def program(name):
    """Return the path of an installed program, or skip the test."""
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or _missing(
        f"{name} is not installed"
    )
