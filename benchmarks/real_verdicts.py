"""`prgate judge` on ten small real commits, with a real chat model in llama.cpp on loopback.

    make verdict-check CLONE=path/to/a/clone

A tiny model's answers mean nothing, so this tests the protocol and not the judgment. It fails unless
every commit gets a valid answer to every question.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.real_chat import llama
from prgate.git import Clone

COMMITS = 10
MAX_LINES = 4
WINDOW = 8192
# A slot for each of a verdict's two calls, so that each keeps its questions cached.
OPTIONS = f"--ctx-size {2 * WINDOW} --parallel 2 --temp 0"


def small_commits(clone: Clone) -> Iterator[str]:
    for sha in clone.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").decode().split():
        stat = clone.git("diff-tree", "-r", "--shortstat", sha).decode()
        if 0 < sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", stat))) <= MAX_LINES:
            yield sha


def main(server: str, model: str, repository: str) -> int:
    valid = 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        llama(server, model, Path(scratch, "log"), OPTIONS.split()) as (url, key),
    ):
        env = {
            "PATH": os.environ["PATH"],
            "PRGATE_CACHE_DIR": scratch,
            "PRGATE_PROVIDER": "openai",
            "PRGATE_MODEL_URL": url,
            "PRGATE_MODEL_KEY": key,
            "PRGATE_MODEL": "tiny",
            "PRGATE_MODEL_WINDOW": str(WINDOW),
            "PRGATE_MODEL_PRICE": "0",
            "PRGATE_MODEL_TIMEOUT": "1800",
        }
        for sha in islice(small_commits(Clone(repository)), COMMITS):
            command = [sys.executable, "-m", "prgate", "judge", repository, "--no-referee", "--json"]
            command += ["--base", f"{sha}~", "--head", sha]
            record = json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)
            stage = record["stages"]["questions"]
            valid += stage["status"] == "ok"
            print(
                sha[:8],
                record["verdict"],
                len(record["answers"]),
                "answers",
                stage["cause"] or "",
                flush=True,
            )
    print(f"{valid} of {COMMITS} commits got a valid answer to every question")
    return valid < COMMITS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
