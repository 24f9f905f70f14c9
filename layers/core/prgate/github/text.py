"""Text in the forms that GitHub uses. Its size limits are documented in characters, but count bytes."""

from datetime import datetime

MAX_BODY_BYTES = 60_000
_CUT = "…"


def fit(text: str, limit: int = MAX_BODY_BYTES) -> str:
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    return data[: limit - len(_CUT.encode())].decode(errors="ignore") + _CUT


def timestamp(time: datetime | None) -> str:
    """A time in UTC as GitHub writes it, which sorts as text. Empty for None."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else ""
