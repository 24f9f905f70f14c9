"""Finds the functions, classes and values that changed, and lists what cannot be run."""

import ast
import difflib
import functools
import re
from collections.abc import Iterator
from typing import Any

from ..protocol import MODULE, NOT_COMPARED, CheckedModule, PlannedTarget
from .callers import add_entries
from .definitions import Definition, SourceFile, SourceTree, is_private

MAX_READERS = 8
MAX_READS = 20
MAX_MODULES = 30
HAS_FIELDS = re.compile(r"@[\w.]*\b(dataclass|define|frozen|mutable|attrs|attr\.s)\b|\b(NamedTuple|Struct)\b")
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


class Planner:
    """`changed` holds the old and the new path of each file. Either is empty if that version lacks it."""

    def __init__(self, old: SourceTree, new: SourceTree, changed: list[list[str]]) -> None:
        self.old, self.new, self.changed = old, new, changed
        self.renamed = {path: old_path for old_path, path in changed}
        self.targets: dict[tuple[str, str], PlannedTarget] = {}
        self.skipped: list[list[str]] = []  # path, name and reason
        self.modules: list[CheckedModule] = []
        self._values: list[tuple[str, str, Definition | None, Definition | None]] = []

    def plan_only(self, only: list[list[str]]) -> list[PlannedTarget]:
        """The targets with these paths and names."""
        self._find_targets()
        chosen = [target for place, target in self.targets.items() if list(place) in only]
        for target in chosen:
            self._complete(target)
        return [target for target in chosen if target["entries"]]

    def _find_targets(self) -> None:
        for old_path, path in self.changed:
            self._add_file(old_path, path)
        for value in self._values:
            self._add_value(*value)

    def _complete(self, target: PlannedTarget) -> None:
        if target["name"] != MODULE:
            add_entries(target, self.old, self.new)
        target["alone"] = len(self.targets) == 1

    def plan(self) -> list[PlannedTarget]:
        """The targets that can be run. Every file that differs has one of them, or is in `skipped`."""
        self._find_targets()
        for (path, name), target in self.targets.items():
            self._complete(target)
            if not target["entries"]:
                self.skipped.append([path, name, _why_not(target)])
        listed = {path for path, *_ in (*self.targets, *self.skipped)}
        for old_path, path in self.changed:
            if (path or old_path) not in listed and (reason := self._what_else_changed(old_path, path)):
                self.skipped.append([path or old_path, MODULE, reason])
        return [target for target in self.targets.values() if target["entries"]]

    def _add_file(self, old_path: str, path: str) -> None:
        before, after = self.old.outline(old_path), self.new.outline(path)
        root, module = self.new.module_of(path) if path else self.old.module_of(old_path)
        if before.too_complex or after.too_complex:
            raise RecursionError
        if not all(map(str.isidentifier, module.split("."))):
            self.skipped.append([path or old_path, "", "no import can name this file"])
            return
        if old_path == path and not before.error and len(self.modules) < MAX_MODULES:
            was, now = _setup(before), _setup(after)
            self.modules.append(
                CheckedModule(
                    path=path,
                    module=module,
                    roots=self.new.roots(root, path),
                    only_bodies_changed=was == now and before.loose == after.loose,
                    new_imports=[
                        name
                        for name, definition in after.definitions.items()
                        if definition.kind == "import" and was.get(name) != now[name]
                    ],
                )
            )
        if before.error or after.error:
            reason = (
                f"the {'new' if after.error else 'old'} version does not parse: {after.error or before.error}"
            )
            self.skipped.append([path or old_path, "", reason])
            return
        for name in {**after.definitions, **before.definitions}:
            self._add_definition(old_path, path, before.definitions.get(name), after.definitions.get(name))
        if old_path and path:
            self._add_reordered_classes(before, after)
            self._add_module_level(before, after)

    def _add_definition(
        self, old_path: str, path: str, was: Definition | None, now: Definition | None
    ) -> None:
        if (lines := _changed_lines(was, now)) is None:
            return
        kinds = [side.kind for side in (was, now) if side]
        if "function" in kinds or kinds[1:] == ["class"]:
            self._add_target(_target(old_path, path, was, now, lines))
            return
        if old_path and path and kinds != ["class"]:
            self._values.append((old_path, path, was, now))
        if was and not now and _was_offered(was):
            self.skipped.append([path or old_path, was.name, "it was removed"])

    def _add_target(self, target: PlannedTarget) -> PlannedTarget:
        path = target["paths"]["new"] or target["paths"]["old"]
        return self.targets.setdefault((path, target["name"]), target)

    def _add_reordered_classes(self, before: SourceFile, after: SourceFile) -> None:
        """A dataclass's fields and an enum's `auto()` members get their meaning from their order."""
        for name, was in before.definitions.items():
            if was.kind == "class" and (now := after.definitions.get(name)) and now.kind == "class":
                old, new = _ordered_members(before, was), _ordered_members(after, now)
                if old != new[: len(old)]:
                    self._add_target(_target(before.path, after.path, was, now, ([], [])))

    def _add_module_level(self, before: SourceFile, after: SourceFile) -> None:
        """Statements outside any function are compared by the names that they set."""
        path = after.path
        if lost := sorted(before.exports - after.exports):
            self.skipped.append([path, "__all__", f"it no longer lists {', '.join(lost[:10])}"])
        if list(map(ast.dump, before.main)) != list(map(ast.dump, after.main)):
            self.skipped.append([path, "__main__", "code under `if __name__ == '__main__'` is never run"])
        if before.loose == after.loose:
            return
        touched = {name for _, names in set(before.loose) ^ set(after.loose) for name in names}
        reads = []
        for name in sorted(touched & before.definitions.keys() & after.definitions.keys()):
            was, now = before.definitions[name], after.definitions[name]
            if was.kind == now.kind == "function":
                old, new = (
                    [line for first, last in side.spans for line in range(first, last + 1)]
                    for side in (was, now)
                )
                self._add_target(_target(before.path, path, was, now, (old, new)))
            elif was.kind != "class" and not _edits(was, now):
                self._values.append((before.path, path, was, now))
            reads += [name] if was.kind != "import" and not is_private(name) else []
        root, module = self.new.module_of(path)
        if reads and before.path == path and not is_private(module):
            target = _target(path, path, Definition(path, MODULE, "module"), None, ([], []))
            target["module"], target["roots"] = module, self.new.roots(root, path)
            target["entries"], target["reads"] = [[module, MODULE]], reads[:MAX_READS]
            self._add_target(target)
        else:
            self.skipped.append([path, MODULE, NOT_COMPARED])

    def _add_value(self, old_path: str, path: str, was: Definition | None, now: Definition | None) -> None:
        is_read = self._add_readers(was, now)
        if not (was and now and now.kind == "value" and _edits(was, now)):
            return
        owner = self.new.outline(path).definitions.get(now.owner)
        may_be_enum = owner and now.short.isupper() and getattr(owner.nodes[0], "bases", None)
        # A field's readers may only share its name, and those outside its class do not make the object.
        is_field = isinstance(now.nodes[0], ast.AnnAssign) or (now.short.islower() and "Field(" in now.text)
        if owner and is_field and not is_private(now.name):
            members = (one for one in self.new.outline(path).definitions.values() if one.owner == now.owner)
            is_read = any(one.kind == "function" and one.lines_naming(now.short) for one in members)
        if owner and not is_private(now.name) and (may_be_enum or not is_read):
            self._add_target(_target(old_path, path, was, now, ([], [])))  # such as a dataclass's default
        elif not is_read:
            self.skipped.append([path, now.name, "no function reads it"])

    def _add_readers(self, was: Definition | None, now: Definition | None) -> bool:
        """A changed constant changes the lines that read it, directly or through other constants.

        So does one that is removed while it is still read, or is added and hides what was read before.
        """
        queue, found, changed = [side for side in (now or was,) if side], 0, _changed_parts(was, now)
        for value in queue:
            if found == MAX_READERS:
                break
            for reader in self.new.mentioning(value, in_own_file=not was):
                if reader.kind != "function":
                    queue += [reader] if reader.kind == "value" and reader not in queue else []
                    continue
                old_path = self.renamed.get(reader.path, reader.path)
                earlier = self.old.outline(old_path).definitions.get(reader.name)
                if found < MAX_READERS and earlier and (was or earlier.lines_naming(queue[0].short)):
                    found += 1
                    target = _target(old_path, reader.path, earlier, reader, ([], []))
                    target = self._add_target(target)
                    target["lines"]["old"] += earlier.lines_naming(value.short)
                    target["lines"]["new"] += reader.lines_naming(value.short)
                    target["values"] += changed
        return bool(found)

    def _what_else_changed(self, old_path: str, path: str) -> str:
        if not old_path:
            return "it is new, and nothing that was there before calls it"
        if old_path != path:
            return f"it was moved from {old_path}" if path else "it was removed"
        before, after = self.old.outline(path).tree, self.new.outline(path).tree
        if ast.dump(before) == ast.dump(after):
            return ""
        if [text for text, _ in _statements(before.body, 1)] == [
            text for text, _ in _statements(after.body, 1)
        ]:
            return "only its docstrings changed"
        return NOT_COMPARED


def _setup(file: SourceFile) -> dict[str, object]:
    """For each definition, a form of the part that runs at import."""
    parts: dict[str, object] = {}
    for name, definition in file.definitions.items():
        if definition.kind == "import":
            parts[name] = [
                (
                    getattr(node, "level", 0),
                    getattr(node, "module", ""),
                    [one.name for one in getattr(node, "names", ())],
                )
                for node in definition.nodes
            ]
        elif definition.kind == "function":
            headers = zip(definition.spans, definition.nodes, strict=True)
            parts[name] = [
                file.lines[first - 1 : getattr(node, "body", [node])[0].lineno - 1]
                for (first, _), node in headers
            ]
        else:
            parts[name] = definition.text
    return parts


def _ordered_members(file: SourceFile, owner: Definition) -> list[str]:
    if not (HAS_FIELDS.search(owner.text) or "auto()" in file.text):
        return []
    members = [one for one in file.definitions.values() if one.kind == "value" and one.owner == owner.name]
    if HAS_FIELDS.search(owner.text):
        return [one.name for one in members if isinstance(one.nodes[0], ast.AnnAssign) or "(" in one.text]
    return [one.name for one in members if "auto()" in one.text]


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
        "reads": [],
        # The rest is filled in once all targets are known.
        "alone": False,
        "module": "",
        "roots": [],
        "entries": [],
        "watched": {"old": {}, "new": {}},
        "nearby": {"old": {}, "new": {}},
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
    if was and now and was.text == now.text:
        return []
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
    if not (edits := _edits(was, now)):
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
