import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from ordwatchd.config import StreamConfig, load
from ordwatchd.config.loader import keys_of, load_offline
from ordwatchd.errors import UserError
from ordwatchd.inputs.mqtt import topics
from ordwatchd.state.references import References
from tests.daemon.service.rig import noise
from tests.support.command import ordwatch
from tests.support.outside import ROOT

BROKER = "broker: {url: 'mqtt://broker.invalid'}\n"
STREAMS = "streams: [{topic: a, format: u8}]\n"


def stream(keys):
    return BROKER + f"streams: [{{topic: a, format: u8, {keys}}}]"


def broker(keys):
    return STREAMS + f"broker: {{{keys}}}"


def filters(*names):
    return BROKER + "streams:\n" + "".join(f"- {{topic: '{n}', format: u8}}\n" for n in names)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        Path("o.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load("o.yaml")

    return read


MISTAKES = [
    ("", "holds no settings"),
    (b"\xff\x00\x01", "not a text file"),
    ("a: [" * 2000, "nested too deeply"),
    ("broker:\n\turl: x", "line 2: not valid YAML"),
    ('a: "\\Uffffffff"', "has an escape that is no character"),
    (stream('baseline: "a\\nb"'), "streams[0].baseline: holds a line break or a control"),
    (stream("field: a\\b").replace("u8", "json"), "streams[0].field: give a name of up to 256"),
    (filters("a/b/+", "c", "a/#"), "streams[0].topic: 'a/b/+' and 'a/#' in streams[2] give"),
    (STREAMS, "broker: is missing"),
    (BROKER + "streams: []", "streams: is empty"),
    (BROKER + "streams: {topic: a}", "streams: must be a list"),
    (BROKER + "streams: [a]", "streams[0]: must hold keys"),
    (BROKER + "streams:\n- topic: #\n  format: u8", "streams[0].topic: is missing; add it (in quo"),
    (stream("window: 50"), "streams[0].window: 50 is too short to judge; use 100 or more"),
    (stream("window: 16k"), "streams[0].window: '16k' cannot be read; use a whole number"),
    (stream("window: 1e999999999"), "streams[0].window: '1e999999999' cannot be read"),
    (stream("window: 200.5"), "streams[0].window: '200.5' cannot be read"),
    (stream("learn_for: .nan"), "streams[0].learn_for: '.nan' cannot be read"),
    (stream("learn_for: nan"), "streams[0].learn_for: 'nan' cannot be read"),
    (stream("windw: 200"), "streams[0].windw: is not a known key; did you mean window?"),
    (stream("hop: 1, hop: 2"), "streams[0].hop: is given twice"),
    (stream("hop: [1]"), "streams[0].hop: takes a single value"),
    (stream("field: t"), "streams[0].field: u8 has no fields"),
    (stream("channels: 0"), "streams[0].channels: 0 is out of range"),
    (stream("rate: 1000"), "streams[0].rate: is only for a source"),
    (stream("source: /dev/zero"), "streams[0].source: topic is set too"),
    (stream("keep_samples: 1e9"), "streams[0].keep_samples: 1000000000 is out of range"),
    (stream("checks: {powr: off}"), "streams[0].checks: 'powr' is not known"),
    (stream("checks: [power]"), "streams[0].checks: must hold a choice for each check"),
    (stream("field: []").replace("u8", "json"), "streams[0].field: is an empty list"),
    (stream("field: [a, a]").replace("u8", "json"), "streams[0].field: names one field twice"),
    ("streams: [{source: o.yaml, format: u8}]", "streams[0].source: /"),
    ("streams: [{source: p, format: u8, baud: 12}]", "streams[0].baud: 12 is no standard speed"),
    (
        "streams: [{source: p, format: u8}, {source: p, format: i8}]",
        "streams[1].source: streams[0]",
    ),
    (stream("qos: 2"), "streams[0].qos: 2 is not supported; use 0 or 1"),
    (stream("profile: rng"), "streams[0].profile: 'rng' is not known; use one of raw,"),
    (stream("publish_forecasts: maybe"), "streams[0].publish_forecasts: 'maybe' is not known"),
    (stream("baseline: absent.bin"), "streams[0].baseline: cannot read"),
    (stream("min_entropy: 9"), "streams[0].min_entropy: 9 is more than a sample of u8 holds"),
    (stream("min_entropy: 7.5").replace("u8", "bits"), "streams[0].min_entropy: 7.5 is more"),
    (filters("a/" * 199 + "#"), "streams[0].topic: has too many levels"),
    (filters("$share/group/rng/#"), "streams[0].topic: a shared subscription deals"),
    (filters("rng/#/raw"), "streams[0].topic: 'rng/#/raw' is not a filter"),
    (filters("ordwatch/forecast/#"), "streams[0].topic: 'ordwatch/forecast/#' is ordwatch's own"),
    (filters("a", "a"), "streams[1].topic: 'a' and 'a' in streams[0] give the same stream label"),
    (filters("a/+", "+/b"), "streams[0].topic: 'a/+' and '+/b' in streams[1] give the same"),
    (BROKER + STREAMS + "listen: 9000", "listen: '9000' is not an address"),
    (BROKER + STREAMS + "listen: 10.0..1:9000", "listen: '10.0..1:9000' is not an address"),
    (BROKER + STREAMS + "state_dir: ''", "state_dir: is empty"),
    (BROKER + STREAMS + "limits: {buffered_bytes: 9}", "limits.buffered_bytes: must hold two"),
    (broker("url: 'localhost:1'"), "broker.url: is not a broker's address"),
    (broker("url: 'mqtt://me:hunter2@h'"), "broker.url: may hold no credentials"),
    (broker("url: 'mqtt://h', password: hunter2"), "broker.password: is not a known key; use"),
    (broker("url: 'mqtt://h', password:hunter2"), "broker.password: is not a known key; use"),
    ("broker:\n  password: 'hunter2\n", "line 3: not valid YAML"),
    ("broker:\n  password: *hunter2\n", "line 2: not valid YAML"),
    (broker("url: 'mqtt://h', username: u, password_env: hunter2"), "broker.password_env: names"),
    (broker("url: 'mqtt://h', username: u, password_file: hunter2"), "broker.password_file: can"),
    (broker("url: 'mqtt://h', ca_file: ca.pem"), "broker.url: certificates are set but TLS is off"),
    (broker("url: 'mqtts://h', ca_file: o.yaml"), "broker.ca_file: cannot load"),
    (broker("url: 'mqtts://h', ca_file: $UNSET/ca"), "broker.ca_file: starts with a variable"),
]


@pytest.mark.parametrize(("text", "expected"), MISTAKES, ids=[m[1][:40] for m in MISTAKES])
def test_a_mistake_is_one_line_with_its_place_and_no_secret(read, text, expected):
    with pytest.raises(UserError) as caught:
        read(text)
    message = str(caught.value)
    assert message.startswith(f"o.yaml: {expected}")
    assert "\n" not in message
    assert "hunter2" not in message


ODD = ["0", "-1", "1e99", "nan", "~", "''", "[a]", "{a: b}", "x" * 300, '"\\ud800"', "&a [*a]", "²"]


@given(
    st.dictionaries(st.sampled_from(list(keys_of(StreamConfig))), st.sampled_from(ODD), max_size=2)
)
@settings(max_examples=300)
def test_any_value_gives_a_configuration_or_one_line(tmp_path_factory, keys):
    keys = {"source" if "source" in keys else "topic": "a", "format": "json"} | keys
    path = tmp_path_factory.getbasetemp() / "odd.yaml"
    path.write_text(BROKER + "streams:\n-\n" + "".join(f"  {k}: {v}\n" for k, v in keys.items()))
    try:
        assert load(path).streams
    except UserError as error:
        assert str(error).isprintable()


def test_values_are_read_by_their_key_not_by_yaml_guesses(read):
    text = BROKER + (
        "Streams:\n- Topic: 0100\n  format: JSON\n  field: on\n  false-alarm: 1e-4\n"
        "  samples_per_false_alarm: 1e12\n  window: 1_024\n  hop:\n  publish_forecasts: Yes\n"
    )
    (entry,) = read("\ufeff" + text.replace("\n", "\r\n")).streams
    assert (entry.label(entry.topic), entry.format, entry.publishes_forecasts) == (
        "0100:on",
        "json",
        True,
    )
    found = entry.settings
    assert (found.false_alarm, found.samples_per_false_alarm) == (1e-4, 1e12)
    assert (found.window_length, found.hop_length) == (1024, 256)


def test_fields_and_channels_are_streams_and_a_source_needs_no_broker(read):
    config = read("streams: [{source: /dev/a+b, format: json, field: [t, h], channels: 2}]")
    labels = [entry.label(entry.topic) for entry in config.streams]
    assert labels == ["/dev/a+b:t:0", "/dev/a+b:t:1", "/dev/a+b:h:0", "/dev/a+b:h:1"]


def test_paths_are_relative_to_the_file_and_expand_variables(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("two words\r\n")
    monkeypatch.setenv("WHERE", str(tmp_path))
    path = tmp_path / "o.yaml"
    login = "url: 'mqtt://h', username: u, password_file: '${WHERE}/secret'"
    path.write_text(broker(login) + "\nstate_dir: here")
    config = load(path)
    assert (config.broker.password(), config.state_dir) == ("two words", tmp_path / "here")


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*")), ids=lambda path: path.name)
def test_every_example_loads(path):
    needs_files = path.name in ("tls.yaml", "homodyne.yaml")
    assert (load_offline if needs_files else load)(path).streams


def test_the_manuals_example_loads(read):
    (example,) = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S
    )
    assert [entry.publishes_forecasts for entry in read(example).streams] == [False, True]


def test_check_lists_the_streams_or_exits_with_2(tmp_path):
    good = ordwatch("check", ROOT / "config/sensors.yaml")
    assert good.returncode == 0
    assert b"tele/+/SENSOR:BME280.Humidity: json, sensor, window 512" in good.stdout
    (tmp_path / "short.bin").write_bytes(b"abc")
    (path := tmp_path / "o.yaml").write_text(stream("baseline: short.bin"))
    bad = ordwatch("check", path)
    assert (bad.returncode, bad.stderr.count("\n")) == (2, 1)
    assert bad.stderr.startswith(f"{path}: streams[0].baseline: ")


def test_the_file_that_the_baseline_key_names_can_be_recorded(tmp_path):
    (path := tmp_path / "o.yaml").write_text(stream("baseline: new.baseline"))
    (capture := tmp_path / "healthy.bin").write_bytes(noise(1 << 18).tobytes())
    where = ("--config", path, "--output", tmp_path / "new.baseline")
    assert ordwatch("baseline", "record", "a", capture, *where).stderr == ""
    assert References.load(load(path).streams[0]).problem is None


LEVELS = st.lists(st.sampled_from(["a", "b", "", "+"]), min_size=1, max_size=3).map("/".join)
FILTERS = st.one_of(LEVELS.filter(bool), LEVELS.map("{}/#".format), st.just("#"))
NAMES = st.lists(st.sampled_from(["a", "b", "", "$x"]), min_size=1, max_size=4).map("/".join)


@given(st.lists(FILTERS, min_size=1, max_size=5), st.lists(NAMES.filter(bool), min_size=20))
def test_subscriptions_bring_each_wanted_topic_once_a_connection_and_no_other(wanted, names):
    groups = topics.subscriptions((filter, 0) for filter in wanted)
    for name in names:
        matches = [topic_matches_sub(filter, name) for filter in wanted]
        assert [topics.overlap(filter, name) for filter in wanted] == matches
        copies = [sum(topic_matches_sub(filter, name) for filter in group) for group in groups]
        assert max(copies) == any(matches)
    assert {filter for group in groups for filter in group} <= set(wanted)
