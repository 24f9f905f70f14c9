"""What the reviewer may report. Style is not on the list, and what is not on it is dropped."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Category:
    meaning: str
    cwe: str | None = None  # every security category has one


CATEGORIES = {
    "wrong-condition": Category("a test is inverted, incomplete or uses the wrong operator"),
    "off-by-one": Category("a bound, index, slice or count is wrong at its edge"),
    "wrong-value": Category("the wrong variable, argument, constant, formula or result is used"),
    "missing-case": Category("a valid input is mishandled, such as an empty one, zero or a negative number"),
    "null-value": Category("a value that can be absent is used as if it were there"),
    "type-mismatch": Category("a value has the wrong type, unit or encoding for its use"),
    "broken-contract": Category("a caller and what it calls no longer agree, or a name no longer exists"),
    "error-handling": Category("a failure is swallowed, misreported or leaves work half done"),
    "wrong-state": Category("data is stale, shared by mistake, or changed in the wrong order"),
    "concurrency": Category("a race, a deadlock, a missing await or a lost cancellation"),
    "resource-leak": Category("a file, lock, connection or task is never released"),
    "sql-injection": Category("untrusted input becomes part of a query", "CWE-89"),
    "command-injection": Category("untrusted input becomes part of a shell command", "CWE-78"),
    "code-injection": Category("untrusted input is evaluated as code or as a template", "CWE-94"),
    "cross-site-scripting": Category("untrusted input reaches a page unescaped", "CWE-79"),
    "path-traversal": Category("untrusted input picks a file outside its folder", "CWE-22"),
    "request-forgery": Category("untrusted input picks where the server sends a request", "CWE-918"),
    "open-redirect": Category("untrusted input picks where a user is redirected", "CWE-601"),
    "unsafe-deserialisation": Category("untrusted data is loaded in a way that can run code", "CWE-502"),
    "broken-authentication": Category("an identity, token or signature is not properly checked", "CWE-287"),
    "broken-authorisation": Category("an action is allowed without the right to it", "CWE-285"),
    "unverified-certificate": Category("a TLS peer is not verified", "CWE-295"),
    "weak-cryptography": Category("a broken or misused algorithm protects something", "CWE-327"),
    "weak-randomness": Category("a secret comes from a predictable source", "CWE-330"),
    "hard-coded-credential": Category("a working credential is in the code", "CWE-798"),
    "data-exposure": Category("private data reaches a log, an error or a stranger", "CWE-200"),
    "resource-exhaustion": Category("untrusted input can take unbounded time or memory", "CWE-400"),
    "memory-safety": Category("memory is read or written outside a buffer", "CWE-119"),
}
