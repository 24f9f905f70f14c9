"""The frameworks that can never run in the sandbox. Code that imports one is loaded as an application."""

import re

NEEDS_DJANGO = "it needs Django's settings and a database"

_REASONS = {
    r"django(?!\.utils|\.core\.(?:exceptions|validators))|django_\w+|rest_framework\w*": NEEDS_DJANGO,
    r"pydantic\w*|fastapi|sqlmodel": "it needs pydantic, which has C extensions",
    r"sqlalchemy\w*|flask_sqlalchemy|alembic": "it needs SQLAlchemy and a database",
}
_PATTERNS = {re.compile(rf"(?:{names})(?:\.|\Z)"): reason for names, reason in _REASONS.items()}


def why_unavailable(module: str) -> str:
    """Empty for a module that may run, once it is fetched."""
    return next((reason for pattern, reason in _PATTERNS.items() if pattern.match(module)), "")
