"""The status page in Chromium, served by the real daemon."""

import re
import urllib.parse

import pytest

from ordwatch.sources import generate
from tests.support.brokers import Mosquitto, wait_for
from tests.support.browser import browser
from tests.support.daemon import Daemon

MARKUP = "rng/<img src=x onerror=\"document.title='owned'\"><b>&amp; \\ 噪声 %20?" + "long" * 20
STREAMS = [
    {"topic": "rng/+", "format": "f64le", "stale_after": 600},
    {"topic": "sensor/+", "format": "f64le", "profile": "sensor", "stale_after": 600},
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("chromium")) as page:
        yield page


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture(scope="module")
def client(broker):
    with broker.client() as client:
        yield client


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, broker, client):
    with Daemon(tmp_path_factory.mktemp("daemon"), broker.url, STREAMS) as daemon:
        client.publish(MARKUP, generate("gaussian", 1 << 15))
        daemon.wait_for("samples_total", 1 << 15, stream=MARKUP)
        yield daemon


def show(page, daemon, stream, **screen):
    page.open(f"{daemon.url}/#{urllib.parse.urlencode({'stream': stream})}", **screen)
    wait_for(lambda: page.text("#name") == stream, "the stream's details")


def figures(page):
    cells = page.texts("#figures dt, #figures dd")
    return dict(zip(cells[::2], cells[1::2], strict=True))


def test_markup_in_a_topic_stays_text_and_the_figures_are_the_scrapes(page, daemon):
    show(page, daemon, MARKUP)
    assert MARKUP in page.texts(".row .name")
    assert page.texts("main img, .name *, #name *") == []
    assert page.text("#state") == "learning"
    assert page.text("#meaning").startswith("White noise")
    entropy = daemon.scrape()("permutation_entropy", stream=MARKUP)
    assert figures(page)["Entropy"] == f"{entropy:.4f}"
    wait_for(lambda: len(page.texts("#alpha .measure, #omega .limit, #plane .curve")) == 3)
    assert "NaN" not in page.driver.page_source
    assert page.errors() == []


def test_the_page_loads_nothing_from_elsewhere_and_its_policy_stops_injected_markup(page, daemon):
    show(page, daemon, MARKUP)
    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert loaded
    assert all(url.startswith(daemon.url) for url in loaded)
    attempt = "(() => { try { document.body.innerHTML = '<b>' } catch { return 'refused' } })()"
    assert page.evaluate(attempt) == "refused"


def test_it_fits_a_phone(page, daemon):
    show(page, daemon, MARKUP, width=360, height=740)
    assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [360, 360]


def test_an_alarm_appears_live_and_only_a_sensors_values_are_shown(page, daemon, client):
    def leaks():
        answers = [daemon.get(path)[1] for path in ("/api/status", "/api/stream?stream=rng/secret")]
        return re.findall(r"(?<![\d.])735,?1\d\d", " ".join([page.driver.page_source, *answers]))

    noise = generate("gaussian", 1 << 15)
    client.publish("sensor/a", 864_250 + noise[:2000])
    client.publish("rng/secret", 735_150 + noise)
    daemon.wait_for("samples_total", 1 << 15, stream="rng/secret")
    show(page, daemon, "rng/secret")
    assert page.text("#alarms") == ""
    assert float(figures(page)["Forecast error"]) > 0  # so there is a forecast to leak
    assert not leaks()

    client.publish("rng/secret", 735_150 + 0 * noise)
    wait_for(lambda: "stuck" in page.texts("#alarms b"), "the alarm")
    assert page.texts(".row .name")[0] == "rng/secret"
    assert page.driver.title == "1 in alarm · ordwatch"
    assert not leaks()

    page.find('.row[href="#stream=sensor%2Fa"]').click()
    wait_for(lambda: figures(page).get("Value", "").startswith("8642"), "the sensor's value")
    assert figures(page)["Next, forecast"].startswith("8642")
    assert daemon.get("/api/stream?stream=absent")[0] == 404


def test_one_stream_in_a_thousand_can_be_found(page, daemon, client):
    for number in range(1000):
        client.publish(f"sensor/fleet-{number:03}", generate("gaussian", 4, number), qos=0)
    daemon.wait_for("samples_total", 4, stream="sensor/fleet-999")
    page.open(daemon.url)
    wait_for(lambda: len(page.texts(".row")) == 100, "the first hundred rows")
    assert re.match(r"9\d\d more", page.text("#more"))
    page.find("#filter").send_keys("FLEET 987")
    wait_for(lambda: page.texts(".row .name") == ["sensor/fleet-987"], "the filter")
    page.find(".row").click()
    wait_for(lambda: page.text("#name") == "sensor/fleet-987", "the stream's details")
    assert page.errors() == []


def test_a_lost_broker_and_a_dead_daemon_do_not_look_healthy(page, tmp_path):
    with Mosquitto(tmp_path) as broker, Daemon(tmp_path, broker.url, STREAMS) as daemon:
        page.open(daemon.url)
        wait_for(lambda: page.text("#headline") == "No streams yet", "the page")
        assert not page.find("#trouble").is_displayed()
        broker.stop()
        wait_for(lambda: "not connected" in page.find("#trouble").text, "word of the broker")
    wait_for(lambda: "does not answer" in page.find("#trouble").text, "word of the daemon")
    assert page.text("#headline") == "No answer"
