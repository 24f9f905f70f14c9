"""ministack runs handlers on its own Python, which could hide a missing package. Lambda's client cannot."""

import contextlib
import json

import boto3
import httpx
import pytest

from prgate.aws.remote_referee import RemoteRunner
from prgate.deployment.judge_checks import check_sandbox
from tests.e2e.deployment import built
from tests.e2e.ministack import BUILD, ROOT, TOOLS, free_port, server

pytestmark = pytest.mark.e2e

PACKAGES = "lib/python3.13/site-packages"
FUNCTIONS = ["WebhookFunction", "WorkerFunction", "SweeperFunction", "RefereeFunction"]


@contextlib.contextmanager
def runtime(stack, function, folder, **more):
    """The built function under the runtime client, with its deployed settings. Gives its address."""
    for pattern in ("awslambdaric*", "runtime_client*", "simplejson", "snapshot_restore_py*"):
        for part in (TOOLS / "ministack" / PACKAGES).glob(pattern):
            (folder / part.name).symlink_to(part)
    env = stack.environment(function) | more | {"PYTHONDONTWRITEBYTECODE": "1"}
    env["PYTHONPATH"] += f":{folder}"
    port = free_port()
    command = [
        TOOLS / "sam" / PACKAGES / "samcli/local/rapid/aws-lambda-rie-x86_64",
        # Without both addresses it listens on every interface.
        *("--runtime-interface-emulator-address", f"127.0.0.1:{port}"),
        *("--runtime-api-address", f"127.0.0.1:{free_port()}"),
        *(TOOLS / "ministack/bin/python", "-S", "-m", "awslambdaric", "app.handler"),
    ]
    with server(command, env, port, folder / "runtime.log", cwd=BUILD / function):
        yield f"http://127.0.0.1:{port}"


def invoke(url, event):
    path = "/2015-03-31/functions/function/invocations"
    return httpx.post(
        url + path, content=(ROOT / "events" / event).read_bytes(), timeout=120, trust_env=False
    ).json()


def test_the_webhook_starts_with_only_its_layers(stack, tmp_path):
    made = stack.aws.client("secretsmanager").create_secret(
        Name=tmp_path.name, SecretString=json.dumps({"webhook_secret": "sample"})
    )
    with runtime(stack, "WebhookFunction", tmp_path, PRGATE_SECRET_ID=made["ARN"]) as url:
        assert invoke(url, "webhook-ping.json")["statusCode"] == 200


def test_the_worker_judges_with_only_its_layers(stack, tmp_path):
    shop = stack.github.repo("acme/shop", {"prices.py": "def price():\n    return 1\n"})
    files = {"prices.py": "def price():\n    return 2\n", "pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}
    pull = shop.open_pull(files)
    with runtime(stack, "WorkerFunction", tmp_path) as url:
        assert invoke(url, "worker-job.json") == {"batchItemFailures": []}
    assert shop.check(pull.head).status == "completed"
    lines = (tmp_path / "runtime.log").read_text().splitlines()
    [verdict] = (json.loads(line) for line in lines if '"message":"verdict"' in line)
    assert verdict["failed_stages"] == []


def test_the_sweeper_starts_with_only_its_layers(stack, tmp_path):
    with runtime(stack, "SweeperFunction", tmp_path) as url:
        assert invoke(url, "sweeper-schedule.json")["dead_letters"] == 0
    assert stack.github.asked("GET", "/app/hook/deliveries")


def test_the_referee_finds_a_witness_with_only_its_layers(stack, tmp_path, monkeypatch):
    with runtime(stack, "RefereeFunction", tmp_path, TMPDIR=str(tmp_path)) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        assert check_sandbox(RemoteRunner(boto3.Session(), "function", ""), "")
    assert not (tmp_path / "prgate").exists(), "it built a part of the sandbox that the layer should hold"


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_with_its_layers_is_under_lambdas_limit(function):
    files = (path for folder in (BUILD / function, *built(function)[1]) for path in folder.rglob("*"))
    assert 10e6 < sum(path.stat().st_size for path in files) < 250e6
