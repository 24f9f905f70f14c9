"""The HTTP server of `prgate ui`. It listens on loopback and refuses requests from other sites."""

import json
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pydantic import TypeAdapter

from prgate.domain.errors import PrgateError
from prgate.masking import mask
from prgate.ui.page import Page, templates
from prgate.ui.runs import FAILED

_MAX_BODY = 64 << 10
_FIELDS = TypeAdapter(dict[str, str])
_FILES = {f"/{name}.css": "text/css" for name in ("page", "controls")} | {
    f"/{name}.js": "text/javascript" for name in ("page", "requests", "settings")
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Server(ThreadingHTTPServer):
    def __init__(self, page: Page, port: int = 0) -> None:
        self.page = page
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def server_close(self) -> None:
        """Tells the open pages at once, since a stage that is running can keep the process alive."""
        self.page.runs.stop()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self._is_ours(needs_origin=False):
            self._refuse(HTTPStatus.FORBIDDEN)
        elif path == "/":
            self._send("text/html", self.server.page.index())
        elif path in _FILES:
            self._send(_FILES[path], templates().get_template(path[1:]).render())
        else:
            self._refuse(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        page = self.server.page
        action = {"/judge": page.judge, "/open": page.open, "/decide": page.decide}.get(self.path)
        if not self._is_ours(needs_origin=True):
            self._refuse(HTTPStatus.FORBIDDEN)
        elif action is None:
            self._refuse(HTTPStatus.NOT_FOUND)
        elif (fields := self._fields()) is None:
            self._refuse(HTTPStatus.BAD_REQUEST)
        else:
            self._send("application/x-ndjson", "")
            try:
                action(fields, self._emit)
            except PrgateError as error:
                if error.transient:
                    self._emit("transient", True)
                self._emit("error", mask(str(error)))
            except Exception:
                self._emit("error", FAILED)
                raise

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _is_ours(self, *, needs_origin: bool) -> bool:
        """Checks Host against DNS rebinding, and Origin against requests from other sites."""
        host, origin = self.headers["Host"], self.headers["Origin"]
        if host not in (f"127.0.0.1:{self.server.server_port}", f"localhost:{self.server.server_port}"):
            return False
        return origin == f"http://{host}" or (origin is None and not needs_origin)

    def _fields(self) -> dict[str, str] | None:
        with suppress(ValueError):
            if 0 < (length := int(self.headers.get("Content-Length", ""))) <= _MAX_BODY:
                return _FIELDS.validate_json(self.rfile.read(length))
        return None

    def _emit(self, kind: str, value: Any) -> None:
        with suppress(OSError):  # the tab may be gone
            self.wfile.write(json.dumps([kind, value]).encode() + b"\n")

    def _refuse(self, status: HTTPStatus) -> None:
        self._send("text/plain", status.phrase, status)

    def _send(self, content_type: str, body: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{content_type}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())
