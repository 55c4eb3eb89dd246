"""Serves a fixed set of files to a browser on this PC, and to nobody else."""

import json
import os
import socketserver
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import PurePosixPath

from stapes.errors import StapesError
from stapes.export.folder import Files

_ADDRESS = "127.0.0.1"
_MOST_PORT = 65535
_MOST_POSTED_BYTES = 64 * 1024
# The `mimetypes` module is not used, because on Windows it believes the registry, where .js is
# often text/plain. A browser then refuses to run the module.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
}
_HEADERS = {
    # The browser itself then keeps the page from contacting anywhere else.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "
    "img-src data:; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer(socketserver.ThreadingTCPServer):
    """Serves `files` from memory, with the one named `home` at `url`. Port 0 takes a free port."""

    daemon_threads = True
    request_queue_size = 32  # a browser asks for all of a page's modules at once
    allow_reuse_address = os.name != "nt"  # on Windows, that lets two servers share a port

    def __init__(
        self,
        files: Files,
        home: str,
        port: int = 0,
        answer: Callable[[object], object] | None = None,
    ) -> None:
        """If `answer` is given, the page may post JSON to it, and gets its result back as JSON."""
        if not 0 <= port <= _MOST_PORT:
            raise StapesError(f"there is no TCP port {port}: use a number up to {_MOST_PORT}")
        self.files, self.home, self.answer = files, home, answer
        try:
            super().__init__((_ADDRESS, port), _Handler)
        except OSError as error:
            raise StapesError(
                f"cannot serve on port {port}: {error.strerror}. Choose another with --tcp"
            ) from error

    @property
    def url(self) -> str:
        return f"http://{_ADDRESS}:{self.server_address[1]}/"


class _Handler(BaseHTTPRequestHandler):
    server: PageServer  # pyright: ignore[reportIncompatibleVariableOverride]

    def handle(self) -> None:
        with suppress(ConnectionError):  # a browser drops connections as it likes
            super().handle()

    def do_GET(self) -> None:
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self) -> bytes:
        """Send the headers, and return the content that they describe."""
        name = self.path.partition("?")[0].removeprefix("/") or self.server.home
        if not self._is_addressed_here():
            self.send_error(HTTPStatus.FORBIDDEN)
            return b""
        if name not in self.server.files:
            self.send_error(HTTPStatus.NOT_FOUND)
            return b""
        return self._describe(self.server.files[name], PurePosixPath(name).suffix)

    def do_POST(self) -> None:
        # A browser says which site is posting, and only the page itself may.
        is_own = self.headers.get("Origin") == f"http://{self.headers.get('Host')}"
        if not (self.server.answer and is_own and self._is_addressed_here()):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        try:
            length = min(max(int(self.headers.get("Content-Length", 0)), 0), _MOST_POSTED_BYTES)
            result = self.server.answer(json.loads(self.rfile.read(length)))
        except (ValueError, StapesError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        self.wfile.write(self._describe(json.dumps(result).encode(), ".json"))

    def _is_addressed_here(self) -> bool:
        """Another site can point its own name at this PC, and could then read the ROM."""
        return self.headers.get("Host", "").partition(":")[0] in (_ADDRESS, "localhost")

    def _describe(self, content: bytes, suffix: str) -> bytes:
        kind = _TYPES.get(suffix, "application/octet-stream")
        self.send_response(HTTPStatus.OK)
        for header in {
            "Content-Type": kind,
            "Content-Length": str(len(content)),
            **_HEADERS,
        }.items():
            self.send_header(*header)
        self.end_headers()
        return content

    def log_message(self, format: str, *args: object) -> None:
        """Keep requests off the console."""
