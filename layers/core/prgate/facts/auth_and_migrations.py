"""Facts about files whose path says that they handle authentication or migrate a database."""

import re
from collections.abc import Iterator

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.languages.roles import is_prose, is_translation

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_AUTH = re.compile(
    r"o?auth[nz]?|authenticat(?:e|ed|ion|ors?)|authori[sz](?:e|ed|ation|ers?)|security|log(?:in|out)s?"
    r"|signin|permissions?|passwords?|passwd|passkeys?|jwts?|jwks|credentials?|oidc|openid|saml|sso|rbac"
    r"|acls?|csrf|mfa|totp|webauthn"
)
_MIGRATION = re.compile(r"migrations?|migrate")
# A folder or file named for migrations alone, unlike a feature such as `merchant_migration`.
_MIGRATIONS_NAME = re.compile(
    r"(?:(?:db|database|schema|sql|data|post|pre|background|postgres|pg|mysql|sqlite|ef|knex|south|v) )*"
    r"(?:migrations?|migrate)(?: (?:scripts?|files|sql|v|db))*|.*\b(?:alembic|flyway|liquibase)\b.*"
)
_NUMBERED_OR_SQL = re.compile(r"(?:^|/)(?:[Vvm]|Version)?[0-9][^/]*\Z|\.sql\Z")
_VERSIONED_SQL = re.compile(r"(?:^|/)(?:V[0-9][0-9._]{0,40}__[^/]*|[^/]*\.(?:up|down))\.sql\Z")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|ico)\Z", re.I)

_LOSES_DATA = {
    "drops data": re.compile(
        r"\b(?:drop\s+(?:table|column|schema|database)|truncate\s+[\w\"`]|delete\s+from"
        r"|alter\s+table\s+\S{1,200}\s+drop\s+(?!constraint|index|key|foreign|primary|check)"
        r"|(?:drop|remove|delete)_?(?:(?:join_)?table|columns?|field|model|references?|timestamps|collection)"
        r"(?:IfExists)?\b|(?:delete|destroy)_all\b|DeleteData\b)"
        r"|\bt\.remove\b|Schema::drop|(?:\.|->)(?:delete|truncate)\(\)",
        re.I,
    ),
    "rewrites data": re.compile(
        r"\b(?:update\s+\S{1,200}\s+set\b|alter\s+column\s+\S{1,200}\s+(?:set\s+data\s+)?type\b"
        r"|modify\s+column\b|change_column\b|update_(?:all|columns?)\b|bulk_update\b|UpdateData\b)"
        r"|(?:\.|->)update!?\(|\btype_=|->change\(\)",
        re.I,
    ),
}
# Where a migration's up or down part starts. The down part nearly always drops something, so it is ignored.
_DIRECTION = re.compile(
    r"(?:\b(?:def|function|async|void|func?|fn|goose|migrate:|exports\.|const) ?(?:self\.)?"
    r"|\bdir\.|^\s{0,16})"
    r"(?:(?P<up>up(?:grade)?|change)|down(?:grade)?)\b(?=\s{0,4}(?:[(:={]|do\b|$))",
    re.I,
)
_COMMENT = re.compile(r"\s*(?:#|--|//|/?\*)")


def find_topics(change: Change) -> Iterator[Fact]:
    for file in change.files:
        names = [path for path in file.names if not _only_mentions(path)]
        words = [(path, word.lower()) for path in names for word in _WORD.findall(path)]
        for path, word in words:
            if _AUTH.fullmatch(word):
                yield Fact(kind="auth_path", path=path, detail=f"the path has the word {word}")
                break
        if any(map(_is_migration, names)):
            line, detail = next(_data_losses(file), (None, f"a migration, {file.status}"))
            yield Fact(kind="migration", path=file.path, line=line, detail=detail)


def _is_migration(path: str) -> bool:
    names = [" ".join(_WORD.findall(name)).lower() for name in re.split(r"[/.]", path)]
    if _VERSIONED_SQL.search(path) or any(map(_MIGRATIONS_NAME.fullmatch, names)):
        return True
    return bool(_NUMBERED_OR_SQL.search(path)) and any(map(_MIGRATION.fullmatch, " ".join(names).split()))


def _only_mentions(path: str) -> bool:
    """Docs, translations and pictures change no behaviour, whatever their path says."""
    return is_prose(path) or is_translation(path) or bool(_PICTURE.search(path))


def _data_losses(file: FileChange) -> Iterator[tuple[int, str]]:
    if file.path.endswith(("down.sql", ".Designer.cs")):
        return
    for hunk in file.hunks:
        going_up = _goes_up(hunk.section, True)
        shown = [(sign, line, text) for sign, _, line, text in hunk.numbered() if sign != "-"]
        for index, (sign, line, text) in enumerate(shown):
            going_up = _goes_up(text, going_up)
            if sign != "+" or not going_up or _COMMENT.match(text):
                continue
            # A statement may go on in the next line.
            statement = " ".join(text for _, _, text in shown[index : index + 2])
            for detail, pattern in _LOSES_DATA.items():
                if (found := pattern.search(statement)) and found.start() < len(text):
                    yield line, f"destructive: {detail}"


def _goes_up(text: str, so_far: bool) -> bool:
    found = _DIRECTION.search(text[:200])
    return bool(found["up"]) if found else so_far
