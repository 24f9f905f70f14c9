"""Reads a coverage report in Cobertura's XML or in LCOV."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

LineHits = dict[int, bool]  # for each executable line, whether it ran
_MAX_BYTES = 64 << 20
_IN_A_FOLDER = ("lcov.info", "cobertura-coverage.xml", "coverage.xml")


def read_coverage(report: Path, root: Path, folder: Path, wanted: Iterable[str]) -> dict[str, LineHits]:
    """The lines of the `wanted` files. Empty if there is no valid report: the hunks are then undone instead.

    `folder` is where the command ran. Jest and Vitest take a folder to write into, so `report` may be one.
    """
    file = next((f for f in (report, *(report / name for name in _IN_A_FOLDER)) if f.is_file()), None)
    if file is None or file.stat().st_size > _MAX_BYTES:
        return {}
    data = file.read_bytes()
    try:
        sources, files = _cobertura(data) if data.lstrip().startswith(b"<") else ([], _lcov(data))
    except (ValueError, ElementTree.ParseError):
        return {}
    paths = {root / path: path for path in wanted}
    bases = [*(folder / source for source in sources), folder, root]
    found = {}
    for name, hits in files.items():
        on_disk = next((base / name for base in bases if (base / name).is_file()), None)
        if on_disk and on_disk.resolve() in paths:
            found[paths[on_disk.resolve()]] = hits
    return found


def _cobertura(data: bytes) -> tuple[list[str], dict[str, LineHits]]:
    document = ElementTree.fromstring(data)
    files: dict[str, LineHits] = {}
    for element in document.iter("class"):
        hits = files.setdefault(element.get("filename", ""), {})
        for line in element.iter("line"):
            number = int(line.get("number", ""))
            hits[number] = hits.get(number, False) or line.get("hits") != "0"
    return [(source.text or "").strip() for source in document.iter("source")], files


def _lcov(data: bytes) -> dict[str, LineHits]:
    files: dict[str, LineHits] = {}
    hits: LineHits = {}
    for line in data.decode(errors="replace").splitlines():
        if line.startswith("SF:"):
            hits = files.setdefault(line[3:], {})
        elif line.startswith("DA:"):
            number, count, *_ = line[3:].split(",")
            hits[int(number)] = hits.get(int(number), False) or count != "0"
    return files
