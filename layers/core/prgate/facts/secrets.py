"""Facts about credentials on added lines. They come from the same scan that masks them."""

import re
from collections import Counter
from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.languages import is_prose, is_test_path
from prgate.masking import changed_secrets
from prgate.masking.spans import SecretSpan

_FOR_DEVELOPMENT = re.compile(
    r"(?:^|[/._-])(?:examples?|samples?|templates?|dist|dev|development|local|test|testing|ci|compose)(?:[/._-]|\Z)",
    re.I,
)
_LOCAL = r"(?:localhost|127\.0\.0\.1|db|database|postgres|mysql|redis)(?![\w.-])"
_LOCAL_HOST = re.compile(rf"@(?:tcp\()?{_LOCAL}")
_LOCAL_SETTING = re.compile(rf"(?:\bhost=|\bserver=|://){_LOCAL}", re.I)
_MAX_MOVED_KEY_BYTES = 100_000


def find_secrets(change: Change) -> Iterator[Fact]:
    added = [found for found in changed_secrets(change, "+") if _is_live(found[0], found[2], found[3])]
    if not added:
        return
    removed = [(text[span.start : span.end], span.kind) for _, _, text, span in changed_secrets(change, "-")]
    old_values = Counter(value for value, _ in removed)
    # A private key can be wrapped at another width, so its lines are looked for in the whole of the old ones.
    old_keys = "".join(value for value, kind in removed if kind == "private-key")[:_MAX_MOVED_KEY_BYTES]
    reported: set[tuple[str, int, str]] = set()
    for index, (path, line, text, span) in enumerate(added):
        value, is_key = text[span.start : span.end], span.kind == "private-key"
        old_values[value] -= 1  # each removed copy accounts for one added copy
        if old_values[value] >= 0 or (is_key and index < _MAX_MOVED_KEY_BYTES // 64 and value in old_keys):
            continue
        # Report a private key once, not once for each of its lines.
        if reported.isdisjoint({(path, line, span.kind), (path, line - is_key, span.kind)}):
            yield Fact(kind="secret", path=path, line=line, detail=span.kind)
        reported.add((path, line, span.kind))


def _is_live(path: str, line: str, span: SecretSpan) -> bool:
    if span.live != "likely":
        return span.live == "yes"
    if span.kind == "secret":  # tests and API docs are full of made-up random values
        return not (is_test_path(path) or is_prose(path) or path.endswith(".mdx"))
    for_development = is_test_path(path) or is_prose(path) or _FOR_DEVELOPMENT.search(path)
    in_settings = span.kind == "password" and _LOCAL_SETTING.search(
        line, max(span.start - 300, 0), span.end + 300
    )
    return not (for_development or in_settings or _LOCAL_HOST.match(line, span.end))
