"""The one source of the alert rules and dashboards. `python -m deploy.generate` writes them."""
