"""The status page's addresses."""

from collections.abc import Callable
from typing import Any

from aiohttp import web


def add_routes(app: web.Application, view: Callable[[], Any]) -> None:
    async def status(request: web.Request) -> web.Response:
        return web.json_response({"streams": [stream.label for stream in view().streams]})

    app.router.add_get("/api/status", status)
