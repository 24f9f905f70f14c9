"""The DynamoDB table as texts and counters by key. docs/storage.md describes the items."""

import gzip
import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError

from prgate.domain.errors import PrgateError

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

FORMAT = 1
DAY = 86_400
PART_BYTES = 350_000  # an item holds 400 KB, keys included


class DynamoTable:
    """Every read is consistent. An expired item counts as absent, though DynamoDB keeps it for days."""

    def __init__(self, name: str, client: "DynamoDBClient", clock: Callable[[], float] = time.time) -> None:
        self._name = name
        self._client = client
        self._clock = clock

    def get(self, pk: str, sk: str) -> str | None:
        item = self._call("get_item", Key=_key(pk, sk), ConsistentRead=True).get("Item")
        return self._text(item) if item and self._live(item) else None

    def query(self, pk: str, prefix: str = "") -> Iterator[tuple[str, str]]:
        """The sort keys and texts, in the keys' order."""
        return ((item["sk"]["S"], self._text(item)) for item in self._items(pk, prefix) if self._live(item))

    def scan(self, prefix: str) -> Iterator[tuple[str, str]]:
        """The partition keys that start with `prefix`, with each item's text. It reads the whole table."""
        wanted = {
            "FilterExpression": "begins_with(pk, :pk)",
            "ExpressionAttributeValues": {":pk": {"S": prefix}},
        }
        return (
            (item["pk"]["S"], self._text(item)) for item in self._pages("scan", wanted) if self._live(item)
        )

    def put(self, pk: str, sk: str, text: str, days: float, *, only_new: bool = False) -> None:
        item = self._header(pk, sk, days) | self._body(text, days)
        condition: dict[str, Any] = {
            "ConditionExpression": "attribute_not_exists(pk) OR expires <= :now",
            "ExpressionAttributeValues": {":now": _number(self._clock())},
        }
        self._call("put_item", Item=item, **(condition if only_new else {}))

    def delete(self, pk: str, sk: str, *, only_if: str | None = None) -> None:
        condition: dict[str, Any] = {
            "ConditionExpression": "#data = :data",
            "ExpressionAttributeNames": {"#data": "data"},
            "ExpressionAttributeValues": {":data": {"S": only_if}},
        }
        self._call("delete_item", Key=_key(pk, sk), **(condition if only_if else {}))

    def add(self, pk: str, sk: str, amount: int, days: float, *, limit: int | None = None) -> bool:
        """Add to a counter in one atomic step, unless that would take it past `limit`."""
        values = {
            ":amount": _number(amount),
            ":format": _number(FORMAT),
            ":expires": _number(self._clock() + days * DAY),
        }
        condition: dict[str, Any] = {}
        if limit is not None:
            if amount > limit:
                return False
            values[":room"] = _number(limit - amount)
            condition = {"ConditionExpression": "attribute_not_exists(#count) OR #count <= :room"}
        reply = self._call(
            "update_item",
            Key=_key(pk, sk),
            UpdateExpression="SET #format = :format, expires = :expires ADD #count :amount",
            ExpressionAttributeNames={"#format": "format", "#count": "count"},
            ExpressionAttributeValues=values,
            **condition,
        )
        return reply is not None

    def _call(self, operation: str, **request: Any) -> Any:
        """None if the request's condition does not hold."""
        try:
            return getattr(self._client, operation)(TableName=self._name, **request)
        except (BotoCoreError, ClientError) as error:
            cause = (
                error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
            )
            if cause == "ConditionalCheckFailedException":
                return None
            raise PrgateError(f"DynamoDB failed with {cause}", transient=True) from error

    def _items(self, pk: str, prefix: str = "") -> Iterator[Mapping[str, Any]]:
        request: dict[str, Any] = {
            "KeyConditionExpression": "pk = :pk" + (" AND begins_with(sk, :prefix)" if prefix else ""),
            "ExpressionAttributeValues": {":pk": {"S": pk}} | ({":prefix": {"S": prefix}} if prefix else {}),
        }
        return self._pages("query", request)

    def _pages(self, operation: str, request: dict[str, Any]) -> Iterator[Mapping[str, Any]]:
        while True:
            page = self._call(operation, ConsistentRead=True, **request)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def _header(self, pk: str, sk: str, days: float) -> dict[str, Any]:
        return _key(pk, sk) | {"format": _number(FORMAT), "expires": _number(self._clock() + days * DAY)}

    def _body(self, text: str, days: float) -> dict[str, Any]:
        """A long text goes into parts, which are all written before the item that names them."""
        data = text.encode()
        if len(data) <= PART_BYTES:
            return {"data": {"S": text}}
        packed, parts = gzip.compress(data, 6, mtime=0), f"parts#{hashlib.sha256(data).hexdigest()}"
        for start in range(0, len(packed), PART_BYTES):
            part = {"gzip": {"B": packed[start : start + PART_BYTES]}}
            header = self._header(parts, f"{start:010}", days + 1)
            self._call("put_item", Item=header | part)
        return {"parts": {"S": parts}}

    def _text(self, item: Mapping[str, Any]) -> str:
        if int(item["format"]["N"]) != FORMAT:
            raise PrgateError("the table holds an item in a format that this version of prgate cannot read")
        if "parts" not in item:
            return str(item["data"]["S"])
        return gzip.decompress(b"".join(p["gzip"]["B"] for p in self._items(item["parts"]["S"]))).decode()

    def _live(self, item: Mapping[str, Any]) -> bool:
        return int(item["expires"]["N"]) > self._clock()


def _key(pk: str, sk: str) -> dict[str, Any]:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _number(value: float) -> dict[str, Any]:
    return {"N": str(int(value))}
