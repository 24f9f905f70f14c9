"""Reads translation catalogues. Each reader raises `ValueError` on anything that it does not understand."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

_MAX_DEPTH = 32


class Message(NamedTuple):
    text: str
    originals: tuple[str, ...] = ()  # the text that it translates, where the format keeps that beside it
    fixed: bool = False  # not a translation but a setting or a piece of structure, which must not change


Key = tuple[str, ...]
Entries = Iterator[tuple[Key, Message]]


def read_catalogue(path: str, text: str) -> dict[Key, Message] | None:
    try:
        entries = list(READERS[path.rpartition(".")[2]](text))
    except (ValueError, RecursionError):
        return None
    catalogue = dict(entries)
    return catalogue if len(catalogue) == len(entries) else None  # readers disagree about a repeated key


_QUOTED = r'"(?:[^"\\\n]++|\\[\\"ntr])*+"'
_PO_ENTRY = re.compile(
    r"(?P<comments>(?:[ \t]*+(?:#[^\n]*+)?\n)*+)"
    rf"(?:msgctxt (?P<context>(?:{_QUOTED}\s*+)++))?msgid (?P<id>(?:{_QUOTED}\s*+)++)"
    rf"(?:msgid_plural (?P<plural>(?:{_QUOTED}\s*+)++))?"
    rf"(?P<forms>(?:msgstr(?:\[\d\])? (?:{_QUOTED}[ \t]*+\n)++)++)"
)
_PO_FORM = re.compile(rf"msgstr(\[\d\])? ((?:{_QUOTED}\s*+)++)")
_BETWEEN_PIECES = re.compile(r'"[ \t]*+\n\s*+"')
_PO_SETTINGS = ("content-type", "plural-forms", "language")


def _po(text: str) -> Entries:
    text, at, seen = text + "\n", 0, set()
    while entry := _PO_ENTRY.match(text, at):
        at = entry.end()
        context, original, plural = (_po_string(entry[part] or "") for part in ("context", "id", "plural"))
        if (context, original) in seen:
            raise ValueError("a repeated message")
        seen.add((context, original))
        is_fuzzy = bool(re.search(r"^#,.*\bfuzzy\b", entry["comments"], re.M))
        for index, form in _PO_FORM.findall(entry["forms"]):
            if bool(index) != bool(plural):
                raise ValueError("plural forms without a plural, or the reverse")
            if original or context:
                key = (context, original, plural, index, "fuzzy" * is_fuzzy)
                yield key, Message(_po_string(form), (original, plural) if plural else (original,))
                continue
            # The header. gettext evaluates Plural-Forms as an expression, and it can span lines.
            for field in re.split(r"\n(?=[\w-]+:)", _po_string(form)):
                if (name := field.partition(":")[0].strip().lower()) in _PO_SETTINGS or "plural=" in field:
                    yield ("", name), Message("".join(field.split()).rstrip(";"), fixed=True)
    if not re.fullmatch(r"(?:[ \t]*+(?:#[^\n]*+)?\n)*+", text[at:]):
        raise ValueError("not an entry of a PO file")


def _po_string(pieces: str) -> str:
    # A string cannot hold a line break, so a quote beside one ends or starts a piece.
    text = _BETWEEN_PIECES.sub("", pieces.strip())
    return json.loads(text, strict=False) if text else ""


def _json(text: str) -> Entries:
    return _flattened((), json.loads(text, object_pairs_hook=tuple))


def _flattened(key: Key, value: Any) -> Entries:
    """A table is a tuple of pairs, so that repeated keys are kept."""
    if isinstance(value, tuple | list) and value:
        for name, item in value if isinstance(value, tuple) else ((f"[{n}]", v) for n, v in enumerate(value)):
            yield from _flattened((*key, name), item)
    elif isinstance(value, str):
        yield key, Message(value, fixed=any(part.startswith(("@", "$")) for part in key))
    else:
        yield key, Message(repr(value), fixed=True)


def _yaml(text: str) -> Entries:
    """Built from the parser's events, so that no tag is constructed and no alias is expanded."""
    import yaml

    resolve: Any = yaml.resolver.Resolver().resolve
    stack: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.NodeEvent) and (event.anchor or getattr(event, "tag", None)):
                raise ValueError("an anchor, an alias or a tag")
            if isinstance(event, yaml.ScalarEvent):
                is_text = resolve(yaml.ScalarNode, event.value, event.implicit).endswith(":str")
                is_symbol = event.implicit[0] and event.value.startswith(":")  # in Ruby, another key
                stack[-1].append(event.value if is_text and not is_symbol else {event.value})
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append([])
            elif isinstance(event, yaml.CollectionEndEvent):
                items = stack.pop()
                is_list = isinstance(event, yaml.SequenceEndEvent)
                stack[-1].append(
                    items if is_list else tuple(zip(map(str, items[::2]), items[1::2], strict=True))
                )
            if len(stack) > _MAX_DEPTH:
                raise ValueError("nested too deeply")
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error
    if "<%" in text or len(stack[0]) != 1:
        raise ValueError("a template, or not one document")
    return _flattened((), stack[0][0])


def _properties(text: str) -> Entries:
    for line in re.findall(r"(?m)^[ \t]*+(?:[#!][^\n]*+|((?:[^\\\n]++|\\.|\\\n)++))", text):
        if line:
            key, *value = re.split(r"(?<!\\)(?:\s*[=:]\s*|\s+)", re.sub(r"\\\n[ \t]*", "", line), maxsplit=1)
            yield (key,), Message(_unescaped("".join(value)))


def _unescaped(text: str) -> str:
    return re.sub(r"\\[uU]([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)


def _fluent(text: str) -> Entries:
    for block in re.findall(r"(?m)^[^\s#][^\n]*+(?:\n++[ }][^\n]*+)*+", text):
        if not (entry := re.fullmatch(r"(-?[A-Za-z][\w-]*+) *+=(.*)", block, re.S)):
            raise ValueError("not a Fluent message")
        value, *attributes = re.split(r"\n +\.([\w-]+) *=", entry[2])
        for name, part in [("", value), *zip(attributes[::2], attributes[1::2], strict=True)]:
            yield (entry[1], name), Message(part.strip(), fixed=name in ("style", "href", "src"))


def _tokens(pattern: str, text: str) -> list[str]:
    """The tokens that the pattern's one group matches. It must account for all of the text."""
    if re.sub(pattern, "", text).strip():
        raise ValueError("not a plain list of strings")
    return [token for token in re.findall(pattern, text) if token]


def _apple(text: str) -> Entries:
    tokens = _tokens(r'(?s)/\*.*?(?:\*/|\Z)|//[^\n]*+|("(?:[^"\\]++|\\[^0-7])*+"|[=;])', text)
    for at in range(0, len(tokens), 4):
        key, equals, value, end = tokens[at : at + 4]
        if (equals, end) != ("=", ";"):
            raise ValueError("not a line of a strings file")
        yield (key,), Message(_unescaped(value[1:-1]))


def _php(text: str) -> Entries:
    """A file that only returns nested arrays of plain strings, as Laravel's do."""
    if not (body := re.match(r"\s*<\?php\s", text)) or "?>" in text:
        raise ValueError("not only PHP")
    string = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\$]++|\\["n])*+\""""
    tokens = _tokens(rf"(?s)/\*.*?(?:\*/|\Z)|//[^\n]*+|({string}|=>|[][,;]|\breturn\b)", text[body.end() :])
    shape = "".join("s" if token[0] in "'\"" else token[0] for token in tokens)
    if not re.fullmatch(r"r\[(?:s=\[|s=s(?:,|(?=\]))|\](?:,|(?=\])))*+\];", shape) or shape.count(
        "["
    ) != shape.count("]"):
        raise ValueError("not a table of strings")
    path: list[str] = []
    for at, token in enumerate(tokens[2:-2], 2):
        if token == "=>" and tokens[at + 1] == "[":
            path.append(tokens[at - 1][1:-1])
        elif token == "=>":
            yield (*path, tokens[at - 1][1:-1]), Message(tokens[at + 1][1:-1])
        elif token == "]":
            if not path:
                raise ValueError("more than one table")
            path.pop()


def _xml(text: str) -> Entries:
    """Android's resources, XLIFF and .NET's resx."""
    if re.search(
        r"<!(?:DOCTYPE|ENTITY)|<\?(?!xml (?:version=\S+)(?: encoding=.utf-8.)?[^>]{0,30}\?>)", text, re.I
    ):
        raise ValueError("a document type or a processing instruction")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError("not XML") from error
    yield ("root",), Message(f"{root.tag} {root.attrib}", fixed=True)
    yield from _elements((), root)


def _elements(key: Key, parent: ElementTree.Element) -> Entries:
    for index, element in enumerate(parent):
        tag = element.tag.rpartition("}")[2]
        attributes = {k: v for k, v in element.items() if k not in ("state", "approved", "datatype")}
        here = (*key, f"{tag} {attributes or index}")
        is_setting = (
            "type" in attributes or "mimetype" in attributes or attributes.get("translatable") == "false"
        )
        if tag in ("trans-unit", "segment"):
            original = _inner(element.find("{*}source"))
            yield (*here, original), Message(_inner(element.find("{*}target")), (original,))
        elif tag == "data" and not is_setting:
            yield here, Message(_inner(element.find("value")))
        elif tag in ("string", "item"):
            yield here, Message(_unescaped(_inner(element)), fixed=is_setting)
        elif tag in ("file", "body", "group", "unit", "plurals", "string-array") and not is_setting:
            yield from _elements(here, element)
        elif tag != "notes":
            yield here, Message(ElementTree.tostring(element, "unicode").strip(), fixed=True)


def _inner(element: ElementTree.Element | None) -> str:
    if element is None:
        return ""
    inside = (
        f"<{child.tag} {sorted(child.items())}>{_inner(child)}</{child.tag}>{child.tail or ''}"
        for child in element
    )
    return (element.text or "") + "".join(inside)


READERS: dict[str, Callable[[str], Entries]] = {
    **dict.fromkeys(("po", "pot"), _po),
    **dict.fromkeys(("json", "arb"), _json),
    **dict.fromkeys(("yml", "yaml"), _yaml),
    **dict.fromkeys(("xml", "xlf", "xliff", "resx"), _xml),
    "properties": _properties,
    "ftl": _fluent,
    "strings": _apple,
    "php": _php,
}
