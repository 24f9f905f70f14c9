"""Both ends of the line between the worker and the referee function.

The function holds no permission, so a job too large for an invocation reaches it by a presigned URL.
It runs a stranger's code, so nothing that it answers is trusted.
"""

import base64
import contextlib
import gzip
import io
import json
import os
import urllib.request
import uuid
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from prgate.domain.errors import RefereeError
from prgate.domain.runner import Job, Runner

if TYPE_CHECKING:
    from boto3 import Session

FORMAT = 1
MAX_INLINE_BYTES = 4 << 20  # base64 adds a third, and Lambda takes 6 MB
URL_SECONDS = 60
FUNCTION_SECONDS = 280  # the function's time-out in template.yaml


class RemoteRunner:
    isolated = True

    def __init__(self, session: "Session", function: str, bucket: str) -> None:
        from botocore.config import Config

        # One attempt: the queue retries, and a second one here could outlast the worker.
        patient = Config(connect_timeout=5, read_timeout=FUNCTION_SECONDS + 15, retries={"max_attempts": 0})
        # A new bucket's global name redirects for a while, which breaks a presigned URL.
        regional = Config(signature_version="s3v4", s3={"addressing_style": "path"})
        self._lambdas = session.client("lambda", config=patient)
        self._connect_s3 = cache(lambda: session.client("s3", config=regional))  # slow, and seldom needed
        self._function = function
        self._bucket = bucket

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> Self | None:
        """None if the stack was deployed without the referee."""
        import boto3

        function = environ.get("PRGATE_REFEREE_FUNCTION")
        return cls(boto3.Session(), function, environ["PRGATE_REFEREE_BUCKET"]) if function else None

    def run(self, job: Job) -> object:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with self._event_for(_pack(job)) as event:
                response = self._lambdas.invoke(FunctionName=self._function, Payload=json.dumps(event))
                payload = response["Payload"].read()
        except ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            raise RefereeError(
                f"AWS refused the referee's job: {error.response['Error']['Code']}",
                transient=status == 429 or status >= 500,
            ) from error
        except BotoCoreError as error:
            cause = type(error).__name__
            raise RefereeError(f"the referee function was not reached: {cause}", transient=True) from error
        if response.get("FunctionError"):
            raise RefereeError("the referee function crashed or ran out of time: see its log")
        return _reply_in(payload)

    @contextlib.contextmanager
    def _event_for(self, packed: bytes) -> Iterator[dict[str, object]]:
        if len(packed) <= MAX_INLINE_BYTES:
            yield {"format": FORMAT, "job": base64.b64encode(packed).decode()}
            return
        s3, key = self._connect_s3(), f"jobs/{uuid.uuid4()}"
        s3.put_object(Bucket=self._bucket, Key=key, Body=packed)
        try:
            where = {"Bucket": self._bucket, "Key": key}
            yield {"format": FORMAT, "url": s3.generate_presigned_url("get_object", where, URL_SECONDS)}
        finally:
            s3.delete_object(Bucket=self._bucket, Key=key)


def serve(event: Mapping[str, Any], runner: Runner) -> dict[str, str]:
    """The function's end. The reply travels as text, since Lambda's encoder refuses some valid JSON."""
    try:
        return {"reply": json.dumps(runner.run(_job_in(event)))}
    except RefereeError as error:
        return {"error": str(error)}


def _pack(job: Job) -> bytes:
    """A line of JSON, then each file's bytes. Written in pieces, since a job can pass 100 MB."""
    sizes = {path: len(content) for path, content in job.files.items()}
    header = {"sizes": sizes, "request": dict(job.request), "seconds": job.seconds}
    packed = io.BytesIO()
    with gzip.open(packed, "wb", compresslevel=1) as stream:
        stream.write(json.dumps(header).encode() + b"\n")
        stream.writelines(job.files.values())
    return packed.getvalue()


def _job_in(event: Mapping[str, Any]) -> Job:
    if event.get("format") != FORMAT:
        raise RefereeError("the worker and the referee function are of different versions")
    if "url" in event:
        try:
            with urllib.request.urlopen(event["url"], timeout=20) as response:
                packed = response.read()
        except OSError as error:
            # The error's own text could quote the signed URL.
            raise RefereeError(f"the sources could not be fetched: {type(error).__name__}") from None
    else:
        packed = base64.b64decode(event["job"])
    with gzip.open(io.BytesIO(packed)) as stream:
        header = json.loads(stream.readline())
        files = {path: stream.read(size) for path, size in header["sizes"].items()}
    return Job(files, header["request"], header["seconds"])


def _reply_in(payload: bytes) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(payload):
            case {"reply": str(text)}:
                return json.loads(text)
            case {"error": str(message)}:
                from prgate.masking import mask

                raise RefereeError(" ".join(str(mask(message[:2000])).split())[:200])
    raise RefereeError("the referee function's reply cannot be read")
