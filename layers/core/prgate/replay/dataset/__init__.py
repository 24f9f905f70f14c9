"""What replay keeps between runs, as Parquet, and where. docs/calibrate.md describes each table."""

from pathlib import Path
from urllib.parse import quote

from prgate.models import cache_folder


def data_folder() -> Path:
    return cache_folder() / "data"


def report_folder(repo: str) -> Path:
    return cache_folder() / "reports" / folder_name(repo)


def folder_name(repo: str) -> str:
    return quote(repo.lower().replace("/", "+"), safe="+")
