"""Replay's promises, measured: python -m benchmarks.replay [bound | kills | offline [FOLDER]]

`bound` sends simulated histories through the real fit and the real `decide`. `kills` kills the command at
random moments and runs it again. `offline` stores 5,000 pull requests, unless FOLDER has them already, and
times the command that decides and reports them again.
Exits 1 if a promise is not kept. The answers are made up, so none of it says anything of a model.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
from scipy.stats import beta

from prgate.domain.config import Config
from prgate.replay.assessment import assess, split
from prgate.replay.judged_pull import Sample, decider
from prgate.replay.score_fit import NEVER, FitLimits
from tests.fakes.evidence import evidence
from tests.fakes.github import FakeGitHub
from tests.fakes.history import REPO, close_pulls, levels, pr, score_by_title, separable, store_history
from tests.fakes.model import FakeModel

HISTORIES, PULLS, MAX_SECONDS, MAX_MB = 1000, 5000, 10, 1000
NOISE, GOOD, BAD = (4, 2), (14, 3), (5, 6)  # the shapes of beta distributions of scores
STEPS, JUDGED, KILLS = 200, 250, 40
FATE = pr(1)


def rows(rng, count, good, bad):
    for label in rng.choices(["positive", "negative"], [3, 1], k=count):
        score = int(rng.betavariate(*(good if label == "positive" else bad)) * STEPS) / STEPS
        yield label, score, min(1 + int(rng.lognormvariate(3.3, 1.1)), 900)


@cache
def answers(score, flagged):
    return evidence(levels(score) | {"aligned": 0.2 if flagged else 0.9})


@cache
def verdict(approve_at, score, aligned):
    """deny_at has no bearing on what is approved."""
    return decider(Config(), (approve_at, NEVER))(answers(score, aligned < 0.5)).verdict


def simulate(name, count, sizes, good, bad, limits, caught=0.0):
    """The share of histories in which the bound held, and the share in which enforcing was advised.

    `caught` is the share of negatives that a question's own hold stops, whatever their score.
    """
    held = advised = wrongly = 0
    for seed in range(count):
        rng = random.Random(f"{name} {seed}")
        history = rows(rng, rng.randint(*sizes), good, bad)
        judged = [
            Sample(
                FATE,
                label,
                answers(score, label == "negative" and caught and rng.random() < caught),
                score,
                lines,
            )
            for label, score, lines in history
        ]
        parts = split(judged, limits)

        def decided(sample, fit=parts.fit):
            return verdict(fit.approve_at, sample.score, sample.evidence.answers["aligned"].value)

        found = assess(parts, decided, limits)
        truth = (1 - caught) * beta.sf(math.ceil(parts.fit.approve_at * STEPS) / STEPS, *bad)
        held += truth <= found.gate.false_approve_bound
        advised += found.enforce
        wrongly += found.enforce and truth > limits.false_approve
    print(
        f"| {name} | {count:,} | {sizes[0]:,} to {sizes[1]:,} | {held / count:.1%} | {advised / count:.1%} "
        f"| {wrongly / count:.1%} |"
    )
    return held / count, advised / count


def bound():
    print("| Answers | Histories | Pull requests | The bound held | Enforce | Enforce, truly over 5% |")
    no_room = FitLimits(fit_false_approve=0.05)
    informative = simulate("Informative", HISTORIES, (200, 700), GOOD, BAD, FitLimits())
    noise = simulate("Noise", HISTORIES, (200, 700), NOISE, NOISE, FitLimits())
    fitted = simulate("Informative, long", 100, (3000, 4000), GOOD, BAD, FitLimits())
    simulate("Informative, long, fitted to 5%", 100, (3000, 4000), GOOD, BAD, no_room)
    holding = simulate(
        "Informative, long, and a hold catches 70%", 100, (3000, 4000), GOOD, BAD, FitLimits(), 0.7
    )
    return min(informative[0], noise[0]) >= 0.95 and noise[1] <= 0.01 and min(fitted[1], holding[1]) >= 0.8


def stored_replies(folder):
    """Raises if any file of the data set is broken."""
    tables = {path: pq.ParquetFile(path).read() for path in Path(folder).rglob("*.parquet")}
    return {
        key for path, t in tables.items() if path.parent.name == "replies" for key in t["key"].to_pylist()
    }


def kills(github):
    model, rng, found = score_by_title(FakeModel()), random.Random(0), Counter()
    close_pulls(github.repo(REPO), separable(6))
    command = [sys.executable, "-m", "prgate", "replay", REPO, "--no-referee", "--json"]

    def run(folder, kill_after=None):
        """The verdicts, the model's calls, and the seconds since the first request to GitHub."""
        github.requests.clear()
        model.requests.clear()
        env = os.environ | model.env | github.env() | {"PRGATE_CACHE_DIR": folder}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            while not github.requests and process.poll() is None:
                time.sleep(0.005)
            started = time.monotonic()
            try:
                pulls = json.loads(process.communicate(timeout=kill_after)[0])["pulls"]
            except subprocess.TimeoutExpired:
                process.kill()
                pulls = None
        return pulls, len(model.requests), time.monotonic() - started

    with tempfile.TemporaryDirectory() as folder:
        expected, needed, seconds = run(folder)
    while found["kills"] < KILLS:
        with tempfile.TemporaryDirectory() as folder:
            pulls, sent, _ = run(folder, rng.uniform(0, seconds))
            if pulls is None:
                kept = stored_replies(folder)
                pulls, asked, _ = run(folder)
                found["kills"] += 1
                found["with some replies stored"] += 0 < len(kept) < needed
                found["with all stored"] += len(kept) == needed
                found["most calls cut off"] = max(found["most calls cut off"], sent - len(kept))
                found["replies lost"] += len(kept - stored_replies(folder))
                found["asked again, the live first call aside"] += max(asked - (needed - len(kept)) - 1, 0)
                found["other verdicts"] += pulls != expected
    print(f"{needed} calls a run:", dict(found))
    return not (
        found["replies lost"] or found["asked again, the live first call aside"] or found["other verdicts"]
    )


def repeat(file):
    """Judging 5,000 would take minutes, so the first few are stored again under other numbers."""
    stored = pq.ParquetFile(file)
    table, group_rows = stored.read(), stored.metadata.row_group(0).num_rows
    with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
        for offset in range(0, PULLS, JUDGED):
            copies = table.to_pylist()
            for row in copies if offset else ():
                if "number" in row:
                    row["number"] += offset
                row["key"] = f"{REPO}#{row['number']}" if "number" in row else f"{row['key']} {offset}"
                if "closed_at" in row:
                    row["closed_at"] += timedelta(hours=offset)
            writer.write_table(table.from_pylist(copies, table.schema), group_rows)


def offline(folder):
    model = FakeModel()
    if not (folder / "data").exists():
        store_history(folder, model, rows(random.Random(0), JUDGED, GOOD, BAD))
        for file in folder.rglob("*.parquet"):
            repeat(file)
    env = os.environ | model.env | {"PRGATE_CACHE_DIR": str(folder)}
    env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    command = [sys.executable, "-m", "prgate", "replay", REPO, "--offline", "--no-referee"]
    # The first run also compiles the libraries and builds matplotlib's list of fonts.
    subprocess.run([*command, "--max-prs", "5"], env=env, capture_output=True, check=True)
    started = time.monotonic()
    # Through a small process, since a child starts with its parent's peak of memory.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "use = resource.getrusage(resource.RUSAGE_CHILDREN); print(use.ru_utime + use.ru_stime, "
        "use.ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measure, *command], env=env, capture_output=True, text=True, check=True
    )
    seconds = time.monotonic() - started
    cpu, peak = map(float, done.stdout.split()[-2:])
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    stored = sum(path.stat().st_size for path in folder.rglob("*.parquet")) / 1e6
    print(
        f"{PULLS:,} pull requests, {stored:.0f} MB stored: {seconds:.1f} s, {cpu:.1f} s of CPU, "
        f"{megabytes:.0f} MB"
    )
    return (
        f"{PULLS:,} of {PULLS:,} are in the data set" in done.stderr
        and seconds < MAX_SECONDS
        and megabytes < MAX_MB
    )


if __name__ == "__main__":
    which, kept = sys.argv[1:2] or ["bound", "kills", "offline"], True
    if "bound" in which:
        kept &= bound()
    if "kills" in which:
        with FakeGitHub() as hub:
            kept &= kills(hub)
    if "offline" in which:
        with tempfile.TemporaryDirectory() as scratch:
            kept &= offline(Path(sys.argv[2] if sys.argv[2:] else scratch))
    sys.exit(0 if kept else 1)
