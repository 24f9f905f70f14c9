"""Reads a tool's config file as a flat list of settings, whatever its format."""

import configparser
import re
from collections.abc import Iterator

from prgate.facts.lockfiles.documents import Value, from_jsonc, from_toml, from_yaml
from prgate.languages import lexing

# A dotted key and a value. A list gives one setting for each of its items.
Settings = list[tuple[str, str]]

_MAX_KEY = 200
_MAX_DEPTH = 32
_JS_TOKEN = re.compile(r'(?P<word>"++|[\w$.]++)(?P<colon>\s*+:)?|[{}\[\](),;]')


def read_settings(path: str, text: str | None) -> Settings | None:
    """None if the file could not be read or does not parse."""
    if text is None:
        return None
    name = path.rpartition("/")[2]
    try:
        if lexing.language_of(path) is lexing.JAVASCRIPT:
            return list(_object_literals(text))
        leaves = _document(name, text).leaves() if text.strip() else ()
        return [(".".join(key[:_MAX_KEY] for key in keys), value) for keys, value in leaves]
    except (ValueError, RecursionError, configparser.Error):
        return None


def _document(name: str, text: str) -> Value:
    if name.endswith(".toml") or name == "Pipfile":
        return from_toml(text)
    if name.endswith((".yml", ".yaml")):
        return Value(from_yaml(text))
    if name.endswith((".json", ".jsonc")) or text.lstrip().startswith("{"):
        return from_jsonc(text)
    if name.endswith("ignore"):
        return Value({"ignore": [line.strip() for line in text.split("\n") if line.strip()[:1] not in "#!"]})
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    parser.read_string(text)
    return Value({title: {key: _items(value) for key, value in parser.items(title)} for title in parser})


def _items(value: str | None) -> list[str]:
    """An INI file separates the items of a list with commas or line breaks."""
    return [item.strip() for item in re.split(r"[,\n]", value or "") if item.strip()]


def _object_literals(text: str) -> Iterator[tuple[str, str]]:
    """The strings, numbers and booleans in JavaScript, each under the keys of the objects around it."""
    keys = [""]  # for each open bracket, the key whose value is being read
    for token in _JS_TOKEN.finditer(lexing.JAVASCRIPT.code(text)):
        if token["word"]:
            word = text[slice(*token.span("word"))].strip("\"'`")
            if token["colon"] or word == "globalIgnores":  # ESLint takes that setting as a call
                keys[-1] = word[:_MAX_KEY]
            elif token[0][0] in '"0123456789' or word in ("true", "false"):
                yield ".".join(filter(None, keys)), word
        elif token[0] in "{[(":
            if len(keys) > _MAX_DEPTH:
                raise ValueError("too deep a nesting")
            keys.append("")
        elif token[0] in ",;":
            keys[-1] = ""
        elif len(keys) > 1:
            keys.pop()
