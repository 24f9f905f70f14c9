"""The files and the requirements of one wheel, which may be hostile."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from prgate.referee.python.dependencies.declarations import parse_requirement

MAX_UNPACKED_BYTES = 64 << 20
MAX_FILES = 10_000
DAMAGED = "its wheel is damaged"

_USELESS = (".pyc", ".pyi", ".po", ".pth", ".so", ".pyd", ".dll", ".dylib", ".exe", ".dist-info/RECORD")
_UNSAFE = re.compile(r"[\\:\x00-\x1f]")


class BadWheelError(Exception):
    """The message completes "NAME was not fetched: "."""


@dataclass(frozen=True, slots=True)
class Wheel:
    path: Path
    version: Version
    requires: tuple[Requirement, ...]
    members: Mapping[str, str]  # the name in the archive, by the installed path
    size: int

    @property
    def modules(self) -> set[str]:
        return {path.split("/")[0].removesuffix(".py") for path in self.members if path.endswith(".py")}

    def files(self) -> dict[str, bytes]:
        return dict(zip(self.members, _read(self.path, list(self.members.values())), strict=True))


def open_wheel(path: Path) -> Wheel:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise _damaged(path) from error
    size = sum(entry.file_size for entry in entries)
    if size > MAX_UNPACKED_BYTES or len(entries) > MAX_FILES:
        raise BadWheelError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB or {MAX_FILES} files")
    members = {}
    for entry in entries:
        parts = entry.filename.split("/")
        if _UNSAFE.search(entry.filename) or {"", ".", ".."} & set(parts):
            raise BadWheelError("its wheel holds an unsafe path")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadWheelError("its wheel uses a compression that cannot be bounded")
        if parts[0].endswith(".data"):
            parts = parts[2:] if parts[1:2] in (["purelib"], ["platlib"]) else []
        if parts and not entry.filename.endswith(_USELESS):
            members["/".join(parts)] = entry.filename
    metadata = [name for name in members.values() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
    if len(metadata) != 1:
        raise _damaged(path)
    lines = BytesHeaderParser().parsebytes(_read(path, metadata)[0]).get_all("Requires-Dist", [])
    requires = tuple(filter(None, (parse_requirement(str(line)) for line in lines)))
    return Wheel(path, parse_wheel_filename(path.name)[1], requires, members, size)


def _read(path: Path, names: list[str]) -> list[bytes]:
    contents = []
    try:
        with zipfile.ZipFile(path) as archive:
            for name in names:
                with archive.open(name) as member:
                    # With a size, no more is inflated than the entry admits to.
                    contents.append(member.read(archive.getinfo(name).file_size + 1))
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise _damaged(path) from error
    return contents


def _damaged(path: Path) -> BadWheelError:
    path.unlink(missing_ok=True)  # so that the next run fetches it again
    return BadWheelError(DAMAGED)
