"""Builds the JavaScript sandbox's three parts, each once: the engines, their machine code, and the guest."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from prgate.domain.errors import RefereeError
from prgate.referee.javascript.registry import ERRORS, NO_REGISTRY, PackageRequest, Registry, unpack
from prgate.referee.missing_packages import OFFLINE
from prgate.referee.runtimes.build import WASMTIME, _run
from prgate.referee.runtimes.build_cache import BuildCache, digest, target_triple
from prgate.referee.runtimes.child import child_command

# Both are under the MIT licence. QuickJS's exports are internal to its package, so retest after an upgrade.
ENGINES = (
    PackageRequest(
        "quickjs-wasi",
        "3.7.1",
        "sha512-AvvDOUb3vKb58DvoR3CdzbstkgKyJEnIbGWSACDfN/2KoSGIGnqEVC2/7XNF4erCPs3i6sHtJO9xFWzIMb8R/Q==",
    ),
    PackageRequest(
        "@esbuild/wasi-preview1",
        "0.27.2",
        "sha512-AdYaq02NJnaXw6MlXmxB1z6Dkry+RYgoD2lIMlEJ5k/FTiYna/lHLcJ4qcMJNHUQ6lSn2f4jhsGjZbnL9kcQug==",
    ),
)
FETCH_SECONDS = 300
HOST = "prgate.referee.javascript.sandbox.host"
GUEST = Path(__file__).parents[1] / "guest"


@dataclass(frozen=True, slots=True)
class JavaScriptSandbox:
    machine: Path
    guest: Path

    def settings(self) -> dict[str, str]:
        return {
            "machine": str(self.machine),
            "guest": str(self.guest / "guest.js"),
            "target": target_triple(),
        }


class NoRegistryError(RefereeError):
    """The engines are not built, and there is no registry to fetch them from."""


def prepare(cache: BuildCache) -> JavaScriptSandbox:
    """Builds whatever part is missing. A layer needs the portable engines only if it has no machine code."""
    machine = cache.part(
        f"js-machine-{digest([], repr(ENGINES), WASMTIME, target_triple())}",
        lambda work: _precompile(cache, work),
    )
    guest = cache.part(
        f"js-guest-{digest(sorted(GUEST.rglob('*.ts')), repr(ENGINES))}",
        lambda work: _host(bundle=GUEST, machine=machine, to=work),
    )
    return JavaScriptSandbox(machine, guest)


def portable_engines(cache: BuildCache) -> Path:
    notice = "Fetching the engines for JavaScript, once (6 MB)"
    return cache.part(f"js-engines-{digest([], repr(ENGINES))}", _fetch, notice)


def _precompile(cache: BuildCache, work: Path) -> None:
    engines = portable_engines(cache)
    cache.progress("Compiling the engines for JavaScript, once (about 40 seconds)")
    _host(precompile=engines, to=work)


def _fetch(work: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for request, answer in Registry(Path(scratch), FETCH_SECONDS).get(ENGINES).items():
            if isinstance(answer, str):
                kind = NoRegistryError if answer in (NO_REGISTRY, OFFLINE) else RefereeError
                raise kind(
                    f"The package {request.name}, which runs JavaScript, could not be fetched: {answer}",
                    transient=ERRORS.get(answer, False),
                )
            for path, content in unpack(answer, (".wasm", ".so")).items():
                (work / f"{Path(path).stem}.wasm").write_bytes(content)


def _host(**settings: Path) -> None:
    texts = {name: str(value) for name, value in settings.items()}
    _run(child_command(HOST, texts | {"target": target_triple()}), None)
