"""Follow docs/operating.md as far as it goes without systemd. Needs root, and takes minutes.

A fresh install is run by a user without an account, on read-only mounts, with the environment that
the unit gives and the sample Mosquitto configuration: first with no cache, then with one. Its
system calls are traced, and those that the unit denies are made to fail, as they would under it.
"""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil

from tests.deploy.test_mosquitto import sample_broker
from tests.support.brokers import free_port, wait_for
from tests.support.daemon import Scrape
from tests.support.monitoring import DEPLOY, adapted
from tests.support.outside import ROOT

UNIT = (DEPLOY / "systemd/ordwatch.service").read_text()
USER = 61234  # in the range of DynamicUser
# In a mount namespace of its own, the system and the install are read-only, and the folder $1 not.
CONFINE = f"""
set -e
mount --bind "$1" "$1"
mount -o remount,bind,ro /
mount -o remount,bind,ro "$(findmnt --noheadings --output TARGET --target "$1/..")"
shift
exec setpriv --reuid {USER} --regid {USER} --clear-groups --no-new-privs --bounding-set -all "$@"
"""


def settings(key):
    return re.findall(rf"^{key}=(.*)$", UNIT, re.M)


def system_calls(*names):
    groups = [name for name in names if name.startswith("@")]
    if not groups:
        return set(names)
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", *groups], text=True)
    return set(names) - set(groups) | system_calls(*re.findall(r"^ +([@\w-]+)$", listing, re.M))


def start(folder, command, denied):
    own = folder / "own"
    environment = dict(s.replace("%C", str(own)).split("=") for s in settings("Environment")) | {
        "PATH": "/usr/sbin:/usr/bin",
        "HOME": "/",
        "STATE_DIRECTORY": str(own / "state"),
        "CREDENTIALS_DIRECTORY": str(own),
        "NOTIFY_SOCKET": str(folder / "notify"),
    }
    trace = ["strace", "--follow-forks", "--summary-only", f"--output={own / 'calls'}"]
    trace.append(f"--inject={','.join(f'?{call}' for call in denied)}:error=EPERM")
    confined = ["unshare", "--mount", "sh", "-c", CONFINE, "sh", own, *trace, *command]
    return subprocess.Popen(confined, env=environment, cwd="/")


def drill(ordwatch, broker, port, config):
    """The two drills of docs/operating.md."""

    def run(commands):
        environment = {"PATH": str(ordwatch.parent), "ORDWATCH_MQTT_PASSWORD": "secret-drill"}
        subprocess.run(commands, shell=True, check=True, env=environment, cwd=config.parent)

    def metric(name, **labels):
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
            return Scrape(response.read().decode())(name, **labels)

    publish = f"ordwatch publish - --format u8 --broker {broker.url} --username drill"
    publish += " --topic rng/drill/raw"
    run(f"ordwatch simulate constant -n 100000 | {publish}")
    wait_for(lambda: metric("alarm", check="stuck"), "the stuck alarm")
    wait_for(lambda: [*config.parent.rglob("*.stream")], "the stream to be remembered")
    run(f"ordwatch forget rng/drill/raw --config {config}")
    wait_for(lambda: metric("alarm", check="stuck") is None, "the stream to be forgotten")

    run("ordwatch simulate adc -n 2000000 -o healthy.bin")
    run(f"ordwatch baseline record rng/drill/raw healthy.bin --config {config}")
    run(f"ordwatch simulate adc -n 2000000 --seed 1 --fault tone --at 1000000 | {publish}")
    wait_for(lambda: metric("alarm", check="spectrum"), "the spectrum alarm")
    run(f"ordwatch forget rng/drill/raw --config {config}")


def main(folder):
    folder.chmod(0o755)
    subprocess.run(["/usr/bin/python3", "-m", "venv", folder / "opt"], check=True)
    subprocess.run([folder / "opt/bin/pip", "install", "--quiet", ROOT], check=True)
    ordwatch, own, port = folder / "opt/bin/ordwatch", folder / "own", free_port()
    for made in (own, own / "state", own / "ordwatch"):
        made.mkdir(mode=0o700)
        os.chown(made, USER, USER)
    (own / "mqtt-password").write_text("secret-ordwatch\n")
    allowed, denied = (system_calls(*s.lstrip("~").split()) for s in settings("SystemCallFilter"))

    with (
        sample_broker(folder) as broker,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify,
    ):
        notify.bind(str(folder / "notify"))
        (folder / "notify").chmod(0o666)
        notify.settimeout(int(settings("TimeoutStartSec")[0]))
        changes = {
            "1883": broker.port,
            "state_dir: .*": f"state_dir: {own}/state\nlisten: 127.0.0.1:{port}",
        }
        config = adapted("systemd/ordwatch.yaml", folder, changes)
        for cache in ("cold", "warm"):
            began = time.time()
            tracer = start(folder, [ordwatch, "run", config], denied)
            try:
                while notify.recv(4096) != b"READY=1":
                    pass
                (daemon,) = psutil.Process(tracer.pid).children()
                seconds = daemon.cpu_times().user
                drill(ordwatch, broker, port, config)
            finally:
                for child in psutil.Process(tracer.pid).children():
                    child.send_signal(signal.SIGTERM)
            assert tracer.wait(60) == 0
            compiled = sum(path.stat().st_mtime > began for path in own.rglob("*.nbc"))
            assert bool(compiled) == (cache == "cold")
            calls = set(re.findall(r"^ *[\d.]+ .* (\w+)$", (own / "calls").read_text(), re.M))
            assert calls - {"total"} <= allowed | denied
            print(
                f"{cache}: ready after {seconds:.0f} CPU-s, {compiled} kernels compiled;", end=" "
            )
            print(f"did without {sorted(calls & denied)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
