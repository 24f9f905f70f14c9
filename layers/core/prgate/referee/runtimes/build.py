"""Builds Python's sandbox from three parts: the CPython image, its machine code and the guest's bytecode."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from prgate.referee.runtimes.build_cache import BuildCache, digest, target_triple
from prgate.referee.runtimes.child import child_command, child_environment

# The versions that pyproject.toml pins.
COMPONENTIZE = "0.25.1"
WASMTIME = "51.0.0"

IMAGE = Path(__file__).with_name("image")
GUEST = Path(__file__).parents[1] / "python" / "guest"
WASM_HOST = "prgate.referee.runtimes.wasm_host"
BUILD_SECONDS = 900


@dataclass(frozen=True, slots=True)
class Sandbox:
    library: Path
    compiled: Path
    guest: Path


def prepare(cache: BuildCache) -> Sandbox:
    sources = [IMAGE / "sandbox_app.py", IMAGE / "world.wit"]
    image_id = digest(sources, COMPONENTIZE)
    image = cache.part(
        f"image-{image_id}",
        lambda work: _componentize(sources, work),
        "Building the sandbox, once (step 1 of 2, about 20 seconds)",
    )
    machine = cache.part(
        f"machine-{digest([], image_id, WASMTIME, target_triple())}",
        lambda work: _host(compile=image / "guest.wasm", to=work / "guest.cwasm", target=target_triple()),
        "Compiling the sandbox for this machine, once (step 2 of 2, about 15 seconds)",
    )
    library, compiled = image / "python", machine / "guest.cwasm"
    guest = cache.part(
        f"guest-{digest(sorted(GUEST.rglob('*.py')), image_id)}",
        lambda work: _bytecode(library, compiled, work),
    )
    return Sandbox(library, compiled, guest)


def wasm_settings(sandbox: Sandbox) -> dict[str, str]:
    return {"compiled": str(sandbox.compiled), "target": target_triple()}


def _componentize(sources: list[Path], work: Path) -> None:
    for source in sources:
        shutil.copyfile(source, work / source.name)
    arguments = "-d world.wit -w sandbox componentize -p . sandbox_app -o guest.wasm"
    start = f"import sys; sys.path[:] = {sys.path!r}; from componentize_py import script; script()"
    _run([sys.executable, "-I", "-c", start, *arguments.split()], work)


def _bytecode(library: Path, compiled: Path, work: Path) -> None:
    for module in GUEST.rglob("*.py"):
        copy = work / "prgate_guest" / module.relative_to(GUEST)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, copy)
    request = {"mounts": [[str(library), "/python", False], [str(work), "/guest", True]], "step": "compile"}
    _host(compiled=compiled, target=target_triple(), once=json.dumps(request))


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
