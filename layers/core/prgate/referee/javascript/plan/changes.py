"""Compares the two versions of a file, definition by definition."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from tree_sitter import Node

from prgate.referee.javascript.plan.definitions import ModuleDefinition, ParsedModule
from prgate.referee.javascript.plan.signatures import parameters_of
from prgate.referee.javascript.protocol import SIDES, Side
from prgate.referee.javascript.syntax import Token, field, text

MAX_DIFF_TOKENS = 3000


@dataclass(frozen=True, slots=True)
class FilePair:
    path: str
    sides: Mapping[Side, ParsedModule]  # an added or a removed file has one


@dataclass(frozen=True, slots=True)
class ChangedDefinition:
    pair: FilePair
    name: str
    sides: Mapping[
        Side, ModuleDefinition
    ]  # one for an added or a removed definition; none for a changed import
    changed: Mapping[Side, list[Token]]
    is_relabelled: bool = (
        False  # it is as it was, but the name under which it was exported is gone or means another
    )


def changed_definitions(pair: FilePair) -> Iterator[ChangedDefinition]:
    files = pair.sides
    before, after = (files[side].exports if len(files) == 2 else {} for side in SIDES)
    relabelled = {local for alias, local in before.items() if after.get(alias) != local}
    for name in dict.fromkeys(
        name for file in files.values() for name in (*file.definitions, *file.bindings)
    ):
        sides = {side: file.definitions[name] for side, file in files.items() if name in file.definitions}
        is_same = len(sides) == 2 and _written(files["old"], sides["old"]) == _written(
            files["new"], sides["new"]
        )
        old, new = (sides[side].tokens if side in sides and not is_same else [] for side in SIDES)
        imports = {file.bindings.get(name) for file in files.values()}
        if sides and (len(sides) == 1 or [one.text for one in old] != [one.text for one in new]):
            yield ChangedDefinition(pair, name, sides, _differing(old, new))
        elif (is_relabelled := name in relabelled or _lost_its_value(pair, name)) or len(imports) > 1:
            yield ChangedDefinition(pair, name, {}, {"old": [], "new": []}, is_relabelled)


def _lost_its_value(pair: FilePair, name: str) -> bool:
    """Whether an import became `import type`, although the code still uses it."""
    old, new = pair.sides.get("old"), pair.sides.get("new")
    return bool(old and new and name in new.only_types and name not in old.only_types and name in new.code)


def _written(file: ParsedModule, definition: ModuleDefinition) -> list[bytes]:
    return [file.source[node.start_byte : node.end_byte] for node in definition.nodes]


def _differing(old: list[Token], new: list[Token]) -> dict[Side, list[Token]]:
    start = next(
        (i for i, (one, other) in enumerate(zip(old, new, strict=False)) if one.text != other.text),
        min(len(old), len(new)),
    )
    old, new = old[start:], new[start:]
    while old and new and old[-1].text == new[-1].text:
        old.pop()
        new.pop()
    if len(old) + len(new) > MAX_DIFF_TOKENS:
        return {"old": old, "new": new}
    blocks = SequenceMatcher(
        None, [one.text for one in old], [one.text for one in new], autojunk=False
    ).get_opcodes()
    return {
        "old": [token for tag, start, end, _, _ in blocks if tag != "equal" for token in old[start:end]],
        "new": [token for tag, _, _, start, end in blocks if tag != "equal" for token in new[start:end]],
    }


def line_after(change: ChangedDefinition, removed: Node) -> int | None:
    """The line of the new version at which the code goes on, where the old one had `removed`."""
    kept = {}
    for side in SIDES:
        changed = {token.node.start_byte for token in change.changed[side]}
        tokens = change.sides[side].tokens if side in change.sides else []
        kept[side] = [token.node for token in tokens if token.node.start_byte not in changed]
    before = sum(node.start_byte < removed.start_byte for node in kept["old"])
    following = kept["new"][before:] or kept["new"][-1:]
    return following[0].start_point.row + 1 if following else None


def first_changed_line(change: ChangedDefinition) -> int | None:
    """In the new version. If code is only removed, this is the line that follows it."""
    if change.changed["old"] and not change.changed["new"]:
        return line_after(change, change.changed["old"][0].node)
    tokens = change.changed["new"] or getattr(change.sides.get("new"), "tokens", [])
    return min((token.node.start_point.row + 1 for token in tokens), default=None)


def on_changed_lines(change: ChangedDefinition, side: Side) -> list[Token]:
    rows = {token.node.start_point.row for token in change.changed[side]}
    tokens = change.sides[side].tokens if side in change.sides else []
    return [token for token in tokens if token.node.start_point.row in rows]


def accepts_old_calls(old: ModuleDefinition, new: ModuleDefinition) -> bool:
    """Whether the parameters stay as they are, but for new names and for optional ones at the end."""
    before, after = (
        (
            [
                (
                    text(field(one, "pattern") or one),
                    text(field(one, "type")),
                    "=" in text(one) or "?" in text(one),
                )
                for one in parameters_of(field(node, "value") or node)
            ]
            for node in (old.nodes[-1] if old.nodes else None, new.nodes[-1] if new.nodes else None)
            if node
        )
        if old.nodes and new.nodes
        else ([], [])
    )
    names = [name for name, _, _ in after]
    is_in_place = all(
        name not in names or names.index(name) == number for number, (name, _, _) in enumerate(before)
    )
    same_types = [kind for _, kind, _ in before] == [kind for _, kind, _ in after[: len(before)]]
    same_shapes = all(
        one[0][0] == other[0][0] or not {one[0][0], other[0][0]} & set("{[.")
        for one, other in zip(before, after, strict=False)
    )
    return (
        is_in_place
        and same_types
        and same_shapes
        and all(optional for _, _, optional in after[len(before) :])
    )


def hidden_members(pair: FilePair) -> set[str]:
    """Members that are private, and fields that only one version has."""
    private: set[str] = set()
    fields: list[set[str]] = []
    for file in pair.sides.values():
        private |= {one.member for one in file.definitions.values() if one.private}
        fields.append({one.member for one in file.definitions.values() if one.member and one.kind == "value"})
        source = file.source.decode(errors="replace")
        fields[-1] |= set(re.findall(r"\bthis\.([\w$]+)\s*=[^=]", source))
        private |= set(re.findall(r"[(,]\s*(?:private|protected) (?:readonly )?([\w$]+)", source))
    return private | (fields[0] ^ fields[1] if len(fields) == 2 else set())
