"""The options by which a command finds the deployed stack."""

from typing import Annotated

import typer

StackName = Annotated[str, typer.Option("--stack", envvar="PRGATE_STACK", help="The stack's name.")]
Region = Annotated[str | None, typer.Option("--region", envvar="AWS_REGION", help="The stack's AWS region.")]
AwsProfile = Annotated[str | None, typer.Option("--aws-profile", help="The AWS profile to sign in with.")]
