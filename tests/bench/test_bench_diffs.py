import ast
from itertools import product

import pytest

from prgate.bench.diffs import tally
from prgate.bench.mutations import mutations, rewrites

SOURCE = """\
def walk(items, stop=None):
\ttotal = 0  # é
\tseen = list(items)
\twhile seen:
\t\titem = seen.pop()
\t\tif item is not None and item != stop:
\t\t\ttotal += item if item > 0 else -1
\tif total < 0 or stop == 2:
\t\treturn min(total, 1)
\tif total == 0: return "é", None
\telif total not in (1, 2):
\t\treturn total * 2
\telse:
\t\treturn 0
""".encode()


def behaviour(source):
    names = {}
    exec(source, names)
    return [names["walk"](items, stop) for items in product((None, -1, 0, 2, 3), repeat=2) for stop in (0, 2)]


def test_every_kind_of_rewrite_keeps_the_behaviour():
    edits = rewrites(SOURCE, ast.parse(SOURCE).body[0])
    assert len({edit.kind for edit in edits}) == 7
    for edit in edits:
        assert ast.dump(ast.parse(edit.source)) != ast.dump(ast.parse(SOURCE))
        assert behaviour(edit.source) == behaviour(SOURCE), edit.source.decode()


def test_a_function_that_looks_at_its_own_names_is_not_rewritten():
    source = b"def f():\n    x = 1\n    return locals()\n"
    assert rewrites(source, ast.parse(source).body[0]) == []


def test_a_mutation_changes_one_line():
    edits = mutations(SOURCE, ast.parse(SOURCE).body[0])
    assert len(edits) > 20
    for edit in edits:
        ast.parse(edit.source)
        assert sum(a != b for a, b in zip(edit.source.splitlines(), SOURCE.splitlines(), strict=True)) == 1


def test_abstentions_count_against_recall():
    outcomes = [(True, "differs")] * 2 + [(True, "abstains"), (True, "same"), (False, "differs")]
    found = tally([*outcomes, *[(False, "same")] * 2, (False, "abstains")])
    assert (found.tp, found.fp, found.tn, found.fn, found.abstentions) == (2, 1, 2, 1, 2)
    assert (found.decided, found.precision, found.recall, found.f1) == (0.75, 2 / 3, 0.5, 4 / 7)


@pytest.mark.slow
def test_the_referee_and_a_chat_model_each_get_a_row(repo, prgate, sandbox, chat):
    repo.commit({"prices.py": "def double(price: int):\n    return price * 2\n"})
    chat.reply = lambda request: {"reason": "", "answer": "different"}

    done = prgate("bench", "referee", repo.path, "--limit", 2, env=chat.env)

    rows = {line.split()[0]: line.split()[1:6] for line in done.out.splitlines()[3:5]}
    assert rows == {"referee": ["1", "0", "1", "0", "0"], "chat-1": ["1", "1", "0", "0", "0"]}
    assert all(prompt.count("def double") == 2 for prompt in chat.prompts)
