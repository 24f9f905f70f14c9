"""Parses a config file into a `Config`, or raises an error that names the line and the key."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from prgate.domain.config import Config
from prgate.domain.errors import ConfigError
from prgate.domain.globs import SEPARATOR, compile_globs
from prgate.domain.organisation import ORG_CONFIG_PATH

MAX_CONFIG_BYTES = 64 << 10
_SHOWN = 5
_GLOB_MISTAKES = {
    r"\A(?:\.\.?/|\s)|\n": "write it as in .gitignore",
    r"\\\w": "put / between folders",
    r"\{[^{},]*,[^{}]*\}": "gitignore has no braces, so write one pattern for each",
    r"\[:\w+:\]": "write the range out, as in [0-9]",
}
Key = tuple[str, ...]
C = TypeVar("C", bound=Config)


class ConfigProblem(NamedTuple):
    key: Key
    message: str  # continues a sentence that starts with the key


def nearest(word: str, valid: Iterable[str]) -> str:
    close = get_close_matches(word[:100].lower(), list(valid), n=1, cutoff=0)
    return f"; the nearest valid one is {close[0]}" if close else ""


def load(
    data: bytes,
    name: str,
    check: Callable[[C], Iterable[ConfigProblem]],
    mask: Callable[[str], str],
    kind: type[C],
) -> C:
    """Parses and validates a config. `check` validates the names of questions, profiles and rules.

    Secrets are masked first, since every record stores the config and errors quote parts of it.
    """
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{name} is larger than the limit of {MAX_CONFIG_BYTES >> 10} KB")
    try:
        text = mask(data.decode("utf-8-sig"))
        table = tomllib.loads(text)
        # Validate as JSON: there, strict mode accepts a list for a tuple but still rejects "true" for true.
        config = kind.model_validate_json(json.dumps(table, default=lambda _: [None]), strict=True)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{name}, line {line}: the file is not UTF-8; save it as UTF-8") from error
    except ValidationError as error:
        problems = list(_shape_problems(error, table, kind.model_json_schema()))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{name} is not valid TOML: {error}") from error
    else:
        problems = [*_glob_problems(config), *check(config)]
    if not problems:
        return config
    located = sorted((_line_of(text, problem.key), problem) for problem in problems[:_SHOWN])
    said = [f"line {line}: {'.'.join(problem.key)[:200]} {problem.message}" for line, problem in located]
    more = [f"And {len(problems) - _SHOWN} more"] if len(problems) > _SHOWN else []
    raise ConfigError(f"{name}, {'. Also '.join(said)}{''.join('. ' + text for text in more)}")


def _shape_problems(
    error: ValidationError, table: dict[str, Any], schema: dict[str, Any]
) -> Iterator[ConfigProblem]:
    seen: set[Key] = set()
    for found in error.errors():
        key = _written(found["loc"], table)
        if found["type"] == "missing":
            yield ConfigProblem(key, f"lacks the key {found['loc'][-1]}")
        elif found["type"] == "extra_forbidden" and key == ("locked",):
            yield ConfigProblem(key, f"belongs in the organisation's {ORG_CONFIG_PATH}")
        elif found["type"] == "extra_forbidden":
            yield ConfigProblem(key, f"is not a known key{nearest(key[-1], _keys_beside(key, schema))}")
        elif key not in seen:  # a union gives one error for each of its members
            seen.add(key)
            wanted = (
                found["msg"].removeprefix("Input ").replace("a valid ", "a ").replace("an object", "a table")
            )
            yield ConfigProblem(
                key, wanted.replace("a array", "a list").replace("a integer", "a whole number")
            )


def _written(location: tuple[int | str, ...], table: Any) -> Key:
    """An error's location, without pydantic's own additions."""
    key = []
    for part in location:
        if str(part) not in (inside := _by_key(table)):
            break
        key.append(str(part))
        table = inside[str(part)]
    return tuple(key)


def _keys_beside(key: Key, schema: dict[str, Any]) -> list[str]:
    node = schema
    for part in key[:-1]:
        node = (
            node.get("properties", {}).get(part) or node.get("additionalProperties") or node.get("items", {})
        )
        node = node.get("anyOf", [node])[0]
        node = schema["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
    keys = list(node.get("properties", ()))
    # A top-level key that is written below a table's header lands in that table.
    return [f"{key[-1]}, above the first [table]"] if key[-1] in schema["properties"] else keys


def _glob_problems(config: Config) -> Iterator[ConfigProblem]:
    lists: dict[Key, tuple[str, ...]] = {
        ("exclude",): config.exclude,
        ("sensitive_paths",): config.sensitive_paths,
    }
    lists |= {("profiles", name, "paths"): table.paths for name, table in config.profiles.items()}
    lists |= {("rules", name, "ignore_paths"): table.ignore_paths for name, table in config.rules.items()}
    lists |= {("tests", "suites", str(at), "paths"): s.paths for at, s in enumerate(config.tests.suites)}
    for key, globs in lists.items():
        for glob in globs:
            if glob != SEPARATOR and (advice := _glob_advice(glob)):
                yield ConfigProblem(key, f"has a pattern that matches nothing: {glob[:100]!r}; {advice}")


def _glob_advice(glob: str) -> str | None:
    """How to fix a pattern that matches nothing. A broken `exclude` pattern would leak files to a model."""
    for mistake, advice in _GLOB_MISTAKES.items():
        if re.search(mistake, glob):
            return advice
    with suppress(ValueError, IndexError, re.error):
        if compile_globs((glob,)).patterns[0].include is not None:
            return None
    return "write it as in .gitignore"


def _line_of(text: str, key: Key) -> int:
    """Where a key is set, or else its table. tomllib keeps no positions, so this bisects the file."""
    lines = text.split("\n")
    whole = tomllib.loads(text)
    while key and not _has(whole, key):
        key = key[:-1]
    low, high = 0, len(lines)  # the first `low` lines lack the key, and the first `high` have it
    tries = 200
    while high - low > 1 and tries > 0:
        middle = (low + high) // 2
        # A cut inside an array or a string does not parse, so take the nearest one that does.
        for cut in sorted(range(low + 1, high), key=lambda cut: abs(cut - middle))[:tries]:
            tries -= 1
            try:
                found = _has(tomllib.loads("\n".join(lines[:cut]) + "\n"), key)
            except tomllib.TOMLDecodeError:
                continue
            low, high = (low, cut) if found else (cut, high)
            break
        else:
            break
    return low + 1


def _has(table: Any, key: Key) -> bool:
    for part in key:
        if part not in (inside := _by_key(table)):
            return False
        table = inside[part]
    return True


def _by_key(value: Any) -> dict[str, Any]:
    """A table's keys, or the positions in an array of tables."""
    if isinstance(value, list):
        return {str(at): item for at, item in enumerate(value) if isinstance(item, dict)}
    return value if isinstance(value, dict) else {}
