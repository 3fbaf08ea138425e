"""Options shared by the commands that talk to a broker or read the daemon's state."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ordwatchd.errors import UserError

Username = Annotated[
    str | None,
    Option(help="Log in, with the password from ORDWATCH_MQTT_PASSWORD or --password-file."),
]
PasswordFile = Annotated[Path | None, Option(help="A file that holds the password.")]
CaFile = Annotated[Path | None, Option(help="Trust this certificate authority, not the system's.")]
CertFile = Annotated[Path | None, Option(help="A client certificate.")]
KeyFile = Annotated[Path | None, Option(help="The client certificate's key.")]
Header = Annotated[str | None, Option(help="none, or index64 to make lost samples visible.")]
StateDir = Annotated[Path | None, Option(help="The folder that holds baselines and known streams.")]
ConfigOption = Annotated[Path | None, Option(help="The daemon's configuration file.")]
StreamLabel = Annotated[
    str, Argument(metavar="STREAM", help="Its topic, plus :FIELD where it has a field.")
]
BROKER_HELP = "mqtt://HOST:PORT, or mqtts, ws or wss."


def given(section: type, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were given and that are keys of a configuration section."""
    from dataclasses import fields

    values = {field.name: options.get(field.name) for field in fields(section)}
    return {key: value for key, value in values.items() if value is not None}


@contextmanager
def keys_as_options() -> Iterator[None]:
    """Report a wrong configuration key as the option that it came from."""
    from ordwatch.settings import SettingError

    try:
        yield
    except SettingError as error:
        option = "broker" if error.key == "url" else error.key.replace("_", "-")
        raise UserError(f"--{option}: {error.problem}") from None
