"""Finds all in a translated string that a program interprets: placeholders, markup and links."""

import html
import re
from collections import Counter

from prgate.proofs.links import hosts_in

_PRINTF = re.compile(
    r"%(?:[A-Za-z_]\w{2,}+%|#@\w++@)"  # Symfony's names, and Apple's plurals
    r"|%(?:\([^()]{1,80}\)|<\w+>|\d+\$|\[\d+\])?(?:[-+#0]|,(?=[.\dd]))*+(?:\d++|\*)?(?:\.\d++)?(?:ll?|[hz])?[A-Za-z@]"
    r"|%\d++|%%|%(?=[({])"
)
_TAG = re.compile(r"<[^<>]*+>")
_OTHERS = re.compile(
    r"\b[a-z][a-z+]{1,15}://[^\s<>\"')]*[^\s<>\"').,。]|\b(?:javascript|data|mailto|tel):\S|\]\([^)]*+\)?|\]\["
    r"|\$t\([^)]*+\)?|\$\w++\$?|\$(?=\{)|#(?=\{)|@[.:]\S*+|(?<![\w:]):[A-Za-z_]\w*+|__\w+?__"
    r"|\[(?:/?[a-z]++(?:=[^\]]*+)?|[A-Z_]++|[\d,*]++)(?=\])|!\[|\b_[A-Z_]{3,}+\b|#\w++#|(?<!\w)@\w++|`[^`\n]++`"
    r"|(?<!\S)/\w[\w/-]*/[\w/-]*+|\b(?:[Hh]{1,2}:mm|yyyy)\b"
    # These leave the attribute or the script into which a template writes the string.
    r"""|["']\s*+\w++=|["']\)++;|["'] ?\+"""
    r"|[<>`|@]|\*\*|'(?=\{)|\\(?![n't\" ])|\A[?/]\S*+|\A(?:https?:|www\.)\S++"
    r"|[\x00-\x08\x0b-\x1f\u202d\u202e]"
)
_CODE = re.compile(r"<code>([^<]*+)")
# The numbers of phones, accounts and hosts.
_LONG_NUMBER = re.compile(r"\d(?:[ .-]?\d){7,}+")
# Mail addresses, phone links and links with no scheme. Mail programs and phones turn these into links.
_ADDRESS = re.compile(
    r"\btel:[+\d][\d-]*+|(?<![\w.+-])(?:[\w.+-]++@)?[\w-]{2,}+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:[/?][\w./?=&%#~-]*\w)?",
    re.ASCII,
)
_CHOICE = re.compile(r"\s*+(\w++)\s*+,\s*+(plural|selectordinal|select)\s*+,(.*)", re.S)


def markers(text: str) -> object:
    """Equal for two strings only if they have the same placeholders, markup and links."""
    text = html.unescape(text) if "&" in text else text
    printf = _PRINTF.findall(text)
    # Placeholders without a name or a number are filled in order, so their order counts.
    in_order = [found for found in printf if not re.match(r"%(?:[(<%[#]|\w+%|\d+\$|\d+\Z|\Z)", found)]
    stray_percent = bool(printf) and "%" in _PRINTF.sub("", text)
    tags = [re.sub(r"\s*/?>\Z", ">", tag) for tag in _TAG.findall(text)]
    others = _OTHERS.findall(_TAG.sub(" ", text))
    counted = [*printf, *tags, *others, *_ADDRESS.findall(text), *_CODE.findall(text)]
    counted += (re.sub(r"\D", "", number) for number in _LONG_NUMBER.findall(text))
    # A language can have more plural forms than its original, and each repeats the markers.
    bag = set(counted) if ", plural," in text or ",plural," in text else Counter(counted)
    return (
        in_order,
        stray_percent,
        bag,
        _is_nested(tags),
        _braces(text),
        hosts_in(text) if "." in text else set(),
    )


def _is_nested(tags: list[str]) -> bool:
    """Whether each closing tag closes a tag that is open."""
    open_tags: Counter[str] = Counter()
    for tag in tags:
        name = re.findall(r"</?([^\s>]*)", tag)[0]
        open_tags[name] += -1 if tag.startswith("</") else 1
        if open_tags[name] < 0:
            return False
    return True


def _braces(text: str) -> set[str]:
    """What stands in braces. In an ICU plural or select, the branches are text again."""
    found: set[str] = set()
    for number, (before, inside) in enumerate(_groups(text)):
        if choice := _CHOICE.fullmatch(inside):
            name, kind, branches = choice[1], choice[2], _groups(choice[3])
            labels = {label.strip() for label, _ in branches}
            if kind != "select":
                labels = {label for label in labels if not re.fullmatch(r"zero|one|two|few|many|=\d+", label)}
            found.add(f"{name}, {kind}, {sorted(labels)}, {any('#' in branch for _, branch in branches)}")
            for label, branch in branches:
                inner = _braces(branch)
                # `other` serves most values, so it is not enough that another branch has a placeholder.
                found |= inner | {f"other: {part}" for part in inner if label.strip() == "other"}
        else:
            found.add(re.sub(r"\A\{ *+(.*?) *\}\Z", r"{\1}", inside) or f"unnamed {number}")
        if before.endswith("\\"):
            found.add("escaped")
    return found


def _groups(text: str) -> list[tuple[str, str]]:
    """Each outermost pair of braces: the text before it, and the text inside."""
    groups, depth, start, opened = [], 0, 0, 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            break
        if (brace[0], depth) == ("{", 1):
            opened = brace.start()
        elif depth == 0:
            groups.append((text[start:opened], text[opened + 1 : brace.start()]))
            start = brace.end()
    return [*groups, ("unbalanced", "{" + text[start:])] if depth else groups
