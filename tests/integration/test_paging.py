"""From a fault on MQTT to a page at a webhook, through the shipped Prometheus configuration."""

import itertools
import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from deploy.generate.alerts import ALERTS
from ordwatch.sources import generate
from ordwatch.sources.faults import inject
from tests.support import monitoring
from tests.support.brokers import Mosquitto, wait_for
from tests.support.daemon import Daemon
from tests.support.monitoring import DEPLOY, query

RNG = "rng/a\"b'c\\d.*(e|[f]{1}$stream &?%20<b>噪声"
LOOKALIKE = "rng/a\"b'c\\dxx(e|[f]{1}$stream &?%20<b>噪声"
SENSOR = 'sensor/"}[\\'
STREAMS = [
    {"topic": "rng/+", "format": "u8", "learn_for": 0, "baseline_samples": 1 << 18},
    {"topic": "sensor/+", "format": "f64le", "profile": "sensor"},
    {"topic": "unplugged", "format": "u8", "stale_after": 1},
]
_seeds = itertools.count()


def noise(samples=1 << 18):
    return generate("adc", samples, next(_seeds))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with ExitStack() as running:
        enter = running.enter_context
        broker = enter(Mosquitto(folder))
        daemon = enter(Daemon(folder, broker.url, STREAMS, alarm_hold=1))
        receiver, alerts = enter(monitoring.webhook())
        manager = enter(monitoring.alertmanager(folder, receiver))
        prometheus = enter(monitoring.prometheus(folder, f"127.0.0.1:{daemon.port}", manager))
        client = enter(broker.client())
        for topic in (RNG, LOOKALIKE):
            client.publish(topic, noise(), noise())
            daemon.wait_for("learning", 0, stream=topic)
        client.publish(SENSOR, generate("lorenz-flow", 2000), b"odd")
        wait_for(lambda: query(prometheus, "ordwatch_value"), "a scrape")
        yield SimpleNamespace(daemon=daemon, client=client, prometheus=prometheus, alerts=alerts)


def told(stack, status, **labels):
    return [
        alert
        for alert in stack.alerts
        if alert["status"] == status and labels.items() <= alert["labels"].items()
    ]


def test_a_fault_is_paged_by_name_and_resolves(stack):
    fault = {"alertname": "OrdwatchHealthAlarm", "stream": RNG, "check": "power"}
    stack.client.publish(RNG, inject(noise(), "power-drop", at=1000))
    page = wait_for(lambda: told(stack, "firing", **fault), "the page")[0]
    assert page["path"] == "/page"
    assert page["annotations"]["summary"] == f"{RNG} failed the power check"
    assert not told(stack, "resolved", **fault)

    stack.client.publish(RNG, noise())
    wait_for(lambda: told(stack, "resolved", **fault), "the resolution")
    assert not told(stack, "firing", stream=LOOKALIKE)


def test_a_source_that_was_never_heard_is_paged(stack):
    wait_for(lambda: told(stack, "firing", alertname="OrdwatchSourceSilent", stream="unplugged"))


def targets(name):
    board = json.loads((DEPLOY / f"grafana/dashboards/{name}.json").read_text())
    return board, [target for panel in board["panels"] for target in panel["targets"]]


def data(stack, target, stream=""):
    """Fill in the variables as Grafana does, and wait for the query to return something."""
    expr = target["expr"].replace("$__rate_interval", "1m").replace("${stream:raw}", stream)
    series = wait_for(lambda: query(stack.prometheus, expr), f"data from {expr}")
    for label in re.findall(r"{{(\w+)}}", target["legendFormat"]):
        assert all(label in one["metric"] for one in series), expr
    return series


def test_every_query_of_the_fleet_dashboard_returns_data(stack):
    _, queries = targets("fleet")
    assert all(data(stack, target) for target in queries)
    assert "$stream" not in str(queries)


def test_every_query_of_the_stream_dashboard_returns_data_of_that_stream_alone(stack):
    board, queries = targets("stream")
    listed = re.fullmatch(r"label_values\((.*), stream\)", board["templating"]["list"][1]["query"])
    offered = {series["metric"]["stream"] for series in query(stack.prometheus, listed[1])}
    assert {RNG, LOOKALIKE, SENSOR} <= offered
    for target in queries:
        values = re.match(r"ordwatch_(value|forecast(_lower|_upper)?){", target["expr"])
        stream = SENSOR if values else RNG
        assert {series["metric"]["stream"] for series in data(stack, target, stream)} == {stream}


def test_links_encode_the_topic():
    board, _ = targets("fleet")
    urls = [
        link["url"]
        for panel in board["panels"]
        for link in panel["fieldConfig"]["defaults"].get("links", [])
    ]
    opening = rf"/d/{targets('stream')[0]['uid']}\?var-stream=\${{[\w.]+\.stream:percentencode}}&"
    assert urls
    assert all(re.match(opening, url) for url in urls)


def test_every_series_that_an_alert_reads_exists(stack):
    selectors = {s for alert in ALERTS for s in re.findall(r"ordwatch_\w+(?:{.*?})?", alert.expr)}
    assert [selector for selector in selectors if not query(stack.prometheus, selector)] == []
