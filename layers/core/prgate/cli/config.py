"""`prgate config`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from prgate.cli.options import Json, progress
from prgate.cli.org_options import OrgConfigFile, org_file_from, warn_of_ignored
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import InputError
from prgate.domain.organisation import ORG_CONFIG_PATH, OrgFile
from prgate.git.clone import work_tree_root
from prgate.pipeline.config_listing import ConfigListing, listing_of
from prgate.pipeline.config_source import LoadedConfig, load_config
from prgate.policy.config_checks import config_schema
from prgate.render.text import printable

app = typer.Typer(name="config", help="Check a config, show it, or print its schema.", no_args_is_help=True)
_WIDEST = 60  # a longer line does not push the column of sources further right


@app.command()
def validate(
    file: Annotated[
        Path | None, typer.Argument(help=f"Default: this repository's {CONFIG_PATH} and {ORG_CONFIG_PATH}.")
    ] = None,
    org_config: OrgConfigFile = None,
) -> None:
    """Check a config, or an organisation's. Exits 2 with the line and the key of what is wrong."""
    root = work_tree_root(Path())
    if file and file.name == ORG_CONFIG_PATH and not org_config:
        file, org_config = None, file
    elif not file:
        org_config = org_config or _if_present(root / ORG_CONFIG_PATH)
        file = _if_present(root / CONFIG_PATH) if org_config else root / CONFIG_PATH
    loaded = load_config(file or Config(), org_file_from(org_config))
    loaded.require()
    warn_of_ignored(loaded)
    if loaded.org and loaded.org.locked and "mode" not in loaded.org.locked:
        progress('warning: mode is not locked, so a repository can choose "shadow", in which nothing blocks')
    elif loaded.org and loaded.org.locked and "mode" not in loaded.org.model_fields_set:
        progress('warning: mode is locked at its default, "shadow", so no repository can enforce')
    for each in filter(None, (org_config, file)):
        print(printable(f"{each} is valid"))


@app.command()
def show(
    target: Annotated[str, typer.Argument(help="A checkout, or owner/repo for what GitHub has.")] = ".",
    branch: Annotated[
        str | None, typer.Option(metavar="NAME", help="On GitHub: the base branch. Default: the default one.")
    ] = None,
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="Use this in place of the repository's.")
    ] = None,
    org_config: OrgConfigFile = None,
    as_json: Json = False,
) -> None:
    """Print the config in force, and where each value came from."""
    org_file = org_file_from(org_config)
    if not Path(target).is_dir():
        loaded = _on_github(target, branch, config_file, org_file)
    elif branch:
        raise InputError("--branch is for owner/repo: a checkout's config is read from its work tree")
    else:
        root = work_tree_root(Path(target))
        org_file = org_file or org_file_from(_if_present(root / ORG_CONFIG_PATH))
        loaded = load_config(config_file or _if_present(root / CONFIG_PATH) or Config(), org_file)
        if org_file is None:
            progress("No organisation's config was read. Give --org-config FILE, or name owner/repo.")
    listing = listing_of(loaded)
    print(listing.model_dump_json(indent=2, ensure_ascii=True) if as_json else _as_text(listing))


@app.command()
def schema(
    org: Annotated[bool, typer.Option("--org", help=f"That of {ORG_CONFIG_PATH}.")] = False,
) -> None:
    """Print the config's JSON Schema, for an editor."""
    print(json.dumps(config_schema(org=org), indent=2))


def _if_present(path: Path) -> Path | None:
    return path if path.exists() else None


def _on_github(target: str, branch: str | None, file: Path | None, org_file: OrgFile | None) -> LoadedConfig:
    from prgate.github import GitHub, GitHubTree
    from prgate.github.branches import get_branch
    from prgate.github.hosts import is_repo_name
    from prgate.github.org_file import org_file_of
    from prgate.github.pulls import get_repo

    if not is_repo_name(target):
        raise InputError(f"{target} is neither a folder nor owner/repo")
    with GitHub.from_env() as github:
        repo = github.repo(target)
        org_file = org_file or org_file_of(repo)
        if org_file.hidden:
            progress(f"{org_file.name} was not read: its repository is absent, or this token cannot see it.")
        tip = get_branch(repo, branch or get_repo(repo).default_branch).sha
        return load_config(file or GitHubTree(repo, tip), org_file)


def _as_text(listing: ConfigListing) -> str:
    """TOML, with the sources as comments. A key with no value is a comment too."""
    rows = [(_assignment(each.key, each.value), each.source) for each in listing.keys]
    width = min(max(len(text) for text, _ in rows), _WIDEST)
    lines = [f"# From {' over '.join(listing.files) or 'the defaults alone'}"]
    lines += [f"# Locked: {', '.join(listing.locked)}"] if listing.locked else []
    lines += [f"{text:{width}}  # {source}" for text, source in rows]
    lines += ["", "# Ignored in the repository's config:"] if listing.ignored else []
    lines += [f"# {_assignment(each.key, each.value)}, since {each.why}" for each in listing.ignored]
    return "\n".join(map(printable, lines))


def _assignment(key: str, value: Any) -> str:
    return f"# {key} is not set" if value is None else f"{key} = {_inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(k)} = {_inline(v)}" for k, v in value.items() if v is not None)
        return f"{{ {', '.join(pairs)} }}"
    return (
        f"[{', '.join(map(_inline, value))}]"
        if isinstance(value, list)
        else json.dumps(value, ensure_ascii=False)
    )
