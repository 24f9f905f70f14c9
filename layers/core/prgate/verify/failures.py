"""Says in one line why a test failed, and tells a missing name from a wrong result."""

import re
from collections.abc import Set
from dataclasses import dataclass

from prgate.masking import mask

NOT_YET_DEFINED = "NotYetDefined"  # the type of a new name that prgate has declared in the old code
NODE_LOAD_FAILURE = "[Error: test failed]"  # all that node:test's JUnit report says of a file that crashed
_MAX_OUTPUT = 200_000
_MAX_SUMMARY = 240
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_UNINFORMATIVE = {"", "failed", "test failed", "collection failure", "test suite failed to run"}
_RAISED = re.compile(r"(?:E +)?(?P<line>[\w.]*(?:Error|Exception|Configured)\b(?: \[\w+\])?: .*)")
_PROGRESS = re.compile(r"=== |--- |# |FAIL\b|[-=_⎯ ]*$|● ")
_ASSERTION = re.compile(r"assert\b|Assertion\w*Error\b|(?:Error: )?expect")

# How each language reports a name, a module or a parameter that does not exist.
_NAME = r"""['"`]?([^\s'"`]{1,300})"""
_MISSING = re.compile(
    "|".join(
        (
            # Python. An attribute that a built-in value lacks is an ordinary crash.
            rf"(?:cannot import name|No module named|unexpected keyword argument|NameError: name) {_NAME}",
            rf"(?<!'NoneType' object )(?<!'str' object )(?<!'bytes' object )(?<!'int' object )"
            rf"(?<!'list' object )(?<!'dict' object )(?:has no|does not have the) attribute {_NAME}",
            r"\w\(\) (?:takes .{1,40} positional arguments? but|missing \d+ required)",
            # JavaScript
            r"\b(\w{1,200})\)? is not (?:defined|a function|a constructor)",
            rf"(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|export named) {_NAME}",
            # Go
            rf"(?:undefined:|no field or method|unknown field) {_NAME}",
            r"(?:too many|not enough) arguments in call|assignment mismatch|cannot use .{1,200} as ",
            r"no (?:non-test Go files|required module provides package)",
            # Ruby, Rust, Java and C#
            rf"(?:uninitialized constant|undefined method|unresolved import|cannot find function) {_NAME}",
            r"cannot find symbol|does not contain a definition for",
        )
    )
)


@dataclass(frozen=True, slots=True)
class TestFailure:
    summary: str  # masked
    missing_name: bool  # the test never reached its check, because the change adds or removes a name


def describe_failure(message: str, output: str, changed_words: Set[str]) -> TestFailure:
    """`changed_words` are the identifiers on the changed lines of source, and in the changed paths."""
    message, output = (_COLOUR.sub("", text[-_MAX_OUTPUT:]).strip() for text in (message, output))
    if message.lower() in _UNINFORMATIVE:
        message = _cause_in(output)
    else:
        output = message  # the rest quotes the test's source, which can hold any words
    missing = not _ASSERTION.match(message) and any(
        not found.lastindex or not changed_words.isdisjoint(re.findall(r"\w+", found[found.lastindex]))
        for found in _MISSING.finditer(output)
    )
    missing |= NOT_YET_DEFINED in message
    message = message.replace(f" ({NOT_YET_DEFINED})", "")
    # Masked before it is cut, since half of a secret is not recognised.
    lines = [" ".join(line.split()) for line in mask(message).splitlines() if line.strip()]
    return TestFailure(" ".join(lines[:3] if _is_jest(lines) else lines[:1])[:_MAX_SUMMARY], missing)


def describe_node_load_failure(output: str, changed_words: Set[str]) -> TestFailure:
    """Only a second reporter prints the cause. Without one, it is taken for a missing name."""
    if any(_RAISED.match(line.strip()) for line in output[-_MAX_OUTPUT:].splitlines()):
        return describe_failure("", output, changed_words)
    return TestFailure("the file does not load", missing_name=True)


def _is_jest(lines: list[str]) -> bool:
    """Jest puts the two values on the lines after the first."""
    return len(lines) > 2 and lines[1].startswith("Expected")


def _cause_in(output: str) -> str:
    lines = [line.strip() for line in mask(output).splitlines() if not _PROGRESS.match(line.strip())]
    if raised := [(at, found["line"]) for at, line in enumerate(lines) if (found := _RAISED.match(line))]:
        at, line = raised[-1]
        return "\n".join([line, *lines[at + 1 : at + 3]])
    errors = [line.removeprefix("E ") for line in lines if re.search(r"^E |(?i:\berror\b)", line)]
    if lines and "test session starts" in lines[0]:  # pytest says why in its last line
        lines = [lines[-1].strip("= ")]
    return (errors or lines or ["no message"])[0]
