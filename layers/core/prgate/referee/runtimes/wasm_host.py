"""The child process that holds wasmtime. It is started with no variables, and is given no network."""

import json
import random
from pathlib import Path
from typing import Any

import wasmtime
from wasmtime import component

from prgate.referee.python.guest import NOW
from prgate.referee.runtimes.child_loop import Watchdog, serve

MEMORY = 256 << 20
STACK = 2 << 20  # much more overflows the host's own
WASI = "0.2.9"


def engine_for(target: str) -> wasmtime.Engine:
    config = wasmtime.Config()
    config.max_wasm_stack = STACK
    config.target = target
    return wasmtime.Engine(config)


class Guest:
    """One instance at a time. A request that brings its mounts gets a fresh one."""

    def __init__(self, engine: wasmtime.Engine, compiled: str, watchdog: Watchdog | None) -> None:
        self.engine = engine
        self.component = component.Component.deserialize_file(engine, compiled)
        self.store: wasmtime.Store | None = None
        self.rng = random.Random(0)
        self.waited = False
        self.linker = component.Linker(engine)
        self.linker.add_wasip2()
        self.linker.allow_shadowing = True
        with self.linker.root() as root:
            root.add_func("beat", lambda _, unit, seconds: not watchdog or watchdog.beat(unit, seconds))
            for interface, functions in self._fixed_clocks_and_randomness().items():
                with root.add_instance(f"wasi:{interface}@{WASI}") as instance:
                    for name, function in functions.items():
                        instance.add_func(name, function)

    def _fixed_clocks_and_randomness(self) -> dict[str, dict[str, Any]]:
        def moment(seconds: int) -> component.Record:
            record = component.Record()
            vars(record).update(seconds=seconds, nanoseconds=0)
            return record

        def wait(*_: object) -> None:
            self.waited = True
            raise TimeoutError

        return {
            "clocks/wall-clock": {"now": lambda _: moment(NOW), "resolution": lambda _: moment(1)},
            "clocks/monotonic-clock": {
                "now": lambda _: 0,
                "resolution": lambda _: 1,
                "subscribe-duration": wait,
                "subscribe-instant": wait,
            },
            "random/random": {
                "get-random-bytes": lambda _, count: self.rng.randbytes(min(count, 1 << 16)),
                "get-random-u64": lambda _: self.rng.getrandbits(64),
            },
        }

    def _start(self, mounts: list[tuple[str, str, bool]]) -> None:
        if self.store:
            self.store.close()
        self.rng.seed(0)
        self.waited = False
        self.store = wasmtime.Store(self.engine)
        self.store.set_limits(memory_size=MEMORY)
        wasi = wasmtime.WasiConfig()
        for folder, mounted_at, writable in mounts:
            wasi.preopen_dir(folder, mounted_at, writable)
        self.store.set_wasi(wasi)
        self.run: Any = self.linker.instantiate(self.store, self.component).get_func(self.store, "run")

    def answer(self, request: dict[str, Any]) -> str:
        if mounts := request.pop("mounts", None):
            self._start(mounts)
        try:
            reply = self.run(self.store, json.dumps(request))
            self.run.post_return(self.store)
        except (wasmtime.WasmtimeError, wasmtime.Trap, TimeoutError) as error:
            overflowed = "call stack exhausted" in str(error)
            reason = "it recurses too deeply" if overflowed else "it crashed the interpreter"
            return json.dumps({"stopped": "it waits for the system" if self.waited else reason})
        return str(reply)


def main(settings: dict[str, str]) -> None:
    engine = engine_for(settings["target"])
    if "compile" in settings:
        compiled = component.Component.from_file(engine, settings["compile"]).serialize()
        Path(settings["to"]).write_bytes(compiled)
    elif "once" in settings:
        if (reply := Guest(engine, settings["compiled"], None).answer(json.loads(settings["once"]))) != "{}":
            raise SystemExit(reply)
    else:
        watchdog = Watchdog(settings["journal"], can_block=False)
        serve(watchdog, Guest(engine, settings["compiled"], watchdog).answer)
