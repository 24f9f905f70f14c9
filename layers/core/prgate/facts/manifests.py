"""What a package manifest changes besides its dependencies: install scripts, and other settings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.facts.contents import Contents, line_with, read_contents
from prgate.facts.settings import Settings, read_settings
from prgate.languages import is_manifest

_DEPENDENCY_KEYS = {
    "package.json": r"(?:dependencies|(?:dev|peer|optional|bundled?)Dependencies(?:Meta)?|overrides"
    r"|resolutions|pnpm\.(?:overrides|peerDependencyRules)|(?:workspaces\.)?catalogs?|packageManager|engines)(?:\..*)?",
    "pnpm-workspace.yaml": r"(?:catalogs?|overrides)(?:\..*)?",
    "pyproject.toml": r"(?:project\.(?:(?:optional-)?dependencies|requires-python)|dependency-groups"
    r"|build-system\.requires|tool\.uv\.sources|tool\.(?:poetry|uv|pdm|rye|hatch"
    r"|pixi)\.(?:.*[.-])?dependencies)"
    r"(?:\..*)?",
    "Cargo.toml": r"(?:(?:workspace\.|target\..*\.)?(?:dev-|build-)?dependencies|patch)(?:\..*)?",
    "composer.json": r"(?:require(?:-dev)?|conflict|replace)(?:\..*)?",
    "pubspec.yaml": r"(?:(?:dev_)?dependencies|dependency_overrides|environment)(?:\..*)?",
    "Pipfile": r"(?!scripts|pipenv).*",
}
_GEM_LINE = r"\s*(?:(?:gem|ruby|group|source|platforms?|end)\b.*|#.*|\w+: .*)?\s*"
_DEPENDENCY_LINES = {
    "Gemfile": _GEM_LINE,
    "gems.rb": _GEM_LINE,
    "pom.xml": r"\s*(?:</?(?:dependenc\w+|groupId|artifactId|scope|type|classifier|optional|exclusions?"
    r"|[\w.-]*[vV]ersion|!--)(?![\w.-]).*)?\s*",
}
# Settings that run code at install, or allow a dependency to.
_ALLOWS_BUILDS = r"onlyBuiltDependencies|dangerouslyAllowAllBuilds|allowBuilds\..*"
_INSTALL_KEYS = {
    "package.json": r"scripts\.(?:(?:pre|post)?(?:install|prepare|dependencies)|prepublish"
    r"|pnpm:devPreinstall)"
    rf"|trustedDependencies|pnpm\.(?:{_ALLOWS_BUILDS})|dependenciesMeta\..*\.built|allowScripts\..*",
    "pnpm-workspace.yaml": _ALLOWS_BUILDS,
    "composer.json": r"scripts\.(?:pre|post)-(?:(?:install|update)-cmd|autoload-dump|package-\w+)"
    r"|config\.allow-plugins(?:\..*)?",
    "pyproject.toml": r"tool\.poetry\.build(?:\.script)?|build-system\.backend-path"
    r"|tool\.hatch\.(?:build|metadata)\.(?:.*\.)?hooks\.custom(?:\.path)?|tool\.pdm\.scripts\.(?:pre"
    r"|post)_install.*",
    "Cargo.toml": r"package\.build",
}
# Manifests that are programs, by the end of their name: what the setting is called, and how it is written.
_HOOKS = {
    "/setup.py": (
        "cmdclass",
        re.compile(
            r"""(?:["']|dict\()(install|develop|egg_info|build_py|bdist_wheel)(?:["']: ?|=)[A-Za-z_]"""
        ),
    ),
    ".gemspec": ("extensions", re.compile(r"""\.extensions *+(?:=|<<)[ \["'%w]*+([\w./*-]++)""")),
}
_CALLED_SCRIPT = re.compile(
    r"(?:\b(?:npm|pnpm|yarn|bun|composer|node --run)(?: ++(?:run(?:-script)?\b|-[\w-]++)){0,4} ++|^@)"
    r"([\w:.-]++)|\b(?:run-[sp]|npm-run-all) ([^&|;]++)"
)
_MAX_GLOBS = 20


def changed_manifests(change: Change) -> list[FileChange]:
    return [file for file in change.files if _name(file) in _INSTALL_KEYS and file.after]


def find_install_scripts(files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    versions = [(file, *_versions(file, contents)) for file in files]
    # pnpm has spelled this list in several ways, in two files. A package that stays on it gains nothing.
    allowed = {_allowed(file, *setting) for file, old, _ in versions for setting in old or ()} - {None}
    for file, old, new in versions:
        if new is None:
            detail = "the manifest could not be read or parsed, so its scripts are unknown"
            yield Fact(kind="install_script", path=file.path, detail=detail)
            continue
        new = [setting for setting in new if _allowed(file, *setting) not in allowed]
        before, after = _run_at_install(_name(file), old or []), _run_at_install(_name(file), new)
        for key, values in after.items():
            if added := [value for value in values if value not in before.get(key, ()) and value != "false"]:
                line = line_with(file, added[0], key.rpartition(".")[2])
                yield Fact(
                    kind="install_script", path=file.path, line=line, detail=f"{key}: {', '.join(added)}"
                )


def find_setup_hooks(change: Change) -> Iterator[Fact]:
    """A setup.py that replaces one of the commands that pip runs, or a gem that builds an extension."""
    for file in change.files:
        for setting, pattern in (hook for name, hook in _HOOKS.items() if f"/{file.path}".endswith(name)):
            had = {found[1] for _, text in file.removed() for found in pattern.finditer(text)}
            for line, text in file.added():
                if (hook := pattern.search(text)) and hook[1] not in had:
                    detail = f"{setting}: {hook[1]}"
                    yield Fact(kind="install_script", path=file.path, line=line, detail=detail)


def manifests_with_other_changes(change: Change) -> set[str]:
    """The paths of the manifests in which something other than the dependencies changes, or may have."""
    files = [file for file in change.files if is_manifest(file.path) and file.edited]
    contents = read_contents(change, [file for file in files if _name(file) in _DEPENDENCY_KEYS])
    return {file.path for file in files if not _only_dependencies_change(file, contents)}


def _only_dependencies_change(file: FileChange, contents: Contents) -> bool:
    if pattern := _DEPENDENCY_LINES.get(_name(file)):
        return all(re.fullmatch(pattern, text[:500]) for _, text in (*file.added(), *file.removed()))
    if not (pattern := _DEPENDENCY_KEYS.get(_name(file))):
        return True  # such as go.mod, which holds nothing else
    old, new = _versions(file, contents)
    return (
        old is not None and new is not None and all(re.fullmatch(pattern, key) for key, _ in {*old} ^ {*new})
    )


def _versions(file: FileChange, contents: Contents) -> tuple[Settings | None, Settings | None]:
    return (
        read_settings(file.old_path, contents.before.get(file.old_path)) if file.before else [],
        read_settings(file.path, contents.after.get(file.path)) if file.after else [],
    )


def _allowed(file: FileChange, key: str, value: str) -> tuple[str, str] | None:
    """The folder and the package, if the setting lets a package run its scripts."""
    folder, key = file.path.rpartition("/")[0], key.removeprefix("pnpm.")
    if key.startswith("allowBuilds.") and value == "true":
        return folder, key.removeprefix("allowBuilds.")
    return (folder, value) if key == "onlyBuiltDependencies" else None


def _run_at_install(name: str, settings: Iterable[tuple[str, str]]) -> dict[str, dict[str, None]]:
    """The install settings by key, and the other scripts of the manifest that they call."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for key, value in settings:
        values[key][value] = None
    waiting = [key for key in values if re.fullmatch(_INSTALL_KEYS[name], key)]
    found = {}
    globs: set[str] = set()
    while waiting:
        if (key := waiting.pop()) in values and key not in found:
            found[key] = values[key]
            calls = (one or many for value in values[key] for one, many in _CALLED_SCRIPT.findall(value))
            for script in (word.strip("\"'") for call in calls for word in call.split()):
                waiting += (f"scripts.{when}{script}" for when in ("", "pre", "post"))
                if "*" in script:  # past the limit, a glob stands for every script
                    prefix = script.partition("*")[0] if len(globs) < _MAX_GLOBS else ""
                    waiting += (
                        () if prefix in globs else (k for k in values if k.startswith(f"scripts.{prefix}"))
                    )
                    globs.add(prefix)
    return found


def _name(file: FileChange) -> str:
    return file.path.rpartition("/")[2]
