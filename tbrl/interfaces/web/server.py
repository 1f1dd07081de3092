"""The web server: a fixed list of static files, and the `/turn` endpoint."""

import asyncio
import ipaddress
import re
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import ExitStack
from importlib.resources import files
from pathlib import PurePath

import msgspec

from tbrl.errors import InputError, require_extra
from tbrl.interfaces.web.recruiting import parse_visit
from tbrl.interfaces.web.session_registry import RequestError, SessionRegistry
from tbrl.interfaces.web.turn_api import answer_request

with require_extra("web"):
    from aiohttp import web
    from yarl import URL

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MAX_REQUEST_BYTES = 64_000
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_STATIC_DIRECTORY = files("tbrl.interfaces") / "static"
_STATIC_FILES = {
    "/": "play.html",
    **{f"/{name}": name for name in ("base.css", "play.css", "board.js", "play.js")},
    **{
        f"/play/{module.name}": f"play/{module.name}"
        for module in (_STATIC_DIRECTORY / "play").iterdir()
        if module.name.endswith(".js")
    },
}
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_CONTENT_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def parse_public_url(name: str) -> URL:
    """Parse `name`: a host with an optional scheme, port and path. The default scheme is https."""
    try:
        url = URL(name if "://" in name else f"https://{f'[{name}]' if _is_ipv6(name) else name}")
        is_host = bool(url.raw_host and re.fullmatch(r"[\w.:-]+", url.raw_host))
        if is_host and url.scheme in ("http", "https") and not (url.user or url.query_string or url.fragment):
            return url.with_path(url.path.rstrip("/") + "/")
    except ValueError:
        pass
    raise InputError(
        f"--public-name takes a host or a URL, such as lab.example or https://lab.example:8443/, not '{name}'"
    )


def _is_ipv6(name: str) -> bool:
    return name.count(":") > 1 and "[" not in name


def open_listener(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65_535:
        raise InputError(f"port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def format_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def run_server(
    registry: SessionRegistry,
    listener: socket.socket,
    public_urls: Collection[URL],
    on_ready: Callable[[], None],
    write_tables: Callable[[], None] = lambda: None,
) -> None:
    """Serve until SIGINT, SIGTERM or SIGHUP.

    On loopback, or with `public_urls`, a request's Host header must name this machine or a public host.
    `write_tables` is called when the server stops. Under `nohup`, SIGHUP calls it and serving continues.
    """
    allowed_hosts = {*_LOOPBACK_HOSTS, listener.getsockname()[0], *(url.host for url in public_urls)}
    allows_any_host = not public_urls and not is_loopback(listener)

    async def handle_hangup(_: web.Application) -> AsyncIterator[None]:
        if not hasattr(signal, "SIGHUP"):
            yield
            return
        loop, previous_handler = asyncio.get_running_loop(), signal.getsignal(signal.SIGHUP)
        callback = (
            write_tables
            if previous_handler is signal.SIG_IGN
            else lambda: signal.raise_signal(signal.SIGTERM)
        )
        loop.add_signal_handler(signal.SIGHUP, callback)
        yield
        loop.remove_signal_handler(signal.SIGHUP)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # A closing terminal sends it more than once.
        cleanup.callback(signal.signal, signal.SIGHUP, previous_handler)

    @web.middleware
    async def apply_security_policy(request: web.Request, handler: Handler) -> web.StreamResponse:
        # DNS rebinding would otherwise let another site play as the user.
        if not allows_any_host and _get_request_host(request) not in allowed_hosts:
            raise web.HTTPMisdirectedRequest(
                text="To serve under this name, start tbrl play with --public-name."
            )
        response = await handler(request)
        submit_origin = parse_visit(request.rel_url.raw_query_string, ()).submit_origin
        policy = f"{_CONTENT_POLICY} {submit_origin}".strip()
        response.headers.update({**_HEADERS, "Content-Security-Policy": policy})
        return response

    app = web.Application(middlewares=[apply_security_policy], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes([web.get(path, _create_static_handler(file)) for path, file in _STATIC_FILES.items()])
    app.add_routes([web.post("/turn", _create_turn_handler(registry))])
    app.cleanup_ctx.append(handle_hangup)
    with ExitStack() as cleanup:
        web.run_app(app, sock=listener, print=lambda _: on_ready(), access_log=None, shutdown_timeout=2)
        write_tables()


def _get_request_host(request: web.Request) -> str | None:
    try:
        return request.url.host
    except ValueError:
        return None


def _create_static_handler(name: str) -> Handler:
    text, content_type = (
        _STATIC_DIRECTORY.joinpath(name).read_text("utf-8"),
        _CONTENT_TYPES[PurePath(name).suffix],
    )

    async def handle_request(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type=content_type)

    return handle_request


def _create_turn_handler(registry: SessionRegistry) -> Handler:
    async def process_request(request: web.Request) -> object:
        if request.content_type != "application/json":  # A form on another site cannot send this type.
            raise RequestError(415, "Send JSON.")
        try:
            body = await request.read()
        except ConnectionError as error:
            raise RequestError(400, f"The request is incomplete: {error}") from None
        return await answer_request(registry, body)

    async def handle_request(request: web.Request) -> web.Response:
        try:
            status, body = 200, await process_request(request)
        except RequestError as error:
            status, body = error.status, {"error": str(error)}
        return web.Response(body=msgspec.json.encode(body), status=status, content_type="application/json")

    return handle_request
