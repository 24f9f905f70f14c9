"""Finds random-looking values that are assigned to a name such as `api_key`, whoever issued them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from prgate.masking.spans import SecretSpan
from prgate.masking.tokens import is_placeholder

_KEYWORDS = (b"key", b"token", b"secret", b"pass", b"pwd", b"credential", b"auth", b"bearer", b"salt")
# A mask must not be able to hide code, so a value has no spaces, quotes, pipes, semicolons or `$(`.
# Only the alphabet of Django's secret key has brackets.
_QUOTED = r"""(?:[\w+/=.:~!@#%^&*?-]|\$(?![({]|IFS)){12,4096}+|(?:[a-z0-9!@#%^&*()_=+-]|\$(?!\()){50,80}+"""
_ASSIGNMENT = re.compile(
    r"""
    (?P<rest>[\w.-]{0,40}+)
    (?: \\?["'`]?\]?                                           # the end of a quoted name,
        (?::\ ?[\w&\[\]]{3,20}(?:\ \|\ None)?|\ string)?       # a type,
        [ \t]{0,40}+(?:=>|[:?|]{1,2}=|[=:>])                   # and the operator
      | ["'](?:,(?:\ ?"value":)?|\ value=|\)\ \{)        # an argument, a pair, or Ruby's default
      | \((?=["'])                                             # a call's only argument
      | (?:["'],\ default=|(?:["'][)\]])?\ (?:\|\||\?\?|or)\ )(?=["'])  # a variable's default
      | \r?\n[ \t]{0,40}+value:                                # Kubernetes' name and value
      | (?P<space>\ )
    )
    [ \t]{0,40}+(?:\(?\r?\n[ \t]{0,40}+(?=["']))?
    (?:(?:\[|(?:\[\]byte|Field|Buffer\.from)\((?:default=)?)(?=["']))?  # a list, or a wrapper
    (?: (?:[br@]|\\)?(?P<quote>["'`])SCHEME(?P<quoted>QUOTED)(?=\\?(?P=quote))
      | SCHEME(?P<bare>[\w+/~!@#%^*-][\w+/=.~!@#%^*-]{11,4096}+)(?![($\[{:])
    )
    """.replace("SCHEME", r"(?:(?:Bearer|Basic|[Tt]oken)\ )?").replace("QUOTED", _QUOTED),
    re.ASCII | re.VERBOSE,
)
_NAME_START = re.compile(r"[A-Za-z0-9_.-]*\Z")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SECRET_NAME = re.compile(
    r"(?:^| )(?:[a-z]*(?:secret|token|password|passwd|passphrase)s?|pass|pwd|credentials?|auth|authorization"
    r"|bearer|(?:api|access|secret|private|signing|encryption|master|license|app|auth|service|admin) ?keys?"
    r"|(?P<any_key>keys?|salt))(?= |\Z)"
)
_PUBLIC_NAME = re.compile(
    r"\b(?:pub|public|publishable|anon|site ?key)\b"
    r"|\b(?:ids?|name|hash|digest|sha|checksum|fingerprint|address|ur[il]|path|file|arn|type"
    r"|alphabet|chars|charset|commit|[jt]sx?|py)[ 0-9]*\Z"
)
_NOT_A_SECRET = re.compile(
    r"sha[0-9]{1,3}-|pk_|phc_|eyJ[\w-]*\.eyJ|\$(?:2[aby]|argon2)|pbkdf2_|[./~]{1,3}[a-z_]+/|\w+://|arn:"
    r"|sha[0-9]{1,3}:|0x[0-9a-fA-F]{40}\Z"
    r"|.*\.[a-z]{2,5}\Z|.*&[a-z.~-]++&"
)
_HEX = re.compile(r"(?:[a-z]{1,12}[_-])?(?:[0-9a-f]{20,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I)
# For each letter, those that often follow it in English and in identifiers. They cover about nine in ten
# pairs of letters in a word, and three in ten in a random string.
_FOLLOWERS = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyz",
        [
            "bcdgilmnprstuvy",
            "aeloruy",
            "acehikloprtu",
            "adeiou",
            "acdeflmnprstvwxy",
            "aeiloru",
            "aehinr",
            "aeio",
            "acdefglmnoprstvz",
            "eos",
            "ei",
            "adeilosuy",
            "abeiop",
            "acdefginostv",
            "bcdfgiklmnoprstuvw",
            "aeiloprtu",
            "u",
            "acdegikmnorstuvy",
            "acehiopstuw",
            "aehiorstuy",
            "abceilmnprst",
            "aei",
            "aehio",
            "pt",
            "ps",
            "e",
        ],
        strict=True,
    )
)


def find_assigned_secrets(text: str) -> Iterator[SecretSpan]:
    lower = text.encode("ascii", "replace").lower()  # keeps every offset, as `str.lower` would not
    starts = sorted(found.start() for keyword in _KEYWORDS for found in re.finditer(keyword, lower))
    done = 0
    for start in starts:
        if start < done or not (found := _ASSIGNMENT.match(text, start)):
            continue
        part = "quoted" if found["quoted"] else "bare"
        prefix = _NAME_START.search(text[max(start - 40, 0) : start])
        spelling = (prefix[0] if prefix else "") + found["rest"]
        # A space assigns only in `--token X`, `ENV TOKEN X` and `Bearer X`.
        if found["space"] and not (spelling.startswith("--") or spelling.isupper() or spelling == "Bearer"):
            continue
        name = " ".join(_WORD.findall(spelling)).lower()
        if not (named := _SECRET_NAME.search(name)) or _PUBLIC_NAME.search(name):
            continue
        done = found.end() - 40  # the value may end in the name of another assignment
        value = found[part]
        if not _NOT_A_SECRET.match(value) and not is_placeholder(value) and looks_random(value):
            # A plain `key` is as often that of a cache or a list.
            unsure = named["any_key"] and not _SECRET_NAME.search(name, named.end())
            yield SecretSpan(*found.span(part), *(("random-value", "no") if unsure else ("secret", "likely")))


def looks_random(value: str) -> bool:
    """Whether the value looks generated, and not made of words."""
    if len(set(value)) < 8 or "12345678" in value or "abcdefg" in value.lower():
        return False
    if _HEX.fullmatch(value):
        return not value.isdigit() and any(map(str.isdigit, value))
    # Names such as AES_256_GCM and dates are short parts with separators. Only the long parts can be random.
    parts = [part for part in re.split(r"[_./-]", value) if len(part) >= 10]
    return any(map(_is_random, [*parts, "".join(parts)]))


def _is_random(part: str) -> bool:
    words = [word.lower() for word in _WORD.findall(part) if not word.isdigit()]
    letters = sum(map(len, words))
    familiar = sum(b in _FOLLOWERS[a] for word in words for a, b in pairwise(word))
    is_mixed = any(map(str.isdigit, part)) or letters >= 20
    return is_mixed and letters >= 6 and familiar < 0.22 * (letters + len(part))
