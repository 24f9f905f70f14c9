import io
import json
import time
import webbrowser

import boto3
import httpx
import pytest

from prgate.aws.secrets import Secrets
from prgate.cli.main import main
from prgate.deployment import setup
from prgate.deployment.stack import find_stack
from prgate.github.app import EVENTS, PERMISSIONS
from tests.deployment import browser
from tests.fakes.github.accounts import key_pair

URL = "https://stack.example.com/webhook"
OPENROUTER = "sk" + "-or-" + "one"


class Operator:
    def __init__(self, github, monkeypatch, capsys):
        self.github, self.monkeypatch, self.capsys = github, monkeypatch, capsys
        self.opened = []
        self.browse = browser.create_app
        monkeypatch.setattr(webbrowser, "open", self._open)
        monkeypatch.setattr(setup, "MIN_AGE_SECONDS", 0)

    def deploy(self, **parameters):
        secret = boto3.client("secretsmanager").create_secret(Name="prgate")["ARN"]
        parameters["GitHubApiUrl"] = parameters.get("GitHubApiUrl", self.github.url)
        template = {
            "Parameters": {name: {"Type": "String", "Default": value} for name, value in parameters.items()},
            "Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {}}},
            "Outputs": {"WebhookUrl": {"Value": URL}, "SecretId": {"Value": secret}},
        }
        boto3.client("cloudformation").create_stack(
            StackName="prgate",
            TemplateBody=json.dumps(template),
            Parameters=[
                {"ParameterKey": name, "ParameterValue": value} for name, value in parameters.items()
            ],
        )
        return self

    def _open(self, url):
        self.opened.append(self.browse(url) if "state=" in url else url)

    def setup(self, *args, typed="", status=0, **variables):
        with self.monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr("sys.stdin", io.StringIO(typed))
            for name, value in variables.items():
                patch.setenv(name, value)
            main(["setup", *map(str, args)])
        output = "".join(self.capsys.readouterr())
        assert ended.value.code == status, output
        return output

    @property
    def stored(self):
        return find_stack().secrets().get()


@pytest.fixture
def newcomer(moto_aws, github, monkeypatch, capsys):
    return Operator(github, monkeypatch, capsys)


@pytest.fixture
def operator(newcomer):
    return newcomer.deploy()


@pytest.fixture
def key_file(github, tmp_path):
    """As an editor on Windows saves it."""
    path = tmp_path / "app.pem"
    path.write_bytes(b"\xef\xbb\xbf" + github.app.pem.replace("\n", "\r\n").encode())
    return path


def test_it_creates_the_app_stores_its_keys_and_leads_on_to_the_installation(operator, github):
    output = operator.setup(typed=f"{OPENROUTER}\n")
    app = github.app
    assert operator.stored == Secrets(
        webhook_secret=app.webhook_secret,
        github_app_id=str(app.id),
        github_private_key=app.pem,
        openrouter_api_key=OPENROUTER,
    )
    assert (app.permissions, app.events, app.hook_url) == (PERMISSIONS, list(EVENTS), URL)
    assert operator.opened == [f"{app.html_url}/installations/new"]
    assert not [secret for secret in (app.webhook_secret, app.pem[40:80], OPENROUTER) if secret in output]


def test_it_serves_an_organisation_on_an_enterprise_server(newcomer, github):
    newcomer.deploy(GitHubApiUrl=github.enterprise_url).setup("--org", "octo", "--name", 'Our "gate" <1>')
    assert (github.app.owner, github.app.slug) == ("octo", "our-gate-1-")
    assert newcomer.stored.github_app_id == str(github.app.id)


def test_a_second_run_changes_nothing_even_with_another_key_in_the_environment(operator, github):
    operator.setup(typed="typesafe\ntypesafe-key\n")
    first, app = operator.stored, github.app
    operator.setup(OPENROUTER_API_KEY=OPENROUTER)
    assert operator.stored == first
    assert first.typesafe_api_key == "typesafe-key"
    assert (github.app, app.webhook_secret) == (app, first.webhook_secret)


def test_a_second_run_mends_the_webhook_and_offers_the_installation_again(operator, github):
    operator.setup()
    app = github.app
    app.hook_url, app.webhook_secret, app.installed_on = "https://old.example.com", "changed", set()
    operator.setup()
    assert (app.hook_url, app.webhook_secret) == (URL, operator.stored.webhook_secret)
    assert operator.opened == [f"{app.html_url}/installations/new"] * 2


def test_a_callback_without_the_state_is_refused_and_the_flow_goes_on(operator, github):
    def browse(url):
        origin = url.partition("/?")[0]
        for path in ("/", "/created?code=planted", "/created?code=planted&state=é"):
            assert httpx.get(origin + path, trust_env=False).status_code == 403
        return browser.create_app(url)

    operator.browse = browse
    operator.setup()
    assert len(github.asked("POST", "/app-manifests/")) == 1


def test_a_code_that_github_refuses_is_one_line_and_stores_no_app(operator, github):
    github.fail("POST", "/app-manifests/", 404)
    assert "prgate: GitHub answered 404" in operator.setup(status=2)
    assert operator.stored == Secrets()


def test_an_existing_app_is_set_up_with_no_prompt_and_no_browser(operator, github, key_file):
    args = ("--app-id", github.app.client_id, "--private-key", key_file, "--no-input")
    operator.setup(*args, typed="never read\n", TYPESAFE_API_KEY="key")
    stored = operator.stored
    assert (stored.github_app_id, stored.environment()) == (github.app.client_id, {"TYPESAFE_API_KEY": "key"})
    assert (github.app.hook_url, github.app.webhook_secret) == (URL, stored.webhook_secret)
    assert operator.opened == []


def test_a_key_that_github_refuses_never_replaces_one_that_works(operator, github, key_file):
    operator.setup("--app-id", github.app.id, "--private-key", key_file)
    working = operator.stored
    for wrong, cause in ((key_pair("from a manifest")[0], "401"), ("no key", "not an RSA key")):
        key_file.write_text(wrong)
        assert cause in operator.setup("--app-id", github.app.id, "--private-key", key_file, status=2)
    assert "401" in operator.setup("--token", status=2, GITHUB_TOKEN="wrong")
    assert operator.stored == working


def test_plain_webhooks_are_made_once_and_all_rotated_together(operator, github):
    repos = [github.repo("octo/one"), github.repo("octo/two")]
    operator.setup("--token", "--repo", "octo/one", typed=f"{github.token}\n")
    operator.setup("--repo", "octo/two", "--repo", "octo/one")
    first = operator.stored.webhook_secret
    operator.setup("--rotate-webhook-secret")

    stored = operator.stored
    assert stored.webhook_secrets == (stored.webhook_secret, first)
    assert stored.webhook_secret != first
    assert int(stored.previous_webhook_secret_until) == pytest.approx(time.time() + 3600, abs=300)
    for repo in repos:
        [hook] = repo.hooks
        assert (hook["config"]["url"], hook["config"]["secret"]) == (URL, stored.webhook_secret)


def test_a_repository_whose_webhooks_are_closed_to_the_token_is_named_and_not_remembered(operator, github):
    args = ("--token", "--repo", github.repo().name)
    output = operator.setup(*args, status=2, GITHUB_TOKEN=github.user_token("author"))
    assert "may not write the webhooks of octo/shop" in output
    assert operator.stored.webhook_repositories == ""


def test_a_webhook_made_by_hand_needs_a_secret_that_the_operator_knows(operator, github):
    assert "--repo" in operator.setup("--token", "--no-input", status=2, GITHUB_TOKEN=github.token)
    assert operator.stored.webhook_secrets == ()
    output = operator.setup("--no-input", PRGATE_WEBHOOK_SECRET="sixteen characters")
    assert operator.stored.webhook_secrets == ("sixteen characters",)
    assert URL in output
    assert "sixteen" not in output


def test_the_stack_takes_whatever_github_signs_with_at_every_step_of_a_failing_rotation(operator, github):
    operator.setup()
    first = github.app.webhook_secret
    for landed in (False, False, True):
        github.fail("PATCH", "/app/hook/config", landed=landed)
        operator.setup("--rotate-webhook-secret", status=2)
        assert {first, github.app.webhook_secret} <= set(operator.stored.webhook_secrets)
        assert operator.stored.rotating
    operator.setup()
    assert not operator.stored.rotating
    assert github.app.webhook_secret == operator.stored.webhook_secret != first


def test_a_new_providers_key_replaces_the_old_providers_and_an_empty_answer_keeps_it(operator):
    operator.setup(typed="typesafe\ntypesafe-key\n")
    operator.setup("--rotate-keys", typed="\n")
    assert operator.stored.environment() == {"TYPESAFE_API_KEY": "typesafe-key"}
    operator.setup("--rotate-keys", typed=f" {OPENROUTER}\r\n")
    assert operator.stored.environment() == {"OPENROUTER_API_KEY": OPENROUTER}


def test_a_providers_key_is_never_stored_for_a_server_of_ones_own(newcomer):
    newcomer.deploy(ModelUrl="https://model.example.com", ChatUrl="https://chat.example.com")
    newcomer.setup(typed="first\nsecond\n", OPENROUTER_API_KEY=OPENROUTER)
    assert newcomer.stored.environment() == {"PRGATE_MODEL_KEY": "first", "PRGATE_CHAT_KEY": "second"}


@pytest.mark.parametrize(
    ("args", "typed", "cause"),
    [
        (["--stack", "other"], "", "no stack named other in us-east-1"),
        (["--aws-profile", "nobody"], "", "nobody"),
        (["--app-id", "1"], "", "go together"),
        (["--token", "--new-app"], "", "choose one"),
        (["--token", "--no-input"], "", "needs a token"),
        (["--no-input"], "", "a person at a browser"),
        (["--repo", "octo/shop"], "", "needs --token"),
        ([], "4\nk\u200bey\n", "characters which no key has"),
    ],
)
def test_bad_usage_is_one_line_and_stores_nothing(operator, args, typed, cause):
    [line] = operator.setup(*args, typed=typed, status=2).splitlines()
    assert cause in line
    assert operator.stored == Secrets()
