"""`ordwatch check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ordwatchd.errors import UserError


def check(
    config: Annotated[Path, Argument(metavar="CONFIG", help="The configuration file.")],
) -> None:
    """Validate a configuration, with the files that it names, as the daemon would."""
    from ordwatchd.config import load
    from ordwatchd.streams.baselines import load_reference

    entries = load(config).streams
    for i, entry in enumerate(entries):
        if (reference := load_reference(entry)) and reference.problem:
            raise UserError(f"{config}: streams[{i}].baseline: {reference.problem}")
    print(f"{config}: ok")
    for entry in entries:
        settings = entry.settings
        print(
            f"  {entry.label(entry.topic)}: {entry.format}, {settings.profile}, "
            f"window {settings.window_length}, hop {settings.hop_length}"
            + (", publishes forecasts" if entry.publishes_forecasts else "")
        )
