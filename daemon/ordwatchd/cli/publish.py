"""`ordwatch publish`."""

import math
import sys
from typing import Annotated

from typer import Context, Option

from ordwatchd.cli import daemon_options as shared
from ordwatchd.cli import options
from ordwatchd.cli.capture_options import Decimal, Delimiter, Flatten, SkipRows, capture_options
from ordwatchd.errors import UserError


def publish(
    context: Context,
    file: options.File,
    broker: Annotated[str, Option(metavar="URL", help=shared.BROKER_HELP)],
    topic: Annotated[str, Option(help="The topic to publish on.")],
    format: options.FormatOption = None,
    column: options.ColumnOption = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    skip_rows: SkipRows = None,
    flatten: Flatten = False,
    header: shared.Header = None,
    channels: Annotated[
        int, Option(min=1, help="Interleaved channels. Each message holds whole rounds of them.")
    ] = 1,
    rate: Annotated[
        float | None,
        Option(metavar="SAMPLES_PER_S", help="Of a channel. Default: as fast as the broker takes."),
    ] = None,
    baud: Annotated[int | None, Option(help="Its speed, if FILE is a serial port.")] = None,
    message_samples: Annotated[
        int | None, Option(min=1, help="Most samples in a message. Default: about 64 KiB.")
    ] = None,
    qos: Annotated[int, Option(min=0, max=1, help="0 does not wait for the broker.")] = 1,
    username: shared.Username = None,
    password_file: shared.PasswordFile = None,
    ca_file: shared.CaFile = None,
    cert_file: shared.CertFile = None,
    key_file: shared.KeyFile = None,
) -> None:
    """Send a capture, a device or a pipe to a broker, as messages in --format.

    It reconnects to a broker that goes away, and reopens a device that vanishes.
    """
    from ordwatch.channels import MOST_CHANNELS
    from ordwatch.settings import require_choice
    from ordwatchd.commands import publish as publisher
    from ordwatchd.config import Broker
    from ordwatchd.inputs.mqtt.topics import is_topic
    from ordwatchd.runtime.logs import logging_to_stderr

    if not is_topic(topic):
        raise UserError(f"--topic: {topic!r} is not a topic; give one name, without + or #")
    if rate is not None and not 0 < rate < math.inf:
        raise UserError(f"--rate: {rate} is out of range; give samples a second, above 0")
    if channels > MOST_CHANNELS:
        raise UserError(f"--channels: {channels} is out of range; use 1 to {MOST_CHANNELS}")
    with options.keys_as_options():
        require_choice("header", header := header or "none", ("none", "index64"))
        sending = publisher.Sending(
            broker=Broker(
                url=broker,
                username=username,
                password_file=password_file,
                ca_file=ca_file,
                cert_file=cert_file,
                key_file=key_file,
            ),
            topic=topic,
            header=header,
            qos=qos,
            channels=channels,
            rate=rate,
            message_samples=message_samples,
        )
        sending.broker.require_secrets()
        with logging_to_stderr():
            summary = publisher.publish(file, capture_options(context.params), baud, sending)
    print(summary, file=sys.stderr)
