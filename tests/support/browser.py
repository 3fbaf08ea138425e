"""Headless Chromium, with the driver that is installed: nothing is downloaded."""

import os
from contextlib import contextmanager

from selenium import webdriver

from tests.support.outside import program

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage"
)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, width=1280, height=860, dark=False, scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.get("about:blank")
        self.errors()
        command = self.driver.execute_cdp_cmd
        command("Emulation.setDeviceMetricsOverride", screen | {"mobile": width < 600})
        command("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.driver.get(url)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        """Read in one step, as the page may redraw between two."""
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{found}.map(element => element.textContent)", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def errors(self):
        """Return what is new in the console: script errors, refusals and failed loads."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextmanager
def browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in (*_FLAGS.split(), *as_root, f"--user-data-dir={folder}"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield Page(driver)
