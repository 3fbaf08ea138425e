"""Write the generated files into `deploy/`."""

import json
from pathlib import Path

import yaml

from deploy.generate import alerts, dashboards

DEPLOY = Path(__file__).resolve().parents[1]
_NOTICE = "# Made by `python -m deploy.generate` from deploy/generate/alerts.py: edit that.\n"


def files() -> dict[Path, str]:
    rules = {
        "prometheus/ordwatch.rules.yml": alerts.prometheus_rules(),
        "grafana/provisioning/alerting/ordwatch.yml": alerts.grafana_rules(),
    }
    boards = {"fleet": dashboards.fleet(), "stream": dashboards.stream()}
    return {
        DEPLOY / name: _NOTICE + yaml.safe_dump(content, sort_keys=False, width=200)
        for name, content in rules.items()
    } | {
        DEPLOY / f"grafana/dashboards/{name}.json": json.dumps(board, indent=2) + "\n"
        for name, board in boards.items()
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
