"""Remake docs/figures/status.png: the demo's status page, during its second fault."""

import subprocess
import tempfile
import time

from tests.support.brokers import wait_for
from tests.support.browser import browser
from tests.support.command import ORDWATCH
from tests.support.outside import ROOT


def main():
    command = [*ORDWATCH, "demo", "--listen", "127.0.0.1:0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        browser(folder) as page,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo,
    ):
        try:
            url = next(line.split()[-1] for line in demo.stdout if line.startswith("Status page"))
            page.open(url, width=1280, height=912, scale=1.5)
            wait_for(lambda: "omega" in page.texts("#alarms b"), "chaos")
            time.sleep(3)  # so that the charts have a few points of the fault
            page.driver.save_screenshot(ROOT / "docs/figures/status.png")
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
