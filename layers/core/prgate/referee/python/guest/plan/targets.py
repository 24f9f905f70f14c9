"""Finds what changed, and the public names through which it can be reached. No judged code runs here."""

import ast
import difflib
import functools
from collections.abc import Iterator
from typing import Any

from ..protocol import ChangedModule, Plan, PlannedTarget
from .definitions import Definition, SourceFile, SourceTree, is_private

MAX_READERS = 8
MAX_ENTRIES = 6
MAX_CALLERS = 40
MAX_MODULES = 30
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


def plan(old: SourceTree, new: SourceTree, changed: list[list[str]]) -> Plan:
    """`changed` holds the old and the new path of each file."""
    targets: dict[tuple[str, str], PlannedTarget] = {}
    skipped, values = [], []
    modules: list[ChangedModule] = []
    for old_path, path in changed:
        before, after = old.outline(old_path), new.outline(path)
        root, module = new.module_of(path) if path else old.module_of(old_path)
        if not all(map(str.isidentifier, module.split("."))):
            skipped.append([path or old_path, "", "no import can name this file"])
            continue
        if old_path == path and not before.error and len(modules) < MAX_MODULES:
            modules.append({"path": path, "module": module, "roots": new.roots(root, path)})
        if before.error or after.error:
            which = "new" if after.error else "old"
            skipped.append(
                [path or old_path, "", f"the {which} version does not parse: {after.error or before.error}"]
            )
            continue
        for name in {**after.definitions, **before.definitions}:
            was, now = before.definitions.get(name), after.definitions.get(name)
            if (lines := _changed_lines(was, now)) is None:
                continue
            kinds = [side.kind for side in (was, now) if side]
            if "function" in kinds or (len(kinds) == 2 and kinds[1] == "class"):
                targets[path or old_path, name] = _target(old_path, path, was, now, lines)
                continue
            if old_path and path and kinds != ["class"]:
                values.append((old_path, path, was, now))
            if was and not now and _was_offered(was):
                skipped.append([path or old_path, name, "it was removed"])
        if before.loose != after.loose and before.text and after.text:
            skipped.append([path, "<module>", "statements outside any function are not compared"])
    renamed = {path: old_path for old_path, path in changed}
    for old_path, path, was, now in values:
        is_read = _add_readers(targets, old, new, renamed, path, was, now)
        if not is_read and was and now and now.kind == "value":
            if now.owner and not is_private(now.name):  # such as a dataclass's default
                targets[path, now.name] = _target(old_path, path, was, now, ([], []))
            else:
                skipped.append([path, now.name, "no function reads it"])
    for target in targets.values():
        _add_entries(target, old, new)
        target["alone"] = len(targets) == 1
        if not target["entries"]:
            skipped.append(
                [target["paths"]["new"] or target["paths"]["old"], target["name"], _why_not(target)]
            )
    reachable = [target for target in targets.values() if target["entries"]]
    return {"targets": reachable, "skipped": skipped, "modules": modules, "at_risk": []}


def _was_offered(was: Definition) -> bool:
    exported = was.kind == "import" and was.path.endswith("__init__.py") and " ." in was.text
    return (was.kind == "value" or exported) and not is_private(was.short)


def _why_not(target: PlannedTarget) -> str:
    if not target["spans"]["old"]:
        return "it is new, and nothing that was there before calls it"
    if not target["spans"]["new"]:
        return "it was removed"
    if target["paths"]["old"] != target["paths"]["new"]:
        return "its file was renamed, and no public name leads to it in both versions"
    return "no public function or class leads to it"


def _target(
    old_path: str,
    path: str,
    was: Definition | None,
    now: Definition | None,
    lines: tuple[list[int], list[int]],
) -> PlannedTarget:
    definition = was if was and was.kind == "function" else now or was
    assert definition
    return {
        "name": definition.name,
        "kind": definition.kind,
        "paths": {"old": old_path, "new": path},
        "spans": {"old": was.spans if was else [], "new": now.spans if now else []},
        "lines": {"old": lines[0], "new": lines[1]},
        "source": {"old": was.pieces if was else [], "new": now.pieces if now else []},
        "header_changed": bool(now and now.spans[0][0] in lines[1]),
        "inserts": any(len(new) > len(old) for old, new in _edits(was, now)),
        "values": [],
        # The rest is filled in once all targets are known.
        "alone": False,
        "module": "",
        "roots": [],
        "entries": [],
        "watched": {},
        "nearby": {},
    }


def _statements(nodes: list[Any], depth: int = 0, block: str = "") -> Iterator[tuple[str, range]]:
    """Each statement without those inside it, as text to compare, and the lines that it stands on."""
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        own = [(name, value) for name, value in ast.iter_fields(node) if name not in BLOCKS]
        parts = [part for _, value in own for part in (value if isinstance(value, list) else [value])]
        text = ", ".join(ast.dump(part) if isinstance(part, ast.AST) else repr(part) for part in parts)
        places = [part for part in [node, *parts] if hasattr(part, "lineno")]
        first = min(part.lineno for part in places)
        inner = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", ())]
        last = max(first, inner[0].lineno - 1) if inner else node.end_lineno
        yield f"{depth} {block} {type(node).__name__} {text}", range(first, last + 1)
        for name in BLOCKS if depth or not isinstance(node, ast.ClassDef) else ():
            yield from _statements(getattr(node, name, []), depth + 1, name)


@functools.cache
def _edits(was: Definition | None, now: Definition | None) -> list[tuple[list[int], list[int]]]:
    """The old and the new lines of each run of statements that differs."""
    before, after = (list(_statements(side.nodes)) if side else [] for side in (was, now))
    matcher = difflib.SequenceMatcher(None, [text for text, _ in before], [text for text, _ in after], False)
    return [
        (
            [line for _, lines in before[old_start:old_end] for line in lines],
            [line for _, lines in after[start:end] for line in lines],
        )
        for kind, old_start, old_end, start, end in matcher.get_opcodes()
        if kind != "equal"
    ]


def _changed_lines(was: Definition | None, now: Definition | None) -> tuple[list[int], list[int]] | None:
    if (was and now and was.text == now.text) or not (edits := _edits(was, now)):
        return None
    return [line for old, _ in edits for line in old], [line for _, new in edits for line in new]


def _changed_parts(was: Definition | None, now: Definition | None) -> list[str]:
    """Of a table, only the entries that differ, so that the search tries their keys first."""
    before, after = (
        dict.fromkeys(part for node in (side.nodes if side else ()) for part in _parts(node))
        for side in (was, now)
    )
    differing = [part for part in {**after, **before} if (part in before) != (part in after)]
    return [part for part in differing if len(part) < 4000][:40] or ["None"]


def _parts(statement: ast.stmt) -> list[str]:
    value = getattr(statement, "value", None)
    if isinstance(value, ast.Dict):
        return [
            ast.unparse(ast.Tuple([key or item, item]))
            for key, item in zip(value.keys, value.values, strict=True)
        ]
    return [ast.unparse(item) for item in getattr(value, "elts", [statement])]


def _add_readers(
    targets: dict[tuple[str, str], PlannedTarget],
    old: SourceTree,
    new: SourceTree,
    renamed: dict[str, str],
    home: str,
    was: Definition | None,
    now: Definition | None,
) -> bool:
    """A changed constant changes the lines that read it, directly or through other constants.

    So does one that is removed while it is still read, or is added and hides what was read before.
    """
    queue, found, changed = [side for side in (now or was,) if side], 0, _changed_parts(was, now)
    for value in queue:
        for reader in new.mentioning(value):
            if not (was and now) and reader.path != home and (value.kind == "import" or not was):
                continue
            if reader.kind != "function":
                queue += [reader] if reader.kind == "value" and reader not in queue else []
                continue
            old_path = renamed.get(reader.path, reader.path)
            earlier = old.outline(old_path).definitions.get(reader.name)
            if found < MAX_READERS and earlier and (was or earlier.lines_naming(queue[0].short)):
                found += 1
                target = _target(old_path, reader.path, earlier, reader, ([], []))
                target = targets.setdefault((reader.path, reader.name), target)
                target["lines"]["old"] += earlier.lines_naming(value.short)
                target["lines"]["new"] += reader.lines_naming(value.short)
                target["values"] += changed
    return bool(found)


def _in_both(definition: Definition, target: PlannedTarget, old: SourceTree, new: SourceTree) -> bool:
    """Whether both versions offer it: as their own, as an import, or as a method that may be inherited."""
    for side, sources in (("old", old), ("new", new)):
        path = target["paths"][side] if definition.path in target["paths"].values() else definition.path
        there = sources.outline(path).definitions
        owner = there.get(definition.owner)
        inherits = owner and (
            owner.kind != "class" or owner.nodes[0].bases or definition.short.endswith("__")
        )
        if not (
            definition.name in there
            or inherits
            or definition.name.partition(".")[0] in there.keys() - {definition.owner}
        ):
            return False
    return True


def _add_entries(target: PlannedTarget, old: SourceTree, new: SourceTree) -> None:
    """The nearest public names that lead to the target, and the private ones on the way."""
    now = new.outline(target["paths"]["new"]).definitions.get(target["name"])
    is_there = now and now.kind == target["kind"]  # a function that has moved leaves only an import
    sources, path = (new, target["paths"]["new"]) if is_there else (old, target["paths"]["old"])
    is_renamed = all(target["paths"].values()) and target["paths"]["old"] != target["paths"]["new"]
    is_renamed &= old.module_of(target["paths"]["old"])[1] != new.module_of(target["paths"]["new"])[1]
    outline: SourceFile = sources.outline(path)
    queue = [outline.definitions[target["name"]]]
    entries: list[list[str]] = []
    for definition in queue:
        home = sources.public_home(definition, elsewhere=is_renamed and definition.path == path)
        if home and _in_both(definition, target, old, new):
            entries.append([home, definition.name])
        # A table is used through its readers, and what only one version has through its callers.
        one_sided = not _in_both(definition, target, old, new) or (
            definition is queue[0] and not all(target["spans"].values())
        )
        if not home or one_sided or (definition.kind == "value" and not definition.owner):
            callers = [caller for caller in sources.mentioning(definition) if caller not in queue]
            queue += callers[: MAX_CALLERS - len(queue)]
        if len(entries) >= MAX_ENTRIES:
            break
    root, module = sources.module_of(path)
    watched, nearby = {}, {}
    for side, version in (("old", old), ("new", new)):
        watched[side] = spans = {target["paths"][side]: list(target["spans"][side])}
        for caller in (caller for caller in queue[1:] if caller.kind == "function"):
            if there := version.outline(caller.path).definitions.get(caller.name):
                spans.setdefault(caller.path, []).extend(there.spans)
        # Any use of its class shows how to build an object.
        members = version.outline(target["paths"][side]).definitions.values()
        owner = queue[0].name if queue[0].kind == "class" else queue[0].owner
        kin = [span for member in members if owner and member.owner == owner for span in member.spans]
        nearby[side] = spans | {target["paths"][side]: spans[target["paths"][side]] + kin}
    target["module"], target["roots"] = module, sources.roots(root, path)
    target["entries"], target["watched"], target["nearby"] = entries, watched, nearby
