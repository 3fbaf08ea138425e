"""The status page at `/`, and the JSON view that it draws."""

from ordwatchd.status.routes import add_routes

__all__ = ["add_routes"]
