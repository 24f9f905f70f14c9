"""Which reviewer this is, so that a benchmark never mixes the results of two."""

import hashlib
from importlib.resources import files


def code_fingerprint() -> str:
    """Changes with any prompt, and with any code that picks context or filters a finding."""
    package = files("prgate")
    own = sorted(
        (f for f in (package / "reviewer").iterdir() if f.name.endswith(".py")), key=lambda f: f.name
    )
    others = [
        package / "providers/chat.py",
        package / "providers/embeddings.py",
        package / "domain/review.py",
    ]
    return hashlib.sha256("\0".join(f.read_text("utf-8") for f in own + others).encode()).hexdigest()[:16]
