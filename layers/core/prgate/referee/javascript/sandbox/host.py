"""The child process that holds both engines. It is started with no variables, and is given no network."""

import json
from pathlib import Path
from typing import Any

import wasmtime

from prgate.referee.javascript.sandbox import esbuild
from prgate.referee.javascript.sandbox.quickjs import (
    EXTENSIONS,
    GuestError,
    QuickJS,
    QuickJSModules,
    side_module_sizes,
)
from prgate.referee.runtimes.child_loop import Watchdog, serve
from prgate.referee.runtimes.wasm_host import engine_for

UNIT_SECONDS = 6  # of CPU for one input or test. The guest's own limits stop all but a loop inside a built-in
_BUNDLE = ("/in/main.ts", "--bundle", "--format=iife", "--global-name=guest", "--outfile=/out/guest.js")


class JavaScriptHost:
    """Runs in the job's folder. A request with `fresh` gets a new instance."""

    def __init__(self, engine: wasmtime.Engine, machine: Path, guest: Path, watchdog: Watchdog) -> None:
        self.engine, self.machine, self.watchdog = engine, machine, watchdog
        self.modules = QuickJSModules(engine, machine)
        self.guest = guest.read_bytes()
        self.request = json.loads(Path("request.json").read_bytes())
        self.instance: QuickJS | None = None

    def answer(self, request: dict[str, Any]) -> str:
        if request["step"] == "compile":
            return self._compile()
        try:
            if request.pop("fresh") or not self.instance:
                if self.instance:
                    self.instance.store.close()
                self.instance = QuickJS(self.modules, self.guest, self._beat, self._read)
                # The types can be most of the plan, and only these two steps read them.
                unused: dict[str, object] = (
                    {} if request["step"] in ("harvest", "search") else {"types": {}, "exports": {}}
                )
                self.instance.answer(json.dumps({"step": "start", "plan": self.request["plan"] | unused}))
            self._beat(0)
            return self.instance.answer(json.dumps(request))
        except (wasmtime.WasmtimeError, wasmtime.Trap, GuestError, LookupError):
            return json.dumps({"stopped": "it crashed the engine"})

    def _compile(self) -> str:
        names = [
            name.removeprefix("compile/") for name in self.request["sources"] if name.startswith("compile/")
        ]
        out = Path("compiled").absolute()
        out.mkdir()
        errors = esbuild.compile_all(
            self.engine, self.machine / "esbuild.cwasm", Path("compile").absolute(), out, names
        )
        for name, message in errors.items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).with_suffix(".js").write_text(f"\0{message}", encoding="utf-8")
        return "{}"

    def _beat(self, unit: int) -> bool:
        return self.watchdog.beat(unit, UNIT_SECONDS)

    def _read(self, number: int) -> bytes:
        path = Path(self.request["sources"][number])
        return (
            Path("compiled", *path.parts[1:]).with_suffix(".js") if path.parts[0] == "compile" else path
        ).read_bytes()


def _precompile(engine: wasmtime.Engine, engines: Path, to: Path) -> None:
    for name in ("esbuild", "quickjs", *EXTENSIONS):
        (to / f"{name}.cwasm").write_bytes(
            wasmtime.Module.from_file(engine, engines / f"{name}.wasm").serialize()
        )
    sizes = {name: side_module_sizes((engines / f"{name}.wasm").read_bytes()) for name in EXTENSIONS}
    (to / "sizes.json").write_text(json.dumps(sizes))


def main(settings: dict[str, str]) -> None:
    engine = engine_for(settings["target"])
    if "precompile" in settings:
        _precompile(engine, Path(settings["precompile"]), Path(settings["to"]))
    elif "bundle" in settings:
        compiler = Path(settings["machine"], "esbuild.cwasm")
        if said := esbuild.run(engine, compiler, Path(settings["bundle"]), Path(settings["to"]), _BUNDLE):
            raise SystemExit(" ".join(said.split()))
    else:
        watchdog = Watchdog(settings["journal"])
        serve(
            watchdog,
            JavaScriptHost(engine, Path(settings["machine"]), Path(settings["guest"]), watchdog).answer,
        )
