"""Text that fits what GitHub accepts. It documents characters, and counts bytes."""

MAX_BODY_BYTES = 60_000
_CUT = "…"


def fit(text: str, limit: int = MAX_BODY_BYTES) -> str:
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    return data[: limit - len(_CUT.encode())].decode(errors="ignore") + _CUT
