"""HTTP on loopback: keep-alive, injected faults, and the record of requests."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.fakes.github import api_actions, api_apps, api_checks, api_git, api_graphql, api_pulls  # noqa: F401 (routes)
from tests.fakes.github.routing import Reply, Request, answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        hub = self.server.hub
        raw = self.rfile.read(int(self.headers.get("content-length") or 0))
        target, _, query = self.path.partition("?")
        path = target.removeprefix("/api/v3").replace("/api/graphql", "/graphql")
        root = hub.url if path == target else hub.enterprise_url
        request = Request(hub, self.command, path, dict(parse_qsl(query)), self.headers, raw, root)
        hub.requests.append(request)
        if hub.on_request:
            hub.on_request(request)
        if hub.latency:
            time.sleep(hub.latency)
        with hub.lock:
            fault = hub.fault_for(request)
            reply = answer(request) if not fault or fault.landed else None
            reply = Reply(fault.status, fault.body, fault.headers) if fault else reply
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        request.status, request.ended = reply.status, time.monotonic()
        request.reply = reply if hub.keep_replies and not fault else None
        if reply.status is None:
            self.close_connection = True
            return
        headers = {"content-type": "application/json", "content-length": len(body), **reply.headers}
        lines = [f"HTTP/1.1 {reply.status} -", *(f"{key}: {value}" for key, value in headers.items()), "", ""]
        self.wfile.write("\r\n".join(lines).encode() + body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def handle_error(self, *args):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*args)


def serve(hub, port):
    server = _Server(("127.0.0.1", port), _Handler)
    server.hub = hub
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server
