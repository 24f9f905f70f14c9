"""Builds a JavaScript job: the plan, and the source of every module that it needs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.languages import is_test_path
from prgate.referee.javascript.modules.files import PACKAGES, VersionFiles, folders_above
from prgate.referee.javascript.modules.graph import ModuleGraph, has_jsx
from prgate.referee.javascript.modules.imports import imports_of, is_es_module
from prgate.referee.javascript.modules.packages import Packages
from prgate.referee.javascript.modules.resolver import Resolver
from prgate.referee.javascript.modules.rewriting import for_commonjs
from prgate.referee.javascript.plan.changes import FilePair
from prgate.referee.javascript.plan.definitions import WHOLE, ParsedModule
from prgate.referee.javascript.plan.index import NameIndex
from prgate.referee.javascript.plan.signatures import Signatures
from prgate.referee.javascript.plan.targets import TargetPlanner
from prgate.referee.javascript.plan.tests import choose_tests, recording_source, trimmed
from prgate.referee.javascript.protocol import (
    SIDES,
    ImportCheck,
    JavaScriptRequest,
    ModuleSpec,
    Side,
    TargetSpec,
    TestSpec,
)
from prgate.referee.javascript.registry import Registry
from prgate.referee.javascript.syntax import SUFFIXES

MAX_NEARBY_FILES = 2500
MAX_NEARBY_BYTES = 12 << 20
SOURCE_ROOM = 4 << 20  # for what the changed files import
CALLER_ROOM = 1 << 20
TEST_ROOM = 1 << 20
MAX_IMPORT_CHECKS = 30
TOO_MANY_IMPORTS = f"not all imports of it were checked: the change needs over {MAX_IMPORT_CHECKS} checks"
UNREADABLE = "it is too large, or cannot be parsed"
# An import of a missing file is a fault of the change, unless a build would have made the file.
_GENERATED = re.compile(r"(?:^|[/.])(?:dist|build|gen|[_.]*generated_*|\+types|\$types)(?:[/.]|\Z)")


class JobBuilder:
    """`sources` are the changed files that are not tests, and `tests` are the others."""

    def __init__(
        self,
        change: Change,
        sources: Sequence[FileChange],
        tests: Sequence[FileChange],
        config: Config,
        cache_dir: Path,
    ) -> None:
        blobs: dict[str, bytes] = {}
        installed: dict[str, bytes] = {}
        old, new = (
            VersionFiles(tree, tuple(config.exclude), blobs, installed) for tree in (change.base, change.head)
        )
        parsed: dict[tuple[str, bytes], ParsedModule | None] = {}
        changed = [name for file in (*sources, *tests) for name in file.names]
        self.indexes: dict[Side, NameIndex] = {
            "old": NameIndex(Resolver(old), _nearby(old, changed), parsed),
            "new": NameIndex(Resolver(new), _nearby(new, changed), parsed),
        }
        self.pairs: list[FilePair] = []
        self.skipped: list[tuple[str, str, str]] = []
        for file in sources:
            paths: dict[Side, str] = {"old": file.old_path, "new": file.path}
            sides = {
                side: self.indexes[side].file(path)
                for side, path in paths.items()
                if path in self.indexes[side].files
            }
            if all(sides.values()):
                self.pairs.append(FilePair(file.path, {side: one for side, one in sides.items() if one}))
            else:
                self.skipped.append((file.path, "", UNREADABLE))
        self.planner = TargetPlanner(self.indexes, self.pairs)
        self.skipped += self.planner.skipped
        self._words = _words(self.planner.targets)
        registry = Registry(
            cache_dir, config.referee.budget_seconds / 2, offline=not config.referee.fetch_packages
        )
        self.packages = Packages(old, new, installed, registry, change.base_date)
        self.graphs = {side: ModuleGraph(self.indexes[side].resolver, self.packages) for side in SIDES}
        self.files: dict[str, bytes] = {}
        self._numbers: dict[tuple[str, str, bytes], int] = {}
        self._names: list[str] = []
        self._groups: dict[str, int] = {}
        self._brought = [file.path for file in tests if file.after]

    def request(self) -> JavaScriptRequest:
        targets = self.planner.targets
        checks = list(self._import_checks())
        self.skipped += [
            (path, "", TOO_MANY_IMPORTS)
            for path in dict.fromkeys(check["path"] for check in checks[MAX_IMPORT_CHECKS:])
        ]
        del checks[MAX_IMPORT_CHECKS:]
        entries = [entry for target in targets for entry in target["entries"]]
        tests = self._tests([entry["module"] for entry in entries]) if targets else []
        signatures = Signatures(self.indexes["old"])
        for module, name in (*((entry["module"], entry["name"]) for entry in entries), *self._tested(tests)):
            signatures.add_export(module, name)
        callers = [entry["module"] for entry in entries] + [check["module"] for check in checks]
        callers += [module for module, _ in signatures.classes[:10]]
        for side, graph in self.graphs.items():
            graph.add([pair.sides[side].path for pair in self.pairs if side in pair.sides], SOURCE_ROOM)
            graph.add(callers, CALLER_ROOM)
            # Calls from either version's tests are run on both.
            graph.add([test["path"] for test in tests], TEST_ROOM)
        # A call that was recorded on one version needs its modules on the other too.
        self.graphs["old"].add_like(self.graphs["new"])
        self.graphs["new"].add_like(self.graphs["old"])
        modules = {side: dict(self._modules(side, tests, checks)) for side in SIDES}
        return {
            "sources": self._names,
            "imports": checks,
            "plan": {
                "modules": modules,
                "targets": targets,
                "tests": [test for test in tests if test["path"] in modules[test["side"]]],
                "probes": self.planner.probe_count,
                "exports": signatures.exports,
                "types": signatures.reader.named,
                "hidden": self.planner.hidden,
                "adapted": self.planner.adapted,
                "internal": self.planner.internal,
            },
        }

    def _import_checks(self) -> Iterator[ImportCheck]:
        """Each changed file, and the files that may import what it no longer has."""
        old, new = self.indexes.values()
        yield from (
            ImportCheck(path=pair.path, module=pair.path)
            for pair in self.pairs
            if pair.path in old.files and pair.path in new.files
        )
        for pair in self.pairs:
            before, after = pair.sides.get("old"), pair.sides.get("new")
            if before is None:
                continue
            if after is None or after.path != before.path:
                importers = list(old.importers(before.path))
            else:
                kept = after.exports.keys() - (after.only_types - before.only_types)
                gone = [local for name, local in before.exports.items() if name not in kept]
                found = [located for local in gone if (located := old.local(before, local))]
                importers = [other.path for one in found for other, _ in old.importers_of_name(*one)]
                importers += list(old.importers(before.path)) if set(before.stars) - set(after.stars) else []
            # An importer that the change edits has a check of its own.
            checked = {pair.path for pair in self.pairs}
            yield from (
                ImportCheck(path=pair.path, module=path)
                for path in dict.fromkeys(importers)
                if path in new.files and path not in checked
            )
            if before.path not in new.files and any(
                self._still_loads(path, before.path) for path in importers
            ):
                yield ImportCheck(path=pair.path, module=before.path)

    def _still_loads(self, importer: str, gone: str) -> bool:
        """Loading the importer does not show this, if it imports the file only when a function is called."""
        old, new = self.indexes.values()
        file = new.file(importer)
        return any(
            old.resolver.resolve(specifier, importer) == gone
            and not new.resolver.resolve(specifier, importer)
            for specifier in (file.unguarded_loads if file else ())
        )

    def _tests(self, callers: list[str]) -> list[TestSpec]:
        changed = [file.path for pair in self.pairs for file in pair.sides.values()]
        chosen: list[tuple[Side, str]] = [("new", path) for path in self._brought[:2]]
        chosen += [
            ("old", path)
            for path in choose_tests(self.indexes["old"], changed, callers, self._words)
            if path not in self._brought[:2]
        ]
        return [{"side": side, "path": path, "effects": self._effects(side, path)} for side, path in chosen]

    def _effects(self, side: Side, test: str) -> list[str]:
        index = self.indexes[side]
        found = (
            index.resolver.resolve(one.specifier, test)
            for one in imports_of(index.files.read(test) or b"")
            if one.only_effects
        )
        return [path for path in found if path and not is_test_path(path)][:8]

    def _tested(self, tests: list[TestSpec]) -> Iterator[tuple[str, str]]:
        """The exports that the tests import, whose types say how their calls may be changed."""
        for test in tests:
            index = self.indexes[test["side"]]
            file = index.file(test["path"])
            for local, binding in file.bindings.items() if file else ():
                module = index.resolver.resolve(binding.specifier, test["path"])
                if file and module and not is_test_path(module):
                    used = (
                        re.findall(rf"\b{re.escape(local)}\.([\w$]+)", file.source.decode(errors="replace"))
                        if binding.name == WHOLE
                        else []
                    )
                    yield from (
                        (module, name)
                        for name in ("default", binding.name, *list(dict.fromkeys(used))[:30])
                        if name != WHOLE
                    )

    def _modules(
        self, side: Side, tests: list[TestSpec], checks: list[ImportCheck]
    ) -> Iterator[tuple[str, ModuleSpec]]:
        graph, index = self.graphs[side], self.indexes[side]
        checked = {check["module"] for check in checks if check["module"].endswith(("ts", "tsx"))}
        roots = {test["path"] for test in tests}
        own = {test["path"] for test in tests if test["side"] == side}
        for path, imports in graph.imports.items():
            source = index.files.read(path) or b""
            is_test = (
                is_test_path(path)
                and not path.startswith(PACKAGES)
                and (side, path) not in self.planner.probed
            )
            if is_test and not (own and (path in own or path not in roots)):
                continue
            if is_test and (file := index.file(path)):
                source = recording_source(path, trimmed(file, self._words))
            elif path in checked and (file := index.file(path)):
                source = index.with_type_exports_marked(file)
            module: ModuleSpec = {
                "source": self._add_source(side, path, source),
                "imports": {
                    specifier: found for specifier, found in imports.items() if found in graph.imports
                },
                "test": is_test,
            }
            if side == "new":
                module["imports"] |= dict.fromkeys(self._broken_imports(path), "")
            if probed := self.planner.probed.get((side, path)):
                module["probed"] = self._add_source(side, path, probed.source)
            yield path, module

    def _broken_imports(self, path: str) -> list[str]:
        """Imports of the repository's own files that the change leaves without a target."""
        old_path = next(
            (pair.sides["old"].path for pair in self.pairs if pair.path == path and "old" in pair.sides), path
        )
        already = {specifier for missing in self.graphs["old"].dangling.values() for specifier in missing}
        resolver = self.indexes["old"].resolver
        return [
            specifier
            for specifier in self.graphs["new"].dangling.get(path, ())
            if resolver.resolve(specifier, old_path)
            or not (
                specifier in already
                or _GENERATED.search(specifier)
                or PurePosixPath(specifier).suffix not in ("", *SUFFIXES)
            )
        ]

    def _add_source(self, side: Side, path: str, source: bytes) -> int:
        """Returns the source's number. A file that both versions share is compiled once."""
        source = re.sub(rb"\A#!.*", b"", source)
        folder, suffix = "plain", ".js"
        if path.endswith(".json"):
            source = b"module.exports = " + source
        elif path.endswith(".d.ts"):
            source = b""
        elif (
            is_es_module(source)
            or path.endswith(("ts", "x"))
            or has_jsx(path, source)
            or (not path.startswith(PACKAGES) and b"import" in source)
        ):
            source = for_commonjs(path, source)
            options = {} if path.startswith(PACKAGES) else self.indexes[side].resolver.options(path)
            folder = f"compile/{self._group(options)}"
            suffix = ".tsx" if path.endswith(".tsx") else ".ts" if path.endswith("ts") else ".js"
            source = b"/** @jsxRuntime automatic */" * (b"@jsxImportSource" in source) + source
            source = b'"use strict";' * is_es_module(source) + source
        key = (folder, suffix, source)
        if key not in self._numbers:
            self._numbers[key] = len(self._names)
            self._names.append(f"{folder}/{len(self._names)}{suffix}")
            self.files[self._names[-1]] = source
        return self._numbers[key]

    def _group(self, options: Mapping[str, object]) -> int:
        """Files with the same options share a folder, with a tsconfig.json that holds only those options."""
        flags = ("experimentalDecorators", "useDefineForClassFields")
        kept: dict[str, object] = {key: options[key] for key in flags if isinstance(options.get(key), bool)}
        for key in ("target", "jsxFactory", "jsxFragmentFactory", "jsxImportSource"):
            if re.fullmatch(r"[\w@$./-]+", value := str(options.get(key, ""))):
                kept[key] = value
        kept["jsx"] = "react" if "jsxFactory" in kept and options.get("jsx") == "react" else "react-jsx"
        config = json.dumps({"compilerOptions": kept})
        number = self._groups.setdefault(config, len(self._groups))
        self.files[f"compile/{number}/tsconfig.json"] = config.encode()
        return number


def importers_of(change: Change, paths: Sequence[str], config: Config) -> dict[str, list[str]]:
    """For each of the head's files, the files outside the tests that import it."""
    files = VersionFiles(change.head, tuple(config.exclude), {}, {})
    index = NameIndex(Resolver(files), _nearby(files, paths), {})
    return {path: list(index.importers(path)) for path in paths}


def _words(targets: list[TargetSpec]) -> list[str]:
    """The names and strings by which a test that reaches the change may be known."""
    words = [part for target in targets for part in target["name"].split(".")]
    words += [
        word
        for target in targets
        for entry in target["entries"]
        for word in (entry["name"], *entry["members"])
    ]
    words += [word for target in targets for word in (*target["near"]["strings"], *target["near"]["names"])]
    names = " ".join(target["name"] for target in targets)
    # Tests speak of `readStopNode` as "stopNode" or "stop node".
    pairs = re.findall(r"(?=(\b[a-z]+|[A-Z][a-z]+)([A-Z][a-z]+))", names)[:4]
    parts = [gap.join(pair) for pair in pairs for gap in ("", " ")] + re.findall(r"[A-Z]?[a-z]{4,}", names)
    words[len(targets) : len(targets)] = parts[:12]
    return [word for word in words if word not in ("default", "constructor")]


def _nearby(files: VersionFiles, changed: Sequence[str]) -> list[str]:
    """The files that are searched for callers and tests: as many as fit, nearest to the change first."""
    around = {folder for path in changed for folder in folders_above(path)}
    paths = [
        path
        for path in files.entries
        if path.endswith(SUFFIXES) and not re.search(r"(?:^|/)(?:dist|vendor)/|\.min\.js", path)
    ]
    paths.sort(
        key=lambda path: (
            path not in changed,
            -sum(folder in around for folder in folders_above(path)),
            not is_test_path(path),
            path,
        )
    )
    chosen: list[str] = []
    room = MAX_NEARBY_BYTES
    for path in paths:
        if len(chosen) < MAX_NEARBY_FILES and files.entries[path].size <= min(room, 500 << 10):
            chosen.append(path)
            room -= files.entries[path].size
    configs = [folder + name for folder in around for name in ("package.json", "tsconfig.json")]
    files.fetch([*chosen, *changed, *configs])
    return chosen
