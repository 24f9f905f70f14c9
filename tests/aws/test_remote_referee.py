import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from prgate.aws.remote_referee import MAX_INLINE_BYTES, RemoteRunner, serve
from prgate.domain.errors import RefereeError
from prgate.domain.runner import Job

SMALL = Job({"a/é.py": b"\x00\xff\r\n", "b\\c": b""}, {"calls": ["f(1)"]}, 2.5)


class Aws(ThreadingHTTPServer):
    """Lambda's Invoke and a bucket. The function is `serve`, and its runner is this too."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects, self.events, self.jobs = {}, [], []
        self.reply = {"text": "\ud800"}
        self.answer = None  # status, headers and body, in place of the function's own

    def run(self, job):
        self.jobs.append(job)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.events.append(event := json.loads(self.body()))
        self.answer(*self.server.answer or (200, {}, json.dumps(serve(event, self.server)).encode()))

    def do_PUT(self):
        self.server.objects[self.path] = self.body()
        self.answer(200)

    def do_GET(self):
        stored = self.server.objects.get(self.path.partition("?")[0])
        self.answer(200 if stored else 403, body=stored or b"")

    def do_DELETE(self):
        del self.server.objects[self.path]
        self.answer(204)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def aws(monkeypatch):
    with Aws() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def runner():
    return RemoteRunner.from_env({"PRGATE_REFEREE_FUNCTION": "referee", "PRGATE_REFEREE_BUCKET": "bucket"})


def test_a_stack_without_the_referee_has_no_runner():
    assert RemoteRunner.from_env({"PRGATE_REFEREE_FUNCTION": ""}) is None


def test_a_small_job_travels_inside_the_invocation_unchanged(aws):
    assert runner().run(SMALL) == aws.reply
    assert aws.jobs == [SMALL]
    assert "url" not in aws.events[0]


def test_a_large_job_travels_by_a_short_lived_url_and_is_removed_even_after_a_crash(aws):
    large = Job({"noise": random.Random(1).randbytes(MAX_INLINE_BYTES)}, {}, 1)
    assert runner().run(large) == aws.reply
    assert aws.jobs == [large]
    assert "/bucket/jobs/" in aws.events[0]["url"]
    assert "X-Amz-Expires=60&" in aws.events[0]["url"]
    assert aws.objects == {}

    expired = serve(aws.events[0], aws)
    assert expired == {"error": "the sources could not be fetched: HTTPError"}

    aws.answer = 200, {"X-Amz-Function-Error": "Unhandled"}, b'{"reply": "{}"}'
    with pytest.raises(RefereeError, match="crashed or ran out of time"):
        runner().run(large)
    assert aws.objects == {}


def test_the_functions_own_error_comes_back_masked_on_one_short_line(aws):
    token = "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
    aws.reply = RefereeError(f"broke\non {token} " + "x" * 9000)
    with pytest.raises(RefereeError, match=r"^broke on \[masked") as raised:
        runner().run(SMALL)
    assert len(str(raised.value)) <= 200
    assert not raised.value.transient


def test_an_answer_of_any_other_shape_is_the_referees_failure(aws):
    remote = runner()
    deep = json.dumps({"reply": "[" * 200_000}).encode()
    for body in (b"", b"null", b"[]", b'{"reply": {}}', b'{"reply": "{"}', b'{"error": 1}', b"\xff", deep):
        aws.answer = 200, {}, body
        with pytest.raises(RefereeError, match="cannot be read"):
            remote.run(SMALL)


@pytest.mark.parametrize(("status", "transient"), [(429, True), (500, True), (403, False)])
def test_throttling_and_outages_are_left_to_the_queue_to_retry(aws, status, transient):
    aws.answer = status, {"X-Amzn-ErrorType": "Refused"}, b"{}"
    with pytest.raises(RefereeError, match="Refused") as raised:
        runner().run(SMALL)
    assert raised.value.transient is transient
    assert len(aws.events) == 1


def test_a_function_that_cannot_be_reached_is_worth_another_try():
    with pytest.raises(RefereeError, match="not reached") as raised:
        runner().run(SMALL)
    assert raised.value.transient


def test_a_job_of_another_format_is_not_run(aws):
    assert "different versions" in serve({"format": 2}, aws)["error"]
    assert aws.jobs == []
