"""Remake docs/figures/status.png: the demo's status page, during its second fault."""

import json
import subprocess
import tempfile
import time
import urllib.request

from tests.support.brokers import wait_for
from tests.support.browser import browser
from tests.support.command import ORDWATCH
from tests.support.outside import ROOT


def raised(url):
    with urllib.request.urlopen(f"{url}api/status") as response:
        return {alarm["check"] for alarm in json.load(response)["streams"][0]["alarms"]}


def main():
    command = [*ORDWATCH, "demo", "--listen", "127.0.0.1:0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        browser(folder) as page,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo,
    ):
        try:
            url = next(line.split()[-1] for line in demo.stdout if line.startswith("Status page"))
            time.sleep(20)
            wait_for(lambda: "omega" in raised(url), "chaos")
            time.sleep(3)  # so that the charts have a few points of the fault
            page.open(url, width=1280, height=900, scale=1.5)
            wait_for(lambda: page.texts("#plane .latest"), "the charts")
            height = page.evaluate("document.body.offsetHeight")
            page.open(url, width=1280, height=height, scale=1.5)
            wait_for(lambda: page.texts("#plane .latest"), "the charts")
            page.driver.save_screenshot(ROOT / "docs/figures/status.png")
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
