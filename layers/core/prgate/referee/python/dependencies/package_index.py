"""Single wheels from the user's package index, through pip, and their cache.

pip knows the user's index, credentials, proxy and certificates. It is asked for one named wheel at a time,
without dependencies, so that no metadata can lead it to a URL or a build script.
"""

import hashlib
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

from prgate.referee.missing_packages import OFFLINE, OUT_OF_TIME

PYTHON = "3.14"
MAX_WHEEL_BYTES = 32 << 20
REFUSAL_SECONDS = 7 * 24 * 3600

NO_WHEEL = "the index has no pure-Python wheel of it"
TOO_LARGE = f"its wheel is larger than {MAX_WHEEL_BYTES >> 20} MB"
UNREACHABLE = "the package index could not be reached"
REFUSED = "the package index refused the request"
PIP_FAILED = "pip could not download it"
NO_PIP = "pip is not installed beside prgate"
# The answers that are errors, and whether each is transient. None of them is cached.
ERRORS = {UNREACHABLE: True, OUT_OF_TIME: True, REFUSED: False, PIP_FAILED: False, NO_PIP: False}

_INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_CONFIG_FILE")
_REFUSAL = re.compile(
    r"\b40[13] Client Error|HTTP error 40[13]|ssl certificate|EOFError"
)  # the last: no password
_OUTAGE = re.compile(
    r"\b(?:429 Client|5\d\d Server) Error|HTTP error (?:429|5\d\d)|Max retries|connection error|timed out"
    r"|Connection broken|incomplete-download"
)


@dataclass(frozen=True, slots=True)
class Want:
    name: str  # canonical
    versions: str

    def __str__(self) -> str:
        return self.name + self.versions

    @property
    def unfloored(self) -> "Want":
        """The newest wheel is the same whatever the lower bounds, which most commits differ in alone."""
        return Want(self.name, ",".join(part for part in self.versions.split(",") if part[:1] != ">"))

    def accepts(self, wheel: Path) -> bool:
        return SpecifierSet(self.versions).contains(parse_wheel_filename(wheel.name)[1], prereleases=True)


class Index:
    """Answers each `Want` with a wheel's path or with the reason why there is none."""

    def __init__(self, cache_dir: Path, seconds: float, *, offline: bool = False) -> None:
        self._environment = dict(os.environ)
        if uv_index := os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"):
            self._environment.setdefault("PIP_INDEX_URL", uv_index)
        # Two indexes can hold different packages of one name.
        source = _digest([PYTHON, *(self._environment.get(name) for name in _INDEX_VARIABLES)])
        self._folder = cache_dir.absolute() / "wheels-v1" / source
        self._deadline = time.monotonic() + seconds
        self._answers: dict[Want, Path | str] = {}
        offline |= os.environ.get("UV_OFFLINE", "").lower() in ("1", "true")
        self._standing = OFFLINE if offline else ""  # the answer to all that is not cached, once one is known

    def get(self, wants: Iterable[Want]) -> dict[Want, Path | str]:
        wants = list(wants)
        for want in wants:
            if want not in self._answers and (answer := self._recall(want) or self._recall_newest(want)):
                self._answers[want] = answer
        if new := [want for want in wants if want not in self._answers]:
            self._folder.mkdir(parents=True, exist_ok=True)
            # Starting pip costs more than most downloads, so they go together. A refusal fails them all.
            while new:
                self._download(new)
                new = [want for want in new if want not in self._answers]
        return {want: self._answers[want] for want in wants}

    def _download(self, wants: Sequence[Want]) -> None:
        """Answers one of them at least."""
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            refusal, culprit = (self._standing, "") if self._standing else self._run_pip(wants, Path(scratch))
            if refusal and refusal != self._standing and len(wants) > 1:
                wants, all_wants = [want for want in wants if want.name == culprit], wants
                if not wants:
                    for want in all_wants:
                        self._download([want])
            wheels = {parse_wheel_filename(path.name)[0]: path for path in Path(scratch).glob("*-any.whl")}
            for want in wants:
                wheel = next((path for name, path in wheels.items() if name == want.name), None)
                answer: Path | str
                if refusal or wheel is None:
                    answer = refusal or PIP_FAILED
                elif wheel.stat().st_size > MAX_WHEEL_BYTES:
                    answer = TOO_LARGE
                else:
                    answer = wheel.replace(self._folder / wheel.name)
                self._answers[want] = answer
                if isinstance(answer, Path) or answer in (NO_WHEEL, TOO_LARGE):
                    self._keep(want, answer, Path(scratch))
                if isinstance(answer, Path) and not self._note(want.unfloored).exists():
                    self._keep(want.unfloored, answer, Path(scratch))

    def _keep(self, want: Want, answer: Path | str, scratch: Path) -> None:
        kept = {"wheel": answer.name} if isinstance(answer, Path) else {"refusal": answer}
        (scratch / "answer").write_text(json.dumps(kept), encoding="utf-8")
        (scratch / "answer").replace(self._note(want))

    def _run_pip(self, wants: Sequence[Want], scratch: Path) -> tuple[str | None, str]:
        """Why it failed, if it did, and on which name. pip's own words can hold an index's password."""
        pip = importlib.util.find_spec("pip")
        if pip is None or pip.origin is None:
            return self._stop(NO_PIP)
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            return self._stop(OUT_OF_TIME)
        command = [sys.executable, "-P", "-m", "pip", "download", "-vv", "--no-deps", "--only-binary=:all:"]
        command += ["--platform=any", "--implementation=py", "--abi=none", f"--python-version={PYTHON}"]
        command += ["--no-input", "--no-cache-dir", "--disable-pip-version-check", "--retries=1"]
        command += ["--timeout=15", "--progress-bar=off", "--dest=.", "--", *map(str, wants)]
        # Lambda puts its layers on the handler's path, but not on a child's.
        environment = {**self._environment, "PYTHONPATH": str(Path(pip.origin).parents[1])}
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return self._stop(OUT_OF_TIME)
        if done.returncode == 0:
            return None, ""
        return self._read_failure((done.stdout + done.stderr).decode(errors="replace"))

    def _read_failure(self, output: str) -> tuple[str, str]:
        absent = re.search(r"No matching distribution found for ([\w-]+)", output)
        name = absent[1] if absent else ""
        if "Ignoring indexes:" in output:  # pip's `no-index`. A folder of wheels may still have the others
            return (OFFLINE, name) if "Looking in links:" in output else self._stop(OFFLINE)
        if absent:
            # pip says "no matching distribution" for an outage too. Only its log tells the two apart.
            output_for_name = "\n".join(line for line in output.splitlines() if f"/{name}/" in line)
            failures = "\n".join(re.findall(r"Could not fetch URL \S+ (?!404).*", output_for_name))
            # A second index, such as one on S3, may answer 403 for every name that it does not have.
            is_answered = "Fetched page" in output_for_name and "403 Client Error" in failures
            if not failures or (is_answered and "\n" not in failures):
                return NO_WHEEL, name
            output = failures
        elif "requires a different Python" in output:
            return NO_WHEEL, ""
        if _REFUSAL.search(output):
            return (REFUSED, name) if "403" in output else self._stop(REFUSED)
        return self._stop(UNREACHABLE) if _OUTAGE.search(output) else (PIP_FAILED, name)

    def _stop(self, answer: str) -> tuple[str, str]:
        """For an answer that any other package would get too."""
        self._standing = answer
        return answer, ""

    def _note(self, want: Want) -> Path:
        return self._folder / f"{_digest(str(want))}.json"

    def _recall_newest(self, want: Want) -> Path | None:
        newest = self._recall(want.unfloored)
        return newest if isinstance(newest, Path) and want.accepts(newest) else None

    def _recall(self, want: Want) -> Path | str | None:
        note = self._note(want)
        try:
            kept = json.loads(note.read_bytes())
            age = time.time() - note.stat().st_mtime
        except (OSError, ValueError):
            return None
        match kept:
            case {"wheel": str(name)} if (self._folder / name).is_file():
                return self._folder / name
            case {"refusal": str(refusal)} if age < REFUSAL_SECONDS:
                return refusal
        return None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
