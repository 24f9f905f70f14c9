"""The names that a guarded module keeps out of its globals: stand-ins, and imports that nothing has used yet.

Python looks in a module's `__builtins__` for each name that its globals lack, so they are kept there.
"""

import dis
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from ..frameworks import why_unavailable
from ..protocol import NEEDS_MODULE
from .environment import environment
from .guards import GUARD, Import
from .stand_ins import MissingMethod, StandIn, ValueUnknown, is_reading_hints, note_use

if TYPE_CHECKING:
    from .loader import Version

Called = list[tuple[str, bool]]  # dotted names, each with whether it is called for its effect


class ModuleNames(dict[str, Any]):
    def __init__(self, version: "Version", scope: dict[str, Any], builtins: Mapping[str, Any]) -> None:
        super().__init__(builtins, **{GUARD: self})
        self.version, self.scope = version, scope
        self.stand_ins: dict[str, str] = {}  # why, by name
        self.deferred: dict[str, list[tuple[str, str]]] = {}  # the module and statement of each import
        self._globals = self.pop("globals")

    def __missing__(self, name: str) -> Any:
        self.resolve(name)
        if name in self.scope:
            return self.scope[name]
        if name in self.stand_ins:
            note_use(self.stand_ins[name], sys._getframe(1))
            return StandIn(self.stand_ins[name])
        if name != "globals":
            raise KeyError(name)
        self.resolve_all()
        if environment.running and self.stand_ins:  # the dict would lack them
            environment.stop(next(iter(self.stand_ins.values())))
        return self._globals

    def add_imports(self, imports: list[Import]) -> None:
        for name, module, statement in imports:
            self._hide(name)
            self.deferred.setdefault(name, []).append((module, statement))
            if module.partition(".")[0] in sys.stdlib_module_names or not self.version.defers_imports:
                self.resolve(name)

    def resolve(self, name: str) -> None:
        """Runs the imports that bind the name, if they have not run. Raises one that fails on any machine."""
        imports = self.deferred.pop(name, [])
        if not imports or name in self.scope:  # a later statement has set it
            return
        for module, statement in imports:
            try:
                if self.version.is_application and (reason := self._refusal(module)):
                    raise ValueUnknown(reason)
                self.version.run_import(statement, self.scope)
            except BaseException as error:
                if not (reason := self.version.excuse_for(error)):
                    self.deferred[name] = imports
                    raise
                self.set_stand_in(name, reason)
                return
        self.stand_ins.pop(name, None)

    def resolve_all(self) -> None:
        for name in list(self.deferred):
            self.resolve(name)

    def check(self) -> None:
        """Fails a statement that used a stand-in and caught the error itself."""
        if environment.stand_in_used:
            raise ValueUnknown(environment.stand_in_used)

    def recover(self, names: list[str], called: Called, bases: Sequence[str] = ()) -> None:
        """Called while a statement's error is handled. Raises it again, or leaves stand-ins."""
        error = sys.exception()
        assert error
        reason, environment.stand_in_used = environment.stand_in_used, ""
        # After a failed `import *`, nobody knows which names are missing.
        if "*" in names or not (reason := reason or self.version.excuse_for(error)):
            raise error
        # Fetching a decorator's package is no use to a class whose base can never be had.
        for base in bases if reason.startswith(NEEDS_MODULE) else ():
            self.resolve(base)
            if not self.stand_ins.get(base, NEEDS_MODULE).startswith(NEEDS_MODULE):
                reason = self.stand_ins[base]
        for dotted, for_effect in called:
            self._mark_undone(dotted, reason, for_effect=for_effect)
        for name in names:
            self.set_stand_in(name, reason)

    def recover_method(self, called: Called) -> MissingMethod:
        error = sys.exception()
        assert error
        reason = environment.stand_in_used or self.version.excuse_for(error)
        self.recover([], called)
        return MissingMethod(reason)

    def set_stand_in(self, name: str, reason: str) -> None:
        self._hide(name)
        self.deferred.pop(name, None)
        self.stand_ins[name] = reason

    def _hide(self, name: str) -> None:
        self.scope.pop(name, None)
        self.pop(name, None)

    def _refusal(self, module: str) -> str:
        reason = why_unavailable(module)
        return reason if reason and self.version.is_foreign(module) else ""

    def _mark_undone(self, dotted: str, reason: str, *, for_effect: bool) -> None:
        """What a failed statement's call would have changed, such as a registry, becomes a stand-in."""
        first, *rest = dotted.split(".")
        callee = self.scope.get(first)
        while rest and isinstance(callee, ModuleType):
            callee = vars(callee).get(rest.pop(0))
        changed = []
        if type(callee) is FunctionType and (home := names_of(callee.__globals__)):
            for name in set(_globals_changed_by(callee)):
                changed.append(home.scope.get(name))
                home.set_stand_in(name, reason)
        elif for_effect and (rest or not isinstance(callee, type)):
            changed.append(callee)
        # Other modules may hold the same object under their own names.
        shared = {id(one) for one in changed if isinstance(one, dict | list | set) or self._is_ours(one)}
        for module in list(self.version.own_modules().values()) if shared else ():
            if names := names_of(vars(module)):
                for name in [name for name, value in names.scope.items() if id(value) in shared]:
                    names.set_stand_in(name, reason)

    def _is_ours(self, value: object) -> bool:
        kind = value if isinstance(value, type) else type(value)
        return kind.__module__ in self.version.own_modules()


class GuardedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if names := names_of(vars(self)):
            if name == "__all__":  # `import *` asks for it, and then reads the globals
                names.resolve_all()
                _pass_on_stand_ins(names, sys._getframe(1))
            names.resolve(name)
            if name in names.scope:
                return names.scope[name]
            if name in names.stand_ins:
                note_use(names.stand_ins[name], sys._getframe(1))
                if is_reading_hints() or environment.importing:
                    return StandIn(names.stand_ins[name])
        raise AttributeError(f"module {vars(self).get('__name__')!r} has no attribute {name!r}")


def names_of(scope: Mapping[str, Any]) -> ModuleNames | None:
    names = scope.get("__builtins__")
    return names if isinstance(names, ModuleNames) else None


def _pass_on_stand_ins(source: ModuleNames, frame: Any) -> None:
    if environment.importing and (importer := names_of(frame.f_globals)):
        for name, reason in list(source.stand_ins.items()):
            if name[0] != "_":
                importer.set_stand_in(name, reason)


def _globals_changed_by(function: FunctionType) -> Iterator[str]:
    """The globals that a call may set or fill, such as the registry behind a decorator."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            value = function.__globals__.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
            if step.opname == "STORE_GLOBAL" or issubclass(type(value), dict | list | set):
                yield step.argval
