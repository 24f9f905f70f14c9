"""`prgate rejudge`: have a deployed stack judge pull requests again."""

from typing import Annotated

import typer

from prgate.aws.queue import Queue
from prgate.cli.stack_options import AwsProfile, Region, StackName
from prgate.deployment.stack import DEFAULT_NAME, aws_errors, find_stack
from prgate.domain.errors import InputError
from prgate.github.hosts import is_repo_name, parse_pull_ref
from prgate.lifecycle.jobs import QueueJob, Rejudge, RejudgeRepository

app = typer.Typer()


@app.command()
def rejudge(
    target: Annotated[
        str, typer.Argument(help="owner/repo#N or its URL, or owner/repo for all its open pull requests.")
    ],
    stack: StackName = DEFAULT_NAME,
    region: Region = None,
    aws_profile: AwsProfile = None,
) -> None:
    """Have a stack judge one pull request again, or all that are open in a repository.

    The model's stored replies are used again, so the same change gets the same answers.
    """
    job: QueueJob
    if pull := parse_pull_ref(target):
        job, what = Rejudge(repo=pull.repo, number=pull.number), f"{pull.repo}#{pull.number}"
    elif is_repo_name(target):
        job, what = RejudgeRepository(repo=target), f"every open pull request of {target}"
    else:
        raise InputError(f"{target} is neither owner/repo#N, a pull request's URL nor owner/repo")
    found = find_stack(stack, region, aws_profile)
    if not found.allowed.allows(job.repo):
        raise InputError(f"the stack's AllowedOwners and AllowedRepositories leave {job.repo} out")
    with aws_errors():
        Queue(found.queue_url, found.session.client("sqs")).send(job)
    print(f"Queued {what}.")
