"""Escapes a pull request's text, so that it cannot act as Markdown or as terminal control codes."""

import re

# Words made of these mean nothing to GitHub: no markup, mention, link, reference or emoji.
_HARMLESS = re.compile(
    r"""[("']?(?!www\.|GH-)(?:[^\W_]+(?:[-.,'][^\W_]+)*%?)[)"']?[.,;:?!]?""", re.IGNORECASE
)
_QUOTED = re.compile(r"(`[^`]{1,200}`[.,;:]?)(?!\S)|\S+")


def printable(text: str) -> str:
    """One line, with each control, line break and invisible character as its escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def code(text: str, most: int = 200) -> str:
    text = printable(clip(text, most)) or " "
    fence = "`" * (_longest_fence(text) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def prose(text: str, most: int = 600) -> str:
    """Escapes text for use inside a Markdown line: any word that could be markup becomes a code span."""

    def word(match: re.Match[str]) -> str:
        if match[1] or _HARMLESS.fullmatch(match[0]):
            return match[0]
        bare = match[0].rstrip(".,;:") or match[0]
        return code(bare, len(bare)) + match[0][len(bare) :]

    return _QUOTED.sub(word, printable(clip(text, most)))


def block(lines: list[str], language: str = "text") -> str:
    body = "\n".join(map(printable, lines))
    fence = "`" * max(3, _longest_fence(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
