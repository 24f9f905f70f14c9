"""A scriptable System One server on loopback. Its answers test the mechanics, never the judgment."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

GOOD = {
    "aligned": 0.97,
    "scoped": 0.96,
    "tested": 0.9,
    "scope_adherence": 2.9,
    "test_evidence": 2.8,
    "description_quality": 2.7,
    "blast_radius": 0.6,
    "reviewer_effort": 0.8,
    "verdict": "approve",
}


@dataclass
class Fault:
    """Spoils the next `times` requests that ask `asks`, or any. `edit` changes a good reply in place."""

    status: int = 200
    body: object = None  # bytes, or JSON
    headers: dict = field(default_factory=dict)
    edit: object = None
    cut: bool = False
    delay: float = 0
    times: float = float("inf")
    asks: str | None = None


class FakeModel:
    """`answers` maps a question's id to its value, or to a function of the request's body that gives it."""

    def __init__(self):
        self.key = "test-key"
        self._lock = threading.Lock()
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.model = self
        self._server.handle_error = lambda *_: None  # a client that gave up
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.version = "jev-1.13.0"
        self.answers = {}
        self.faults = []
        self.requests = []
        self.latency = 0
        self.max_bytes = 192_000

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {"PRGATE_MODEL_URL": self.url, "PRGATE_MODEL_KEY": self.key, "PRGATE_MODEL": "jev-1.13.0"}

    def gateway(self, cache=None, **settings):
        from prgate.models import Gateway, Models

        return Gateway(Models.from_env(self.env), cache, **settings)

    def fail(self, status=503, **how):
        self.faults.append(Fault(status, **how))

    def asked(self, question):
        return [request for request in self.requests if question in request["questions"]]

    def _value(self, name, question, request):
        if name not in self.answers and name.endswith("_reversed"):
            forward = self._value(name.removesuffix("_reversed"), question, request)
            return round(len(question["criteria"]) - 1 - forward, 6)
        default = next(iter(question["criteria"])) if question["type"] == "choice" else 0.02
        value = self.answers.get(name, GOOD.get(name, default))
        return value(request) if callable(value) else value

    def _answer(self, name, question, request):
        kind, value = question["type"], self._value(name, question, request)
        if kind == "noul":
            return {"type": kind, kind: value}
        if kind == "choice":
            spread = {label: float(label == value) for label in question["criteria"]}
        else:
            spread = {str(n): round(max(0, 1 - abs(n - value)), 2) for n in range(len(question["criteria"]))}
        return {"type": kind, kind: value, "confidence": max(spread.values()), "probabilities": spread}

    def _receive(self, request):
        """Notes the request, and gives the fault that is due."""
        with self._lock:
            self.requests.append(request)
            due = (f for f in self.faults if f.times > 0 and f.asks in (None, *request["questions"]))
            fault = next(due, Fault())
            fault.times -= 1
        return fault

    def respond(self, path, headers, data):
        """The fault to apply, and the body."""
        request = json.loads(data)
        fault = self._receive(request)
        if path != "/v1/systemone":
            return Fault(404), {"detail": "Not Found"}
        if headers["Authorization"] != f"Bearer {self.key}":
            return Fault(401), {"detail": {"error_type": "authentication_error"}}
        if len(data) > self.max_bytes:
            return Fault(400), {"detail": {"error_type": "max_tokens_exceeded"}}
        if fault.body is not None or fault.status != 200:
            return fault, {"detail": "scripted fault"} if fault.body is None else fault.body
        reply = {
            "model": self.version,
            "answers": {name: self._answer(name, q, request) for name, q in request["questions"].items()},
            "usage": {"input_tokens": len(data) // 3, "output_tokens": 10},
        }
        if fault.edit:
            fault.edit(reply)
        return fault, reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        model = self.server.model
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        fault, body = model.respond(self.path, self.headers, data)
        time.sleep(model.latency + fault.delay)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(fault.status)
        for name, value in ({"Content-Type": "application/json"} | fault.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault.cut else content)
        self.close_connection = fault.cut

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    fake = FakeModel()
    yield fake
    fake.close()
