"""The webhook function's cold start and warm work, as CPU time, on the layers that `make build` made."""

import hmac
import json
import statistics
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = ROOT / ".aws-sam/build"
COLD_RUNS = 21
WARM_RUNS = 500

# Each prints its measure. The interpreter's own start is left out of all, which makes the ratio harsher.
TIMED = "import time; start = time.process_time()\n{}\nprint(time.process_time() - start)"
BASELINE = TIMED.format("import boto3; boto3.client('sqs')")
COLD = TIMED.format("import app")
FIRST = TIMED.format(
    "import app, json, sys; assert app.handler(json.load(sys.stdin), None)['statusCode'] == 202"
)
WARM = f"""
import app, json, statistics, sys, time
event, spent = json.load(sys.stdin), []
for _ in range({WARM_RUNS}):
    start = time.process_time()
    assert app.handler(event, None)["statusCode"] == 202
    spent.append(time.process_time() - start)
print(statistics.median(spent))
"""
MEMORY = FIRST + "\nprint(next(l for l in open('/proc/self/status') if 'VmHWM' in l).split()[1])"


class Aws(BaseHTTPRequestHandler):
    """Answers GetSecretValue and SendMessage alike."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps({"SecretString": '{"webhook_secret": "sample"}', "MessageId": "1"}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def delivery() -> str:
    """The sample event, grown to the 30 KB and the many small fields of a real pull request's."""
    event = json.loads((ROOT / "events/webhook-pull-request.json").read_text())
    fields = {f"field_{n}_url": f"https://example.com/repos/acme/shop/{n}" for n in range(500)}
    event["body"] = json.dumps(json.loads(event["body"]) | fields)
    digest = hmac.new(b"sample", event["body"].encode(), "sha256").hexdigest()
    event["headers"]["x-hub-signature-256"] = f"sha256={digest}"
    return json.dumps(event)


def measure(script: str, url: str) -> float:
    env = {
        "PYTHONPATH": f"{BUILD}/CoreLayer/python:{BUILD}/DepsLayer/python",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "PRGATE_SECRET_ID": "secret",
        "PRGATE_QUEUE_URL": f"{url}/queue",
    }
    command = [ROOT / ".tools/builder/bin/python", "-S", "-B", "-c", script]
    output = subprocess.check_output(
        command, env=env, cwd=BUILD / "WebhookFunction", input=delivery(), text=True
    )
    return float(output.splitlines()[-1])


def main() -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Aws) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        rounds = [[measure(script, url) for script in (BASELINE, COLD, FIRST)] for _ in range(COLD_RUNS)]
        baseline, cold, first = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
        warm, kilobytes = measure(WARM, url) * 1000, measure(MEMORY, url)
    print("| Webhook | Measured | Target |\n|---|---|---|")
    print(f"| Baseline: import boto3 and make a client | {baseline:.0f} ms | |")
    print(f"| Cold start | {cold:.0f} ms, {cold / baseline:.2f} times the baseline | At most 1.4 times |")
    print(f"| Cold start and the first delivery | {first:.0f} ms, {first / baseline:.2f} times | |")
    print(f"| Warm delivery, with boto3's own work to send it | {warm:.1f} ms | Under 5 ms |")
    print(f"| Peak memory | {kilobytes / 1024:.0f} MB | |")


if __name__ == "__main__":
    main()
