"""The steps of `prgate setup`. Each stores its result at once, and can be run again."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any

from prgate.aws.secrets import MIN_AGE_SECONDS, Secrets, SecretStore
from prgate.deployment.github_app_flow import create_app
from prgate.deployment.stack import Stack
from prgate.domain.errors import InputError
from prgate.github import ApiError, App, GitHub, Repo, hooks, manifest

GRACE_SECONDS = 3600  # how long the old webhook secret is still accepted after a rotation


@dataclass
class Setup:
    stack: Stack
    environ: Mapping[str, str]
    say: Callable[[str], None]
    ask: Callable[[str], str]  # without echo; an empty answer skips
    show: Callable[[str], None]  # an address for the browser
    _store: SecretStore = field(init=False)

    def __post_init__(self) -> None:
        self._store = self.stack.secrets()

    @property
    def stored(self) -> Secrets:
        return self._store.get()

    def create_app(self, name: str | None, organization: str | None, port: int) -> None:
        # GitHub hands out the App's key only once, so check first that the secret is writable.
        self._store.put(self.stored)

        def keep(app: manifest.NewApp) -> None:
            self._use(github_app_id=str(app.id), github_private_key=app.pem)
            self.save(
                webhook_secret=app.webhook_secret or token_hex(32),
                previous_webhook_secret="",
                previous_webhook_secret_until="",
            )

        with GitHub(self.stack.github_api_url) as github:
            app = create_app(
                github,
                name or f"prgate-{(organization or token_hex(3))[:27]}",
                self.stack.webhook_url,
                organization=organization,
                port=port,
                show=self.show,
                keep=keep,
            )
        if not app.webhook_secret:
            self.point_webhooks()
        self.say(f"Created the App {app.slug}, and stored its keys.")
        self.say(f"Install it on your repositories: {manifest.install_url(app.html_url)}")

    def use_app(self, app_id: str, private_key: str) -> None:
        with App(self.stack.github_api_url, app_id, private_key) as app:
            slug = app.info().slug
        self._use(github_app_id=app_id, github_private_key=private_key)
        self.say(f"Stored the key of the App {slug}.")

    def use_token(self) -> None:
        token = self.key("GITHUB_TOKEN", "GitHub token")
        if not token:
            raise InputError("--token needs a token: type it when asked, or set GITHUB_TOKEN")
        with GitHub(self.stack.github_api_url, token) as github:
            login = github.login()
        self._use(github_token=token, webhook_repositories=self.stored.webhook_repositories)
        self.say(f"Stored the token. Statuses and comments will come from {login}.")

    def point_webhooks(self, repos: Sequence[str] = (), *, rotate: bool = False) -> None:
        """Has GitHub send its events to the stack, signed with the stored secret or else a new one."""
        url, has_app = self.stack.webhook_url, self.stored.has_app
        if has_app and repos:
            raise InputError("--repo is for plain webhooks: an App is given repositories by installing it")
        known = self.stored.webhook_repositories.split()
        repos = list(dict.fromkeys([*known, *(repo.lower() for repo in repos)]))
        with self.stack.github(self.stored) as github:
            targets = [github.repo(name) for name in repos]
            # A rotation that was cut short is finished first: GitHub may still sign with the old secret.
            if not self.stored.webhook_secret or (rotate and not self.stored.rotating):
                self._change_webhook_secret(token_hex(32) if has_app or repos else self._chosen_secret())
            secret = self.stored.webhook_secret
            if has_app:
                hooks.set_hook_config(github, url, secret)
                self.say(f"The App sends its events to {url}.")
            for repo in targets:
                _put_hook(repo, url, secret)
                if repo.name not in known:
                    known.append(repo.name)
                    self.save(webhook_repositories=" ".join(known))
                self.say(f"{repo.name} sends its events to {url}.")
        if not has_app and not repos:
            self.say(f"Give each repository a webhook to {url}, with your secret and these events:")
            self.say(", ".join(hooks.REPO_EVENTS))
        if self.stored.rotating:
            self.save(previous_webhook_secret_until=str(int(time.time()) + GRACE_SECONDS))
            self.say("Rotated the webhook secret. The old one is accepted for another hour.")

    def offer_installation(self) -> None:
        with self.stack.github(self.stored) as github:
            if isinstance(github, App) and not github.installations():
                self.say("The App is not installed yet.")
                self.show(manifest.install_url(github.info().html_url))

    def key(self, variable: str, prompt: str) -> str:
        if key := self.environ.get(variable, "").strip():
            self.say(f"Taking {variable} from the environment.")
        key = key or self.ask(prompt).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{prompt}: that holds characters which no key has, so it was not stored")
        return key

    def _chosen_secret(self) -> str:
        """For a webhook that is made by hand, the operator must know the secret, and we print none."""
        secret = self.key("PRGATE_WEBHOOK_SECRET", "Secret for the webhook that you will make")
        if len(secret) < 16:
            raise InputError(
                "give --repo to have the webhook made for you, or else a secret of at least "
                "16 characters, when asked or in PRGATE_WEBHOOK_SECRET"
            )
        return secret

    def _change_webhook_secret(self, secret: str) -> None:
        old = self.stored.webhook_secret
        self.save(webhook_secret=secret, previous_webhook_secret=old, previous_webhook_secret_until="")
        if old:
            time.sleep(MIN_AGE_SECONDS)  # after this, every running webhook function will read it again

    def _use(self, **way: str) -> None:
        """Stores one kind of GitHub credentials, an App's or a token, and clears the other."""
        ways = ("github_app_id", "github_private_key", "github_token", "webhook_repositories")
        self.save(**dict.fromkeys(ways, "") | way)

    def save(self, **values: Any) -> None:
        if (changed := replace(self.stored, **values)) != self.stored:
            self._store.put(changed)


def _put_hook(repo: Repo, url: str, secret: str) -> None:
    try:
        hooks.put_repo_hook(repo, url, secret)
    except ApiError as error:
        if not (error.absent or error.forbidden):
            raise
        raise InputError(
            f"the token may not write the webhooks of {repo.name}, or there is no such repository: "
            "give it that permission, or take the name out of --repo and the secret's webhook_repositories"
        ) from error
