"""ministack on loopback, and the built stack deployed to it by the real `sam deploy`."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import boto3
import httpx

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
RELEASED = TOOLS / "released"  # the last release, which `make e2e` builds
BUILD = ROOT / ".aws-sam" / "build"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(read, what, seconds=120):
    """The first true value that `read` gives."""
    deadline = time.monotonic() + seconds
    while not (value := read()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


@contextlib.contextmanager
def server(command, env, port, log, cwd=None):
    """Runs until the block ends, and takes its children with it."""

    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=env, cwd=cwd, stdout=output, stderr=output, start_new_session=True
        )
    try:
        eventually(listening, f"{command[0]} to listen")
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Ministack:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # Functions inherit this, so it holds nothing of the machine's own.
        self.env = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "SAM_CLI_TELEMETRY": "0",
            "__SAM_CLI_APP_DIR": str(TOOLS / "sam" / "settings"),
        }
        self._clients = {}
        self._session = boto3.Session("test", "test", region_name="us-east-1")

    @contextlib.contextmanager
    def running(self):
        settings = {
            "AUTH": "true",  # enforces IAM
            "GATEWAY_PORT": str(self.port),
            # Without these three it listens on every interface.
            "BIND_HOST": "127.0.0.1",
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            # If it finds Docker, it removes containers at start.
            "DOCKER_HOST": f"unix://{self.folder}/no-docker",
        }
        command = [TOOLS / "ministack" / "bin" / "ministack"]
        with (
            tempfile.TemporaryDirectory(
                dir=self.folder
            ) as unpacked,  # a copy of the layers for each function
            server(
                command, self.env | settings | {"TMPDIR": unpacked}, self.port, self.folder / "ministack.log"
            ),
        ):
            yield

    def client(self, service):
        if service not in self._clients:
            self._clients[service] = self._session.client(service, endpoint_url=self.url)
        return self._clients[service]

    def deploy(self, name, source=ROOT, **parameters):
        """Deploys what is built in the checkout `source`, and returns the stack's outputs."""
        overrides = [f'{key}="{value}"' for key, value in parameters.items()]
        command = [TOOLS / "sam/bin/sam", "deploy", "--stack-name", name]
        command += ["--parameter-overrides", *overrides] if overrides else []
        env = self.env | {"SAM_CLI_POLL_DELAY": "0.2"}
        done = subprocess.run(command, cwd=source, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        self._add_routes(name)
        [stack] = self.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}

    def resources(self, name):
        listed = self.client("cloudformation").describe_stack_resources(StackName=name)["StackResources"]
        return {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in listed}

    def _add_routes(self, name):
        """ministack ignores an HTTP API's OpenAPI body, so its routes are made from that body here."""
        body = self.client("cloudformation").get_template(StackName=name, TemplateStage="Processed")
        api, ids = self.client("apigatewayv2"), self.resources(name)
        if api.get_routes(ApiId=ids["Api"])["Items"]:
            return
        for path, methods in body["TemplateBody"]["Resources"]["Api"]["Properties"]["Body"]["paths"].items():
            for method, operation in methods.items():
                wanted = operation["x-amazon-apigateway-integration"]
                [function] = (ids[key] for key in ids if f"${{{key}.Arn}}" in json.dumps(wanted["uri"]))
                arn = self.client("lambda").get_function(FunctionName=function)["Configuration"][
                    "FunctionArn"
                ]
                made = api.create_integration(
                    ApiId=ids["Api"],
                    IntegrationType=wanted["type"].upper(),
                    IntegrationUri=arn,
                    PayloadFormatVersion=wanted["payloadFormatVersion"],
                )
                target = f"integrations/{made['IntegrationId']}"
                api.create_route(ApiId=ids["Api"], RouteKey=f"{method.upper()} {path}", Target=target)

    def post(self, url, body, headers):
        """To an API's address, whose host name only ministack knows."""
        wanted = httpx.URL(url)
        headers = headers | {"Host": wanted.netloc.decode()}
        return httpx.post(self.url + wanted.path, content=body, headers=headers, timeout=60, trust_env=False)

    def log_lines(self, group):
        """The JSON lines of a log group."""
        pages = self.client("logs").get_paginator("filter_log_events").paginate(logGroupName=group)
        lines = (line for page in pages for event in page["events"] for line in event["message"].splitlines())
        return [json.loads(line) for line in lines if line.startswith("{")]
