"""The entries of docs/rules.md, which ships in the package so that they can be read offline."""

import re
from functools import cache
from importlib.resources import files


@cache
def rule_entries() -> dict[str, str]:
    """Each rule's and question's entry as Markdown, by its id. A link becomes the name of its page."""
    page = (files(__package__) / "rules.md").read_text("utf-8")
    page = re.sub(r"\[((?:`[^`]*`|[^]`[])+)\]\(#[^)]*\)", r"\1", page)
    page = re.sub(r"\[((?:`[^`]*`|[^]`[])+)\]\(([\w-]+\.md)[^)]*\)", r"\1 (docs/\2)", page)
    found = re.findall(r"^### `(\w+)`\n(.*?)(?=^##+ |\Z)", page, re.MULTILINE | re.DOTALL)
    return {name: text.strip() for name, text in found}


def first_sentence(entry: str) -> str:
    """The start of an entry: its effect, if that is a sentence of its own, and what it is about."""
    sentences = re.split(r"(?<=\.) ", " ".join(entry.partition("\n\n")[0].split()))
    return " ".join(sentences[: 2 if len(sentences[0]) < 40 else 1])
