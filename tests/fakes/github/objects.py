"""A real git object store. Objects are written from Python, for speed; git itself makes the diffs."""

import hashlib
import os
import re
import subprocess
import zlib
from collections import namedtuple
from functools import lru_cache
from pathlib import Path

ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
File = namedtuple("File", "mode data")
Commit = namedtuple("Commit", "sha tree parents message author time")
Diffed = namedtuple("Diffed", "status old_path path old_blob blob patch")


def executable(data):
    return File("100755", data)


def symlink(target):
    return File("120000", target)


def submodule(sha):
    return File("160000", sha)


class Objects:
    def __init__(self, path):
        self.path = Path(path)
        self.git("init", "--quiet", "--bare", "--template=")
        self._known = {}
        self._made = {}  # the commits written here, by how many came before them
        self.diff_trees = lru_cache(4096)(self._diff_trees)
        self.listing = lru_cache(4096)(self._listing)

    def git(self, *args, cwd=None):
        return subprocess.run(
            ["git", "-C", cwd or self.path, *args], env=ENV, capture_output=True, check=True
        ).stdout

    def borrow(self, clone):
        """Makes a clone's objects readable, and gives its branches. The clone is never written to."""
        objects = self.git("rev-parse", "--path-format=absolute", "--git-path", "objects", cwd=clone)
        with (self.path / "objects/info/alternates").open("ab") as alternates:
            alternates.write(objects)
        refs = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads", cwd=clone)
        return dict(line.split() for line in refs.decode().splitlines())

    def read(self, sha):
        """The object's type and bytes. Raises KeyError."""
        if sha not in self._known:
            if not re.fullmatch("[0-9a-f]{40}", sha):
                raise KeyError(sha)
            command = ["git", "-C", self.path, "cat-file", "--batch"]
            reply = subprocess.run(command, env=ENV, input=sha.encode(), capture_output=True).stdout
            header, _, data = reply.partition(b"\n")
            if header.endswith(b"missing"):
                raise KeyError(sha)
            self._known[sha] = (header.split()[1].decode(), data[:-1])
        return self._known[sha]

    def write(self, kind, data):
        whole = b"%b %d\0%b" % (kind.encode(), len(data), data)
        sha = hashlib.sha1(whole).hexdigest()
        if sha not in self._known:
            self._known[sha] = (kind, data)
            path = self.path / "objects" / sha[:2] / sha[2:]
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(zlib.compress(whole, 1))
        return sha

    def commit(self, sha):
        kind, data = self.read(sha)
        if kind != "commit":
            raise KeyError(sha)
        head, _, message = data.decode(errors="replace").partition("\n\n")
        author, time = re.search(r"^author (.*) <.*> (\d+)", head, re.MULTILINE).groups()
        parents = re.findall(r"^parent (\w+)", head, re.MULTILINE)
        return Commit(sha, head[5:45], parents, message.rstrip("\n"), author, int(time))

    def files(self, sha):
        """A commit's files, as path: (mode, id)."""
        rows = self.listing(self.commit(sha).tree)
        return {path: (mode, blob) for path, mode, blob, _ in rows if mode != "040000"}

    def new_commit(self, parents, changes, message, author, time):
        """`changes` maps a path to text, bytes, a `File`, or None to delete it."""
        files = self.files(parents[0]) if parents else {}
        for path, content in changes.items():
            if content is None:
                files.pop(path, None)
                continue
            mode, data = content if isinstance(content, File) else File("100644", content)
            raw = data.encode() if isinstance(data, str) else data
            files[path] = (mode, data if mode == "160000" else self.write("blob", raw))
        who = f"{author} <{author}@example.com> {int(time)} +0000"
        lines = [f"tree {self._write_tree(files)}", *(f"parent {parent}" for parent in parents)]
        text = "\n".join([*lines, f"author {who}", f"committer {who}", "", message, ""])
        sha = self.write("commit", text.encode())
        if all(parent in self._made for parent in parents):
            self._made.setdefault(sha, len(self._made))
        return sha

    def changes(self, base, head):
        """What `new_commit` needs to repeat the step from `base` to `head`."""
        old, new = self.files(base), self.files(head)
        return {path: None for path in old if path not in new} | {
            path: File(mode, blob if mode == "160000" else self.read(blob)[1])
            for path, (mode, blob) in new.items()
            if old.get(path) != (mode, blob)
        }

    def history(self, head, without=None):
        """Newest first."""
        if head not in self._made or (without and without not in self._made):
            return self.git("rev-list", head, *([f"^{without}"] if without else [])).decode().split()
        found = self._ancestors(head) - (self._ancestors(without) if without else set())
        return sorted(found, key=self._made.get, reverse=True)

    def merge_base(self, one, other):
        if one in self._made and other in self._made:
            return max(self._ancestors(one) & self._ancestors(other), key=self._made.get, default=None)
        try:
            return self.git("merge-base", one, other).decode().strip()
        except subprocess.CalledProcessError:
            return None

    def diff(self, base, head):
        return self.diff_trees(self.commit(base).tree, self.commit(head).tree)

    def _ancestors(self, sha):
        found, todo = set(), [sha]
        while todo:
            if (sha := todo.pop()) not in found:
                found.add(sha)
                todo += self.commit(sha).parents
        return found

    def _write_tree(self, files):
        here, folders = {}, {}
        for path, entry in files.items():
            name, nested, rest = path.partition("/")
            if nested:
                folders.setdefault(name, {})[rest] = entry
            else:
                here[name] = entry
        here |= {f"{name}/": ("40000", self._write_tree(inside)) for name, inside in folders.items()}
        rows = sorted((name.encode(errors="surrogateescape"), entry) for name, entry in here.items())
        parts = (b"%b %b\0%b" % (m.encode(), n.rstrip(b"/"), bytes.fromhex(sha)) for n, (m, sha) in rows)
        return self.write("tree", b"".join(parts))

    def _listing(self, tree):
        """Everything under a tree, folders too, as (path, mode, id, size)."""
        rows = []
        if tree not in self._known:
            for row in self.git("ls-tree", "-r", "-t", "-l", "-z", tree).split(b"\0")[:-1]:
                fields, _, path = row.decode(errors="surrogateescape").partition("\t")
                mode, _, sha, size = fields.split()
                rows.append((path, mode, sha, int(size) if size.isdigit() else None))
            return rows
        for mode, name, raw in re.findall(rb"(\d+) ([^\0]+)\0(.{20})", self.read(tree)[1], re.DOTALL):
            path, mode, sha = name.decode(errors="surrogateescape"), mode.decode().zfill(6), raw.hex()
            rows.append((path, mode, sha, None if mode in ("040000", "160000") else len(self.read(sha)[1])))
            if mode == "040000":
                rows += [(f"{path}/{inner}", *rest) for inner, *rest in self.listing(sha)]
        return rows

    def _diff_trees(self, old, new):
        options = ("-r", "-M", "--raw", "-p", "-z", "--full-index", "--no-abbrev")
        raw, _, text = self.git("diff-tree", *options, old, new).partition(b"\0\0")
        patches = {}
        for section in re.split(rb"(?m)^diff --git ", text)[1:]:
            header, found, body = section.partition(b"\n@@ ")
            if found:
                blobs = re.search(rb"(?m)^index (\w+)\.\.(\w+)", header).groups()
                patches[tuple(blob.decode() for blob in blobs)] = b"@@ " + body.removesuffix(b"\n")
        fields, files = iter(raw.decode(errors="replace").split("\0") if raw else ()), []
        for field in fields:
            _, _, old_blob, blob, status = field.split()
            names = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
            files.append(
                Diffed(status[0], names[0], names[-1], old_blob, blob, patches.get((old_blob, blob)))
            )
        return files
