"""Loads both versions of a repository in one interpreter, by swapping the modules in `sys.modules`."""

import _imp
import ast
import builtins
import contextlib
import hashlib
import importlib
import importlib.machinery as machinery
import importlib.util
import marshal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any, ClassVar

from ..frameworks import NEEDS_DJANGO, why_unavailable
from ..protocol import NEEDS_MODULE
from .environment import LimitReached, environment
from .guards import guarded
from .module_names import GuardedModule, ModuleNames, names_of
from .stand_ins import ValueUnknown

# Standard modules that WebAssembly lacks, or that Python has dropped. They get stand-ins.
ABSENT = """
_curses _multiprocessing _posixsubprocess bz2 cgi ctypes curses distutils fcntl grp imp lzma mmap
pkg_resources pwd readline resource sqlite3 ssl termios tty
"""
UNCONFIGURED = ("AppRegistryNotReady", "ImproperlyConfigured")


class Loader(machinery.SourceFileLoader):
    """Keeps bytecode by content, for the other version and for the job's later instances."""

    cache = Path()
    rewrites: ClassVar[dict[str, Callable[[ast.Module], ast.Module]]] = {}
    builtins: ClassVar[dict[str, Any]] = {}

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        guard = self._is_guarded()
        if rewrite := self.rewrites.get(self.path):
            return self._compile(source, rewrite)
        kept = self.cache / (hashlib.sha256(source).hexdigest() + "-guarded" * guard)
        try:
            code: CodeType = marshal.loads(kept.read_bytes())
            _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        except (OSError, EOFError):
            code = self._compile(source)
            kept.write_bytes(marshal.dumps(code))
        return code

    def exec_module(self, module: ModuleType) -> None:
        scope = vars(module)
        if (version := Version.active) and self._is_guarded():
            scope["__builtins__"] = ModuleNames(version, scope, self.builtins or vars(builtins))
            module.__class__ = GuardedModule
            with version.loading():
                super().exec_module(module)
            return
        if self.builtins:
            scope["__builtins__"] = self.builtins
        super().exec_module(module)

    def _is_guarded(self) -> bool:
        return bool(Version.active and Version.active.uses_stand_ins and Version.active.owns(self.path))

    def _compile(self, source: bytes, rewrite: Callable[[ast.Module], ast.Module] | None = None) -> CodeType:
        with environment.compiling():
            tree: Any = rewrite(ast.parse(source)) if rewrite else source
            if self._is_guarded():
                tree = guarded(tree if rewrite else ast.parse(source))
            return compile(tree, self.path, "exec", dont_inherit=True)


class _Inert:
    """Something from an absent module. It may be named as modules load, but any later use ends the run."""

    def __init__(self, module: str) -> None:
        self.__module = module

    def __call__(self, *_: object, **__: object) -> Any:
        if not environment.importing:
            environment.stop(f"it needs {self.__module}, which the sandbox lacks")
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self()

    def __iter__(self) -> Iterator[Any]:
        return iter([self()][:0])

    def __lt__(self, other: object) -> bool:
        return not self()

    __gt__ = __le__ = __ge__ = __lt__
    __or__ = __ror__ = __getitem__ = __call__

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return (type("Absent", (Exception,), {}),)


class _Absent:
    """Supplies stand-ins for the absent modules. It comes first, before a broken `ssl.py`."""

    modules: ClassVar[set[str]] = set()

    # Third-party packages that failed to import, each with the module that it lacks. Trying again is slow.
    failed: ClassVar[dict[str, str]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if lacking := self.failed.get(name):
            raise ModuleNotFoundError(f"No module named {lacking!r}", name=lacking)
        if name.partition(".")[0] in self.modules:
            return machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: object) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _Inert(module.__name__.partition(".")[0]).__getattr__


class _Generated:
    """Finds the `_version.py` that a build would have written."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> Any:
        ours = Version.active and Version.active.owns(next(iter(path or ()), None))
        if ours and name.endswith(("._version", ".version")):
            return machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: object) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(version="0", __version__="0", version_tuple=(0,), __version_tuple__=(0,))


def _absent_module(error: ModuleNotFoundError) -> str:
    """The standard module that is missing, if it has no stand-in yet."""
    missing = (error.name or "").partition(".")[0]
    missing = missing if missing in ABSENT.split() else missing.lstrip("_")
    return missing if missing in ABSENT.split() and missing not in _Absent.modules else ""


def install(job: str, bytecode: str) -> None:
    Loader.cache, environment.job = Path(bytecode), f"{job}/"
    find = machinery.FileFinder.path_hook((Loader, [".py"]))

    def hook(path: str) -> Any:
        if not path.startswith(job + "/"):
            raise ImportError
        return find(path)

    sys.path_hooks.insert(0, hook)
    sys.meta_path[:] = [_Absent(), *sys.meta_path, _Generated()]


class Version:
    active: "Version | None" = None

    def __init__(self, job: str, name: str, roots: Sequence[str], *, is_application: bool = False) -> None:
        self.name = name
        self.folder = f"{job}/{name}/"
        # A native interpreter's own packages come before ours, which lack their C extensions.
        outside = [entry for entry in sys.path if not entry.startswith(job + "/")]
        self.path = [*((self.folder + root).rstrip("/") for root in roots), *outside, f"{job}/deps"]
        self._homes = [f"{job}/{side}/{root}" for side in ("old", "new") for root in roots]
        self.modules: dict[str, ModuleType] = {}
        self.names: dict[str, Any] = dict(vars(builtins))  # all that a program may use without importing it
        self.known_names = 0
        self.broken: set[str] = set()  # modules that would fail to import on any machine
        self.is_application = is_application
        self.uses_stand_ins = is_application  # or else once a module has failed for want of a dependency
        self.defers_imports = is_application  # each runs when its name is first used
        self._loaded = 0

    def owns(self, path: object) -> bool:
        return isinstance(path, str) and path.startswith(self.folder)

    def is_foreign(self, module: str) -> bool:
        """Whether neither version has its package."""
        return machinery.PathFinder.find_spec(module.partition(".")[0], self._homes) is None

    def activate(self) -> None:
        if Version.active is self:
            return
        if Version.active:
            for name in Version.active.own_modules():
                sys.modules.pop(name, None)
        sys.modules.update(self.modules)
        sys.path[:] = self.path
        self._loaded = len(sys.modules)
        Version.active = self

    def own_modules(self) -> dict[str, ModuleType]:
        if Version.active is self and len(sys.modules) != self._loaded:
            self._loaded = len(sys.modules)
            for name, module in list(sys.modules.items()):
                spec = getattr(module, "__dict__", {}).get("__spec__")
                if spec and self.owns(spec.origin or next(iter(spec.submodule_search_locations or ()), None)):
                    self.modules[name] = module
        return self.modules

    def load(self, module: str) -> ModuleType:
        self.activate()
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names and top not in self.own_modules():
            found = machinery.PathFinder.find_spec(top)
            if found and self.owns(found.origin):  # its own `calendar.py` comes before the one loaded here
                sys.modules.pop(top, None)
                self._loaded = 0
        return self._importing(lambda: importlib.import_module(module), top)  # type: ignore[no-any-return]

    def run_import(self, statement: str, scope: dict[str, Any]) -> None:
        """A deferred import can fall due while the other version is active, as its hints are read."""
        active = Version.active
        self.activate()
        try:
            with environment.unseen() if self.defers_imports else contextlib.nullcontext():
                self._importing(lambda: exec(statement, scope), "")
        finally:
            (active or self).activate()

    def _importing(self, do_import: Callable[[], Any], top: str) -> Any:
        with self.loading():
            while True:
                try:
                    return do_import()
                except ModuleNotFoundError as error:
                    if not (missing := _absent_module(error)):
                        raise
                    # One that is built on it, as `tty` is on `termios`, goes with it.
                    importers = {frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)}
                    _Absent.modules |= {missing, *(name for name in ABSENT.split() if name in importers)}
                    self._forget(top)

    def _forget(self, package: str) -> None:
        """A package that failed to import leaves behind the modules that it had got through."""
        for name in [] if package in sys.modules else list(self.own_modules()):
            if name.startswith(package + "."):
                del self.modules[name], sys.modules[name]

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        before = environment.importing, environment.running, environment.stand_in_used
        environment.importing, environment.running, environment.stand_in_used = True, False, ""
        try:
            yield
        finally:
            environment.importing, environment.running, environment.stand_in_used = before

    def failure_to_load(self, module: str, names: Sequence[str] = ()) -> str | None:
        """`names` are imports of the module that must run now, and not be deferred."""
        environment.reset()
        try:
            if guard := names_of(vars(self.load(module))):
                for name in names:
                    guard.resolve(name)
        except LimitReached as limit:
            return f"{limit} as it is imported"
        except MemoryError:
            return "it runs out of memory as it is imported"
        except BaseException as error:
            lack = self._lack_behind(error)
            if lack and not self.uses_stand_ins:
                self.uses_stand_ins = True
                self._forget(module.partition(".")[0])
                return self.failure_to_load(module)
            if lack:
                return lack
            if self._is_own_fault(error):
                self.broken.add(module)
            said = str(error).replace(self.folder, "")
            return f"the {self.name} version fails to import with {type(error).__name__}: {said}"
        return None

    def excuse_for(self, error: BaseException) -> str:
        """Why a statement that failed so gets stand-ins. Empty if the whole import must fail."""
        absent = isinstance(error, ModuleNotFoundError) and _absent_module(error)
        if (
            absent
            or isinstance(error, LimitReached | MemoryError | RecursionError)
            or self._is_own_fault(error)
        ):
            return ""
        return self._lack_behind(error) or f"its module cannot be set up here: {type(error).__name__}"

    def _lack_behind(self, error: BaseException) -> str:
        """What the sandbox lacks, if that and not the repository's own code caused the error."""
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        theirs = [frame for frame in frames if frame.f_code.co_filename.startswith(f"{environment.job}deps/")]
        if isinstance(error, ValueUnknown):
            return str(error)
        if isinstance(error, ModuleNotFoundError) and error.name and self.is_foreign(error.name):
            loading = {frame.f_globals["__name__"] for frame in theirs if frame.f_code.co_name == "<module>"}
            _Absent.failed |= dict.fromkeys(loading, error.name)
            return self.need_of(error.name)
        if type(error).__name__ in UNCONFIGURED:
            return NEEDS_DJANGO
        if theirs and not self._is_own_fault(error):
            package = theirs[0].f_globals.get("__name__", "").partition(".")[0]
            return f"it needs {package}, which fails here with {type(error).__name__}"
        return ""

    def need_of(self, module: str) -> str:
        """The reason for a third-party module that is missing."""
        # Parts of Django do run, and an error for one of them names only `django`.
        reason = why_unavailable(module) if self.is_application and module != "django" else ""
        return reason or NEEDS_MODULE + module

    def _is_own_fault(self, error: BaseException) -> bool:
        """Any other failure may be the sandbox's, or that of a dependency which the change upgrades."""
        if isinstance(error, SyntaxError):
            return self.owns(error.filename)
        if isinstance(error, ImportError):
            return bool(error.name and not self.is_foreign(error.name))
        *_, (frame, _line) = walk_tb(error.__traceback__)
        return isinstance(error, NameError) and self.owns(frame.f_code.co_filename) and not _Absent.modules
