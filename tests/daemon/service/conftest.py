import time

import pytest

from tests.daemon.service.rig import Clock, Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    """Makes rigs that share a state folder, as a daemon does across restarts."""
    monkeypatch.setattr(time, "monotonic", Clock())
    return lambda *entries, **limits: Rig(tmp_path / "state", *entries, **limits)
