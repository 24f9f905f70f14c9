"""Removes mentions, links, markup and bot commands from a model's text before it is recorded.

Escaping by a renderer is not enough: bots read a comment's raw text, and programs read the record.
"""

import re

from prgate.masking import mask
from prgate.render.text import clip

MAX_PROSE = 600
MAX_CODE = 1000

_URL = re.compile(
    r"(?:[a-z]{0,12}://|(?<![\w)\]])//(?=[\w-]++\.)|www\.|mailto:|xmpp:)[^\s)>\"'`]*", re.IGNORECASE
)
_LINK = re.compile(r"(?<![\w)\]])!?\[([^\[\]]*)\]\([^()]*[/.:#][^()]*\)")
# Each replacement keeps the text readable, and cannot recreate markup that an earlier one removed.
_MARKUP = [
    (re.compile(r"&(?=#?\w+;)"), "& "),
    (re.compile(r"<(?=[^\s=<])"), "< "),
    (re.compile(r"!\["), "! ["),
    (re.compile(r"\]\("), "] ("),
    (re.compile(r"`{2,}"), "`"),
    (re.compile(r"~{3,}"), "~"),
    (re.compile(r"#(?=[\d\[])"), "# "),
    (re.compile(r"(?i)\b(GH)-(?=\d)"), r"\1 "),
    # A command has one slash, and a path, which is kept, has more.
    (re.compile(r"(?<![\w/.)\]])/(?=[A-Za-z][\w-]*+(?!/))"), "\N{DIVISION SLASH}"),
]
_PROSE = [
    (re.compile(r"@(?=\S)"), "(at)"),
    *_MARKUP,
    (re.compile(r"\]:"), "] :"),
    (re.compile(r"(?<!\w)::"), ": :"),
]
_CODE = [(re.compile(r"@(?=\S)"), "@ "), *_MARKUP]
_STRING = re.compile(r"""('(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")""")
_IN_STRING = re.compile(
    r"(?:(?<![a-z0-9])|(?<=\\[nrt]))(?:@(?=\w)|/(?=[a-z][\w-]*+[\s\\]))"  # a mention or a command
    r"|(?<=/)/|(?<=www)\.|(?<=mailto):|<(?=[a-z/!?])|(?<=\])\(|`|#(?=[\d\[])",
    re.IGNORECASE,
)


def prose(text: str) -> str:
    """One masked line with no mention, link, image, markup, reference or command."""
    line = clip(" ".join(mask(_visible(text)).split()), MAX_PROSE)
    return _replaced(_URL.sub("(link removed)", _LINK.sub(r"\1", line)), _PROSE)


def code(text: str) -> str:
    """The same for Python, or a printed value. Strings get escapes, so the code still means the same."""
    rows = clip(mask(_visible(text)), MAX_CODE).split("\n")
    return "\n".join("".join(map(_code_part, enumerate(_STRING.split(row)))) for row in rows)


def _code_part(numbered: tuple[int, str]) -> str:
    place, part = numbered
    if place % 2:
        return _IN_STRING.sub(lambda found: f"\\x{ord(found[0]):02x}", part)
    inert = _replaced(_URL.sub("(link removed)", part), _CODE)
    return inert if place else re.sub(r"^(\s*)(?:/|::)", "\\1\N{DIVISION SLASH}", inert)


def _visible(text: str) -> str:
    """Drops control and invisible characters, which could hide a secret from masking or reorder text."""
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "" for c in text)


def _replaced(text: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text
