"""Prometheus, Alertmanager and a webhook on free loopback ports, with the shipped configuration.

Only addresses and durations are changed, so that minutes pass in seconds.
"""

import json
import re
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.brokers import free_port, wait_for
from tests.support.outside import ROOT, program

DEPLOY = ROOT / "deploy"
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def adapted(name, folder, replacements):
    """Copy a file of `deploy/` into `folder`, with each pattern, which must occur, replaced."""
    text = (DEPLOY / name).read_text()
    for pattern, replacement in replacements.items():
        text, found = re.subn(pattern, str(replacement), text)
        assert found, f"{name} no longer has {pattern}"
    path = folder / (DEPLOY / name).name
    path.write_text(text)
    return path


@contextmanager
def _server(name, folder, *options):
    address, log_path = f"127.0.0.1:{free_port()}", folder / f"{name}.log"
    with log_path.open("wb") as log:
        command = [program(name), f"--web.listen-address={address}", *options]
        process = subprocess.Popen(command, stdout=log, stderr=log)

    def ready():
        assert process.poll() is None, log_path.read_text()
        try:
            return _direct.open(f"http://{address}/-/ready").status == 200
        except OSError:
            return False

    try:
        wait_for(ready, name)
        yield address
    finally:
        process.kill()
        process.wait()


@contextmanager
def webhook():
    """Yield an address, and the list that gets each alert posted to it, with its `path`."""
    alerts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            alerts.extend(alert | {"path": self.path} for alert in body["alerts"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_port}", alerts
        finally:
            server.shutdown()


def alertmanager(folder, receiver):
    changes = {"127.0.0.1:5001": receiver, r"(group_wait|group_interval): \w+": r"\1: 1s"}
    return _server(
        "prometheus-alertmanager",
        folder,
        f"--config.file={adapted('alertmanager/alertmanager.yml', folder, changes)}",
        f"--storage.path={folder / 'alertmanager'}",
        "--cluster.listen-address=",
    )


def prometheus(folder, target, alertmanager):
    adapted("prometheus/ordwatch.rules.yml", folder, {r"\[5m\]": "[3s]", "for: 30s": "for: 0s"})
    changes = {
        "127.0.0.1:19720": target,
        "127.0.0.1:9093": alertmanager,
        "_interval: 15s": "_interval: 1s",
    }
    return _server(
        "prometheus",
        folder,
        f"--config.file={adapted('prometheus/prometheus.yml', folder, changes)}",
        f"--storage.tsdb.path={folder / 'prometheus'}",
    )


def query(address, expr):
    """Return the series that a PromQL expression gives now."""
    url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expr})}"
    with _direct.open(url) as response:
        return json.load(response)["data"]["result"]
