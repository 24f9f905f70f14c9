"""Finds modules that still import a name or a module which the change has renamed, moved or removed."""

import ast
import importlib.util
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..protocol import StaleImport
from .definitions import SourceTree

MAX_FOUND = 5
IMPORT = re.compile(r"^[ \t]*(?:from\s+(\S+)\s+)?import\s+(\([^)]*\)|(?:.*\\\n)*.*)", re.M)


@dataclass(frozen=True)
class Removal:
    """What one module no longer offers."""

    module: str
    folder: str
    whole: bool  # the module itself is gone
    names: frozenset[str]
    unexported: frozenset[str]  # no longer brought by `import *`

    @property
    def stem(self) -> str:
        return self.module.rpartition(".")[2]

    def is_named(self, module: str, importer: str) -> bool:
        """A script imports the files beside it by their bare names."""
        return module == self.module or (module == self.stem and importer.rpartition("/")[0] == self.folder)


def stale_imports(old: SourceTree, new: SourceTree, changed: list[list[str]]) -> list[StaleImport]:
    """These are suspects. The engine runs each import on both versions before it reports one."""
    removals = [one for old_path, _ in changed if old_path and (one := _removal(old, new, old_path))]
    found: dict[str, StaleImport] = {}
    for path in new.files if removals else ():
        if not path.endswith(".py") or path in new.tests:
            continue
        for removal in (removal for removal in removals if _may_use(new.text(path), removal)):
            root, module = new.module_of(path)
            package = module if path.endswith("__init__.py") else module.rpartition(".")[0]
            for line, statement in _uses(new.outline(path).tree, path, package, removal):
                roots = new.roots(root, path)
                stale = StaleImport(path=path, module=module, roots=roots, line=line, statement=statement)
                found.setdefault(path, stale)
        if len(found) == MAX_FOUND:
            break
    return list(found.values())


def _removal(old: SourceTree, new: SourceTree, path: str) -> Removal | None:
    module, base = old.module_of(path)[1], path.removesuffix(".py").removesuffix("/__init__")
    # A module may have become a package, or the reverse.
    successor = next((one for one in (path, f"{base}.py", f"{base}/__init__.py") if one in new.files), "")
    before, after = old.outline(path), new.outline(successor)
    if after.error:
        return None
    names = frozenset(name for name in before.definitions.keys() - after.definitions if name.isidentifier())
    unexported = names | (before.exports - after.exports if after.exports else set())
    folder = base.rpartition("/")[0]
    return Removal(module, folder, not successor, names, unexported) if unexported or not successor else None


def _may_use(text: str, removal: Removal) -> bool:
    """A quick test on the text, since parsing every file would take too long."""
    if removal.stem not in text and "from ." not in text:
        return False
    for source, imported in IMPORT.findall(text):
        words = set(re.findall(r"\w+|\*", imported))
        from_it = source.rpartition(".")[2] == removal.stem or source.endswith(".")
        if removal.stem in words or (from_it and "*" in words):
            if removal.whole or any(name in text for name in removal.unexported):
                return True
        elif from_it and (removal.whole or words & removal.names):
            return True
    return False


def _uses(tree: ast.Module, path: str, package: str, removal: Removal) -> Iterator[tuple[int, str]]:
    """The line of each use, and an absolute import that fails for the same reason."""
    nodes = list(_unguarded(tree))
    aliases = set()  # the names under which the file holds the module
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        source = _source_of(node, package)
        for alias in node.names:
            dotted = f"{source}.{alias.name}" if source else alias.name
            if removal.is_named(dotted, path):
                aliases.add(alias.asname or alias.name)
                yield from [(node.lineno, f"import {dotted}")] * removal.whole
            elif not removal.is_named(source, path):
                continue
            elif removal.whole or alias.name in removal.names:
                yield node.lineno, f"from {source} import {alias.name}"
            elif alias.name == "*":
                read = {one.id for one in nodes if isinstance(one, ast.Name)} - _bound(tree)
                for name in sorted(read & removal.unexported):
                    yield node.lineno, f"from {source} import *\n{name}"
    for node in nodes:
        is_read = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
        if is_read and node.attr in removal.names and ast.unparse(node.value) in aliases:  # type: ignore[attr-defined]
            yield node.lineno, f"from {removal.module} import {node.attr}"  # type: ignore[attr-defined]


def _source_of(node: ast.Import | ast.ImportFrom, package: str) -> str:
    try:
        relative = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
        return importlib.util.resolve_name(relative, package)
    except ImportError:
        return "."


def _bound(tree: ast.Module) -> set[str | None]:
    """Every name that the file binds itself, in any scope."""
    nodes = list(ast.walk(tree))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {getattr(node, field, None) for node in nodes for field in ("name", "asname", "arg")}


def _unguarded(tree: ast.Module) -> Iterator[ast.AST]:
    """Without what is never run or is allowed to fail: hints, `TYPE_CHECKING`, and optional imports."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        yield node
        guards = [getattr(node, "test", None), *(item.context_expr for item in getattr(node, "items", ()))]
        guards += [handler.type or ast.Name("Exception") for handler in getattr(node, "handlers", ())]
        text = " ".join(ast.unparse(guard) for guard in guards if guard)
        if not re.search(r"TYPE_CHECKING|hasattr|\b(Import|ModuleNotFound|Attribute)Error|\bException", text):
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            nodes += [child for child in ast.iter_child_nodes(node) if child not in hints]
