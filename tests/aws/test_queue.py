"""The queue on moto and in memory, which must behave alike."""

from types import SimpleNamespace

import pytest

from prgate.aws.queue import Queue
from prgate.lifecycle.jobs import PullChanged, Reviewed, parse_job
from tests.fakes.aws import Clock, MemorySqs


@pytest.fixture(params=["moto", "memory"])
def aws(request):
    if request.param == "moto":
        return request.getfixturevalue("moto_aws")
    return SimpleNamespace(sqs=MemorySqs(Clock(), 6, 330), jobs="jobs", dead="dead")


def receive(aws, url=None):
    found = aws.sqs.receive_message(QueueUrl=url or aws.jobs, MessageSystemAttributeNames=["All"])
    return next(iter(found.get("Messages", [])), None)


def test_a_job_that_waits_holds_up_its_own_pull_request_and_no_other(aws):
    queue = Queue(aws.jobs, aws.sqs)
    first, other = PullChanged(repo="o/r", number=7), PullChanged(repo="o/r", number=8)
    second = Reviewed(repo="O/R", number=7)
    for job in (first, second, other):
        queue.send(job)

    message = receive(aws)
    queue.delay(message["ReceiptHandle"], 10**6)
    assert [parse_job(each["Body"]) for each in (message, receive(aws))] == [first, other]
    assert receive(aws) is None

    aws.sqs.delete_message(QueueUrl=aws.jobs, ReceiptHandle=message["ReceiptHandle"])
    assert parse_job(receive(aws)["Body"]) == second


def test_the_same_job_can_be_sent_again_at_once(aws):
    for _ in range(2):
        Queue(aws.jobs, aws.sqs).send(PullChanged(repo=f"{'o' * 39}/{'r' * 100}", number=7))
        aws.sqs.delete_message(QueueUrl=aws.jobs, ReceiptHandle=receive(aws)["ReceiptHandle"])


def test_a_job_is_a_dead_letter_after_its_last_receive(aws):
    queue, counts = Queue(aws.jobs, aws.sqs), []
    queue.send(PullChanged(repo="o/r", number=7))
    while len(counts) < 10 and (message := receive(aws)):
        counts.append(message["Attributes"]["ApproximateReceiveCount"])
        queue.delay(message["ReceiptHandle"], 0)

    assert counts == list("123456")
    assert parse_job(receive(aws, aws.dead)["Body"]).number == 7
