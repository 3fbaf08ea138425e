"""What the demo shows: one live screen on a terminal, and lines that follow on elsewhere."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ordwatch import Severity
from ordwatchd.commands.demo.bench import SIMULATED
from ordwatchd.runtime.logs import log, one_line
from ordwatchd.streams.view import ServiceView, StreamView
from ordwatchd.web.api import summary

_STATE_STYLES = {
    "ok": "green",
    "learning": "blue",
    "warning": "black on yellow",
    "alarm": "bold white on red",
    "silent": "bold white on red",
}
_LEGEND = (
    "An alarm pages; a warning does not. Bits: min-entropy a sample, beside the\n"
    "claim. α_e: 0 is white, 1 is pink. Error: a sensor's forecast error, in σ."
)
_ORDER = {source.topic: place for place, source in enumerate(SIMULATED)}
_DESCRIPTIONS = {source.topic: source.description for source in SIMULATED}
_WIDE = 100  # columns, from which there is room for the descriptions
_MAX_EVENTS = 12
_TABLE_SECONDS = 10  # between tables, where they cannot be redrawn in place


class Display(logging.Handler):
    """Shows the table of streams, and under it the daemon's alarms and the sources' news."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._live = Live(console=console, auto_refresh=False) if console.is_interactive else None
        self._start = self._last_table = time.monotonic()
        self._events: deque[Text] = deque(maxlen=_MAX_EVENTS)
        self._view = ServiceView(time=0)
        self._forecasts = 0

    @contextmanager
    def running(self, status_url: str, broker_url: str) -> Iterator[None]:
        self._start = self._last_table = time.monotonic()
        self._say(Text.assemble("Status page: ", (f"{status_url}/", "bold cyan underline")))
        self._say(Text(f"MQTT broker: {broker_url}   Ctrl-C stops the demo."))
        log.setLevel(logging.INFO)
        log.addHandler(self)
        try:
            with self._live or nullcontext():
                yield
        finally:
            log.removeHandler(self)
            if not self._live:
                self._console.print(self._table(), Text(_LEGEND))

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            self.tell(message, "yellow" if message.endswith("(warning)") else "bold red")
        elif message.endswith("cleared"):  # the rest is plain from the table
            self.tell(message, "green")

    def tell(self, news: str, style: str) -> None:
        """Add an event, from any thread."""
        minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
        event = Text.assemble((f"{minutes}:{seconds:02} ", "dim"), (one_line(news), style))
        if self._live:
            self._events.append(event)
        else:
            self._say(event)

    def count_forecast(self) -> None:
        self._forecasts += 1

    def show(self, view: ServiceView) -> None:
        self._view = view
        if self._live:
            self._live.update(self._screen(), refresh=True)
        elif time.monotonic() - self._last_table >= _TABLE_SECONDS:
            self._last_table = time.monotonic()
            self._console.print(self._table(), Text())

    def _say(self, line: Text) -> None:
        self._console.print(line, soft_wrap=True)

    def _screen(self) -> Group:
        """The table, and as many of the latest events as leave the addresses above in sight."""
        console, top = self._console, Group(self._table(), Text(_LEGEND + "\n", "dim"))
        room = console.height - len(console.render_lines(top)) - 2
        events = self._events.copy()
        while len(events) > 1 and len(console.render_lines(Group(*events))) > room:
            events.popleft()
        return Group(top, *events)

    def _table(self) -> Table:
        table = Table(
            box=box.SIMPLE_HEAD,
            show_edge=False,
            pad_edge=False,
            collapse_padding=True,
            title=" ",
            caption=f"{self._forecasts:,} forecasts published on ordwatch/forecast/#",
            caption_justify="left",
            caption_style="dim",
        )
        wide = self._console.width >= _WIDE
        table.add_column("Stream", no_wrap=True, max_width=24)
        if wide:
            table.add_column("Simulates", style="dim", no_wrap=True)
        table.add_column("State", no_wrap=True, min_width=8)
        table.add_column("Verdict", no_wrap=True, min_width=13)
        for heading in ("Bits", "Claim", "α_e", "Error", "Incidents"):
            table.add_column(heading, justify="right", no_wrap=True)
        for stream in sorted(self._view.streams, key=_place):
            description = [_DESCRIPTIONS.get(_topic(stream.label), "")] if wide else []
            table.add_row(Text(one_line(stream.label)), *description, *_cells(stream))
        return table


def _topic(label: str) -> str:
    return label.partition(":")[0]


def _place(stream: StreamView) -> int:
    """Put the streams that a visitor publishes after the simulated ones."""
    return _ORDER.get(_topic(stream.label), len(_ORDER))


def _cells(view: StreamView) -> list[Text]:
    stream = summary(view)
    state = "warning" if stream["severity"] is Severity.WARNING else stream["state"]

    def number(name: str, spec: str) -> Text:
        return Text("" if stream[name] is None else format(stream[name], spec))

    return [
        Text.assemble((state, _STATE_STYLES.get(state, "yellow"))),
        Text(stream["verdict"] or f"{stream['window_fill']:.0%} full"),
        number("min_entropy_bits", ".2f"),
        number("min_entropy_required", "g"),
        number("alpha_e", "z.2f"),
        number("forecast_nrmse", ".3f") if view.sensor else Text(),
        Text(str(len(view.incidents) or "")),
    ]
