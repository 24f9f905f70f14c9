"""Runs the doctor's checks in order. A check is skipped when one that it depends on has failed."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from prgate.action.workflow_files import JUDGE_WORKFLOW
from prgate.aws.remote_referee import RemoteRunner
from prgate.aws.secrets import Secrets
from prgate.deployment import action_checks, aws_checks, github_checks, judge_checks
from prgate.deployment.approving_review_checks import check_review
from prgate.deployment.diagnosis import CheckFailed, CheckWarning, Diagnosis, diagnose
from prgate.deployment.model_checks import ModelChecks
from prgate.deployment.org_checks import check_org_config
from prgate.deployment.stack import Stack
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.organisation import ORG_CONFIG_PATH, OrgFile
from prgate.github import App, GitHub, Repo
from prgate.github.org_file import org_file_of
from prgate.models import cache_folder
from prgate.pipeline import load_config
from prgate.pipeline.config_source import local_org_file
from prgate.referee import WasmRunner

MAX_REPOSITORIES = 5  # checked when --repo is not given

_ACCESS = "Run it with AWS credentials that may use the stack, as those that deployed it do."
_FIX_CONFIG = "Fix it, and check it with `prgate config validate`."


class Doctor:
    def __init__(self, repos: Sequence[str]) -> None:
        self._repos = repos
        self._models = ModelChecks()
        self._owners: set[str] = set()  # whose config has been checked

    def examine_stack(self, stack: Stack) -> Iterator[Diagnosis]:
        yield diagnose("stack", lambda: aws_checks.check_stack(stack), _ACCESS)
        yield diagnose("queues", lambda: aws_checks.check_queues(stack), _ACCESS)
        if function := stack.outputs.get("RefereeFunctionName"):
            fix = f"`sam logs --stack-name {stack.name} --name RefereeFunction` has the cause."
            runner = RemoteRunner(stack.session, function, bucket="")  # the probe travels inline
            yield diagnose("sandbox", lambda: judge_checks.check_sandbox(runner, fix), fix)
        else:
            yield Diagnosis("sandbox", "ok", "the stack was deployed without the referee")

        store = stack.secrets()
        fix = "It must be readable by you, and a JSON object of strings. Store {} in it to set up afresh."
        yield (secret := diagnose("secret", lambda: aws_checks.check_secret(store.get()), fix))
        if secret.status == "fail":
            return
        secrets = store.get()
        yield diagnose("webhook", lambda: aws_checks.check_webhook(stack, secrets), _ACCESS)
        yield diagnose("network", lambda: aws_checks.check_network(stack), _ACCESS)
        yield from self._models.of_stack(stack, secrets.environment())
        with stack.github(secrets) as github:
            if isinstance(github, App):
                yield from self._app(stack, github)
            else:
                yield from self._token(stack, github, secrets)

    def examine_machine(
        self, environ: Mapping[str, str], progress: Callable[[str], None]
    ) -> Iterator[Diagnosis]:
        git = shutil.which("git")
        yield Diagnosis("git", "ok", git) if git else Diagnosis("git", "fail", "not found", "Install git.")
        yield from self._models.of_machine(environ)
        fix = f"Check that {cache_folder()} can be written, or name another folder in PRGATE_CACHE_DIR."
        runner = WasmRunner(cache_folder(), progress)
        yield diagnose("sandbox", lambda: judge_checks.check_sandbox(runner, fix), fix)
        config, org = Path(CONFIG_PATH), Path(ORG_CONFIG_PATH)
        if config.exists() or org.exists():
            own = config if config.exists() else Config()
            yield self._config(
                "config", lambda: load_config(own, local_org_file(org) if org.exists() else None).require()
            )

        github = cache(lambda: GitHub.from_env(env=environ))
        fix = "Set GITHUB_TOKEN to a working token, or run `gh auth login`."

        def signed_in() -> str:
            if github().anonymous:
                raise CheckWarning("there is no token, so only public pull requests can be read", fix)
            return f"signed in as {github().login()}"

        yield (access := diagnose("github", signed_in, fix))
        for name in self._repos if access.status != "fail" else ():
            yield self._config(f"config of {name}", partial(_config_of, github().repo(name)))
            yield diagnose(f"Action of {name}", partial(action_checks.check_action, github().repo(name)), fix)
        if not self._repos and Path(JUDGE_WORKFLOW).exists():
            detail = "GitHub may block its workflow, as it does in public repositories by default"
            yield Diagnosis("Action", "warn", detail, "Check that with --repo OWNER/REPO.")

    def _app(self, stack: Stack, app: App) -> Iterator[Diagnosis]:
        fix = "Make a new key in the App's settings, and run `prgate setup --app-id ID --private-key FILE`."
        yield (own := diagnose("app", lambda: github_checks.check_app(app), fix))
        if own.status == "fail":
            return
        fix = "In the App's settings, make its webhook active. Then run `prgate setup`."
        yield diagnose("deliveries", lambda: github_checks.check_app_deliveries(app, stack.webhook_url), fix)
        names = list(self._repos)

        def installed() -> str:
            said = github_checks.check_installations(app)
            if not names:
                reached = (
                    repo.full_name for each in app.installations() for repo in app.repositories(each.id)
                )
                names.extend(islice(filter(stack.allowed.allows, reached), MAX_REPOSITORIES))
            if not names:
                raise CheckFailed(
                    "the App reaches no repository that the stack allows",
                    "Install it on one, or deploy with other AllowedOwners and AllowedRepositories.",
                )
            return said

        yield (installations := diagnose("installation", installed, "Install the App again."))
        for name in names if installations.status != "fail" else ():
            yield from self._repository(stack, app.repo(name), app, "Install the App on it.")

    def _token(self, stack: Stack, github: GitHub, secrets: Secrets) -> Iterator[Diagnosis]:
        fix = "Store a token that reaches the repositories, with `prgate setup --token`."
        yield (token := diagnose("token", lambda: github_checks.check_token(github), fix))
        names = self._repos or secrets.webhook_repositories.split()[:MAX_REPOSITORIES]
        for repo in map(github.repo, names if token.status != "fail" else ()):
            yield from self._repository(stack, repo, None, fix)
            deliveries = partial(github_checks.check_repo_deliveries, repo, stack.webhook_url)
            yield diagnose(f"deliveries of {repo.name}", deliveries, fix)

    def _repository(self, stack: Stack, repo: Repo, app: App | None, fix: str) -> Iterator[Diagnosis]:
        app_id = app.id() if app else None
        default = cache(lambda: github_checks.default_branch(repo))
        org_file = cache(lambda: _org_file(repo, stack))
        config = cache(lambda: load_config(default()[1], org_file()).require())

        def reached() -> str:
            if not stack.allowed.allows(repo.name):
                raise CheckFailed("the stack ignores it", "Deploy with it in AllowedRepositories.")
            return f"readable; its default branch is {default()[0].name}"

        yield (access := diagnose(f"access to {repo.name}", reached, fix))
        if access.status == "fail":
            return
        if app_id is None:
            readable = partial(github_checks.check_runs_readable, repo, default()[0])
            yield diagnose(f"check runs of {repo.name}", readable, fix)
        yield from self._organisation(repo, app, org_file, fix)
        yield (loaded := self._config(f"config of {repo.name}", config))
        if loaded.status != "fail":
            yield diagnose(
                f"required check of {repo.name}",
                lambda: github_checks.check_rules(repo, default()[0], config(), app_id),
                fix,
            )
            if config().approve.review:
                counts = partial(check_review, repo, default()[0], config(), app)
                yield diagnose(f"approving review of {repo.name}", counts, fix)

    def _organisation(
        self, repo: Repo, app: App | None, read: Callable[[], OrgFile], fix: str
    ) -> Iterator[Diagnosis]:
        if (owner := repo.name.lower().partition("/")[0]) not in self._owners:
            self._owners.add(owner)
            yield diagnose(f"config of the owner {owner}", lambda: check_org_config(read(), repo, app), fix)

    def _config(self, check: str, read: Callable[[], Config]) -> Diagnosis:
        return diagnose(check, lambda: judge_checks.check_config(read(), self._models.version), _FIX_CONFIG)


def _config_of(repo: Repo) -> Config:
    return load_config(github_checks.default_branch(repo)[1], org_file_of(repo)).require()


def _org_file(repo: Repo, stack: Stack) -> OrgFile:
    file, required = org_file_of(repo), stack.parameters.get("RequireOrgConfig") == "true"
    return file.as_required("the stack's RequireOrgConfig") if required else file
