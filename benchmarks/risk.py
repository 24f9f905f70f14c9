"""Approvals on proof and low risk in real repositories: python -m benchmarks.risk [OWNER/NAME ...]

Runs `prgate replay --labels fixed --no-model` on each clone under PRGATE_TEST_CLONES: with the config that
`prgate init` writes, and again with the dependency-patch proof too. Every figure is of the newer pull
requests, which the fit never saw. Judgments are kept in the cache folder, so a second run is quick.
Exits 1 if the goal is missed: 40% approved, and half with dependency patches, with at most 2% wrong.
"""

import gc
import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from prgate.domain.approval import ApproveConfig
from prgate.domain.config import Config
from prgate.git import Clone
from prgate.models import Models, RunBudget
from prgate.replay.dataset import data_folder
from prgate.replay.dataset.store import DataSet
from prgate.replay.history.from_clone import CloneHistory
from prgate.replay.parallel import Workers
from prgate.replay.replay import Replay, ReplaySettings
from prgate.replay.report.risk_build import build_risk_report

PULLS = 1000
# Chosen by kind before any of their results was seen. Nothing was tuned on them.
HELD_OUT = {
    "wagtail/wagtail": "c2ae43b926",
    "netbox-community/netbox": "43fe81f9e",
    "polarsource/polar": "c6c3645e63",
    "outline/outline": "d77dcdf853",
    "rubygems/rubygems.org": "3c8ea0d4c",
    "sharkdp/fd": "ee20f42",
    "spf13/cobra": "adbc881",
    "pypa/packaging": "053c8846",
    "markedjs/marked": "681373cc",
}
# The labels, the features and the fit's constants were chosen on these. They run only when they are named.
DEVELOPMENT = {
    "healthchecks/healthchecks": "29b5ec25",
    "sissbruecker/linkding": "65813a7",
    "mealie-recipes/mealie": "b5643a939",
    "lobsters/lobsters": "57268d76",
    "miniflux/v2": "106cdd09",
    "navidrome/navidrome": "295886cb9",
    "usememos/memos": "76a762924",
    "louislam/uptime-kuma": "6398a9581",
    "honojs/hono": "28a9c128",
    "pallets/click": "2c8cd3ac",
}
PROOFS = ("docs", "formatting", "translations")
MAX_FIXED = 0.02


def judge(name, tip):
    history = CloneHistory(Clone(Path(os.environ["PRGATE_TEST_CLONES"]) / name), tip)
    settings = ReplaySettings("fixed", most=PULLS, no_model=True)
    with DataSet(data_folder()) as data:
        replay = Replay(name, history, data, settings, Workers(lambda _: None), RunBudget(0))
        return replay.run(Config(), Models(), None)


def reports(run):
    """With the three proofs of `prgate init`, and with dependency patches too."""
    for proofs in (PROOFS, (*PROOFS, "dependency-patch")):
        config = Config(approve=ApproveConfig(proofs=proofs))
        yield build_risk_report([replace(run, config=config)], MAX_FIXED)


def counts(plain, patches):
    within = [point for point in plain.thresholds if point.wrong <= MAX_FIXED * point.approved]
    methods = {
        "all": plain.answer.everything,
        "proof": plain.answer.by_proof,
        "gate": plain.answer.gate,
        "patches": patches.answer.gate,
        "baseline": plain.answer.size_baseline,
        # Two ceilings: the best limit, picked with the newer labels in view, and no limit at all.
        "hindsight": within[-1] if within else None,
        "unlimited": plain.thresholds[-1] if plain.thresholds else None,
    }
    found = Counter()
    for name, method in methods.items():
        found.update({name: method.approved, f"{name} wrong": method.wrong} if method else {})
    return found


def row(name, found, *more):
    def cell(method):
        wrong = found[f"{method} wrong"]
        return f"{found[method] / found['all']:.0%}, {wrong} wrong ({wrong / max(found[method], 1):.1%})"

    cells = [
        f"{found['all']:,}",
        f"{found['all wrong'] / found['all']:.1%}",
        f"{found['proof'] / found['all']:.0%}",
    ]
    cells += map(cell, ("gate", "patches", "baseline", "hindsight", "unlimited"))
    print("|", " | ".join([name, *cells, *more]), "|", flush=True)


def main(names):
    print(
        "| Repository | Tested | Went wrong | Proven | Approved | With patches | Baseline | In hindsight "
        "| With no limit | AUC | CPU |"
    )
    total = Counter()
    for name in names or HELD_OUT:
        started = sum(os.times()[:4])
        plain, patches = reports(judge(name, (HELD_OUT | DEVELOPMENT).get(name)))
        aucs = f"{plain.answer.auc or 0:.2f} / {plain.answer.baseline_auc or 0:.2f}"
        row(name, found := counts(plain, patches), aucs, f"{sum(os.times()[:4]) - started:.0f} s")
        total += found
    row("**All**", total, "", "")
    goals = {"gate": 0.4, "patches": 0.5}
    return all(
        total[m] >= share * total["all"] and total[f"{m} wrong"] <= MAX_FIXED * total[m]
        for m, share in goals.items()
    )


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command does
    sys.exit(not main(sys.argv[1:]))
