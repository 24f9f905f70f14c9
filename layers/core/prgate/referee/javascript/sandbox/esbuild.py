"""Runs esbuild's WebAssembly build, which sees one folder of sources and one for its output."""

import re
from collections.abc import Sequence
from pathlib import Path

import wasmtime

MEMORY = 768 << 20
MAX_RETRIES = 3
_TO_COMMONJS = (
    *("--format=cjs", "--target=es2024", "--jsx=automatic", "--loader:.js=jsx", "--charset=utf8"),
    *("--define:import.meta=$meta", "--supported:dynamic-import=false", "--legal-comments=none"),
    *("--outbase=/in", "--outdir=/out"),
)
_ERROR = re.compile(r"\[ERROR\] (.*)\n\n +in/(\S+?):\d+:\d+:")


def run(engine: wasmtime.Engine, compiled: Path, source: Path, out: Path, arguments: Sequence[str]) -> str:
    """Returns what esbuild said if it failed, and an empty string if it did not."""
    log = out.with_suffix(".log")
    wasi = wasmtime.WasiConfig()
    wasi.argv = ["esbuild", "--log-level=error", "--log-limit=0", "--color=false", *arguments]
    wasi.env = [("PWD", "/")]
    wasi.stderr_file = str(log)
    wasi.preopen_dir(str(source), "/in", False)
    wasi.preopen_dir(str(out), "/out", True)
    # esbuild lists each folder from the root down. This root holds only two empty folders.
    root = out.with_suffix(".root")
    for name in ("in", "out"):
        (root / name).mkdir(parents=True, exist_ok=True)
    wasi.preopen_dir(str(root), "/", False)
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    with wasmtime.Store(engine) as store:
        store.set_limits(memory_size=MEMORY)
        store.set_wasi(wasi)
        start = linker.instantiate(store, wasmtime.Module.deserialize_file(engine, str(compiled))).exports(
            store
        )["_start"]
        assert isinstance(start, wasmtime.Func)
        try:
            start(store)
        except (wasmtime.WasmtimeError, wasmtime.Trap) as end:
            if not isinstance(end, wasmtime.ExitTrap) or end.code:
                return log.read_text(errors="replace") or "the compiler crashed"
    return ""


def compile_all(
    engine: wasmtime.Engine, compiled: Path, source: Path, out: Path, names: list[str]
) -> dict[str, str]:
    """Compiles each file to CommonJS. Returns the error for each one that esbuild refuses."""
    errors: dict[str, str] = {}
    for _ in range(MAX_RETRIES):
        left = [name for name in names if name not in errors]
        # One error makes esbuild write nothing, so the other files need another run.
        said = left and run(engine, compiled, source, out, [*_TO_COMMONJS, *(f"/in/{name}" for name in left)])
        if not said:
            return errors
        refused = {name: message for message, name in reversed(_ERROR.findall(said))}
        if not refused:
            break
        errors |= refused
    return dict.fromkeys(names, "the compiler failed") | errors
