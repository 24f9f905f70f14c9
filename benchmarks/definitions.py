"""Where the names on some lines are defined, according to the type checker ty. No code is run."""

import ast
import json
import subprocess
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from prgate.domain.tree import Tree

Span = tuple[str, int, int]  # a path, and the lines of a function or a value, or a class's first
Targets = frozenset[Span]  # one name can have several, such as overloads


class Checkout:
    """The Python files of one commit after another."""

    def __init__(self, folder: Path, ty: Path) -> None:
        self._folder = folder.resolve()
        self._ty = ty.resolve()
        self._blobs: dict[str, str] = {}
        self._spans: dict[str, dict[tuple[int, int], tuple[int, int]]] = {}  # by blob

    def used_by(self, tree: Tree, lines: Mapping[str, Collection[int]]) -> set[Targets]:
        """The repository's functions, classes, constants and attributes: no module, parameter or local."""
        self._show(tree)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self._ty, "server"], cwd=self._folder, env={}, **pipes) as server:
            try:
                return set(self._resolve(server, lines)) - {frozenset()}
            finally:
                server.kill()

    def _resolve(
        self, server: subprocess.Popen[bytes], lines: Mapping[str, Collection[int]]
    ) -> Iterator[Targets]:
        able = {"general": {"positionEncodings": ["utf-8"]}, "textDocument": {"diagnostic": {}}}
        folders = [{"uri": self._folder.as_uri(), "name": "repository"}]
        _ask(server, "initialize", {"capabilities": able, "workspaceFolders": folders})
        _tell(server, "initialized", {})
        for path, wanted in lines.items():
            text = (self._folder / path).read_text("utf-8")
            document = {"uri": (self._folder / path).as_uri()}
            opened = document | {"languageId": "python", "version": 1, "text": text}
            _tell(server, "textDocument/didOpen", {"textDocument": opened})
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Name | ast.Attribute) and node.end_lineno in wanted:
                    position = {"line": node.end_lineno - 1, "character": node.end_col_offset - 1}
                    found = _ask(
                        server, "textDocument/definition", {"textDocument": document, "position": position}
                    )
                    if isinstance(node.ctx, ast.Load):
                        yield frozenset(filter(None, map(self._span, found or ())))

    def _span(self, location: dict[str, Any]) -> Span | None:
        file, start = Path(unquote(urlsplit(location["uri"]).path)), location["range"]["start"]
        if not file.is_relative_to(self._folder) or location["range"]["end"] == start:
            return None
        path = file.relative_to(self._folder).as_posix()
        if (blob := self._blobs[path]) not in self._spans:
            self._spans[blob] = dict(_definitions(ast.parse(file.read_bytes()), local=False))
        spans = self._spans[blob]
        line = start["line"] + 1
        found = spans.get((line, start["character"]))
        return (path, *found) if found else None

    def _show(self, tree: Tree) -> None:
        blobs = {path: entry.blob for path, entry in tree.entries().items() if path.endswith(".py")}
        for path in self._blobs.keys() - blobs.keys():
            (self._folder / path).unlink(missing_ok=True)
        for path, data in tree.read(p for p in blobs if blobs[p] != self._blobs.get(p)).items():
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / path).write_bytes(data)
        self._blobs = blobs


def _definitions(node: ast.AST, *, local: bool) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The line and column of each defined name, with the lines of its definition."""
    keyword = {ast.FunctionDef: "def ", ast.AsyncFunctionDef: "async def ", ast.ClassDef: "class "}.get(
        type(node)
    )
    if keyword:
        local = keyword != "class "
        yield (
            (node.lineno, node.col_offset + len(keyword)),
            (node.lineno, node.end_lineno if local else node.lineno),
        )
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Attribute):
                yield (
                    (target.lineno, target.end_col_offset - len(target.attr)),
                    (node.lineno, node.end_lineno),
                )
            if isinstance(target, ast.Attribute) or not local:
                yield (target.lineno, target.col_offset), (node.lineno, node.end_lineno)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _definitions(child, local=local)


def _tell(server: subprocess.Popen[bytes], method: str, params: object, **more: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def _ask(server: subprocess.Popen[bytes], method: str, params: object) -> Any:
    _tell(server, method, params, id=1)
    while True:
        length = int(server.stdout.readline().partition(b":")[2])
        server.stdout.readline()
        if "method" not in (reply := json.loads(server.stdout.read(length))):
            return reply["result"]
