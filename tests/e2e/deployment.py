"""A stack on ministack, wired to the fake GitHub and the fake model, as its operator and GitHub meet it."""

import json
import subprocess
import sys

import yaml

from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from tests.e2e.ministack import BUILD, ROOT, eventually


def built(function):
    """The function's properties, and the folders of its layers, as `sam build` left them."""
    properties = yaml.safe_load((BUILD / "template.yaml").read_text())["Resources"][function]["Properties"]
    return properties, [BUILD / layer["Ref"] for layer in properties["Layers"]]


class Deployment:
    def __init__(self, aws, github, model, name, source=ROOT, **parameters):
        self.aws, self.github, self.model, self.name = aws, github, model, name
        self.deploy(
            source,
            GitHubApiUrl=github.url,
            ModelUrl=model.url,
            PackageIndexUrl="http://127.0.0.1:9/simple",
            RetrySeconds=0,
            **parameters,
        )

    def deploy(self, source, **parameters):
        """Makes or updates the stack from a checkout, whose command line is used from then on."""
        self.source, self.outputs = source, self.aws.deploy(self.name, source, **parameters)
        # The tests run the sweeper themselves, so that it never takes what they are about to look at.
        self.aws.client("events").disable_rule(Name=self.aws.resources(self.name)["SweeperFunctionSweep"])

    def switch_worker(self, *, on):
        lambdas = self.aws.client("lambda")
        listed = lambdas.list_event_source_mappings(FunctionName=self.outputs["WorkerFunctionName"])
        lambdas.update_event_source_mapping(UUID=listed["EventSourceMappings"][0]["UUID"], Enabled=on)

    def start(self, *args, **variables):
        return subprocess.Popen(
            [sys.executable, "-c", "from prgate.cli.main import main; main()", *args, "--stack", self.name],
            env=self.aws.env | {"PYTHONPATH": str(self.source / "layers/core")} | variables,
            cwd=self.aws.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def prgate(self, *args, **variables):
        """Its exit status and output."""
        with self.start(*args, **variables) as process:
            output = process.communicate()[0]
        return process.returncode, output

    def failing_checks(self, *args):
        status, output = self.prgate("doctor", "--json", *args)
        failed = {each["check"]: each for each in json.loads(output) if each["status"] == "fail"}
        assert status == bool(failed), output
        return failed

    def post(self, event, secret=None, form=False):
        headers, body = event.signed(secret or self.github.app.webhook_secret, form)
        return self.aws.post(self.outputs["WebhookUrl"], body, headers).status_code

    def deliver(self, **how):
        """Sends what has happened on GitHub, and what that leads to, until all the work is done."""
        while events := self.github.take_events():
            for event in events:
                assert self.post(event, **how) in (200, 202)
            self.settle()

    def settle(self):
        eventually(lambda: self.depth("QueueUrl") == 0, "the queue to empty")

    def forget_unfinished_work(self):
        """Removes what the sweeper would take up, so that one test's pull requests never reach another."""
        store = self.store()
        for key, _ in list(store.reminders()):
            store.forget(key)
        self.aws.client("sqs").purge_queue(QueueUrl=self.outputs["DeadLetterQueueUrl"])

    def store(self):
        return Store(DynamoTable(self.outputs["TableName"], self.aws.client("dynamodb")))

    def depth(self, queue):
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        counts = self.aws.client("sqs").get_queue_attributes(
            QueueUrl=self.outputs[queue], AttributeNames=names
        )
        return sum(map(int, counts["Attributes"].values()))

    def sweep(self):
        reply = self.aws.client("lambda").invoke(
            FunctionName=self.outputs["SweeperFunctionName"], Payload="{}"
        )
        payload = json.load(reply["Payload"])
        assert "FunctionError" not in reply, payload
        return payload

    def log(self, message, pull):
        """The worker's lines of that kind about a pull request."""
        lines = self.aws.log_lines(self.outputs["WorkerLogGroup"])
        return [line for line in lines if (line.get("message"), line.get("pull")) == (message, pull.ref)]

    def environment(self, function):
        """For running a built function outside ministack, with its settings and only its layers."""
        name = self.outputs[f"{function}Name"]
        deployed = self.aws.client("lambda").get_function_configuration(FunctionName=name)
        path = ":".join(str(layer / "python") for layer in built(function)[1])
        return self.aws.env | deployed["Environment"]["Variables"] | {"PYTHONPATH": path}
