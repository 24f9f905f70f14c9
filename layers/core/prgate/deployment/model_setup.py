"""The step of `prgate setup` that chooses a provider and a model, and stores their keys."""

from collections.abc import Callable
from dataclasses import dataclass

from prgate.aws.secrets import KEY_VARIABLES
from prgate.deployment import bedrock
from prgate.deployment.setup import Setup
from prgate.deployment.stack import MODEL_VARIABLES
from prgate.domain.errors import InputError
from prgate.models import Models
from prgate.models.probe import ProbeResult, probe
from prgate.models.settings import PROVIDERS, provider_of

_MENU = {
    "bedrock": "Amazon Bedrock. Needs no key, and the code stays in AWS",
    "anthropic": "Anthropic's API",
    "openai": "OpenAI, or with --model-url Azure, vLLM or another compatible server",
    "typesafe": "TypeSafe's decision model, Jev",
    "openrouter": "Jev, through OpenRouter",
}
_KEY_PREFIXES = {
    "sk-ant-": "anthropic",
    "sk-or-": "openrouter",
    "sk-proj-": "openai",
    "sk-svcacct-": "openai",
    "sk-admin-": "openai",
}
# These two have their own place in the secret, and a key stored there chooses the provider.
_CHOSEN_BY_KEY = ("openrouter", "typesafe")
# These describe one model, so they are cleared when another is chosen.
_MODEL_PARAMETERS = ("ModelPrice", "ModelOutputPrice", "ModelWindow")


@dataclass
class ModelSetup:
    setup: Setup
    choose: Callable[[str], str]  # asks with echo; an empty answer skips

    def run(self, provider: str | None, model: str | None, url: str | None, *, renew: bool) -> None:
        """The stack keeps its provider and its keys unless one of the arguments says otherwise."""
        setup, parameters = self.setup, self.setup.stack.parameters
        current = self._current_provider()
        if provider and provider not in PROVIDERS:
            raise InputError(f"--provider must be one of {', '.join(PROVIDERS)}")
        if provider or model or url:
            if not (provider := provider or current):
                raise InputError("--model and --model-url need --provider, since the stack has none yet")
            if provider == current:  # only what is given changes
                url, model = url or parameters.get("ModelUrl"), model or parameters.get("Model")
            self._switch(provider, model or "", url or "", keep_key=provider == current and not renew)
        elif current is None:
            self._choose_provider()
        elif current == "bedrock":
            self._keep_bedrock()
        else:
            self._keep_provider(current, renew)
        if parameters.get("ChatUrl") and (renew or not setup.stored.chat_key):
            self._store("PRGATE_CHAT_KEY", setup.key("PRGATE_CHAT_KEY", "Key for ChatUrl"))

    def _current_provider(self) -> str | None:
        return provider_of(self.setup.stack.model_settings | self.setup.stored.environment())

    def _choose_provider(self) -> None:
        environ = self.setup.environ
        named = provider_of({"PRGATE_PROVIDER": environ.get("PRGATE_PROVIDER", "")})
        if named:
            self._switch(named, environ.get("PRGATE_MODEL", ""), environ.get("PRGATE_MODEL_URL", ""))
            return
        if by_key := self._provider_in_environment():
            self._store_for(by_key, self._key_for(by_key, ""))
            return
        rows = (f"  {n}. {name}: {about}" for n, (name, about) in enumerate(_MENU.items(), 1))
        answer = self.choose("\n".join(("Who should provide the model?", *rows, "Number or name"))).strip()
        choices = {str(n): name for n, name in enumerate(_MENU, 1)} | {name: name for name in PROVIDERS}
        if provider := choices.get(answer.lower()):
            self._switch(provider, "", "")
        elif _owner_of(answer) == "openrouter":  # scripts pipe this key in as the first line
            self._store_for("openrouter", answer)
        elif answer:  # it may be a key, so it is not repeated
            raise InputError(
                "that is not a provider's number or name. A key needs its provider: give --provider"
            )
        else:
            self.setup.say("No model is set. Run `prgate setup --provider bedrock` to use one with no key.")

    def _keep_provider(self, provider: str, renew: bool) -> None:
        parameters, stored = self.setup.stack.parameters, self.setup.stored.environment()
        url = parameters.get("ModelUrl", "")
        if not renew and stored.keys() & {_secret_variable(provider, url), "PRGATE_MODEL_KEY"}:
            return
        if provider in _CHOSEN_BY_KEY and not parameters.get("Provider"):
            # Here a new key may change the provider, if its variable or its prefix says whose it is.
            named = self._provider_in_environment()
            key = self._key_for(named or provider, url)
            self._store_for(named or ("openrouter" if _owner_of(key) == "openrouter" else provider), key)
        else:
            self._store_for(provider, self._key_for(provider, url), url)

    def _keep_bedrock(self) -> None:
        """The operator's first call subscribes the account, which the worker's role may not do."""
        parameters = self.setup.stack.parameters
        model = parameters.get("Model") or PROVIDERS["bedrock"].model
        if error := self._probe("bedrock", model, parameters.get("ModelUrl", ""), "")["error"]:
            self.setup.say(f"{model} did not answer: {error}. `prgate setup --model ID` chooses another.")

    def _switch(self, provider: str, model: str, url: str, *, keep_key: bool = False) -> None:
        setup, parameters = self.setup, self.setup.stack.parameters
        key, cleared = "", dict.fromkeys(_MODEL_PARAMETERS, "")
        if self._current_provider() is None:  # what the stack was deployed with is meant for this provider
            model, cleared = model or parameters.get("Model", ""), {}
        if provider == "bedrock":
            model = self._usable_bedrock_model(model, url)
        else:
            if keep_key and url == parameters.get("ModelUrl", ""):
                key = setup.stored.environment().get(_secret_variable(provider, url), "")
            key = _checked_key(provider, key or self._key_for(provider, url), url)
            if not (key or url):
                raise InputError(
                    f"{provider} needs a key: type it, or set {PROVIDERS[provider].key_variable}"
                )
            if provider in ("anthropic", "openai"):
                self._check_key(provider, model, url, key)
        wanted = {"Provider": provider, "Model": model, "ModelUrl": url}
        if provider in _CHOSEN_BY_KEY and not (url or parameters.get("Provider")):
            wanted["Provider"] = ""  # the key is enough, so the stack may need no update
        if any(parameters.get(name, "") != value for name, value in wanted.items()):
            self._update_stack(wanted | cleared, {_secret_variable(provider, url): key})
        self._store_for(provider, key, url)

    def _update_stack(self, wanted: dict[str, str], new_key: dict[str, str]) -> None:
        setup, old_key = self.setup, self.setup.stored.model_key
        settings = setup.stack.model_settings | {
            MODEL_VARIABLES[name]: value for name, value in wanted.items()
        }
        keys = setup.stored.environment() | {"PRGATE_MODEL_KEY": ""} | new_key
        Models.from_env(
            settings | keys | {"AWS_REGION": setup.stack.session.region_name}
        )  # raises if invalid
        setup.say("Updating the stack's parameters, which takes about a minute.")
        setup.save(model_key="")  # first, so that the old provider's key never reaches the new one
        try:
            setup.stack.update_parameters(wanted)
        except Exception:
            setup.save(model_key=old_key)
            raise

    def _usable_bedrock_model(self, model: str, url: str) -> str:
        if model.startswith("arn:"):
            raise InputError(
                "a stack takes a Bedrock model's id, not an ARN: the worker's role is built from it"
            )
        session, say = self.setup.stack.session, self.setup.say
        for candidate in [model] if model else bedrock.candidate_models(session.region_name):
            if error := self._probe("bedrock", candidate, url, "")["error"]:
                say(f"{candidate} cannot be used: {error}.")
                continue
            say(f"{candidate} answers. {bedrock.where_it_runs(candidate, session.region_name)}")
            if problem := bedrock.subscription_problem(session, candidate):
                say(f"But {problem}. Run `prgate doctor` in 15 minutes.")
            return candidate
        raise InputError(f"no Bedrock model answered in {session.region_name}, so the stack is unchanged")

    def _check_key(self, provider: str, model: str, url: str, key: str) -> None:
        result = self._probe(provider, model, url, key)
        if result["transient"]:  # the worker may well reach a server that this machine cannot
            self.setup.say(f"The model could not be tried: {result['error']}. `prgate doctor` tries again.")
        elif result["error"]:
            raise InputError(f"the model did not answer, so the stack is unchanged: {result['error']}")
        else:
            self.setup.say(f"{result['version']} answers.")

    def _probe(self, provider: str, model: str, url: str, key: str) -> ProbeResult:
        endpoints = {
            name: value for name, value in self.setup.environ.items() if name.startswith("AWS_ENDPOINT_URL")
        }
        settings = {
            "PRGATE_PROVIDER": provider,
            "PRGATE_MODEL": model,
            "PRGATE_MODEL_URL": url,
            "PRGATE_MODEL_KEY": key,
        }
        return probe(bedrock.operator_models(endpoints | settings, self.setup.stack.session))["model"]

    def _provider_in_environment(self) -> str | None:
        environ = self.setup.environ
        return next((name for name in _CHOSEN_BY_KEY if environ.get(PROVIDERS[name].key_variable)), None)

    def _key_for(self, provider: str, url: str) -> str:
        """A provider's own variable is never taken for a server of the operator's choice."""
        own, environ = PROVIDERS[provider].key_variable, self.setup.environ
        variable = own if not url and (environ.get(own) or provider in _CHOSEN_BY_KEY) else "PRGATE_MODEL_KEY"
        if variable != own and environ.get("PRGATE_PROVIDER", "").strip().lower() not in ("", provider):
            variable = ""  # that key is set for another provider
        return self.setup.key(variable, f"Key for {url or provider}")

    def _store_for(self, provider: str, key: str, url: str = "") -> None:
        variable = _secret_variable(provider, url)
        if _checked_key(provider, key, url) and variable != "PRGATE_MODEL_KEY":
            others = {KEY_VARIABLES[PROVIDERS[name].key_variable]: "" for name in _CHOSEN_BY_KEY}
            self._store(variable, key, **others)
        else:
            self._store(variable, key)

    def _store(self, variable: str, key: str, **cleared: str) -> None:
        if key:
            self.setup.save(**cleared | {KEY_VARIABLES[variable]: key})
            self.setup.say(f"Stored the key as {variable}.")


def _secret_variable(provider: str, url: str) -> str:
    return PROVIDERS[provider].key_variable if provider in _CHOSEN_BY_KEY and not url else "PRGATE_MODEL_KEY"


def _owner_of(key: str) -> str | None:
    return next((owner for prefix, owner in _KEY_PREFIXES.items() if key.startswith(prefix)), None)


def _checked_key(provider: str, key: str, url: str) -> str:
    """Refuses a key that is plainly another provider's, since it would be sent to the wrong one."""
    if not (key.isascii() and key.isprintable()):
        raise InputError("that holds characters which no key has, so it was not stored")
    owner = _owner_of(key)
    if key and not url and owner != provider and (owner or provider == "openrouter"):
        advice = f"run `prgate setup --provider {owner}`" if owner else "name its provider with --provider"
        raise InputError(f"that is not a key for {provider}, so it was not stored: {advice}")
    return key
