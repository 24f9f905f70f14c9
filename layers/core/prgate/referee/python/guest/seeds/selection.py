"""Picks, from their text alone, the tests that are most likely to reach the targets."""

import collections
import itertools
import math

from ..execute.programs import WORD
from ..generate.dictionary import focus_words, topics, words_for
from ..plan.definitions import SourceTree
from ..protocol import PlannedTarget
from .suite import Suite, TestFunction

MAX_TESTS = 40  # for each target
MAX_FILES = 6
MAX_FILES_READ = 12


def choose_tests(suite: Suite, targets: list[PlannedTarget], known: str | None) -> list[TestFunction]:
    """`known` is the folder of the other version, whose tests have been run already."""
    ranked = []
    for target in targets:
        tests, wanted = suite.naming(words_for(target)), topics(target)
        # What lies deep inside is tested through other names. In an application, such tests need a database.
        if len(tests) < MAX_TESTS and not suite.version.is_application:
            tests = list(dict.fromkeys([*tests, *_sharing_topics(suite, wanted)]))
        if known:
            other = SourceTree(suite.sources.folder.rpartition("/")[0] + "/" + known, [])
            tests = [test for test in tests if test.text not in other.text(test.path) + "\n"]
        ranked.append(_most_relevant(tests[:2000], target, wanted))
    tests = list(dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*ranked)))))
    paths = list(dict.fromkeys(test.path for test in tests))[:MAX_FILES]
    return [test for test in tests if test.path in paths][: MAX_TESTS * min(len(targets), 3)]


def _sharing_topics(suite: Suite, wanted: dict[str, float]) -> list[TestFunction]:
    def worth(path: str) -> float:
        text = suite.sources.text(path).lower()
        return sum(weight * ((topic in text) + 3 * (topic in path)) for topic, weight in wanted.items())

    paths = sorted(suite.paths[:1000], key=worth, reverse=True)[:MAX_FILES_READ]
    return [test for path in paths for test in suite.tests_in(path)]


def _most_relevant(
    tests: list[TestFunction], target: PlannedTarget, wanted: dict[str, float]
) -> list[TestFunction]:
    """Short tests that share rare words with the target. A word counts for less each time it is taken."""
    weights = dict.fromkeys(focus_words(target, everywhere=True), 1.0) | dict.fromkeys(
        focus_words(target), 2.0
    )
    weights = {word.lower(): weight for word, weight in weights.items()}
    names = {word.lower(): 3.0 for word in words_for(target)}
    whole_words, weights = {*weights, *names}, wanted | weights | names

    def words_of(test: TestFunction) -> list[str]:
        text = f"{test.path} {test.group[:80]} {test.text}".lower()
        return sorted(whole_words.intersection(WORD.findall(text)) | {one for one in wanted if one in text})

    shared = {test: words_of(test) for test in tests}
    for word, count in collections.Counter(itertools.chain(*shared.values())).items():
        weights[word] *= math.log(1 + len(tests) / count)

    def worth(test: TestFunction) -> float:
        own_classes = 2 if " class " in test.text else 1  # smaller than those that tests share
        return sum([weights[word] for word in shared[test]]) * own_classes / (1 + len(test.text) / 1000)

    left = sorted(tests, key=worth, reverse=True)[: MAX_TESTS * 4]
    chosen: list[TestFunction] = []
    while left and len(chosen) < MAX_TESTS:
        chosen.append(max(left, key=worth))
        left.remove(chosen[-1])
        for word in shared[chosen[-1]]:
            weights[word] *= 0.95 if word in names else 0.75
    return chosen
