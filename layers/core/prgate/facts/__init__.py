"""Finds the facts of a change: what code can establish about it without a model or the config."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.domain.masked import Masked
from prgate.facts.auth_and_migrations import find_topics
from prgate.facts.checks.commands import find_weakened_commands, find_weakened_scripts
from prgate.facts.checks.configs import changed_configs, find_weakened_configs
from prgate.facts.checks.suppressions import find_suppressions
from prgate.facts.checks.switches import find_lowered_floors, find_new_switches
from prgate.facts.contents import read_contents
from prgate.facts.debug_and_debt import files_that_may_debug, find_debt, find_debugging
from prgate.facts.file_modes import find_entry_facts, find_unseen
from prgate.facts.hidden_unicode import find_hidden_unicode
from prgate.facts.lockfiles.sources import changed_lockfiles, find_lockfile_facts
from prgate.facts.lockfiles.summary import summarise_lockfiles
from prgate.facts.manifests import changed_manifests, find_install_scripts, find_setup_hooks
from prgate.facts.notebooks import summarise_notebooks
from prgate.facts.secrets import find_secrets
from prgate.facts.testcases import files_with_tests, find_test_facts
from prgate.facts.watched_paths import find_watched_paths
from prgate.masking import mask

__all__ = ["find_facts", "find_unseen", "summarise_files", "summarise_lockfiles"]

MAX_PER_FILE = 50  # facts of one kind
_MAX_DETAIL = 300


def find_facts(change: Change) -> tuple[Fact, ...]:
    """Details and sources are masked. Paths are as they are, since the config's globs must match them."""
    tests, lockfiles = files_with_tests(change), changed_lockfiles(change)
    debugging = files_that_may_debug(change)
    manifests, configs = changed_manifests(change), changed_configs(change)
    contents = read_contents(change, both=[*tests, *lockfiles, *manifests, *configs], after=debugging)
    facts = chain(
        find_secrets(change),
        find_hidden_unicode(change),
        find_watched_paths(change),
        find_lockfile_facts(change, lockfiles, contents),
        find_entry_facts(change),
        find_test_facts(tests, contents),
        find_install_scripts(manifests, contents),
        find_setup_hooks(change),
        find_weakened_configs(change, configs, contents),
        find_weakened_commands(change),
        find_new_switches(change),
        find_lowered_floors(change),
        find_weakened_scripts(manifests, contents),
        find_suppressions(change),
        find_topics(change),
        find_debugging(change, debugging, contents),
        find_debt(change),
    )
    return tuple(map(_masked, _capped(facts)))


def summarise_files(change: Change) -> dict[str, Masked]:
    """What a model reads in place of the diff of each lockfile and notebook, by path."""
    summaries = summarise_lockfiles(change) | summarise_notebooks(change)
    return {path: Masked(text) for path, text in summaries.items()}


def _capped(facts: Iterable[Fact]) -> Iterator[Fact]:
    """Keeps `MAX_PER_FILE` facts of a kind, and every package source, since the config may allow some."""
    counts: Counter[tuple[str, str]] = Counter()
    first_left_out = []
    for fact in facts:
        counts[fact.kind, fact.path] += fact.source is None
        if fact.source or counts[fact.kind, fact.path] <= MAX_PER_FILE:
            yield fact
        elif counts[fact.kind, fact.path] == MAX_PER_FILE + 1:
            first_left_out.append(fact)
    for fact in first_left_out:
        yield fact.model_copy(update={"detail": f"and {counts[fact.kind, fact.path] - MAX_PER_FILE} more"})


def _masked(fact: Fact) -> Fact:
    # Mask before truncating: half of a token would no longer be recognised.
    detail, source = mask(fact.detail)[:_MAX_DETAIL], fact.source and mask(fact.source)
    if (detail, source) == (fact.detail, fact.source):
        return fact
    return fact.model_copy(update={"detail": detail, "source": source})
