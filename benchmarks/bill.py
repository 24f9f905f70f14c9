"""A month's bill, from what the built functions are measured to use, and us-east-1's list prices.

Each function runs in a fresh process with only its layers, against the stack on ministack and the fakes.
Its duration is its CPU time and then each of its waits in turn, so a busy machine does not move the bill.
"""

import json
import math
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from prgate.aws.secrets import Secrets, SecretStore
from prgate.models.settings import DEFAULT_PRICE
from tests.e2e.deployment import Deployment, built
from tests.e2e.ministack import BUILD, ROOT, TOOLS, Ministack
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel

HOURS = 730
VERDICTS = 1000
FULL_CORE_MB = 1769
# Assumed, not measured.
GITHUB_SECONDS, AWS_SECONDS, MODEL_SECONDS = 0.08, 0.01, 1.7
DELIVERIES = 20  # for each verdict, most of them about other checks
SMALL_JOBS = 5  # of those, the ones that make the worker look again
BUSY_HOURS = 220  # a metric is billed for the hours in which it is written
POLLERS = 5  # Lambda keeps so many requests open on an idle queue, for 20 s each

# Dollars for one, and how many AWS gives every account free each month, for ever.
PRICES = {
    "secret": (0.40, 0),
    "secret reads": (0.05 / 10_000, 0),
    "alarms": (0.10, 10),
    "metrics": (0.30, 10),
    "queue requests": (0.50 / 1e6, 1e6),
    "API requests": (1 / 1e6, 0),
    "Lambda requests": (0.20 / 1e6, 1e6),
    "Lambda GB-seconds": (0.0000166667, 400_000),
    "table writes": (0.625 / 1e6, 0),
    "table reads": (0.125 / 1e6, 0),
    "log GB": (0.50, 5),
    "model tokens": (DEFAULT_PRICE / 1e6, 0),
}

PROBE = """
import json, logging, os, resource, sys
calls = []
def note(model, params, **_):
    calls.append([model.name, len(params["body"] or "")])
    if model.name == "Invoke":
        open(sys.argv[1], "wb").write(params["body"])
if sys.argv[2] != "RefereeFunction":
    import botocore.handlers
    botocore.handlers.BUILTIN_HANDLERS.append(("before-call", note))
import app
class GitHubCalls(logging.Handler):
    def emit(self, record):
        if os.environ["GITHUB_API_URL"] + "/" in record.getMessage():
            calls.append(["GitHub", 0])
logging.getLogger("httpx").setLevel("INFO")
logging.getLogger("httpx").addHandler(GitHubCalls())
def used():
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
    return sum(own[:2] + children[:2]), (peak + children.ru_maxrss) / 1024
runs, cpu = [], 0
for event in json.load(sys.stdin):
    app.handler(event, None)
    runs.append([used()[0] - cpu, used()[1], calls[:]])
    cpu = used()[0]
    calls.clear()
print(json.dumps(runs))
"""


@dataclass
class Run:
    function: str
    log_bytes: float
    cpu: float
    peak_mb: float
    calls: list[tuple[str, int]]
    waits: float = 0.0  # for anything but GitHub and a quick answer from AWS

    @property
    def memory(self) -> int:
        return int(built(self.function)[0]["MemorySize"])

    @property
    def seconds(self) -> float:
        """On Lambda, which gives a share of a core in proportion to the memory."""
        asking = sum(GITHUB_SECONDS if name == "GitHub" else AWS_SECONDS for name, _ in self.calls)
        return self.cpu * max(FULL_CORE_MB / self.memory, 1) + asking + self.waits

    def usage(self, times: float) -> Counter[str]:
        once: dict[str, float] = Counter()
        once["Lambda requests"], once["Lambda GB-seconds"] = 1, self.seconds * self.memory / 1024
        once["log GB"] = (self.log_bytes + 400) / 1e9  # and Lambda's own three lines
        for name, size in self.calls:
            if name in ("PutItem", "UpdateItem", "DeleteItem"):
                once["table writes"] += math.ceil(size / 1024)
            once["table reads"] += 4 * (name in ("GetItem", "Query"))  # as if each gave 16 KB
            once["secret reads"] += name == "GetSecretValue"
            once["queue requests"] += 3 * (name == "SendMessage") + (name == "ReceiveMessage")
        return Counter({item: amount * times for item, amount in once.items()})


def run(stack: Deployment, function: str, *events: object) -> list[Run]:
    """The first run is a cold start."""
    command = [TOOLS / "builder/bin/python", "-S", "-B", "-c", PROBE, stack.aws.folder / "job.json", function]
    env = stack.environment(function)
    output = subprocess.check_output(
        command, env=env, cwd=BUILD / function, input=json.dumps(events), text=True
    )
    log, _, runs = output.rstrip().rpartition("\n")
    return [Run(function, len(log) / len(events), *each) for each in json.loads(runs)]


def change(version: int) -> dict[str, str]:
    """Ten files with 400 changed lines between them, and three changed Python functions."""
    page = "".join(f"Line {line} of the manual, as it stands in version {version}.\n" for line in range(22))
    functions = (
        f"def price_{n}(total: int, rate: int):\n    return total * rate // {n + version}\n"
        for n in (1, 2, 3)
    )
    return {f"docs/{n}.md": f"# {n}\n{page}" for n in range(9)} | {"prices.py": "\n\n".join(functions)}


def measure(folder: Path) -> tuple[dict[str, Run], int]:
    aws, model = Ministack(folder), FakeModel()
    with aws.running(), FakeGitHub() as github:
        stack = Deployment(aws, github, model, "prgate")
        keys = Secrets(
            "sample", github_app_id=str(github.app.id), github_private_key=github.app.pem, model_key=model.key
        )
        SecretStore(aws.client("secretsmanager"), stack.outputs["SecretId"]).put(keys)
        webhook, job, schedule = (
            json.loads((ROOT / f"events/{name}.json").read_text())
            for name in ("webhook-pull-request", "worker-job", "sweeper-schedule")
        )
        stack.sweep()
        runs = {"Sweeper, warm and idle": run(stack, "SweeperFunction", schedule, schedule)[1]}
        # ministack unpacks the referee's layers at its first job, which is no part of Lambda's bill.
        aws.client("lambda").invoke(FunctionName=stack.outputs["RefereeFunctionName"], Payload="{}")

        pull = github.repo("acme/shop", change(1)).open_pull(change(2), "Bring the prices up to date")
        runs["Worker, cold, a verdict"], runs["Worker, warm, nothing new"] = run(
            stack, "WorkerFunction", job, job
        )
        assert "price_1(" in pull.comments[0].body, pull.comments[0].body
        [runs["Referee, cold"]] = run(stack, "RefereeFunction", json.loads((folder / "job.json").read_text()))
        runs["Webhook, cold"], runs["Webhook, warm"] = run(stack, "WebhookFunction", webhook, webhook)
    model.close()
    assert ["GitHub", 0] in runs["Worker, cold, a verdict"].calls
    runs["Sweeper, warm and idle"].waits = 1  # its poll for dead letters
    # The questions are asked beside the referee, and one more about its witnesses after it.
    runs["Worker, cold, a verdict"].waits = max(MODEL_SECONDS, runs["Referee, cold"].seconds) + MODEL_SECONDS
    return runs, sum(len(json.dumps(request)) // 3 for request in model.requests)


def dollars(usage: Counter[str], *, free: bool) -> float:
    return sum(max(amount - free * PRICES[item][1], 0) * PRICES[item][0] for item, amount in usage.items())


def amount_of(number: float) -> str:
    return f"{number:,.0f}" if number > 100 else f"{number:.2g}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs, tokens = measure(Path(folder))
    print("| Function | CPU | Seconds on Lambda | Time-out | Peak memory | Memory given |")
    print("|---|---|---|---|---|---|")
    for name, each in runs.items():
        times = f"{each.cpu * 1000:,.0f} ms | {each.seconds:.2f} | {built(each.function)[0]['Timeout']} s"
        print(f"| {name} | {times} | {each.peak_mb:.0f} MB | {each.memory} MB |")

    sweeps = HOURS * 12
    idle = runs["Sweeper, warm and idle"].usage(sweeps)
    idle.update({"secret": 1, "alarms": 3, "secret reads": sweeps, "queue requests": POLLERS * HOURS * 180})
    busy = Counter({"API requests": DELIVERIES * VERDICTS, "model tokens": tokens * VERDICTS})
    busy.update({"metrics": 7 * BUSY_HOURS / HOURS})
    for name, times in {
        "Webhook, cold": 1,
        "Webhook, warm": DELIVERIES - 1,
        "Worker, cold, a verdict": 1,
        "Worker, warm, nothing new": SMALL_JOBS,
        "Referee, cold": 1,
    }.items():
        busy.update(runs[name].usage(times * VERDICTS))

    print(f"\n| A month | Idle | {VERDICTS:,} verdicts add |\n|---|---|---|")
    for item, (price, _) in PRICES.items():
        cells = (
            f"${usage[item] * price:.3f} for {amount_of(usage[item])}" if usage[item] else ""
            for usage in (idle, busy)
        )
        print(f"| {item} | {' | '.join(cells)} |")
    for label, free in (("At list prices", False), ("After AWS's always-free allowances", True)):
        base = dollars(idle, free=free)
        print(f"| **{label}** | **${base:.2f}** | **${dollars(idle + busy, free=free) - base:.2f}** |")


if __name__ == "__main__":
    main()
