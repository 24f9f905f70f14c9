"""What a repository's files define, which definitions name which, and how each is imported."""

import ast
import copy
import functools
import importlib.util
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
MAX_FILES_ASKED = 40
MAIN = re.compile(r"__name__ == '__main__'|'__main__' == __name__")
TYPE_CHECKING = re.compile(r"(\w+\.)?TYPE_CHECKING")


def is_private(dotted: str) -> bool:
    return any(part[:1] == "_" and part[-2:] != "__" for part in dotted.split("."))


@dataclass(eq=False)
class Definition:
    """A function, class, value or import. All statements that bind one name are one definition."""

    path: str
    name: str
    kind: str
    nodes: list[Any] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)
    pieces: list[tuple[int, str]] = field(default_factory=list)  # each one's first line and its text

    @functools.cached_property
    def text(self) -> str:
        return "\n".join(text for _, text in self.pieces)

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    def lines_naming(self, name: str, *, attribute: bool = False) -> list[int]:
        if name not in self.text or not _whole_word(name).search(self.text):
            return []
        return [line for line, is_attribute in self._reads.get(name, ()) if is_attribute or not attribute]

    @functools.cached_property
    def _reads(self) -> dict[str, list[tuple[int, bool]]]:
        """For each name that it reads outside a hint: the lines, and whether as an attribute."""
        reads: dict[str, list[tuple[int, bool]]] = {}
        for top in self.nodes:
            parts = [*top.bases, *top.keywords, *top.decorator_list] if self.kind == "class" else [top]
            for node in (node for part in parts for node in _without_hints(part)):
                if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                    in_header = self.kind == "function" and node.lineno < top.body[0].lineno
                    line = self.spans[0][0] if in_header else node.lineno
                    name = node.id if isinstance(node, ast.Name) else node.attr
                    reads.setdefault(name, []).append((line, isinstance(node, ast.Attribute)))
        return reads


@functools.cache
def _whole_word(word: str) -> re.Pattern[str]:
    # Starting with the literal makes the search several times as fast as starting with `\b`.
    return re.compile(rf"{re.escape(word)}\b(?<!\w.{{{len(word)}}})")


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.error = path, text, ""
        self.definitions: dict[str, Definition] = {}
        self.exports: set[str] = set()  # `__all__`
        self.main: list[ast.AST] = []  # under `if __name__ == "__main__"`
        # Statements that define nothing, and the conditions on those that do, with the names that they set.
        self.loose: list[tuple[str, frozenset[str]]] = []
        self.too_complex = False  # for this interpreter to parse, though it may be valid
        self.lines = text.split("\n")
        try:
            self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.tree, self.error = ast.Module([], []), str(error) or type(error).__name__
            self.too_complex = isinstance(error, RecursionError | MemoryError)
        self._read(self.tree.body, "")

    def _read(self, statements: list[Any], prefix: str, guard: str = "") -> None:
        """`guard` describes the conditions under which the statements run."""
        for node in statements:
            if guard and (names := _bound_by(node)):
                text = "" if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else ast.dump(node)
                self.loose.append((guard + text, frozenset(prefix + name for name in names)))
            if not prefix and self.lines[node.lineno - 1].lstrip().startswith("__all__"):
                self.exports |= {str(one.value) for one in ast.walk(node) if isinstance(one, ast.Constant)}
            elif isinstance(node, FUNCTIONS):
                if not any(ast.unparse(mark).endswith("overload") for mark in node.decorator_list):
                    self._define(prefix + node.name, "function", node)
            elif isinstance(node, ast.ClassDef):
                self._define(prefix + node.name, "class", node)
                self._read(node.body, f"{prefix}{node.name}.")
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    alone = copy.copy(node)
                    alone.names = [alias]
                    self._define(prefix + (alias.asname or alias.name), "import", alone)
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                for name in _assigned(node):
                    self._define(prefix + name, "value", node)
            elif isinstance(node, ast.If):
                test = ast.unparse(node.test)
                if MAIN.fullmatch(test):
                    self.main += node.body
                elif not TYPE_CHECKING.fullmatch(test):
                    self._read(node.body, prefix, f"{guard}if {test}: ")
                self._read(node.orelse, prefix, f"{guard}unless {test}: ")
            elif isinstance(node, ast.Try | ast.With):
                handlers = [statement for one in getattr(node, "handlers", ()) for statement in one.body]
                rest = [*getattr(node, "orelse", ()), *getattr(node, "finalbody", ())]
                self._read([*node.body, *handlers, *rest], prefix, guard)
            elif not isinstance(node, ast.Pass) and not isinstance(getattr(node, "value", 0), ast.Constant):
                self.loose.append(
                    (guard + ast.dump(node), frozenset(prefix + one for one in _changed_by(node)))
                )

    def _define(self, name: str, kind: str, node: Any) -> None:
        if kind == "value" and name == "__version__":
            return
        definition = self.definitions.setdefault(name, Definition(self.path, name, kind))
        first = min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", ()))])
        last = max(first, node.body[0].lineno - 1) if kind == "class" else node.end_lineno
        if kind != definition.kind and kind in ("function", "class"):
            definition.kind, definition.nodes, definition.spans = kind, [], []
        if kind == definition.kind or definition.kind != "class":
            definition.nodes.append(node)
            definition.spans.append((first, last))
        definition.pieces.append((first, "\n".join(self.lines[first - 1 : last])))


def _without_hints(top: ast.AST) -> list[ast.AST]:
    nodes = [top]
    for node in nodes:
        hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
        nodes += [child for child in ast.iter_child_nodes(node) if child not in hints]
    return nodes


def _bound_by(node: Any) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return _assigned(node)
    return [node.name] if isinstance(node, (*FUNCTIONS, ast.ClassDef)) else []


def _changed_by(statement: ast.AST) -> list[str]:
    """The names that a statement such as a loop or `HOSTS.append(host)` may assign or change."""
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete):
            names += _assigned(node)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            names += _assigned(ast.Assign([node.value.func], node.value))
    return names


def _assigned(node: Any) -> list[str]:
    names = []
    for target in getattr(node, "targets", None) or [node.target]:
        for part in getattr(target, "elts", [target]):
            while isinstance(part, ast.Subscript | ast.Attribute | ast.Starred):
                part = part.value
            names += [part.id] if isinstance(part, ast.Name) else []
    return names


class SourceTree:
    """One version's files. Each is read and parsed only when it is needed."""

    def __init__(self, folder: str, tests: list[str]) -> None:
        self.folder, self.tests = folder, set(tests)
        self.text = functools.cache(self._text)
        self.outline = functools.cache(lambda path: SourceFile(path, self.text(path)))

    @functools.cached_property
    def files(self) -> dict[str, None]:
        walked = (f"{folder}/{name}" for folder, _, names in os.walk(self.folder) for name in names)
        return dict.fromkeys(sorted(path[len(self.folder) + 1 :] for path in walked))

    @functools.cached_property
    def _sources(self) -> dict[str, bytes]:
        paths = [path for path in self.files if path.endswith(".py") and path not in self.tests]
        return {path: self._read(path) for path in paths}

    @functools.cached_property
    def _projects(self) -> list[str]:
        return [file.rpartition("/")[0] for file in self.files if file.rpartition("/")[2] in PROJECT_FILES]

    def _read(self, path: str) -> bytes:
        with open(f"{self.folder}/{path}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall()

    def _text(self, path: str) -> str:
        if path not in self.files:
            return ""
        try:
            return importlib.util.decode_source(self._read(path))
        except (SyntaxError, UnicodeError, LookupError):
            return "\0"  # which does not parse either

    def naming(self, word: str, near: str) -> list[str]:
        """The source files in which a word occurs, the nearest first."""
        pattern, encoded = _whole_word(word), word.encode()
        paths = [path for path, content in self._sources.items() if encoded in content or not word.isascii()]
        paths = [path for path in paths if pattern.search(self.text(path))]
        return sorted(paths, key=lambda path: -len(os.path.commonpath([path, near])))[:MAX_FILES_ASKED]

    def mentioning(self, used: Definition, *, in_own_file: bool = False) -> list[Definition]:
        """The definitions that name this one, or that name its class if that is the only way to it."""
        owner = used.owner.rpartition(".")[2]
        by_class = owner and (used.short.endswith("__") or (is_private(owner) and not is_private(used.short)))
        words = [owner] if by_class else [used.short]
        if by_class and not used.short.endswith("__"):
            words.insert(0, used.short)
        stem = Path(used.path).parent.name if used.path.endswith("__init__.py") else Path(used.path).stem
        found: list[Definition] = []
        for word in words:
            is_local = (in_own_file or used.kind == "import") and used.path in self.files
            paths = (
                [used.path]
                if is_local
                else self.naming(word, used.path)[: 1 if used.kind == "import" else None]
            )
            for path in paths:
                local = self.outline(path).definitions.get(word) if path != used.path else None
                if not used.owner and local and local.kind != "import":
                    continue  # another thing of the same name
                if not used.owner and path != used.path and not local and stem not in self.text(path):
                    continue
                method = bool(used.owner) and word == used.short and used.kind == "function"
                for definition in self.outline(path).definitions.values():
                    if definition is not used and definition.lines_naming(word, attribute=method):
                        found.append(definition)
        if (
            not found and used.owner and not by_class
        ):  # called by a computed name, or by a base class elsewhere
            members = self.outline(used.path).definitions.values()
            found = [one for one in members if one.owner == used.owner and "getattr(" in one.text]
        return found

    def module_of(self, path: str) -> tuple[str, str]:
        """The folder from which a file is imported, and its dotted name from there."""
        parts = path.removesuffix(".py").split("/")
        folders = ["".join(part + "/" for part in parts[:depth]) for depth in range(len(parts))]
        packages = [depth for depth, folder in enumerate(folders) if folder + "__init__.py" in self.files]
        depth = len(parts) - 1
        while depth and depth in packages:
            depth -= 1
        for above in range(len(parts) - 1, -1, -1):
            if above in packages and above:
                continue
            is_project = any(folders[above] + name in self.files for name in PROJECT_FILES)
            if is_project or (above and parts[above - 1] in ("src", "lib")):
                is_namespace = depth == len(parts) - 1 or not is_project
                depth = above if is_namespace and all(map(str.isidentifier, parts[above:])) else depth
                break
        else:
            depth = 0 if depth == len(parts) - 1 and all(map(str.isidentifier, parts)) else depth
        return folders[depth], ".".join(parts[depth:]).removesuffix(".__init__")

    def roots(self, root: str, path: str) -> list[str]:
        """What goes on `sys.path`: the file's own root, then those of a monorepo's other projects."""
        projects = self._projects
        others = [
            f"{project}/{inner}".lstrip("/") for project in ["", *projects[:50]] for inner in ("src/", "")
        ]
        folder = path.rpartition("/")[0] + "/"
        script = [] if folder.lstrip("/") + "__init__.py" in self.files else [folder.lstrip("/")]
        wanted = dict.fromkeys([root, *script, *others])
        return [one for one in wanted if Path(self.folder, one).is_dir()]

    def public_home(self, definition: Definition, *, elsewhere: bool = False) -> str | None:
        """A public module from which the definition can be imported, perhaps `elsewhere` than its own."""
        if is_private(definition.name) or definition.kind == "import":
            return None
        module, top = self.module_of(definition.path)[1], definition.name.partition(".")[0]
        if not is_private(module) and not elsewhere:
            return module
        packages = [
            path for path in self.files if path.endswith("__init__.py") and "import *" in self.text(path)
        ]
        for path in [*self.naming(top, definition.path), *packages]:
            home, outline = self.module_of(path)[1], self.outline(path)
            exports = path.endswith("__init__.py") or re.search(
                rf"[\"']{top}[\"']|{top} as {top}", outline.text
            )
            starred = (
                "*" in outline.definitions and Path(definition.path).stem in outline.definitions["*"].text
            )
            imported = top in outline.definitions and outline.definitions[top].kind == "import"
            if exports and (imported or starred) and not is_private(home):
                return home
        return None
