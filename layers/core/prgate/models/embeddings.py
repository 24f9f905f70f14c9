"""The OpenAI-compatible embeddings API."""

import base64
import math
from array import array
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, ValidationError

from prgate.domain.errors import ModelError
from prgate.domain.frozen import Frozen
from prgate.domain.masked import Masked
from prgate.models.backend import ModelRequest
from prgate.models.gateway import Session

PATH = "/embeddings"
BATCH = 32  # of the longest vectors, this many still fit one DynamoDB item


class _Embedding(Frozen):
    index: int = 0  # Gemini leaves out an index of 0, and some servers all of them; the sort is stable
    embedding: Annotated[list[float], Field(min_length=1, max_length=8192)]


class _EmbeddingsReply(Frozen):
    data: list[_Embedding]


def embed(session: Session, texts: Sequence[Masked], stage: str) -> list[list[float]]:
    """A vector of length 1 for each text. Raises `ModelError` or `BudgetError`."""
    vectors = [
        v for at in range(0, len(texts), BATCH) for v in _batch(session, texts[at : at + BATCH], stage)
    ]
    if len({len(vector) for vector in vectors}) > 1:
        raise ModelError("the embedding model's vectors differ in size")
    return vectors


def _batch(session: Session, texts: Sequence[Masked], stage: str) -> list[list[float]]:
    if (endpoint := session.models.embedding) is None:
        raise ModelError("no embedding model is set")

    def validate(reply: dict[str, Any]) -> dict[str, Any]:
        try:
            packed = reply["packed"] if "packed" in reply else _packed(_EmbeddingsReply.model_validate(reply))
            if len([_unpacked(vector) for vector in packed]) == len(texts):
                return {"packed": packed}
        except (ValidationError, ValueError, TypeError, ZeroDivisionError):
            pass
        raise ModelError("the embedding model did not give one vector for each text")

    body = {"model": endpoint.model, "input": list(texts), "encoding_format": "float"}
    reply = session.call(endpoint, ModelRequest(PATH, body), stage, validate)
    return [_unpacked(vector) for vector in reply.body["packed"]]


def _packed(reply: _EmbeddingsReply) -> list[str]:
    """Quantises each number to one byte, which is enough for ranking and keeps the cache small."""
    packed = []
    for item in sorted(reply.data, key=lambda item: item.index):
        top = max(map(abs, item.embedding))
        packed.append(base64.b64encode(array("b", [round(x / top * 127) for x in item.embedding])).decode())
    return packed


def _unpacked(packed: str) -> list[float]:
    numbers = array("b", base64.b64decode(packed))
    length = math.hypot(*numbers)
    return [number / length for number in numbers]
