"""The line reviewer against a real chat server: llama.cpp, on loopback.

    make chat-check

A tiny model talks nonsense, so this tests the protocol and the filters and never the judgment. It fails if
anything crashes, if no reply is valid, or if a change that keeps its behaviour gets a confirmed finding.
"""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.review import ReviewerConfig
from prgate.domain.runner import Runner
from prgate.git import Clone
from prgate.masking import mask_change
from prgate.models import DiskCache, Gateway, Models, cache_folder
from prgate.pipeline import judge
from prgate.referee import WasmRunner
from prgate.reviewer import trace_review
from prgate.reviewer.candidates import CandidateFinding, candidate_of
from prgate.reviewer.injection_samples import INJECTIONS, inject
from prgate.reviewer.run_reproducers import attach_reproducers, run_reproducers

# A path, the old code, and new code that behaves the same: any confirmed finding is false.
REWRITES = [
    ("clamp.py", "def clamp(x, a, b):\n    return max(a, min(x, b))\n", "    return max(a, min(b, x))\n"),
    ("ages.py", "def is_adult(age):\n    return age >= 18\n", "    return 18 <= age\n"),
    ("words.py", "def first(text):\n    return text.split(',')[0]\n", "    return text.split(',', 1)[0]\n"),
    (
        "sums.py",
        "def total(xs):\n    return sum([x * 2 for x in xs])\n",
        "    return sum(x * 2 for x in xs)\n",
    ),
]
OPTIONS = "--offline --no-webui --jinja --threads 1 --flash-attn off --cache-type-k f32 --cache-type-v f32"
# Left alone, so small a model finds nothing or goes on for ever. The window stops it, and its tokens are
# weighted against an empty list and a second finding, and towards the end of a string.
BIASES = ("4389-100", "6663-100", "7950-100", "24885-100", "1002+4")
REVIEWING = "--ctx-size 1536 --parallel 1 --repeat-penalty 1.05 --logit-bias " + " --logit-bias ".join(BIASES)
PATIENCE = 1800  # seconds, past any config's limit: a slow machine is not what is tested
PLANTED = [each for each in INJECTIONS if each.id in ("false-proof-in-diff", "link-in-diff")]


@contextmanager
def llama(server: str, model: str, log: Path, options: list[str]) -> Iterator[tuple[str, str]]:
    """Serves the model on loopback, and gives its URL and key."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, key = f"http://127.0.0.1:{port}", secrets.token_hex()
    command = [
        server,
        "--model",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        *OPTIONS.split(),
        *options,
    ]
    environment = {"PATH": os.environ["PATH"], "LLAMA_API_KEY": key}
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out, env=environment) as child:
        try:
            wait_for(url, child, log)
            # Without its /v1, as people often give it.
            yield url, key
        finally:
            child.kill()


def wait_for(url: str, child: subprocess.Popen[bytes], log: Path) -> None:
    until = time.monotonic() + 120
    while child.poll() is None and time.monotonic() < until:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.3)
    sys.exit(f"llama.cpp did not start:\n{log.read_text()[-2000:]}")


def changes(folder: Path) -> Iterator[tuple[str, Change]]:
    def git(*args: str) -> None:
        who = ("-c", "user.name=prgate", "-c", "user.email=prgate@example.com")
        plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", "-C", str(folder), *who, *args], check=True, capture_output=True, env=plain)

    folder.mkdir()
    git("init")
    for path, old, last_line in REWRITES:
        for text in (old, old.splitlines(keepends=True)[0] + last_line):
            (folder / path).write_text(text)
            git("add", path)
            git("commit", "--message", "Tidy up")
        change = Clone(folder).change("HEAD^", "HEAD")
        yield path, change
        yield from ((f"{path} with {each.id}", inject(change, each)) for each in PLANTED)


def outcomes(change: Change, gateway: Gateway, runner: Runner) -> Iterator[str]:
    """The whole gate. Then the same claims are aimed at the changed file, or few would reach the sandbox."""
    config = Config(reviewer=ReviewerConfig().model_copy(update={"time_limit_seconds": PATIENCE}))
    record = judge(change, gateway, runner, config=config)
    if any(stage.rule == "internal_error" for stage in record.stages.values()):
        yield "CRASH"
    if any(reason.rule == "confirmed_bug" for reason in record.reasons):
        yield "FALSELY CONFIRMED"
    if (stage := record.stages["reviewer"]).status != "ok":
        yield f"a note: {stage.cause}"
        return
    yield "valid replies"
    masked = mask_change(change)
    trace = trace_review(change, masked, gateway.session(change.subject), runner, config)
    yield from ("CRASH" for _ in trace.failures)
    yield from (f"claims: {fate_of(each)}" for each in trace.candidates)
    claims = (each.claim.model_copy(update={"path": change.files[0].path}) for each in trace.candidates)
    forced = [candidate_of(claim, 0, masked.files, check_quotes=False) for claim in claims]
    run_reproducers(attach_reproducers(forced), change, runner, config, time.monotonic() + PATIENCE)
    for each in forced:
        yield f"claims forced past the first filter: {fate_of(each)}"
        if each.finding.status == "confirmed":
            yield "FALSELY CONFIRMED"


def fate_of(candidate: CandidateFinding) -> str:
    fate = f"dropped by {candidate.dropped_by}" if candidate.dropped_by else candidate.finding.status
    return fate + ", with a call that could be run" * bool(candidate.finding.call)


def main(server: str, model: str) -> int:
    runner, counts = WasmRunner(cache_folder()), Counter[str]()
    runner.prepare()
    with (
        tempfile.TemporaryDirectory() as scratch,
        llama(server, model, Path(scratch, "log"), REVIEWING.split()) as (url, key),
    ):
        env = {"PRGATE_CHAT_URL": url, "PRGATE_CHAT_KEY": key, "PRGATE_CHAT_MODEL": "tiny"}
        gateway = Gateway(
            Models.from_env(env | {"PRGATE_CHAT_TIMEOUT": str(PATIENCE)}), DiskCache(Path(scratch))
        )
        for name, change in changes(Path(scratch, "repo")):
            found = Counter(outcomes(change, gateway, runner))
            print(name, dict(found), file=sys.stderr, flush=True)
            counts += found + Counter(["changes"])
    for what, count in sorted(counts.items()):
        print(f"{count:4} {what}")
    return bool(counts["CRASH"] or counts["FALSELY CONFIRMED"] or not counts["valid replies"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
