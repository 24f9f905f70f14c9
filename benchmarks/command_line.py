"""The CPU of `prgate judge` on a small change and of `--help`, beside their baselines.

python -m benchmarks.command_line [PATH/TO/pr-agent]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import PRGATE, median, run
from prgate.pipeline.demo_samples import SAMPLES, SHOP
from tests.fakes.chat import FakeChat
from tests.fakes.model import FakeModel
from tests.fakes.repository import Repository

REVIEW = (
    "review:\n  estimated_effort_to_review_[1-5]: 1\n  relevant_tests: 'Yes'\n  key_issues_to_review: []\n"
)
REVIEW += "  security_concerns: 'No'\n"


def pr_agent_env(program: Path, chat: FakeChat) -> dict[str, str]:
    """Its price list and tokenizer come from its own package, and any other host meets a closed port."""
    (tokenizers,) = program.parent.parent.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    return {
        "CONFIG__MODEL": "gpt-4o",
        "CONFIG__FALLBACK_MODELS": "[]",
        "OPENAI__KEY": chat.key,
        "OPENAI__API_BASE": chat.url,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "TIKTOKEN_CACHE_DIR": str(tokenizers),
        "HTTPS_PROXY": "http://127.0.0.1:9",
        "HTTP_PROXY": "http://127.0.0.1:9",
        "NO_PROXY": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def main(folder: Path) -> None:
    model, chat, repo = FakeModel(), FakeChat(), Repository(folder / "shop")
    chat.reply = lambda request: REVIEW
    repo.propose(SHOP, SAMPLES[0].edits, SAMPLES[0].title)
    (folder / "change.diff").write_text(repo.git("diff", "main", "topic") + "\n")
    rows = {
        "prgate --help": ([PRGATE, "--help"], {}),
        "prgate judge --no-referee": ([PRGATE, "judge", str(repo.path), "--no-referee"], model.env),
        "import httpx and pydantic": (
            [sys.executable, "-c", "import httpx; from pydantic import BaseModel"],
            {},
        ),
    }
    if sys.argv[1:]:
        program = Path(sys.argv[1]).absolute()
        command = [str(program), "--diff-file", str(folder / "change.diff"), "review"]
        rows["PR-Agent's review"] = (command, pr_agent_env(program, chat))
    # In turns, so that a busy moment costs every row alike. The first turn writes the bytecode.
    turns = [{name: run(*row) for name, row in rows.items()} for _ in range(8)][1:]
    costs = {name: median([turn[name] for turn in turns]) for name in rows}
    judge = costs["prgate judge --no-referee"]
    if not judge.out.startswith("approve") or (sys.argv[1:] and len(chat.requests) < 8):
        sys.exit("a command did not do its work")
    for name, cost in costs.items():
        print(
            f"{name:28} CPU {cost.cpu * 1000:5.0f} ms  wall {cost.wall * 1000:5.0f} ms  "
            f"judge / this {judge.cpu / cost.cpu:5.2f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
