"""A state folder with a few wrong bytes never stops the daemon, or makes it fail to judge."""

import random
import re
import shutil

import numpy as np

from tests.daemon.capture.support import run
from tests.daemon.service.rig import entry, noise
from tests.daemon.service.sources import LEARNED, QUICK, healthy, stuck, weak

ENTRIES = entry("s", **QUICK), entry("t", "f64le", profile="sensor")
NUMBERS = [b"-1", b"0", b"1e308", b"-1e308", b"9" * 30, b"null", b'"x"', b"[" * 5000]


def damaged(data, chance):
    """Flip a bit, cut the file short or, in JSON, put another value for a number."""
    at, numbers = chance.randrange(len(data)), list(re.finditer(rb"(?<=:)[\d.]+", data))
    if data.startswith(b"{") and chance.random() < 0.6:
        number = chance.choice(numbers)
        return data[: number.start()] + chance.choice(NUMBERS) + data[number.end() :]
    flipped = bytes([data[at] ^ 1 << chance.randrange(8)])
    return data[:at] + (flipped + data[at + 1 :] if chance.random() < 0.9 else b"")


def test_a_daemon_starts_on_any_damage_and_still_sees_a_stuck_source(rig, caplog):
    first = rig(*ENTRIES)
    first.send("s", healthy(LEARNED), weak())
    first.send("t", noise(600).astype(np.float64).tobytes())
    first.wait(3)
    folder, chance = first.folder.path, random.Random(0)
    sound = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    assert {path.suffix for path in sound} >= {".stream", ".baseline", ".incident", ".past"}
    for _ in range(40):
        shutil.rmtree(folder)
        folder.mkdir()
        victim = chance.choice(list(sound))
        for path, data in sound.items():
            path.write_bytes(damaged(data, chance) if path == victim else data)
        daemon = rig(*ENTRIES)
        daemon.send("t", np.float64(128).tobytes())
        daemon.send("s", healthy(20_000), stuck())
        assert daemon.wait(1)("usable", stream="s") == 0 and "stuck" in daemon.alarms("s")
        daemon.wait(100)
        assert run("incidents", "--state-dir", folder).exit_code == 0
    assert not any(record.exc_info for record in caplog.records)
