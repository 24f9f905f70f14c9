"""The doctor's checks of the models: from the worker for a stack, or else from this machine."""

from collections.abc import Iterator, Mapping

from prgate.deployment import bedrock
from prgate.deployment.aws_checks import ask_worker
from prgate.deployment.diagnosis import CheckFailed, CheckWarning, Diagnosis, diagnose
from prgate.deployment.stack import Stack
from prgate.domain.errors import PrgateError
from prgate.models import Endpoint, Models
from prgate.models.backends.bedrock import BedrockBackend
from prgate.models.known_models import UNKNOWN
from prgate.models.probe import PROBE_EVENT, ProbeResult, probe
from prgate.models.settings import PROVIDERS

_NO_MODEL = "no model is set, so no verdict can rest on one"
_FIX_CHAT = "Check the chat model's id, its server's URL and its key."


class ModelChecks:
    def __init__(self) -> None:
        self.version: str | None = None  # that the decision model serves, once it has answered
        self._models = Models()
        self._results: dict[str, ProbeResult] = {}

    def of_stack(self, stack: Stack, keys: Mapping[str, str]) -> Iterator[Diagnosis]:
        fix = "Run `prgate setup --rotate-keys` for a new key, or `prgate setup --provider NAME --model ID`."

        def decision() -> str:
            self._models = Models.from_env(
                {**stack.model_settings, **keys, "AWS_REGION": stack.session.region_name}
            )
            if self._models != Models():
                self._results = ask_worker(stack, PROBE_EVENT)
            if (endpoint := self._models.decision) is None:
                raise CheckFailed(_NO_MODEL, "Run `prgate setup`. Bedrock needs no key.")
            said = f"{self._answered('model')} answers the worker"
            on_bedrock = isinstance(endpoint.backend, BedrockBackend)
            if on_bedrock and (problem := bedrock.subscription_problem(stack.session, endpoint.model)):
                raise CheckWarning(f"{said}, but {problem}", "Check the model in Bedrock's console.")
            _check_price(endpoint, said, "Deploy with ModelPrice and ModelOutputPrice.")
            return said

        yield diagnose("model", decision, fix)
        yield from self._chat("Deploy with ChatPrice.")

    def of_machine(self, environ: Mapping[str, str]) -> Iterator[Diagnosis]:
        def decision() -> str:
            self._models = Models.from_env(environ)
            self._results = probe(self._models)
            if (endpoint := self._models.decision) is None:
                raise CheckWarning(_NO_MODEL, _how_to_choose(environ))
            said = f"{self._answered('model')} answers"
            _check_price(endpoint, said, "Set PRGATE_MODEL_PRICE and PRGATE_MODEL_OUTPUT_PRICE.")
            return said

        yield diagnose(
            "model", decision, "Check PRGATE_PROVIDER, its key, PRGATE_MODEL and PRGATE_MODEL_URL."
        )
        yield from self._chat("Set PRGATE_CHAT_PRICE.")

    def _chat(self, price_fix: str) -> Iterator[Diagnosis]:
        def chat() -> str:
            said = f"{self._answered('chat model')} answers"
            if "openrouter.ai" not in self._models.chat[0].url:  # its replies state their cost
                _check_price(self._models.chat[0], said, price_fix)
            return said

        if "chat model" in self._results:
            yield diagnose("chat model", chat, _FIX_CHAT)

    def _answered(self, name: str) -> str:
        if (result := self._results.get(name)) is None:
            raise CheckFailed(f"the worker has no {name}", "Run `sam deploy` again, to restore its settings.")
        if result["error"]:
            raise PrgateError(result["error"], transient=result["transient"])
        if name == "model":
            self.version = result["version"]
        return result["version"]


def _check_price(endpoint: Endpoint, said: str, fix: str) -> None:
    if (endpoint.price, endpoint.output_price) == (UNKNOWN.price, UNKNOWN.output_price):
        assumed = f"${UNKNOWN.price:g} in and ${UNKNOWN.output_price:g} out"
        raise CheckWarning(
            f"{said}, and budgets count a million tokens as {assumed}", f"If that is wrong: {fix}"
        )


def _how_to_choose(environ: Mapping[str, str]) -> str:
    found = {name: PROVIDERS[name].key_variable for name in ("anthropic", "openai")}
    for name, variable in (*found.items(), ("bedrock", "AWS_PROFILE"), ("bedrock", "AWS_ACCESS_KEY_ID")):
        if environ.get(variable):
            return f"Set PRGATE_PROVIDER={name} to use your {variable}. Nothing is sent until you do."
    return f"Set PRGATE_PROVIDER to one of {', '.join(PROVIDERS)}."
