"""Fixed answers in place of a model, for `prgate demo`. Nothing is sent anywhere."""

import json
from collections.abc import Mapping

from prgate.models.backend import Endpoint, Json
from prgate.models.backends.system_one import SystemOneBackend
from prgate.rubric import REVERSED

_UNLIKELY = 0.03  # the answer to a question that the script does not name


class ScriptedBackend(SystemOneBackend):
    def __init__(self, script: Mapping[str, float | str]) -> None:
        self._script = script

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        answers = {}
        for name, question in json.loads(content)["questions"].items():
            value = self._script.get(name.removesuffix(REVERSED), _UNLIKELY)
            if name.endswith(REVERSED):
                value = round(len(question["criteria"]) - 1 - float(value), 2)
            answers[name] = {"type": question["type"], question["type"]: value}
        return {"model": endpoint.model, "answers": answers, "usage": {"input_tokens": 0}}
