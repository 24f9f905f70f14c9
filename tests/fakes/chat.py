"""A scriptable OpenAI-compatible server on loopback. Its replies test the mechanics, never the judgment."""

import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


def claim(path, line, quote, problem="The result is wrong.", **more):
    """A finding as the chat model writes it."""
    blank = {"category": "wrong-condition", "setup": "", "call": "", "expected": ""}
    return (
        blank
        | {"path": path, "start_line": line, "end_line": line, "quote": quote, "problem": problem}
        | more
    )


def bag_of_words(text):
    vector = [0.01] * 64
    for word in re.findall(r"[a-z]+", text.lower()):
        vector[zlib.crc32(word.encode()) % 64] += 1
    return vector


class FakeChat:
    """Answers with `findings`, unless `reply` is set.

    `reply` takes the request's body. It gives the message (JSON or text), or a status and a whole body.
    """

    def __init__(self):
        self.key = "test-chat-key"
        self.findings = []
        self.reply = lambda request: {"findings": self.findings}
        self.vector = bag_of_words
        self.latency = 0
        self.requests = []
        self.embedded = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket.listen(128)
        self._server.chat = self
        self._server.handle_error = lambda *_: None  # a client that gave up
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {"PRGATE_CHAT_URL": self.url, "PRGATE_CHAT_KEY": self.key, "PRGATE_CHAT_MODEL": "chat-1"}

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def respond(self, path, authorization, request):
        if authorization != f"Bearer {self.key}":
            return 401, {"error": {"code": "invalid_api_key"}}
        usage = {"prompt_tokens": len(json.dumps(request)) // 4, "completion_tokens": 20}
        envelope = {"model": request["model"], "usage": usage}
        if path == "/v1/embeddings":
            self.embedded += request["input"]
            data = [{"index": n, "embedding": self.vector(text)} for n, text in enumerate(request["input"])]
            return 200, envelope | {"data": data[::-1]}
        if path != "/v1/chat/completions":
            return 404, {"error": {"code": "not_found"}}
        self.requests.append(request)
        time.sleep(self.latency)
        reply = self.reply(request)
        if isinstance(reply, tuple):
            return reply
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        return 200, envelope | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.chat.respond(self.path, self.headers["Authorization"], request)
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def chat():
    fake = FakeChat()
    yield fake
    fake.close()
