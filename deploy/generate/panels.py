"""Grafana's JSON for the few kinds of panel that the dashboards use."""

from string import ascii_uppercase
from typing import Any

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
_GRID_COLUMNS = 24


def count(title: str, description: str, expr: str, colour: str) -> Json:
    """A number that takes `colour` as soon as it is above zero."""
    steps = [{"color": "text", "value": None}, {"color": colour, "value": 1}]
    return _panel(
        "stat",
        title,
        description,
        {"": expr},
        instant=True,
        defaults={"decimals": 0, "thresholds": {"mode": "absolute", "steps": steps}},
        options={"graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}},
    )


def graph(title: str, description: str, queries: dict[str, str], **defaults: Any) -> Json:
    """Lines over time. `queries` maps a legend to its PromQL; a "threshold" is drawn dashed."""
    panel = _panel(
        "timeseries",
        title,
        description,
        queries,
        defaults={"color": {"mode": "palette-classic"}, **defaults},
        options={"legend": {"displayMode": "list", "placement": "bottom", "showLegend": True}},
    )
    if "threshold" in queries:
        dashed = {"id": "custom.lineStyle", "value": {"fill": "dash", "dash": [10, 10]}}
        red = {"id": "color", "value": {"mode": "fixed", "fixedColor": "red"}}
        matcher = {"id": "byName", "options": "threshold"}
        panel["fieldConfig"]["overrides"].append({"matcher": matcher, "properties": [dashed, red]})
    return panel


def timeline(title: str, description: str, queries: dict[str, str], on: str, off: str) -> Json:
    """A band for each series, in colour `on` while it is 1."""
    colours = {"0": {"color": off, "text": "no"}, "1": {"color": on, "text": "yes"}}
    return _panel(
        "state-timeline",
        title,
        description,
        queries,
        defaults={"mappings": [{"type": "value", "options": colours}]},
        options={"showValue": "never", "mergeValues": True, "legend": {"showLegend": False}},
    )


def table(title: str, description: str, expr: str, value: str | None, **defaults: Any) -> Json:
    """A row for each series: its labels, and its value under the heading `value`, if given."""
    panel = _panel(
        "table",
        title,
        description,
        {"": expr},
        instant=True,
        defaults={"custom": {"filterable": True}, **defaults},
        options={"showHeader": True},
    )
    panel["targets"][0]["format"] = "table"
    columns = {
        "excludeByName": {"Time": True, "Value": value is None},
        "renameByName": {"Value": value or ""},
    }
    return panel | {"transformations": [{"id": "organize", "options": columns}]}


def dashboard(uid: str, title: str, variables: list[Json], *rows: tuple[int, list[Json]]) -> Json:
    """Lay out `rows`, each a height and the panels that share its width."""
    panels: list[Json] = []
    y = 0
    for height, row in rows:
        width = _GRID_COLUMNS // len(row)
        for column, panel in enumerate(row):
            place = {"x": column * width, "y": y, "w": width, "h": height}
            panels.append({"id": len(panels) + 1, "gridPos": place} | panel)
        y += height
    source = {"name": "datasource", "label": "Source", "type": "datasource", "query": "prometheus"}
    return {
        "uid": uid,
        "title": title,
        "tags": ["ordwatch"],
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "links": [
            {"type": "dashboards", "title": "ordwatch", "tags": ["ordwatch"], "keepTime": True}
        ],
        "templating": {"list": [source, *variables]},
        "panels": panels,
    }


def _panel(
    kind: str,
    title: str,
    description: str,
    queries: dict[str, str],
    *,
    defaults: Json,
    options: Json,
    instant: bool = False,
) -> Json:
    targets = [
        {
            "refId": name,
            "datasource": DATASOURCE,
            "expr": expr,
            "legendFormat": legend,
            "instant": instant,
            "range": not instant,
        }
        for name, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
    return {
        "type": kind,
        "title": title,
        "description": description,
        "datasource": DATASOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": defaults, "overrides": []},
        "options": options,
    }
