from dataclasses import replace

import pytest

from prgate.domain.errors import GitHubError
from prgate.reviewer.sources import MAX_SEARCHED_FILES
from tests.fakes.credentials import armoured, github_token, key_lines
from tests.fakes.snapshot import Snapshot, change_of

FILLER = "".join(f"        step_{n} = {n}\n" for n in range(8))
SHOP = {
    "shop/cart.py": "from shop.tax import gross as with_tax\n\n\nclass Cart:\n    def __init__(self):\n"
    "        self.discount = 0.25\n\n    def total(self, net):\n        early = 'first line'\n"
    + FILLER
    + "        return net\n",
    "shop/tax.py": "def gross(net):\n    return net * 1.2\n\n\ndef unrelated():\n    return 'elsewhere'\n",
    "shop/views.py": "def checkout(cart):\n    return cart.total(5)\n",
    "vendor/weights.py": "def gross(crate):\n    return crate.kilos\n\n\nnet = 'a namesake'\n",
}
EDIT = {"shop/cart.py": SHOP["shop/cart.py"].replace("return net", "return with_tax(net) * self.discount")}


@pytest.fixture
def context_of(reviewed, chat):
    def run(change, **settings):
        reviewed(change, **settings)
        return chat.prompts[-1].partition("CHANGE\n")[0]

    return run


def test_it_holds_the_enclosing_function_the_definitions_used_and_the_callers(context_of):
    context = context_of(change_of(SHOP, EDIT))
    for line in (
        "class Cart:",
        "'first line'",
        "self.discount = 0.25",
        "net * 1.2",
        "cart.total(5)",
        "as with_tax",
    ):
        assert line in context
    assert "elsewhere" not in context
    assert "a namesake" not in context
    assert context.index("shop/tax.py") < context.index("vendor/weights.py")


def test_it_can_be_switched_off(context_of):
    change = change_of(SHOP, EDIT)
    assert context_of(change, context=False) == ""
    assert change.head.batches == []


def test_a_caller_of_a_removed_function_is_shown(context_of):
    files = {
        "a.py": "def gone():\n    return 1\n",
        "b.py": "import a\n\n# gone()\n\n\n\n\nstale = a.gone()\n",
    }
    context = context_of(change_of(files, {"a.py": None}))
    assert "stale = a.gone()" in context
    assert "# gone()" not in context


@pytest.mark.parametrize(
    ("suffix", "definition", "user"),
    [
        (
            "js",
            "export const rate = (n) => n * 77;",
            "import {rate} from './lib';\nfunction f() { return X; }",
        ),
        ("ts", "export function rate(n: number) { 77 }", "import {rate} from './lib';\nconst f = () => X;"),
        ("tsx", "export class Tax { rate() { 77 } }", "function F(p: Tax) { return <b>{p.X}</b>; }"),
        ("go", "package p\nfunc rate(n int) int { return 77 }", "package p\nfunc f() int { return X }"),
        ("java", "class Lib { int rate(int n) { return 77; } }", "class A { int f(Lib l) { return l.X; } }"),
        ("rb", "module Lib\n  def self.rate(n)\n    77\n  end\nend", "def f\n  Lib.X\nend"),
        ("rs", "impl Tax { pub fn rate(n: u8) -> u8 { 77 } }", "fn f() -> u8 { Tax::X }"),
    ],
)
def test_definitions_are_found_in_each_language(context_of, suffix, definition, user):
    # Too long to come in as related code.
    padded = definition.replace("77", "77" + "\n" * 70)
    before = {f"lib.{suffix}": padded, f"app.{suffix}": user.replace("X", "old(1)")}
    assert "77" in context_of(change_of(before, {f"app.{suffix}": user.replace("X", "rate(1)")}))


@pytest.mark.parametrize("tokens", [100, 500, 4000])
def test_it_keeps_to_its_budget(context_of, tokens):
    names = [f"helper_{n}" for n in range(100)]
    library = "".join(f"def {name}():\n" + "    ünï = 'çödé'\n" * 20 for name in names)
    change = change_of(
        {"lib.py": library}, {"app.py": "import lib\n" + "".join(f"lib.{n}()\n" for n in names)}
    )
    size = len(context_of(change, context_tokens=tokens).removeprefix("CONTEXT\n\n").strip().encode())
    assert tokens * 1.5 < size <= tokens * 3


def test_an_excluded_file_is_never_even_read(reviewed, chat):
    change = change_of(SHOP, EDIT)
    reviewed(change, exclude=("tax.py", "shop/views.py"), env={"PRGATE_EMBEDDING_MODEL": "embed-1"})
    read = {path for batch in change.head.batches + change.base.batches for path in batch}
    assert read == {"shop/cart.py", "vendor/weights.py"}
    assert "1.2" not in chat.prompts[0] + "".join(chat.embedded)


def test_secrets_are_masked_even_where_only_part_of_a_key_is_shown(reviewed, chat):
    key = "\n".join(armoured(key_lines()))
    secrets = f'KEY = """\n{key}\n"""\n\n\ndef sign_with_key():\n    return "{github_token()}"\n'
    change = change_of({"secrets.py": secrets}, {"app.py": "import secrets\nsign(secrets.KEY)\n"})
    reviewed(change, env={"PRGATE_EMBEDDING_MODEL": "embed-1"})
    for sent in (chat.prompts[0], "".join(chat.embedded)):
        assert "[masked github-token]" in sent
        assert not any(secret in sent for secret in (github_token(), *key_lines()))
    assert 'KEY = """' in chat.prompts[0]


def test_related_code_is_found_by_its_words_and_reordered_by_embeddings(context_of, chat):
    files = {f"m{n}.py": f"def retry_upload_{n}(bucket):\n    return {'other, ' * n}\n" for n in range(5)}
    files["paint.py"] = "def paint(wall):\n    return wall\n"
    change = change_of(files, {"new.py": "uploads = retryUpload(bucket)\n"})

    def shown(**settings):
        context = context_of(change, **settings)
        return {path for path in files if path in context}

    assert shown() == {"m0.py", "m1.py", "m2.py"}
    chat.vector = lambda text: [1, 0] if "upload_3" in text or "uploads" in text else [0, 1]
    assert shown(env={"PRGATE_EMBEDDING_MODEL": "embed-1"}) == {"m0.py", "m1.py", "m3.py"}
    chat.vector = lambda _: None
    assert shown(env={"PRGATE_EMBEDDING_MODEL": "embed-1"}) == {"m0.py", "m1.py", "m2.py"}


def test_in_a_large_repository_it_reads_a_bounded_number_of_files_and_the_imported_first(context_of):
    change = change_of({f"a/m{n}.py": "x = 1\n" for n in range(1000)} | SHOP, EDIT)
    assert "net * 1.2" in context_of(change)
    assert sum(map(len, change.head.batches)) == MAX_SEARCHED_FILES


@pytest.mark.slow
def test_a_file_that_would_take_the_parser_minutes_is_reviewed_all_the_same(reviewed, chat):
    trap = "def f():\n    x\n" + "#\n" * 190_000 + "x\n"
    change = change_of({"trap.py": trap}, {"app.py": "import trap\ntrap.f()\n"})
    assert reviewed(change).review.notes == ()
    assert "def f():" in chat.prompts[0]


def test_a_repository_that_cannot_be_read_costs_the_context_and_not_the_review(reviewed, chat):
    class Unreadable(Snapshot):
        def read(self, paths):
            raise GitHubError("GitHub is down")

    chat.findings = [{"path": "shop/cart.py", "start_line": 18, "end_line": 18, "quote": "with_tax(net)"}]
    chat.findings[0] |= {"problem": "Wrong.", "category": "wrong-value"}
    review = reviewed(replace(change_of(SHOP, EDIT), head=Unreadable(SHOP))).review
    assert review.notes == ("The reviewer went without context: GitHub is down",)
    assert len(review.findings) == 1
