"""Third-party imports for the sandbox: the pure-Python wheels that the base commit declares."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from prgate.domain.errors import RefereeError
from prgate.domain.tree import Tree
from prgate.referee.missing_packages import OFFLINE, FetchFailure, MissingPackages
from prgate.referee.python.dependencies.declarations import Declarations, Purpose, read_declarations
from prgate.referee.python.dependencies.package_index import ERRORS, NO_WHEEL, PYTHON, Index, Want
from prgate.referee.python.dependencies.wheel_archive import DAMAGED, BadWheelError, Wheel, open_wheel

MAX_IMPORTED = 20  # distributions that the code imports itself, nearest first
MAX_PACKAGES = 80  # with all that those need
MAX_GUESSES = 8  # distributions of one purpose that are fetched just to see which modules they hold
MAX_TOTAL_BYTES = 96 << 20
MAX_OPTIONAL_NEEDS = 3
UNDECLARED = "no pure-Python wheel that the base commit declares holds it"
NOT_SEARCHED = "no declared package has its name, and there are too many to search: declare it by name"

_SANDBOX = {
    "implementation_name": "cpython",
    "implementation_version": f"{PYTHON}.0",
    "os_name": "posix",
    "platform_machine": "wasm32",
    "platform_python_implementation": "CPython",
    "platform_release": "0",
    "platform_system": "wasi",
    "platform_version": "0",
    "python_full_version": f"{PYTHON}.0",
    "python_version": PYTHON,
    "sys_platform": "wasi",
}
# A pattern, since parsing every file of a large repository would take longer than the search that follows.
_IMPORT = re.compile(
    rb"^([ \t]*+(?:>>> )?)(?:from +(\w++)[\w.]*+ +import\b|import +([\w., ]++)(?:[#;\r]|$))"
    rb"|(?:import_module|importorskip|__import__)\(['\"](\w+)",
    re.MULTILINE,
)
# Well-known modules that no rule of spelling leads from to their distribution.
_ALIASES = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "rest_framework": "djangorestframework",
    "sklearn": "scikit-learn",
}
# Packages that applications import without declaring them, since their framework brings them.
_BROUGHT_BY = {
    "fastapi": ("anyio", "starlette", "typing-extensions"),
    "django": ("asgiref", "sqlparse"),
    "flask": ("click", "itsdangerous", "jinja2", "markupsafe", "werkzeug"),
    "pydantic": ("annotated-types", "typing-extensions"),
}
_NEWER_STDLIB = {"annotationlib", "compression"}


@dataclass(frozen=True, slots=True)
class Dependencies:
    files: Mapping[str, bytes] = field(default_factory=dict)  # by path below site-packages
    missing: MissingPackages = field(default_factory=MissingPackages)


def fetch_dependencies(
    base: Tree,
    cache_dir: Path,
    sources: Iterable[bytes],
    *,
    provided: Iterable[str] = (),
    seconds: float = 60,
    offline: bool = False,
) -> Dependencies:
    """What `sources` import, nearest first, as far as `base` declares it. The sandbox has `provided`.

    What cannot be had is listed with its reason. Only the functions that need it will not run.
    """
    present = {str(canonicalize_name(name)) for name in provided}
    imports = {name: top for name, top in _imports(sources).items() if canonicalize_name(name) not in present}
    if not imports:
        return Dependencies()
    declarations = read_declarations(base)
    own = {part.removesuffix(".py") for p in base.entries() if p.endswith(".py") for part in p.split("/")}
    try:
        index = Index(cache_dir, seconds, offline=offline)
        return _Resolver(declarations, index, present).provide(imports, own)
    except OSError as error:
        raise RefereeError(f"the cache of wheels cannot be written: {error.strerror}") from error


def _imports(sources: Iterable[bytes]) -> dict[str, bool]:
    """Each top-level module outside the standard library, and whether some file always imports it."""
    found: dict[str, bool] = {}
    for source in sources:
        # Between triple quotes stand examples, and what they import may not exist.
        for number, part in enumerate(source.removeprefix(b"\xef\xbb\xbf").split(b'"""')):
            for indent, origin, names, dynamic in _IMPORT.findall(part):
                for clause in (origin or names or dynamic).decode().split(","):
                    name = re.split(r"[. ]", clause.strip())[0]
                    if name and name not in sys.stdlib_module_names and name not in _NEWER_STDLIB:
                        always = not (indent or dynamic or number % 2 or name.startswith("_"))
                        found[name] = found.get(name, False) or always
    return found


def _namesakes(module: str, names: Iterable[str]) -> list[str]:
    plain = canonicalize_name(_ALIASES.get(module, module)).replace("-", "")
    forms = {plain, f"py{plain}", f"python{plain}", f"{plain}py", f"{plain}python"}
    forms |= {f"django{plain}", plain.removesuffix("s")} if plain != "django" else set()
    return [name for name in names if name.replace("-", "") in forms]


def _applies(requirement: Requirement, extras: Iterable[str] = ()) -> bool:
    marker = requirement.marker
    try:
        return marker is None or any(marker.evaluate({**_SANDBOX, "extra": e}) for e in ("", *extras))
    except (ValueError, KeyError):
        return False


class _Resolver:
    """Takes the newest version that all agree on, or else the one that the foremost claim allows.

    There is no backtracking: both versions of the code get the same wheels, so a near miss costs at worst
    a function that does not run.
    """

    def __init__(self, declarations: Declarations, index: Index, present: set[str]) -> None:
        self._declarations = declarations
        self._index = index
        self._present = present | declarations.projects
        self._declared = [each for each in declarations.requirements if _applies(each.requirement)]
        self._claims: dict[str, list[Requirement]] = {}
        for each in self._declared:
            self._claims.setdefault(each.requirement.name, []).append(each.requirement)
        self._wheels: dict[str, Wheel] = {}
        self._distant: set[str] = set()
        self._is_search_complete = True  # whether each declared package that may hold a module was opened
        self._asked: dict[str, str] = {}
        self._refused = dict.fromkeys(declarations.elsewhere, "it is declared by a URL, a path or an index")

    def provide(self, imports: Mapping[str, bool], own: set[str]) -> Dependencies:
        names = {each.requirement.name for each in self._declarations.requirements} | set(self._refused)
        names |= self._claim_what_frameworks_bring(
            [one for one in imports.keys() - own if not _namesakes(one, names)]
        )
        namesakes = {module: _namesakes(module, sorted(names)) for module in imports}
        nearest = list(dict.fromkeys(n for group in namesakes.values() for n in group if n in self._claims))
        # The rest would use up the limit on packages, and leave none for what the nearest ones need.
        self._distant = set(nearest[MAX_IMPORTED:])
        named = set(nearest[:MAX_IMPORTED])
        needed = {each.requirement.name for each in self._declared if each.purpose == Purpose.RUNTIME}
        needed.update(name for module, always in imports.items() if always for name in namesakes[module])
        self._resolve(named & needed)
        # An extra that only some function imports, such as a notebook's, must not bring a whole stack.
        for name in self._resolve(named - needed - self._wheels.keys(), deep=False):
            requires = self._wheels[name].requires if name in self._wheels else ()
            needs = {need.name for need in requires if _applies(need)}
            if len(needs - self._wheels.keys() - self._present) > MAX_OPTIONAL_NEEDS:
                del self._wheels[name]
                self._refused[name] = "it is optional, and needs many other packages"
        # Only its wheel tells which modules a distribution holds, so look further for those still absent.
        unexplained = {module for module in imports if module not in own and not namesakes[module]}
        for purpose in (Purpose.RUNTIME, Purpose.TEST, Purpose.OPTIONAL):
            absent = unexplained - self._modules(self._wheels)
            if any(imports[module] or purpose == Purpose.RUNTIME for module in absent):
                tier = {each.requirement.name for each in self._declared if each.purpose == purpose}
                if len(tier - self._asked.keys()) <= MAX_GUESSES * (2 if purpose == Purpose.RUNTIME else 1):
                    self._resolve(tier, deep=purpose != Purpose.OPTIONAL)
                else:
                    self._is_search_complete = False
        holders = {name for name, wheel in self._wheels.items() if wheel.modules & imports.keys()}
        used = self._resolve(
            holders | {n for group in namesakes.values() for n in group if n in self._wheels}
        )
        files = self._unpack(used)
        held = self._modules(name for name in used if name not in self._refused)
        unheld = {module: namesakes[module] for module in sorted(imports.keys() - held - own)}
        return Dependencies(files, self._missing(unheld, used))

    def _claim_what_frameworks_bring(self, modules: list[str]) -> set[str]:
        """The packages of these modules that a declared framework requires. It chooses their versions."""
        found = set()
        for framework, brought in _BROUGHT_BY.items():
            wanted = {name for module in modules for name in _namesakes(module, brought)}
            if not wanted or framework not in self._claims:
                continue
            self._fetch([framework])
            for need in self._wheels[framework].requires if framework in self._wheels else ():
                if need.name in wanted and _applies(need) and not need.url:
                    self._claims.setdefault(need.name, []).append(need)
                    found.add(need.name)
        return found

    def _missing(self, absent: Mapping[str, list[str]], used: list[str]) -> MissingPackages:
        """`absent` has each imported module that no wheel holds, with the distributions named like it."""
        distant = dict.fromkeys(self._distant - set(used), f"only the {MAX_IMPORTED} nearest imports are")
        refused = self._refused | distant
        errors = {**ERRORS, DAMAGED: False}
        # Any wheel that was not seen may hold a module that has no namesake.
        unseen = [name for name, why in refused.items() if why in (*errors, OFFLINE)]
        blamed = {name.replace("-", "_"): name for name in used if name in refused} | {
            module: next((name for name in names or unseen if name in refused), "")
            for module, names in absent.items()
        }
        # A requirements file that could not be read may be why a module seems undeclared.
        undeclared = "; ".join(
            [UNDECLARED if self._is_search_complete else NOT_SEARCHED, *self._declarations.notes[:1]]
        )
        reasons = {
            module: f"{name} was not fetched: {refused[name]}" if name else undeclared
            for module, name in blamed.items()
        }
        failures = {
            module: FetchFailure(reasons[module], errors[refused[name]])
            for module, name in blamed.items()
            if refused.get(name) in errors
        }
        return MissingPackages(reasons, failures)

    def _modules(self, names: Iterable[str]) -> set[str]:
        return {module for name in names if name in self._wheels for module in self._wheels[name].modules}

    def _resolve(self, roots: set[str], *, deep: bool = True) -> list[str]:
        """The roots and all that they need, nearest first."""
        reached: dict[str, None] = {}
        level = roots
        while level := level - self._present:
            reached |= dict.fromkeys(sorted(level))
            self._fetch(sorted(level))
            following = set()
            for name in sorted(level & self._wheels.keys()) if deep else ():
                extras = {extra for claim in self._claims[name] for extra in claim.extras}
                for need in self._wheels[name].requires:
                    if not _applies(need, extras):
                        continue
                    claims = self._claims.setdefault(need.name, [])
                    if need.url:
                        self._refused.setdefault(need.name, f"{name} names it by a URL")
                    if need not in claims or need.name not in reached:
                        following.add(need.name)
                    if need not in claims:
                        claims.append(need)
            level = following
        return list(reached)

    def _fetch(self, names: list[str]) -> None:
        wants = {}
        for name in names:
            if name in self._refused:
                continue
            versions = SpecifierSet(",".join(str(claim.specifier) for claim in self._claims[name]))
            wheel = self._wheels.get(name)
            if self._asked.get(name) == str(versions) or (wheel and versions.contains(wheel.version, True)):
                continue
            if name not in self._asked and len(self._asked) >= MAX_PACKAGES:
                self._refused[name] = f"the limit is {MAX_PACKAGES} packages"
                continue
            self._asked[name] = str(versions)
            wants[name] = Want(name, str(versions))
        answers = {want.name: answer for want, answer in self._index.get(wants.values()).items()}
        again = [Want(n, str(self._claims[n][0].specifier)) for n, got in answers.items() if got == NO_WHEEL]
        answers |= {want.name: answer for want, answer in self._index.get(again).items()}
        for name, answer in answers.items():
            try:
                if isinstance(answer, str):
                    raise BadWheelError(answer)
                self._wheels[name] = open_wheel(answer)
            except BadWheelError as error:
                if name not in self._wheels:
                    self._refused[name] = str(error)

    def _unpack(self, names: list[str]) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        room = MAX_TOTAL_BYTES
        for name in names:
            if name in self._refused:
                continue
            wheel = self._wheels[name]
            try:
                if wheel.size > room:
                    raise BadWheelError(f"the limit for all wheels is {MAX_TOTAL_BYTES >> 20} MB")
                files = wheel.files() | files
                room -= wheel.size
            except BadWheelError as error:
                self._refused[name] = str(error)
        # A path that is both a file and a folder could not be written out.
        folders = {path[:end] for path in files for end, letter in enumerate(path) if letter == "/"}
        return {path: data for path, data in files.items() if path not in folders}
