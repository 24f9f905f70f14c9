"""Facts about added debugging code and TODO comments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.facts.contents import Contents, shown_text
from prgate.languages import is_script, is_vendored, lexing, package_format
from prgate.languages.lexing import Language, Lines, language_of


class Debugging(NamedTuple):
    """The patterns for one language."""

    stops: str  # breakpoints and dumps, which are always reported
    prints: str  # reported unless the file is meant to print
    program: str  # an entry point, which shows that it is


_ALONE = r"(?<![\w.$>:])(?<!def )(?<!fn )(?<!fun )(?<!function )"
_DEBUGGING = {
    lexing.PYTHON: Debugging(
        r'(?:i?pdb|pudb|__import__\([\w"\']++\))\.set_trace(?=\()'
        r"|breakpoint(?=\(\))|IPython\.embed(?=\()",
        r"(?:pprint\.)?p?print(?=\((?![^\n]{0,200}\b(?:file|stream)=))",
        r"__name__ ==|\b(?:import|from) (?:argparse|click|typer|optparse|fire)\b|sys\.argv|BaseCommand",
    ),
    lexing.JAVASCRIPT: Debugging(
        r"debugger(?=[ \t]*+(?:[;}]|$))",
        r"console\.(?:log|debug|dir|trace|table)(?=\()",
        r"process\.(?:argv|exit)|require\.main|import\.meta\.main",
    ),
    lexing.GO: Debugging(
        r"(?:spew\.Dump|runtime\.Breakpoint)(?=\()",
        r"(?:fmt\.Print(?:ln|f)?|println)(?=\()",
        r"\bpackage main\b|\bfunc Example|cobra\.Command",
    ),
    lexing.RUST: Debugging(r"dbg!", r"println!", r"\bfn main\("),
    lexing.JVM: Debugging(
        r"Thread\.dumpStack(?=\()",
        r"(?:System\.(?:out|err)\.print(?:ln|f)?|println)(?=\()",
        r"\b(?:void|fun) main\(",
    ),
    lexing.RUBY: Debugging(
        r"binding\.(?:pry|irb|break)\b|(?:byebug|debugger)(?=[ \t]*+(?:$|;|if ))",
        r"(?:puts|pp)(?=[ (][^=])|(?<![^\n ]{1} )p(?= [\"@:a-z])(?! (?:if|unless|in|and|or)\b)",
        r"\bARGV\b|\$PROGRAM_NAME|\$0\b|OptionParser|< Thor\b|Migration\b",
    ),
    lexing.CSHARP: Debugging(
        r"(?:System\.Diagnostics\.)?Debugger\.(?:Break|Launch)(?=\()",
        r"(?:System\.)?(?:Console|Debug)\.Write(?:Line)?(?=\()",
        r"\bMain\(",
    ),
    lexing.PHP: Debugging(
        r"(?:var_dump|dd|xdebug_break|debug_zval_dump)(?=\()",
        r"(?:print_r|dump)(?=\((?![^\n]{0,200}, true\)))",
        r"\$argv\b",
    ),
}
_PRINTS_BY_HABIT = 3  # a file that already has this many prints is meant to print

_DEBT = re.compile(r"todo|fixme|hack|xxx")
_MARKER = re.compile(
    r"(?:^[/<!-]{2,4}|(?<![\w./`'\"-]))(TODO|FIXME|HACK|XXX)(?![\w/`'\"]|[.-]\w)"
    r"|^\W{1,8}(?i:(todo|fixme)(?=[:(]|\b(?<=@todo)))"
)
_CONTINUED_COMMENT = re.compile(r"""\s*(?:\* |(?:\"\"\")?(?:TODO|FIXME|HACK|XXX)(?:\(\w+\))?: )""")
_STUB = re.compile(r"(?<![\w.])(todo(?=!\()|TODO(?=\())")


def files_that_may_debug(change: Change) -> list[FileChange]:
    """The files to read whole, to see whether a call is inside a string or the file is meant to print."""
    return [
        file
        for file, language in _code_files(change)
        if language in _DEBUGGING and _may_debug(file, _DEBUGGING[language])
    ]


def _may_debug(file: FileChange, debugging: Debugging) -> bool:
    added = "\n".join(line[1:].rstrip() for hunk in file.hunks for line in hunk.lines if line[0] == "+")
    return any(_calls(pattern).search(added) for pattern in (debugging.stops, debugging.prints))


def find_debugging(change: Change, files: Sequence[FileChange], contents: Contents) -> Iterator[Fact]:
    moved = _removed_lines(change) if files else set()
    for file in files:
        language = language_of(file.path)
        assert language is not None
        text = contents.after.get(file.path) or shown_text(file, "+")
        code, lines, added = language.code(text), Lines(text), dict(file.added())
        stops, prints = (
            {
                lines.number(call.start()): text[call.start() : call.end(1)]
                for call in _calls(pattern).finditer(code)
            }
            for pattern in (_DEBUGGING[language].stops, _DEBUGGING[language].prints)
        )
        calls = dict(sorted((prints | stops).items()))
        new = {
            line: call for line, call in calls.items() if line in added and added[line].strip() not in moved
        }
        meant_to_print = (
            text.startswith("#!/")
            or len(calls) - len(new) >= _PRINTS_BY_HABIT
            or is_script(file.path)
            or re.search(_DEBUGGING[language].program, code)
        )
        for line, call in new.items():
            if line in stops or not meant_to_print:
                yield Fact(kind="debug_leftover", path=file.path, line=line, detail=call)


def find_debt(change: Change) -> Iterator[Fact]:
    moved = None
    for file, language in _code_files(change):
        for line, text in file.added():
            if _DEBT.search(text.lower()) and (marker := _debt_marker(text, language)):
                moved = _removed_lines(change) if moved is None else moved
                if text.strip() not in moved:
                    yield Fact(kind="debt_marker", path=file.path, line=line, detail=marker)


def _debt_marker(text: str, language: Language) -> str | None:
    for comment in [text] if _CONTINUED_COMMENT.match(text) else language.comments(text):
        if found := _MARKER.search(comment.lstrip('"')):
            return (found[1] or found[2]).upper()
    stub = _STUB.search(language.code(text))
    return stub[1].upper() if stub else None


def _code_files(change: Change) -> Iterator[tuple[FileChange, Language]]:
    for file in change.files:
        language = language_of(file.path)
        if language and file.after and not is_vendored(file.path) and not package_format(file.path):
            yield file, language


def _calls(pattern: str) -> re.Pattern[str]:
    """The first call on each line."""
    return re.compile(rf"\b{_ALONE}({pattern}).*", re.M)


def _removed_lines(change: Change) -> set[str]:
    """A line that is only moved or indented is not new."""
    hunks = (hunk for file in change.files for hunk in file.hunks)
    return {line[1:].strip() for hunk in hunks for line in hunk.lines if line[0] == "-"}
