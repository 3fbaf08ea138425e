"""`ordwatch run`."""

import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from ordwatchd.cli import daemon_options as shared
from ordwatchd.cli import options
from ordwatchd.errors import UserError

if TYPE_CHECKING:
    from ordwatchd.config import Config


def run(
    context: Context,
    config: Annotated[
        Path | None, Argument(metavar="[CONFIG]", help="The configuration file.")
    ] = None,
    broker: Annotated[str | None, Option(metavar="URL", help=shared.BROKER_HELP)] = None,
    topic: Annotated[str | None, Option(metavar="FILTER", help="The topics to watch.")] = None,
    source: Annotated[
        Path | None, Option(metavar="PATH", help="A device, serial port or named pipe to watch.")
    ] = None,
    rate: Annotated[
        float | None, Option(help="The most samples a second to take from --source.")
    ] = None,
    baud: Annotated[int | None, Option(help="Its speed, if it is a serial port.")] = None,
    channels: Annotated[int | None, Option(help="Interleaved channels, each a stream: 1.")] = None,
    format: options.FormatOption = None,
    field: Annotated[
        list[str] | None, Option(help="The dotted path of a value in JSON. Repeat it for others.")
    ] = None,
    header: shared.Header = None,
    qos: Annotated[int | None, Option(help="0 (the default) or 1.")] = None,
    profile: options.ProfileOption = None,
    window: options.Window = None,
    hop: options.Hop = None,
    decimate: options.Decimate = None,
    ties: options.TiesOption = None,
    false_alarm: options.FalseAlarm = None,
    publish_forecasts: Annotated[
        bool | None, Option(help="Publish forecasts on MQTT. By default only a sensor's are.")
    ] = None,
    baseline: Annotated[Path | None, Option(help="A healthy capture or a saved baseline.")] = None,
    dark: options.Dark = None,
    baseline_samples: options.BaselineSamples = None,
    learn_for: Annotated[float | None, Option(help="Seconds to learn a baseline for: 600.")] = None,
    min_entropy: options.MinEntropy = None,
    samples_per_false_alarm: options.SamplesPerFalseAlarm = None,
    sample_rate: options.SampleRate = None,
    check: options.CheckOption = None,
    stale_after: Annotated[float | None, Option(help="Seconds until silence alarms: 60.")] = None,
    assess_every: Annotated[
        float | None, Option(help="Seconds between full SP 800-90B assessments. Default: none.")
    ] = None,
    keep_samples: Annotated[
        int | None, Option(help="Samples to save around an incident's start: 0.")
    ] = None,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Where to serve HTTP: 127.0.0.1:19720.")
    ] = None,
    state_dir: shared.StateDir = None,
    alarm_hold: Annotated[float | None, Option(help="Seconds that an alarm is held: 60.")] = None,
    username: shared.Username = None,
    password_file: shared.PasswordFile = None,
    ca_file: shared.CaFile = None,
    cert_file: shared.CertFile = None,
    key_file: shared.KeyFile = None,
    read_only: shared.ReadOnly = None,
) -> None:
    """Watch live streams: give a CONFIG file, or --format with --source or --broker and --topic."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is a service to reload
    from ordwatchd.config import load

    # Unlike `context.params`, these have their declared types.
    values = {key: value for key, value in locals().items() if key in context.params}
    extra = [
        key for key, value in values.items() if value not in (None, [], ()) and key != "config"
    ]
    if config and extra:
        option = extra[0].replace("_", "-")
        raise UserError(f"--{option}: cannot be combined with a file; set it in {config}")
    if config:
        _serve(lambda: load(config))
    elif format and (source or (broker and topic)):
        _serve(lambda: _from_options(values))
    else:
        raise UserError(
            "give a configuration file; or all of --broker, --topic and --format; "
            "or --source and --format"
        )


def _from_options(values: dict[str, Any]) -> "Config":
    from ordwatchd.config import Broker, Config, StreamConfig
    from ordwatchd.config.memory import require_room_for_named

    with options.keys_as_options():
        keys = values | {"format": values["format"].lower(), "field": None}
        entry = StreamConfig(
            **options.given(StreamConfig, keys), settings=options.settings_from(values)
        )
        entry.require_files()
        broker = None
        if values["broker"]:
            broker = Broker(url=values["broker"], **options.given(Broker, values))
            broker.require_secrets()
        streams = tuple(entry.split(values["field"] or (), 0))
        config = Config(**options.given(Config, values | {"broker": broker, "streams": streams}))
        require_room_for_named(config)
        return config


def _serve(read_config: Callable[[], "Config"]) -> None:
    import asyncio

    from ordwatchd.runtime.logs import logging_to_stderr
    from ordwatchd.runtime.threads import Detached
    from ordwatchd.service import Service

    service = Service(read_config(), read_config)

    async def until_signalled() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        loop.set_default_executor(Detached())  # aiomqtt connects there
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        loop.add_signal_handler(signal.SIGINT, stop.set)
        loop.add_signal_handler(signal.SIGHUP, service.reload)
        await service.run(stop)

    with logging_to_stderr():
        asyncio.run(until_signalled())
