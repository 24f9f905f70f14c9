"""How often each hold and each fact fires on ordinary work: python -m benchmarks.holds OWNER/NAME ...

Judges the last commits of each default branch against their first parent, with the default config, no model
and no referee. The clones are under PRGATE_TEST_CLONES, as OWNER/NAME.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.facts import FactKind
from prgate.domain.record import Record
from prgate.git import Clone
from prgate.models import Gateway, Models
from prgate.pipeline import judge

ANY = "any"


def judged(clone: Clone, count: int) -> Iterator[Record]:
    for row in (
        clone.git("rev-list", "--first-parent", "--parents", f"-{count}", "HEAD").decode().splitlines()
    ):
        head, *parents = row.split()
        try:
            if parents:
                yield judge(clone.change(parents[0], head), Gateway(Models()), config=Config())
        except InputError as error:
            print(f"left out {head[:8]}: {error}", file=sys.stderr)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--hits", action="store_true", help="print each fact on stderr, to be read")
    options = parser.parse_args()
    if not os.environ.get("PRGATE_TEST_CLONES"):
        parser.error("PRGATE_TEST_CLONES does not name a folder of clones")

    commits: Counter[str] = Counter()
    facts: Counter[str] = Counter()
    holds: dict[str, Counter[str]] = {name: Counter() for name in options.repositories}
    for name in options.repositories:
        for record in judged(Clone(Path(os.environ["PRGATE_TEST_CLONES"], name)), options.commits):
            held = {reason.rule for reason in record.reasons if reason.effect != "note"} - {"no_model"}
            holds[name].update(held | {ANY} if held else ())
            facts.update({fact.kind for fact in record.facts})
            commits[name] += 1
            for fact in record.facts if options.hits else ():
                where = f"{name} {record.subject.head_sha[:8]} {fact.path}:{fact.line or ''}"
                print(ascii(f"{fact.kind} {where} {fact.detail}")[1:-1], file=sys.stderr)
        print(f"{name}: {commits[name]} commits, {dict(holds[name])}", file=sys.stderr)

    total, count = sum(holds.values(), Counter()), commits.total()
    rules = [rule for rule, _ in total.most_common()]
    print_row("Repository", "Commits", *(rule if rule == ANY else f"`{rule}`" for rule in rules))
    print_row("---", *["---:"] * (len(rules) + 1))
    for name in options.repositories:
        print_row(name, commits[name], *(holds[name][rule] for rule in rules))
    print_row("All", f"{count:,}", *(f"{total[rule]} ({total[rule] / count:.1%})" for rule in rules))
    print("\nCommits with each fact:", ", ".join(f"`{kind}` {facts[kind]}" for kind in get_args(FactKind)))


if __name__ == "__main__":
    main()
