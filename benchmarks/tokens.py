"""The tokens that all our questions take for real commits of about 400 changed lines.

python -m benchmarks.tokens CLONE...
"""

import re
import statistics
import sys
from contextlib import suppress

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.models.gateway import BYTES_PER_TOKEN, encode
from prgate.models.settings import DEFAULT_MODEL, DEFAULT_PRICE
from prgate.pipeline import requests_for


def main() -> None:
    tokens = []
    for clone in map(Clone, sys.argv[1:]):
        for sha in clone.git("rev-list", "-300", "--no-merges", "--min-parents=1", "HEAD").decode().split():
            with suppress(InputError):  # a clone that lacks an object
                stat = clone.git("diff-tree", "-r", "-M", "--shortstat", sha).decode()
                if not 350 <= sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", stat))) <= 450:
                    continue
                bodies = requests_for(clone.change(f"{sha}~", sha), Config(), DEFAULT_MODEL)
                tokens.append(sum(len(encode(body)) for body in bodies) // BYTES_PER_TOKEN)
    cents = DEFAULT_PRICE / 1e4
    for name, count in (("median", statistics.median(tokens)), ("most", max(tokens))):
        print(f"{name:7}{count:7,.0f} tokens  {count * cents:.3f} cents")
    print(
        f"{sum(count * cents < 0.1 for count in tokens)} of {len(tokens)} commits are under a tenth of a cent"
    )


if __name__ == "__main__":
    main()
