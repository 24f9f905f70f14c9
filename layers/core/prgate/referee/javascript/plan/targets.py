"""Plans how each changed definition is reached, and which probes show that it was."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from tree_sitter import Node

from prgate.referee.javascript.plan.changes import (
    ChangedDefinition,
    FilePair,
    accepts_old_calls,
    changed_definitions,
    first_changed_line,
    hidden_members,
    on_changed_lines,
)
from prgate.referee.javascript.plan.constants import conditions_above, constants_of, is_read
from prgate.referee.javascript.plan.definitions import ModuleDefinition, ParsedModule
from prgate.referee.javascript.plan.index import NameIndex
from prgate.referee.javascript.plan.probes import ProbedFile
from prgate.referee.javascript.protocol import MODULE, SIDES, EntrySpec, ProbeRange, Side, TargetSpec
from prgate.referee.javascript.syntax import FUNCTIONS, Token, field, text

MAX_TARGETS = 60
MAX_ENTRIES = 4
MAX_CALLERS = 40
MAX_PROBED_CALLERS = 3
MAX_GOALS = 40
MAX_CONSTANT_BYTES = 400
NEW = "it is new, so there is nothing to compare it with"
REMOVED = "it is no longer exported"
OUTSIDE = "it changed outside its functions and values, and only its import was compared"
UNREACHABLE = "no exported function or class leads to it"
TOO_MANY = f"the change has more than {MAX_TARGETS} changed functions"


class TargetPlanner:
    def __init__(self, indexes: Mapping[Side, NameIndex], pairs: list[FilePair]) -> None:
        self._old, self._new = indexes["old"], indexes["new"]
        self._moved = {pair.sides["old"].path: pair.path for pair in pairs if len(pair.sides) == 2}
        for pair in pairs:
            self._spell_out_stars(pair)
        self.changes = [change for pair in pairs for change in changed_definitions(pair)]
        self._changed = {
            (file.path, change.name) for change in self.changes for file in change.pair.sides.values()
        }
        self.probed: dict[tuple[Side, str], ProbedFile] = {}
        self.probe_count = 0
        for pair in pairs:
            for side, file in pair.sides.items():
                self.probed[side, file.path] = ProbedFile(file, self._worth_probing(file), self.probe_count)
                self.probe_count = self.probed[side, file.path].end
        self.hidden = sorted({name for pair in pairs for name in hidden_members(pair)})
        self.adapted: list[str] = []
        self.internal: list[str] = []
        for change in self.changes:
            self._note_if_adapted(change)
        self.targets: list[TargetSpec] = []
        self.skipped: list[tuple[str, str, str]] = []  # each a path, a name and a reason
        for change in self.changes:
            self._plan(change)
        explained = {change.pair.path for change in self.changes if change.sides}
        self.skipped += [
            (pair.path, "", OUTSIDE)
            for pair in pairs
            if pair.path not in explained and len({tuple(file.code) for file in pair.sides.values()}) == 2
        ]
        # Changes made at import come last, so that they do not take the witness of a changed function.
        self.targets.sort(key=lambda target: target["always"])

    def _spell_out_stars(self, pair: FilePair) -> None:
        """Lets the names of an added or a removed `export *` be compared one by one."""
        if len(pair.sides) < 2:
            return
        sides = ((self._old, pair.sides["old"]), (self._new, pair.sides["new"]))
        edited = set(pair.sides["old"].stars) ^ set(pair.sides["new"].stars)
        names = [
            name
            for index, file in sides
            for star in file.stars
            if star in edited
            for name in index.names_from(star, file.path)
        ]
        for name in dict.fromkeys(names):
            old, new = (index.exported(file.path, name) for index, file in sides)
            if old and new and (self._moved.get(old.file.path), old.name) == (new.file.path, new.name):
                continue  # its own file has moved, and is compared by itself
            for index, file in sides:
                index.spell_out(file, name)

    def _worth_probing(self, file: ParsedModule) -> list[Node]:
        """The changed definitions, their callers, and the functions that read a changed value."""
        found: dict[str, ModuleDefinition] = {}
        for name in (name for path, name in self._changed if path == file.path):
            definition = file.definitions.get(name) or ModuleDefinition(name, "value")
            readers = _readers(file, definition)[1] if definition.kind != "function" else []
            found |= {one.name: one for one in (definition, *readers, *_callers(file, definition))}
        return list({node.id: node for one in found.values() for node in one.nodes}.values())

    def _note_if_adapted(self, change: ChangedDefinition) -> None:
        """An internal function may change its contract if its callers change with it.

        With other parameters, it is only reached through those callers. Otherwise it is still called
        directly, but what that shows holds nothing.
        """
        file, old, new = change.pair.sides.get("old"), change.sides.get("old"), change.sides.get("new")
        if not (file and old and new):
            return
        word = old.member if old.member not in ("", "constructor") else old.owner
        callers = (other for other in self.changes if other is not change and "new" in other.sides)
        if any(
            token.text == word for other in callers for token in on_changed_lines(other, "old")
        ) and not self._old.is_published(file, old.owner):
            exported = [
                file.path if name == "default" else name
                for name, local in file.exports.items()
                if local == word
            ]
            (self.internal if accepts_old_calls(old, new) else self.adapted).extend(
                exported or [word] * bool(old.member)
            )

    def _matters(self, change: ChangedDefinition, file: ParsedModule, definition: ModuleDefinition) -> bool:
        """What is added, removed or imported anew only matters to code that stays as it is."""
        if not change.sides and not change.is_relabelled and "new" in change.pair.sides:
            old, new = (
                self._old.local(file, change.name),
                self._new.local(change.pair.sides["new"], change.name),
            )
            # The import is spelt differently and means the same, or it names a type.
            if old and (
                (new and (old.file.path, old.name) == (new.file.path, new.name))
                or old.name not in old.file.definitions
            ):
                return False
        if "new" in change.sides:
            if definition.member and definition.owner in file.definitions and _may_override(file, definition):
                return True
        elif not definition.private and self._old.is_published(file, definition.owner):
            return True
        exported = [alias for alias, local in file.exports.items() if local == definition.name]
        if any(self._new.exported(change.pair.path, alias) for alias in exported):
            return True
        return any(
            (other.path, user.name) not in self._changed for other, user in self._old.users(file, definition)
        )

    def _is_removed_value(self, change: ChangedDefinition, file: ParsedModule) -> bool:
        """An export may have importers that are not read, such as a Vue component or a framework's router."""
        new = change.pair.sides.get("new")
        is_gone = new and any(
            local == change.name and alias not in new.exports for alias, local in file.exports.items()
        )
        return bool(is_gone) and self._old.is_value(file, change.name)

    def _plan(self, change: ChangedDefinition) -> None:
        pair, name = change.pair, change.name
        file = pair.sides.get("old")
        definition = change.sides.get("old") or change.sides.get("new") or ModuleDefinition(name, "value")
        if (
            len(change.sides) < 2
            and name != MODULE
            and not (file and self._matters(change, file, definition))
        ):
            new = pair.sides["new"] if "new" in change.sides else None
            if new and not definition.private and definition.owner in new.exports.values():
                self.skipped.append((pair.path, name, NEW))
            elif file and self._is_removed_value(change, file):
                self.skipped.append((pair.path, name.removeprefix("export "), REMOVED))
            return
        name = name.removeprefix("export ")
        entries = self._entries(file, definition) if file else []
        if not entries or len(self.targets) >= MAX_TARGETS:
            self.skipped.append((pair.path, name, TOO_MANY if entries else UNREACHABLE if file else NEW))
            return
        probes = {side: self._probes(change, definition, side) for side in SIDES}
        lines = {side: on_changed_lines(change, side) for side in change.sides}
        near = [token for tokens in lines.values() for token in tokens]
        near += [
            token for side in lines for token in self._constants_named(pair.sides[side], side, lines[side])
        ]
        edited = [*change.changed["old"], *change.changed["new"]]
        near += conditions_above([*edited, *(_call_sites(file, definition, edited) if file else ())])
        far = [
            token
            for side, own in change.sides.items()
            for token in _with_its_constants(pair.sides[side], own)
        ]
        self.targets.append(
            {
                "path": pair.path,
                "name": name,
                "line": first_changed_line(change),
                "probes": {side: found for side, (found, _) in probes.items()},
                "always": any(always for _, always in probes.values()),
                "readsMore": self._reads_more,
                "entries": entries,
                "near": constants_of(near),
                "far": constants_of(far),
            }
        )

    def _constants_named(self, file: ParsedModule, side: Side, code: list[Token]) -> Iterator[Token]:
        """The code of the short values and functions that `code` names, in this file or imported."""
        index = self._old if side == "old" else self._new
        for name in list(dict.fromkeys(one.text for one in code if one.node.type == "identifier"))[:12]:
            found = index.local(file, name)
            value = found.file.definitions.get(found.name) if found else None
            if value and value.kind != "class" and len(text(value.nodes[0])) <= MAX_CONSTANT_BYTES:
                yield from value.tokens

    @cached_property
    def _reads_more(self) -> bool:
        old, new = (
            {
                token.text
                for change in self.changes
                if side in change.sides
                for token in change.sides[side].tokens
                if is_read(token)
            }
            for side in SIDES
        )
        return bool(new - old - {"length"})

    def _probes(
        self, change: ChangedDefinition, definition: ModuleDefinition, side: Side
    ) -> tuple[ProbeRange, bool]:
        """The probes that show that the change was reached, and whether any use of the module reaches it."""
        file = change.pair.sides.get(side)
        if file is None:
            return {"start": 0, "end": 0, "changed": [], "goals": []}, False
        probed = self.probed[side, file.path]
        own = change.sides.get(side)
        span = probed.within(own.nodes if own else [])
        changed = {probed.around(token.node) for token in change.changed[side]}
        always = False
        # Code outside a function runs at import. What shows its effect is a function that reads it.
        if None in changed or not change.sides:
            values, readers = _readers(file, definition)
            spans = [found for reader in readers if (found := probed.within(reader.nodes))]
            changed |= {found[0] for found in spans}
            span = span or next(iter(spans), span)
            always = (
                not spans
                or bool(definition.member and not definition.private)
                or not values.isdisjoint(file.exports.values())
                or MODULE in values
            )
        reached = sorted(probe for probe in changed if probe is not None)
        places = (*change.changed[side][:100], *_call_sites(file, definition, change.changed[side]))
        goals = [probe for token in places for probe in probed.enclosing(token.node)]
        # The probe after a changed one is, as a rule, the branch that a changed condition chooses.
        goals += [probe + step for probe in reached for step in (0, 1) if probe + step < probed.end]
        return {
            "start": span.start,
            "end": span.stop,
            "changed": reached,
            "goals": list(dict.fromkeys(goals))[:MAX_GOALS],
        }, always

    def _entries(self, start: ParsedModule, target: ModuleDefinition) -> list[EntrySpec]:
        """The nearest exports that lead to the target and exist in both versions."""
        entries: list[EntrySpec] = []
        queue, seen = [(start, target)], {(start.path, target.name)}
        while queue and len(entries) < MAX_ENTRIES and len(seen) < MAX_CALLERS:
            file, definition = queue.pop(0)
            if entry := self._entry(file, definition):
                entries += [entry] * (entry not in entries)
            users = list(self._old.users(file, definition)) if len(entries) < 2 or file is start else []
            if (
                definition.name == MODULE
                or definition.kind == "class"
                or (definition.member and definition.kind == "value")
            ):
                users += [
                    (file, other)
                    for other in file.definitions.values()
                    if definition.name == MODULE or other.owner == definition.owner
                ]
            # An object of a class that is not exported can only be had from the code that makes one.
            if definition.member and definition.owner not in file.exports.values():
                users += self._old.users(file, ModuleDefinition(definition.owner, "class"))
            # A changed script is run by importing it. A script that only calls the target may take minutes.
            if definition.name == MODULE and file is start and not file.exports and self._new.file(file.path):
                entries.append({"module": file.path, "name": "default", "members": []})
            for other, user in users[: MAX_CALLERS // 2]:
                if (other.path, user.name) not in seen:
                    seen.add((other.path, user.name))
                    queue.append((other, user))
        return entries

    def _entry(self, file: ParsedModule, definition: ModuleDefinition) -> EntrySpec | None:
        name = next((name for name, local in file.exports.items() if local == definition.owner), None)
        member = definition.member if definition.member != "constructor" else ""
        if name is None or definition.private or member.startswith("[") or file.path not in self._new.files:
            return None
        if member in self.hidden or {member, file.path if name == "default" else name} & set(self.adapted):
            return None
        new = self._new.file(file.path)
        is_kept = new and (name in new.exports or self._new.exported(file.path, name))
        if not is_kept and not self._old.is_published(file, definition.owner):
            return None
        # What has moved to another file is still where the package's users import it from.
        for entry, public in self._old.published_as(file, definition.owner) if not is_kept else ():
            if self._new.exported(entry, public) and (found := self._old.file(entry)):
                file, name = found, public
                break
        if file.is_commonjs and name != "default":
            return {"module": file.path, "name": "default", "members": [name, member] if member else [name]}
        return {"module": file.path, "name": name, "members": [member] if member else []}


def _callers(file: ParsedModule, definition: ModuleDefinition) -> list[ModuleDefinition]:
    """The first few functions of the same file that mention this definition."""
    word = definition.member or definition.name
    return [
        other
        for other in file.definitions.values()
        if other.kind == "function" and other.name != definition.name and word in other.mentions
    ][:MAX_PROBED_CALLERS]


def _call_sites(file: ParsedModule, definition: ModuleDefinition, changed: list[Token]) -> list[Token]:
    """Where the file calls the definition, and where the definition calls its changed inner functions."""
    sites: list[Token] = []
    own = file.definitions[definition.name].tokens if definition.name in file.definitions else []
    for _ in range(2):
        inner = _inner_functions([*changed[:20], *sites]) - {definition.name}
        sites = [token for token in own if token.text in inner]
    word = definition.member or definition.name
    return sites + [
        token for other in _callers(file, definition) for token in other.tokens if token.text == word
    ]


def _inner_functions(code: list[Token]) -> set[str]:
    """The names of the declared functions that hold these tokens."""
    names = set()
    for token in code:
        node = token.node.parent
        while node:
            if node.type == "function_declaration" or (
                node.type == "variable_declarator" and getattr(field(node, "value"), "type", "") in FUNCTIONS
            ):
                names.add(text(field(node, "name")))
            node = node.parent
    return names


def _with_its_constants(file: ParsedModule, definition: ModuleDefinition) -> list[Token]:
    values = [
        other
        for other in file.definitions.values()
        if other.kind == "value" and (other.member or other.name) in definition.mentions
    ]
    return [token for one in (definition, *values) for token in one.tokens]


def _readers(file: ParsedModule, definition: ModuleDefinition) -> tuple[set[str], list[ModuleDefinition]]:
    """This value and those computed from it, and the functions that read any of them."""
    values = {definition.member or definition.name}
    while (
        more := {
            other.name
            for other in file.definitions.values()
            if other.kind != "function" and other.mentions & values
        }
        - values
    ):
        values |= more
    return values, [
        other for other in file.definitions.values() if other.kind == "function" and other.mentions & values
    ]


def _may_override(file: ParsedModule, method: ModuleDefinition) -> bool:
    """Whether existing code could call a new method: in place of an inherited one, or implicitly."""
    return bool(file.definitions[method.owner].nodes) or method.member in (
        "constructor",
        "valueOf",
        "toString",
        "toJSON",
    )
