"""The `docs` proof: only prose or pictures in documentation change."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from prgate.domain.change import Change, FileChange
from prgate.domain.diff import decode
from prgate.domain.tree import REGULAR, SYMLINK
from prgate.languages import is_prose, role_of
from prgate.proofs.links import hosts_in
from prgate.proofs.markup import active_parts, commands_in_code, commands_in_paragraphs, paragraphs
from prgate.proofs.versions import FileVersions

MAX_PAGE_BYTES = 1 << 20
# How much of the base's documentation is searched for a host that a page starts to link to.
_MAX_SITE_PAGES, _MAX_SITE_BYTES = 300, 2 << 20

_FOLDER = re.compile(
    r"(?:^|/)(?:docs?|documentation|changelog\.d|newsfragments|release[-_]?notes|adrs?|rfcs?)/"
    r"|^(?:wiki|guides?|manual|handbook|screenshots)/",
    re.I,
)
_WELL_KNOWN = re.compile(
    r"(?:(?i:readme|changelog)|CHANGES|HISTORY|NEWS|CONTRIBUTING|CONTRIBUTORS|AUTHORS|CODE_OF_CONDUCT"
    r"|SECURITY|UPGRADING)(?:[._-][\w.-]{1,20})?"
)
# Paths that suggest that a program reads the file, or that it has legal effect.
_NOT_FOR_READERS = re.compile(
    r"(?:^|/)_?(?:templates?|layouts?|includes|e?mails?|fixtures?|snapshots?|resources|rules|personas?)/"
    r"|(?:^|/)(?:tmpl|ai|llms?|legal|licen[cs]es)/|\{\{"
    r"|(?:^|[/_.-])(?:prompts?|templates?|tm?pl|personas?|licen[cs]es?)(?:[_.-][^/]*)?\Z"
    r"|(?:^|/)(?:system|soul|memory|rules|instructions|context|copying|notice|patents|eula|cla|owners|maintainers"
    r"|privacy[-_]policy|terms[-_](?:of|and))(?:[_.-][^/]*)?\Z"
    r"|^(?:review|bugbot|replit|identity|tools|heartbeat|privacy|terms)\.md\Z"
    r"|(?:^|[/_.-])(?:claude|codex|copilot|cursor|windsurf|aider|ai[_-](?:rules|guide\w*|context))[_.-][^/]*\Z"
    r"|^(?:\.github/)?(?:[^/]*[_.-])?(?:agents?|ai|llms?|assistant|bot|rules)[_.-][^/]*\Z"
    r"|(?:word|list|redirect|version|runtime|spelling|package|depend|deps|pip|apt|ignore|host|key)[^/]*\.txt\Z",
    re.I,
)
# A site serves or loads the text files in these folders as they are: they are no pages.
_SERVED_AS_IT_IS = re.compile(
    r"(?:^|/)(?:_?(?:static|extra|data)|public|assets|\.well-known)/.*\.txt\Z"
    r"|(?:^|/)(?:_static|_extra|_data|public|\.well-known)/"
    r"|(?:^|/)(?:examples?|samples?|snippets?|files|downloads?|scripts?)/.*\.txt\Z",
    re.I,
)
_SOURCE_FOLDER = re.compile(r"(?:^|/)(?:src|lib|app|server|internal|pkg)/(?!content/docs/)", re.I)
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp)\Z", re.I)
_PICTURE_DATA = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.S)
_AGENT_FILE = re.compile(
    r"(?:^|/)(?:(?:claude|agents|gemini)(?:\.local)?\.md|\.cursorrules|[^/]*+(?:(?<=\.mdc)|(?<=instructions\.md)))\Z",
    re.I,
)
_NAMED_PAGE = re.compile(r"(?<![\w./-])(?!(?:[\w./-]*/)?(?:README|CHANGE))[\w./-]+\.(?:mdx?|rst|txt|adoc)\b")
_SENTENCE = re.compile(r"^[^#\n]*?[^\W\d] [^\W\d]++ [^\W\d]", re.M)
_TESTS_RUST_SAMPLES = ("Cargo.toml", "book.toml")  # rustdoc and mdBook run the code blocks of a page
_COMPILES_MARKDOWN = re.compile(r"(?:^|/)(?:docusaurus\.config\.\w+|mint\.json|theme\.config\.[jt]sx)\Z")


def applies(file: FileChange) -> bool:
    if file.status in ("removed", "renamed") and _is_well_known(file.old_path):
        return False  # packaging often reads the README or the changelog, and fails without it
    same_format = len({posixpath.splitext(name)[1] for name in file.names}) == 1
    plain = all(entry.mode == REGULAR for entry in file.blobs)
    return same_format and plain and all(map(is_documentation, file.names))


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    site = _Site(change)
    for versions in files:
        harmless = _is_picture(versions) if _PICTURE.search(versions.path) else _is_prose(versions, site)
        if harmless and not site.is_read_by_a_program(versions.file):
            yield versions.path


def is_documentation(path: str) -> bool:
    """Stricter than the role "docs": Markdown among source code is often a prompt, a mail or a page."""
    as_page = re.sub(rf"\.mdx\Z|{_PICTURE.pattern}", ".md", path, flags=re.I)
    if role_of(as_page) != "docs" or not is_prose(as_page) or _NOT_FOR_READERS.search(path):
        return False
    if _SERVED_AS_IT_IS.search(path) and not _PICTURE.search(path):
        return False
    if _is_well_known(path):
        return True
    if folder := _FOLDER.search(path):
        return not _SOURCE_FOLDER.search(path, 0, folder.start() + 1) or "src/content/docs/" in path
    return posixpath.dirname(path) in ("", ".github") and not _PICTURE.search(path)


def _is_well_known(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_WELL_KNOWN.fullmatch(name)) and not _PICTURE.search(name)


def _is_picture(versions: FileVersions) -> bool:
    return all(_PICTURE_DATA.match(data) for data in (versions.old, versions.new) if data)


def _is_prose(versions: FileVersions, site: "_Site") -> bool:
    if max(len(versions.old), len(versions.new)) > MAX_PAGE_BYTES or (texts := versions.texts()) is None:
        return False
    is_plain = versions.path.lower().endswith(".txt") and not _is_well_known(versions.path)
    if is_plain and not all(_SENTENCE.search(text) for text in texts if text):
        return False  # a list of packages, words or settings
    mdx = versions.path.lower().endswith(".mdx") or site.compiles_markdown(versions.path)
    old, new = (_scan(text, mdx, site.has_rust) for text in texts)
    if old.active != new.active or new.commands - old.commands or _gained(commands_in_paragraphs, *texts):
        return False
    new_hosts = _gained(hosts_in, *texts)
    return not new_hosts or new_hosts <= site.hosts


def _gained(find: Callable[[str], set[str]], old: str, new: str) -> set[str]:
    """What `find` sees only in the new page. It reads just the edited paragraphs, as changelogs are long."""
    unchanged = set(paragraphs(old))
    found = find("\n\n".join(each for each in paragraphs(new) if each not in unchanged))
    return found and found - find(old)


class _PageScan(NamedTuple):
    active: list[str]
    commands: set[str]


@lru_cache(maxsize=16)  # in a replay, each version of a long changelog is read for two commits
def _scan(text: str, mdx: bool, rust: bool) -> _PageScan:
    return _PageScan(active_parts(text, mdx=mdx, rust=rust), commands_in_code(text))


class _Site:
    """What the rest of the base commit says about its documentation. Each part is read on first use."""

    def __init__(self, change: Change) -> None:
        self._tree = change.base

    @cached_property
    def hosts(self) -> set[str]:
        entries = self._tree.entries()
        pages = (path for path in entries if is_documentation(path) and not _PICTURE.search(path))
        wanted, room = [], _MAX_SITE_BYTES
        for path in sorted(pages, key=lambda path: (path.count("/"), path))[:_MAX_SITE_PAGES]:
            if entries[path].size <= min(room, MAX_PAGE_BYTES):
                wanted.append(path)
                room -= entries[path].size
        return {host for data in self._tree.read(wanted).values() for host in hosts_in(decode(data))}

    def compiles_markdown(self, path: str) -> bool:
        """Whether a generator such as Docusaurus treats this .md file as MDX."""
        return self._has_mdx_generator and path.lower().endswith(".md") and bool(_FOLDER.search(path))

    def is_read_by_a_program(self, file: FileChange) -> bool:
        folders = tuple(f"{target}/" for target in self._targets)
        return any(
            name in self._targets or name.startswith(folders) or self._is_package_data(name)
            for name in file.names
        )

    def _is_package_data(self, path: str) -> bool:
        """Whether its docs folder lies inside a Python package, which ships it in order to read it."""
        folder = None if _is_well_known(path) else _FOLDER.search(path)
        return bool(folder and f"{path[: folder.start()]}/__init__.py" in self._tree.entries())

    @cached_property
    def has_rust(self) -> bool:
        return any(path.endswith(_TESTS_RUST_SAMPLES) for path in self._tree.entries())

    @cached_property
    def _has_mdx_generator(self) -> bool:
        return any(map(_COMPILES_MARKDOWN.search, self._tree.entries()))

    @cached_property
    def _targets(self) -> set[str]:
        """What agents' instructions import or name, and the targets of links outside the docs."""
        entries = self._tree.entries()
        links = {
            path for path, entry in entries.items() if entry.mode == SYMLINK and not is_documentation(path)
        }
        wanted = [*links, *(path for path in entries if _AGENT_FILE.search(path))]
        targets: set[str] = set()
        seen = set(wanted)
        while wanted:  # an imported file can import others
            imported = set()
            for path, data in self._tree.read(wanted).items():
                text = decode(data)
                if path in links:
                    targets.add(_resolved(path, text))
                    continue
                for name in re.findall(r"(?<!\S)@([\w./-]*\w)", text):
                    imported |= {_resolved(path, name), name}
                for name in _NAMED_PAGE.findall(text):
                    targets |= {_resolved(path, name), name.lstrip("/")}
            targets |= imported
            wanted = [path for path in imported - seen if path in entries and is_documentation(path)]
            seen |= imported
        return targets


def _resolved(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
