"""One instance of QuickJS. It has no WASI behind it: no file, socket or variable can be named from inside."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import wasmtime

MEMORY = 256 << 20
HEAP = 160 << 20  # below MEMORY, so that the engine refuses an allocation and stays usable
STACK = 512 << 10
EXTENSIONS = ("encoding", "url", "headers", "structured-clone")
_BAD_DESCRIPTOR = 8

# Counting work and running promise jobs happen thousands of times for each function, and a call into Python
# is slow, so both are written in WebAssembly. QuickJS imports from this first module, and the second imports
# from QuickJS.
COUNTER = """(module
  (type $call (func (param i32 i32 i32 i32 i32) (result i32)))
  (global $ticks (export "ticks") (mut i32) (i32.const 1))
  (global $limit (export "limit") (mut i32) (i32.const 0x7fffffff))
  (table (export "table") 1 funcref)
  (func (export "host_interrupt") (result i32)
    (global.set $ticks (i32.add (global.get $ticks) (i32.const 1)))
    (i32.gt_s (global.get $ticks) (global.get $limit)))
  (func (export "host_call") (type $call)
    (call_indirect (type $call)
      (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (i32.const 0))))"""
DISPATCHER = """(module
  (import "counter" "ticks" (global $ticks (mut i32)))
  (import "counter" "limit" (global $limit (mut i32)))
  (import "counter" "table" (table 1 funcref))
  (import "qjs" "memory" (memory 0))
  (import "qjs" "qjs_get_float64" (func $to_number (param i32) (result f64)))
  (import "qjs" "qjs_new_number" (func $number (param f64) (result i32)))
  (import "qjs" "qjs_execute_pending_job" (func $run_job (result i32)))
  (import "qjs" "qjs_get_exception" (func $take_exception (result i32)))
  (import "qjs" "qjs_free_value" (func $free (param i32)))
  (import "python" "beat" (func $beat (param i32) (result i32)))
  (import "python" "read" (func $read (param i32) (result i32)))
  (elem (i32.const 0) $dispatch)
  ;; Runs jobs until none is left. Past the limit, each job is stopped in turn, so that none is left over.
  ;; A job may call this too. It passes 0, which keeps the limit that it runs under.
  (func $drain (param $allowed i32) (result i32) (local $status i32) (local $sign i32) (local $outer i32)
    (local.set $sign (i32.const 1))
    (local.set $outer (global.get $limit))
    (if (local.get $allowed) (then (global.set $limit (i32.add (global.get $ticks) (local.get $allowed)))))
    (loop $next
      (local.set $status (call $run_job))
      (if (i32.lt_s (local.get $status) (i32.const 0))
        (then (call $free (call $take_exception)) (local.set $sign (i32.const -1))))
      (br_if $next (local.get $status)))
    (global.set $limit (local.get $outer))
    (i32.mul (global.get $ticks) (local.get $sign)))
  ;; Tells $drain, $beat and $read apart by the second character of the name.
  (func $dispatch (param $name i32) (param i32 i32 i32) (param $arguments i32) (result i32)
    (local $letter i32) (local $value i32)
    (local.set $letter (i32.load8_u offset=1 (local.get $name)))
    (local.set $value (i32.trunc_sat_f64_s (call $to_number (i32.load (local.get $arguments)))))
    (if (i32.eq (local.get $letter) (i32.const 0x72)) (then (return (call $read (local.get $value)))))
    (call $number (f64.convert_i32_s
      (if (result i32) (i32.eq (local.get $letter) (i32.const 0x62))
        (then (call $beat (local.get $value)))
        (else (call $drain (local.get $value))))))))"""


class GuestError(Exception):
    """The guest's own code threw, as it does when judged code has used up the memory or broken a built-in."""


def side_module_sizes(binary: bytes) -> tuple[int, int]:
    """The memory and the table slots that an extension needs.

    https://github.com/WebAssembly/tool-conventions/blob/main/DynamicLinking.md
    """
    rest = iter(binary[binary.index(b"dylink.0") + len(b"dylink.0") :])

    def number() -> int:
        byte = next(rest)
        return byte if byte < 0x80 else byte - 0x80 + (number() << 7)

    _kind, _length, memory, _alignment, slots = (number() for _ in range(5))
    return memory, slots


class QuickJSModules:
    """The compiled modules, loaded once for all instances."""

    def __init__(self, engine: wasmtime.Engine, folder: Path) -> None:
        self.engine = engine
        self.sizes: dict[str, list[int]] = json.loads((folder / "sizes.json").read_bytes())
        self.modules = {
            name: wasmtime.Module.deserialize_file(engine, str(folder / f"{name}.cwasm"))
            for name in ("quickjs", *EXTENSIONS)
        }
        self.modules |= {
            "counter": wasmtime.Module(engine, COUNTER),
            "dispatcher": wasmtime.Module(engine, DISPATCHER),
        }


class QuickJS:
    def __init__(
        self,
        compiled: QuickJSModules,
        guest: bytes,
        beat: Callable[[int], bool],
        read: Callable[[int], bytes],
    ) -> None:
        self.store = store = wasmtime.Store(compiled.engine)
        store.set_limits(memory_size=MEMORY)
        self._linker = linker = wasmtime.Linker(compiled.engine)
        linker.allow_shadowing = True
        modules = compiled.modules
        counter = linker.instantiate(store, modules["counter"])
        for wanted in modules["quickjs"].imports:
            # Every WASI call fails, but for the clock's, which leaves the time at zero. The time zone is UTC.
            assert isinstance(wanted.type, wasmtime.FuncType) and wanted.name
            answer = 0 if wanted.module == "env" or wanted.name == "clock_time_get" else _BAD_DESCRIPTOR
            linker.define_func(
                wanted.module, wanted.name, wanted.type, _constant(answer if wanted.type.results else None)
            )
        for name in ("counter", "env"):
            linker.define_instance(store, name, counter)
        self._instance = linker.instantiate(store, modules["quickjs"])
        self._exports: Any = self._instance.exports(store)
        self._memory: Any = self._exports["memory"]
        for name in ("qjs", "env"):
            linker.define_instance(store, name, self._instance)
        one_to_one = wasmtime.FuncType([wasmtime.ValType.i32()], [wasmtime.ValType.i32()])
        linker.define_func("python", "beat", one_to_one, lambda unit: int(beat(unit)))
        linker.define_func("python", "read", one_to_one, lambda number: self._string(read(number)))
        linker.instantiate(store, modules["dispatcher"])

        self._call("_initialize")
        self._call("qjs_init")
        for name in EXTENSIONS:
            self._link(name, modules[name], *compiled.sizes[name])
        self._call("qjs_set_max_stack_size", STACK)
        self._call("qjs_set_memory_limit", HEAP)
        self._call(
            "qjs_set_gc_threshold", 24 << 20
        )  # the default collects very often while the heap is small
        self._call("qjs_set_interrupt_handler", 1)
        world = self._call("qjs_get_global")
        for function in (b"$drain", b"$beat", b"$read"):
            at = self._put(function)
            self._call(
                "qjs_set_prop_string", world, at, self._call("qjs_new_host_function", at, len(function), 1)
            )
        code = b"(() => {" + guest + b"; return guest.answer})()"
        self._answer = self._checked(
            self._call("qjs_eval", self._put(code), len(code), self._put(b"guest"), 0)
        )

    def answer(self, request: str) -> str:
        argument = self._put(self._string(request.encode()).to_bytes(4, "little"))
        return self._text(self._checked(self._call("qjs_call", self._answer, self._answer, 1, argument)))

    def _call(self, name: str, *arguments: int) -> int:
        return self._exports[name](self.store, *arguments) or 0

    def _put(self, content: bytes) -> int:
        at = self._call("wasm_malloc", len(content) + 1)
        if not at:
            raise GuestError("out of memory")
        self._memory.write(self.store, content + b"\0", at)
        return at

    def _string(self, content: bytes) -> int:
        at = self._put(content)
        value = self._call("qjs_new_string", at, len(content))
        self._call("wasm_free", at)
        return value

    def _text(self, value: int) -> str:
        size = self._put(bytes(4))
        at = self._call("qjs_get_string_len", value, size)
        length = int.from_bytes(self._memory.read(self.store, size, size + 4), "little")
        return str(self._memory.read(self.store, at, at + length), errors="replace")

    def _checked(self, value: int) -> int:
        if self._call("qjs_is_exception", value):
            raise GuestError(self._text(self._call("qjs_get_exception")))
        return value

    def _link(self, name: str, module: wasmtime.Module, memory: int, slots: int) -> None:
        """Loads an extension into the instance's own memory and table."""
        store, linker = self.store, self._linker
        table: wasmtime.Table = self._exports["__indirect_function_table"]
        # Sixteen spare bytes allow for the alignment, and hold `errno`.
        start = self._put(bytes(memory + 32))
        places = {
            ("env", "__memory_base"): (start + 31) & ~15,
            ("env", "__table_base"): table.grow(store, slots, None),
            ("GOT.mem", "errno"): start,
            ("GOT.func", "__cxa_pure_virtual"): 0,
        }
        for (space, key), value in places.items():
            kind = wasmtime.GlobalType(wasmtime.ValType.i32(), space != "env")
            linker.define(store, space, key, wasmtime.Global(store, kind, value))
        own: Any = None
        for wanted in module.imports if name == "url" else ():
            # The URL parser imports parts of the C++ library that it also exports.
            if (
                isinstance(wanted.type, wasmtime.FuncType)
                and wanted.name
                and wanted.name not in self._exports
            ):
                linker.define_func(
                    "env", wanted.name, wanted.type, lambda *given, key=wanted.name: own[key](store, *given)
                )
        own = linker.instantiate(store, module).exports(store)
        own["__wasm_apply_data_relocs"](store)
        own[f"qjs_ext_{name.replace('-', '_')}_init"](
            store, self._call("qjs_get_context_ptr"), self._call("qjs_get_runtime_ptr")
        )


def _constant(value: int | None) -> Callable[..., int | None]:
    return lambda *_: value
