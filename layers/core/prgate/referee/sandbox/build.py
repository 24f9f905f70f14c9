"""Builds the sandbox's three parts, each once: the image, its machine code and our own code's bytecode.

A part is a folder named for a hash of all that it is made from. It appears by a rename, whole or not at all.
"""

import fcntl
import hashlib
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from prgate.domain.errors import RefereeError
from prgate.referee.sandbox.process import child_command, child_environment

# The versions that pyproject.toml pins.
COMPONENTIZE = "0.25.1"
WASMTIME = "51.0.0"

IMAGE = Path(__file__).with_name("image")
GUEST = Path(__file__).parents[1] / "guest"
WASM_HOST = Path(__file__).with_name("wasm_host.py")
BUILD_SECONDS = 900


@dataclass(frozen=True, slots=True)
class Sandbox:
    library: Path
    compiled: Path
    guest: Path


def prepare(folder: Path, progress: Callable[[str], None], prebuilt: Path | None = None) -> Sandbox:
    """Takes each part from `prebuilt` or `folder`, and builds those that are missing in `folder`."""

    def part(name: str, make: Callable[[Path], None], notice: str = "") -> Path:
        for place in (prebuilt, folder):
            if place and (place / name).is_dir():
                return (place / name).resolve()
        if notice:
            progress(notice)
        return _make_once(folder.resolve() / name, make)

    try:
        sources = [IMAGE / "sandbox_app.py", IMAGE / "world.wit"]
        image_id = _digest(sources, COMPONENTIZE)
        image = part(
            f"image-{image_id}",
            lambda work: _componentize(sources, work),
            "Building the sandbox, once (step 1 of 2, about 20 seconds)",
        )
        machine = part(
            f"machine-{_digest([], image_id, WASMTIME, _target())}",
            lambda work: _host(compile=image / "guest.wasm", to=work / "guest.cwasm", target=_target()),
            "Compiling the sandbox for this machine, once (step 2 of 2, about 15 seconds)",
        )
        library, compiled = image / "python", machine / "guest.cwasm"
        modules = sorted(GUEST.glob("*.py"))
        guest = part(
            f"guest-{_digest(modules, image_id)}", lambda work: _bytecode(modules, library, compiled, work)
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RefereeError(f"The sandbox could not be built in {folder}: {error}") from error
    return Sandbox(library, compiled, guest)


def wasm_settings(sandbox: Sandbox) -> dict[str, str]:
    return {"compiled": str(sandbox.compiled), "target": _target()}


def _make_once(part: Path, make: Callable[[Path], None]) -> Path:
    part.parent.mkdir(parents=True, exist_ok=True)
    lock = part.with_suffix(".lock")
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # whoever comes second waits, and finds the work done
        if not part.is_dir():
            with tempfile.TemporaryDirectory(dir=part.parent, prefix="building-") as staging:
                work = Path(staging, "part")
                work.mkdir()
                make(work)
                work.rename(part)
        lock.unlink(missing_ok=True)
    return part


def _digest(files: Iterable[Path], *labels: str) -> str:
    contents = [(file.name, file.read_bytes()) for file in files]
    return hashlib.sha256(repr((contents, labels)).encode()).hexdigest()[:16]


def _target() -> str:
    """Named outright, so that the machine code assumes no feature of this one processor."""
    processor = {"arm64": "aarch64", "amd64": "x86_64"}.get(platform.machine(), platform.machine())
    return f"{processor}-{'apple-darwin' if sys.platform == 'darwin' else 'unknown-linux-gnu'}"


def _componentize(sources: list[Path], work: Path) -> None:
    for source in sources:
        shutil.copyfile(source, work / source.name)
    arguments = "-d world.wit -w sandbox componentize -p . sandbox_app -o guest.wasm"
    start = f"import sys; sys.path[:] = {sys.path!r}; from componentize_py import script; script()"
    _run([sys.executable, "-I", "-c", start, *arguments.split()], work)


def _bytecode(modules: list[Path], library: Path, compiled: Path, work: Path) -> None:
    (work / "prgate_guest").mkdir()
    for module in modules:
        shutil.copyfile(module, work / "prgate_guest" / module.name)
    request = {"mounts": [[str(library), "/python", False], [str(work), "/guest", True]], "step": "compile"}
    _host(compiled=compiled, target=_target(), once=json.dumps(request))


def _host(**settings: object) -> None:
    _run(child_command(WASM_HOST, {name: str(value) for name, value in settings.items()}), None)


def _run(command: list[str], folder: Path | None) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        env=child_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=BUILD_SECONDS,
    )
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        raise OSError(lines[-1] if lines else f"exit status {done.returncode}")
