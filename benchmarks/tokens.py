"""The tokens and the cost of all our questions, for real commits: any, and those of about 400 lines.

python -m benchmarks.tokens CLONE...
"""

import re
import statistics
import sys
from contextlib import suppress

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.models import Models
from prgate.models.answers import estimate_cost
from prgate.pipeline.prepare import prepare
from prgate.rubric import questions_in_force, with_reversed
from prgate.rubric.state import Brief

# Nothing is sent, so these need no real key.
BEDROCK = {"PRGATE_PROVIDER": "bedrock", "AWS_REGION": "us-east-1"}
SETTINGS = (
    {"TYPESAFE_API_KEY": "unused"},
    BEDROCK,
    BEDROCK | {"PRGATE_MODEL": "us.amazon.nova-2-lite-v1:0"},
    {"PRGATE_PROVIDER": "anthropic", "PRGATE_MODEL_KEY": "unused"},
    {"PRGATE_PROVIDER": "openai", "PRGATE_MODEL_KEY": "unused"},
)


def main() -> None:
    sets: dict[str, list[Brief]] = {"every tenth commit": [], "about 400 lines": []}
    for clone in map(Clone, sys.argv[1:]):
        shas = clone.git("rev-list", "-300", "--no-merges", "--min-parents=1", "HEAD").decode().split()
        for place, sha in enumerate(shas):
            with suppress(InputError):  # a clone that lacks an object
                stat = clone.git("diff-tree", "-r", "-M", "--shortstat", sha).decode()
                lines = sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", stat)))
                for name, wanted in zip(sets, (place % 10 == 0, 350 <= lines <= 450), strict=True):
                    if wanted:
                        sets[name].append(prepare(clone.change(f"{sha}~", sha), Config()).brief)
    questions = with_reversed(questions_in_force(Config()))
    for name, briefs in sets.items():
        print(f"{name}: {len(briefs)} commits")
        for endpoint in (Models.from_env(env).decision_or_default for env in SETTINGS):
            fitted = (brief.fitted(endpoint.max_state_bytes) for brief in briefs)
            tokens, costs = zip(
                *(estimate_cost(endpoint, each.requests(questions)) for each in fitted), strict=True
            )
            print(
                f"  {endpoint.model:36} median {statistics.median(tokens):6,.0f} tokens, "
                f"{statistics.median(costs) * 100:.3f} cents; "
                f"most {max(tokens):7,} and {max(costs) * 100:.3f}; "
                f"{sum(cost < 0.001 for cost in costs)} under a tenth of a cent"
            )


if __name__ == "__main__":
    main()
