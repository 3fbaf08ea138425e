"""systemd's protocol, reloads and replicas."""

import os
import socket
import subprocess
import sys

from ordwatch.sources import generate
from tests.support.daemon import Daemon, with_path

# Reading a pipe that no one writes to blocks, as a kernel that never ends would.
STALL_ON_THIRTEEN_SAMPLES = """
import ordwatch
feed = ordwatch.Monitor.feed
def stalling(monitor, x, *strides, **others):
    if len(x) == 13:
        open({!r}).read()
    return feed(monitor, x, *strides, **others)
ordwatch.Monitor.feed = stalling
"""


class Manager:
    """systemd's end of the notify socket."""

    def __init__(self):
        name = f"ordwatch-test-{os.getpid()}"
        self.address, self.heard = f"@{name}", []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self.socket.bind(f"\0{name}")

    def count(self, assignment):
        try:
            while True:
                self.heard += self.socket.recv(4096).decode().split("\n")
        except BlockingIOError:
            return self.heard.count(assignment)


def test_the_notify_protocol_and_a_watchdog_that_a_stalled_worker_trips(tmp_path, broker, client):
    manager = Manager()
    env = {"NOTIFY_SOCKET": manager.address, "WATCHDOG_USEC": "1000000"}
    os.mkfifo(hung := tmp_path / "hung")
    (tmp_path / "sitecustomize.py").write_text(STALL_ON_THIRTEEN_SAMPLES.format(str(hung)))
    env |= with_path(tmp_path)
    streams = [{"topic": "+", "format": "u8"}]
    with manager.socket, Daemon(tmp_path, broker.url, streams, env) as daemon:
        daemon.wait_until(lambda: manager.count("READY=1") == 1 and manager.count("WATCHDOG=1"))
        daemon.reload()
        daemon.wait_until(lambda: manager.count("READY=1") == 2)
        assert manager.heard[manager.heard.index("RELOADING=1") + 1].startswith("MONOTONIC_USEC=")

        client.publish("hung", bytes(range(13)))
        daemon.wait_until(lambda: manager.count("") == 0 and daemon.get("/healthz")[0] == 503)
        pings = manager.count("WATCHDOG=1")
        client.publish("other", b"x")
        daemon.wait_for("samples_total", 1, stream="other")
        daemon.wait_until(lambda: "stalled for 3 s" in daemon.get("/healthz")[1])
        assert manager.count("WATCHDOG=1") <= pings + 1
        hung.write_bytes(b"")
        daemon.wait_until(lambda: manager.count("WATCHDOG=1") > pings + 1)

        assert (daemon.stop(), manager.count("STOPPING=1")) == (0, 1)


def test_the_journal_gets_priorities_and_one_line_an_event(tmp_path):
    script = "from ordwatchd.runtime.logs import *\nwith logging_to_stderr(): "
    script += "log.warning('%s', 'a\\n<0>b\\x1b')"
    with (path := tmp_path / "journal").open("w") as journal:
        stream = {"JOURNAL_STREAM": f"{path.stat().st_dev}:{path.stat().st_ino}"}
        subprocess.run([sys.executable, "-c", script], stderr=journal, env=os.environ | stream)
    assert path.read_text() == "<4>a\\n<0>b\\x1b\n"


def test_sighup_keeps_windows_and_a_bad_file_changes_nothing(tmp_path, broker, client):
    kept, old, new = ({"topic": topic, "format": "u8"} for topic in ("kept/+", "old", "new"))
    x = generate("adc", 16384)
    with Daemon(tmp_path, broker.url, [kept, old]) as daemon:
        client.publish("kept/a", x[:10_000])
        daemon.wait_for("samples_total", 10_000)
        daemon.reload(streams=[kept | {"window": 5}])
        scrape = daemon.wait_for("config_last_reload_successful", 0)
        assert scrape.streams() == {"kept/a", "old"}
        assert "streams[0].window: 5 is too short" in daemon.log
        (tmp_path / "short.bin").write_bytes(b"abc")
        daemon.reload(streams=[kept | {"baseline": "short.bin"}])
        daemon.wait_for_log("the old configuration stays: streams[0].baseline: ")
        daemon.reload(streams=[new, kept], workers=99)
        daemon.wait_for_log("workers: cannot change while running")
        daemon.reload(workers=None)
        daemon.wait_for("config_last_reload_successful", 1)
        daemon.wait_until(lambda: daemon.get("/readyz")[0] == 200)
        for topic in ("old", "new", "kept/a"):
            client.publish(topic, x[10_000:])
        daemon.wait_for("samples_total", 6384, stream="new")
        scrape = daemon.wait_for("windows_total", 1, stream="kept/a")
        assert scrape.streams() == {"kept/a", "new"}
        assert (scrape("gaps_total"), scrape("messages_ignored_total")) == (0, 0)


def test_two_replicas_cover_a_fleet_exactly_once(tmp_path, broker, client):
    east, west = (
        Daemon(tmp_path, broker.url, [{"topic": f"{site}/+", "format": "u8"}])
        for site in ("east", "west")
    )
    with east, west:
        for i in range(10):
            client.publish(f"{'east' if i % 2 else 'west'}/{i}", generate("adc", 1000, i))
        for daemon, site, first in ((east, "east", 1), (west, "west", 0)):
            scrape = daemon.wait_for("samples_total", 5000)
            assert scrape.streams() == {f"{site}/{i}" for i in range(first, 10, 2)}
            assert scrape("messages_ignored_total") == 0  # it was sent only its own
            assert daemon.log.count("connected to") == 1  # their client ids did not collide
