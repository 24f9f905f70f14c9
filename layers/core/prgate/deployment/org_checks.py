"""The doctor's check of an organisation's config."""

from prgate.deployment.diagnosis import CheckFailed, CheckWarning
from prgate.domain.errors import ConfigError
from prgate.domain.organisation import ORG_REPOSITORY, OrgFile
from prgate.github import ApiError, App, Repo
from prgate.pipeline.config_source import org_config_of


def check_org_config(file: OrgFile, repo: Repo, app: App | None) -> str:
    """`repo` is any repository of the owner, through the credentials that read `file`."""
    home = f"{repo.name.partition('/')[0]}/{ORG_REPOSITORY}"
    access = f"add {home} to the App's installation" if app else f"let the token read {home}"
    # GitHub answers 404 for a private repository that is out of reach, as for one that does not exist.
    unsure = file.hidden and not (app and app.installation_of(repo.name).repository_selection == "all")
    try:
        org = org_config_of(file)
    except ConfigError as error:
        fix = f"Create it, or {access}." if unsure else "Fix it, and check it with `prgate config validate`."
        raise CheckFailed(f"{error}, so every pull request is held", fix) from error
    if unsure:
        detail = f"{home} does not exist, or is private and out of reach: GitHub does not say which"
        raise CheckWarning(detail, f"If it holds a config, {access}. Until then that config is not in force.")
    if org is None:
        return f"there is no {home if file.hidden else file.name}"
    if app and not _is_installed(app, home):
        detail = f"{file.name} is in force, but the App hears of no change to it until the next sweep"
        raise CheckWarning(detail, f"To have it noticed at once, {access}.")
    return f"{file.name} is in force, and locks {', '.join(org.locked) or 'nothing'}"


def _is_installed(app: App, name: str) -> bool:
    try:
        app.installation_of(name)
    except ApiError as error:
        if error.absent:
            return False
        raise
    return True
