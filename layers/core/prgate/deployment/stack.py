"""A deployed stack, found by its name, as the operator's commands see it."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from prgate.aws.allow_list import AllowList
from prgate.aws.github_access import github_client
from prgate.aws.secrets import Secrets, SecretStore
from prgate.domain.errors import InputError
from prgate.github import GitHub, hosts

if TYPE_CHECKING:
    from boto3 import Session

DEFAULT_NAME = "prgate"
MODEL_VARIABLES = {
    "Provider": "PRGATE_PROVIDER",
    "ModelUrl": "PRGATE_MODEL_URL",
    "Model": "PRGATE_MODEL",
    "ModelPrice": "PRGATE_MODEL_PRICE",
    "ModelOutputPrice": "PRGATE_MODEL_OUTPUT_PRICE",
    "ModelWindow": "PRGATE_MODEL_WINDOW",
    "ChatUrl": "PRGATE_CHAT_URL",
    "ChatModel": "PRGATE_CHAT_MODEL",
    "ChatPrice": "PRGATE_CHAT_PRICE",
    "EmbeddingModel": "PRGATE_EMBEDDING_MODEL",
}


class NoStackError(InputError):
    """There is no such stack, or no AWS account in which to look for it."""


@dataclass(frozen=True, slots=True)
class Stack:
    name: str
    status: str
    session: "Session"
    parameters: Mapping[str, str]
    outputs: Mapping[str, str]

    @property
    def webhook_url(self) -> str:
        return self.outputs["WebhookUrl"]

    @property
    def table(self) -> str:
        return self.outputs["TableName"]

    @property
    def queue_url(self) -> str:
        return self.outputs["QueueUrl"]

    @property
    def dead_letter_queue_url(self) -> str:
        return self.outputs["DeadLetterQueueUrl"]

    @property
    def secret_id(self) -> str:
        return self.outputs["SecretId"]

    @property
    def github_api_url(self) -> str:
        return self.parameters.get("GitHubApiUrl") or hosts.PUBLIC_API

    @property
    def allowed(self) -> AllowList:
        return AllowList.of(
            *(self.parameters.get(name, "") for name in ("AllowedOwners", "AllowedRepositories"))
        )

    @property
    def model_settings(self) -> dict[str, str]:
        """The worker's variables that choose its models."""
        return {variable: self.parameters.get(name, "") for name, variable in MODEL_VARIABLES.items()}

    def github(self, secrets: Secrets) -> GitHub:
        """GitHub, as the worker reaches it."""
        return github_client(self.github_api_url, secrets)

    def secrets(self) -> SecretStore:
        return SecretStore(self.session.client("secretsmanager"), self.secret_id)

    def update_parameters(self, changes: Mapping[str, str]) -> None:
        """Updates the stack with the template that it has, and waits until that is done."""
        from botocore.exceptions import WaiterError

        if lacking := [name for name, value in changes.items() if value and name not in self.parameters]:
            raise InputError(
                f"the stack has no parameter {lacking[0]}: upgrade it with `sam build && sam deploy`"
            )
        client = self.session.client("cloudformation")
        client.update_stack(
            StackName=self.name,
            UsePreviousTemplate=True,
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
            Parameters=[
                {"ParameterKey": name, "ParameterValue": changes[name]}
                if name in changes
                else {"ParameterKey": name, "UsePreviousValue": True}
                for name in self.parameters
            ],
        )
        try:
            waiter = client.get_waiter("stack_update_complete")
            waiter.wait(StackName=self.name, WaiterConfig={"Delay": 3, "MaxAttempts": 600})
        except WaiterError as error:
            raise InputError(
                f"the update of {self.name} failed: its events in CloudFormation say why"
            ) from error


def find_stack(name: str = DEFAULT_NAME, region: str | None = None, profile: str | None = None) -> Stack:
    import boto3
    from botocore.exceptions import ClientError, NoCredentialsError, NoRegionError

    with aws_errors():
        session = boto3.Session(region_name=region, profile_name=profile)
        try:
            [found] = session.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        except NoRegionError:
            raise NoStackError("no AWS region is set: give --region, or set AWS_DEFAULT_REGION") from None
        except NoCredentialsError:
            raise NoStackError("no AWS credentials were found: sign in, or give --aws-profile") from None
        except ClientError as error:
            if error.response["Error"]["Code"] != "ValidationError":
                raise
            raise NoStackError(
                f"there is no stack named {name} in {session.region_name}: "
                "run `sam deploy`, or give --stack and --region"
            ) from None
    outputs = {output["OutputKey"]: output["OutputValue"] for output in found.get("Outputs", [])}
    if not {"WebhookUrl", "SecretId"} <= outputs.keys():
        raise InputError(f"the stack {name} ({found['StackStatus']}) is not a finished deployment of prgate")
    parameters = {p["ParameterKey"]: p.get("ParameterValue", "") for p in found.get("Parameters", [])}
    return Stack(name, found["StackStatus"], session, parameters, outputs)


@contextlib.contextmanager
def aws_errors() -> Iterator[None]:
    """Turns a failed AWS call into one line for the operator."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise InputError("AWS: " + " ".join(str(error).split())) from error
