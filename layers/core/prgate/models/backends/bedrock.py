"""Amazon Bedrock's Converse API, signed with the usual AWS credentials.

botocore finds the credentials and signs. The request goes through prgate's own transport, so that it has
the same deadline, size limit and error handling as every other provider's.
"""

import json
import re
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import quote

from prgate.domain.errors import ModelError
from prgate.models.backend import Endpoint, Json, ModelRequest, TokenUsage
from prgate.models.backends.chat_backend import ChatBackend, Prompt, stopped_early, thinking_off
from prgate.models.transport import bearer, post

if TYPE_CHECKING:
    from boto3 import Session

# These can be made to answer through a tool. Newer Sonnet and Opus models refuse that, and no other way
# to force JSON suits every model, so the rest get the schema in their prompt.
_TAKES_FORCED_TOOL = re.compile(r"amazon\.nova|claude-haiku|claude-3")
_session_lock = Lock()  # a boto3 session is not safe to share between threads


class BedrockBackend(ChatBackend):
    name = "bedrock"

    def __init__(self, region: str, session: "Session | None" = None) -> None:
        self.region = region
        self._session = session

    def chat_request(self, endpoint: Endpoint, prompt: Prompt) -> ModelRequest:
        body: Json = {
            "system": [{"text": prompt.system}],
            "messages": [{"role": "user", "content": [{"text": prompt.user}]}],
            "inferenceConfig": {"maxTokens": prompt.max_tokens},
        }
        if _TAKES_FORCED_TOOL.search(endpoint.model):
            name = prompt.schema_name
            tool = {"name": name, "description": "Takes your reply.", "inputSchema": {"json": prompt.schema}}
            body["toolConfig"] = {"tools": [{"toolSpec": tool}], "toolChoice": {"tool": {"name": name}}}
        else:
            body["system"].append(
                {"text": f"Reply with JSON alone, to this schema: {json.dumps(prompt.schema)}"}
            )
        if fields := thinking_off(endpoint.model):
            body["additionalModelRequestFields"] = fields
        path = f"/model/{quote(endpoint.model, safe='')}/converse"
        return ModelRequest(path, body, max_output_tokens=prompt.max_tokens)

    def send(self, endpoint: Endpoint, path: str, content: bytes, timeout: float) -> Json:
        url = endpoint.base_url + path
        return post(url, bearer(endpoint.key) or self._signature(url, content), content, timeout)

    def usage(self, reply: Json) -> TokenUsage:
        return TokenUsage.read(reply.get("usage"), "inputTokens", "outputTokens")

    def text(self, reply: Json) -> str:
        match reply:
            case {"stopReason": "end_turn" | "tool_use", "output": {"message": {"content": list(content)}}}:
                blocks = [block for block in content if isinstance(block, dict)]
            case _:
                raise stopped_early(reply.get("stopReason"))
        match [block["toolUse"] for block in blocks if "toolUse" in block]:
            case []:
                return "".join(block["text"] for block in blocks if isinstance(block.get("text"), str))
            case [{"input": given}]:
                return json.dumps(given)
        raise stopped_early("malformed_tool_use")

    def _signature(self, url: str, content: bytes) -> dict[str, str]:
        import boto3
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with _session_lock:
                self._session = self._session or boto3.Session()
                found = self._session.get_credentials()
                credentials = found.get_frozen_credentials() if found else None
        except (BotoCoreError, ClientError) as error:
            raise ModelError(f"the AWS credentials could not be loaded ({type(error).__name__})") from error
        if credentials is None:
            raise ModelError("no AWS credentials were found for Bedrock: sign in, or set AWS_PROFILE")
        request = AWSRequest("POST", url, data=content)
        SigV4Auth(credentials, "bedrock", self.region).add_auth(request)
        return dict(request.headers.items())
