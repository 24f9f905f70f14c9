"""What a new test may not do: skip or end the run, change what other tests see, or leave the process."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from prgate.proofs.normal_form.tree import names

_UNSAFE = re.compile(
    r"\b(?:subprocess|child_process|[Pp]open|[Ss]pawn\w*|exec\w*|Exec\w*|eval|system|Command|ProcessBuilder|Runtime"
    r"|socket|urllib|urlopen|requests|httpx|fetch|axios|curl|wget|Net|net|https?(?=[.\"'/])|shutil|unlink|rmtree|Remove(?:All)?"
    r"|environ|getenv|Getenv|Setenv|ENV|process|_?exit|Exit|abort|kill|global|globalThis|globals|builtins|__\w+__|importlib"
    r"|(?<!monkeypatch\.)setattr|modules|prototype|skip\w*|Skip\w*|xfail|only|before(?:Each|All)|after(?:Each|All)|unsafe)\b"
    r"(?<!__name__)|\b(?:set_?[uU]p|tear_?[dD]own|pytest_|pytestmark|load_tests)\w*+"
    r"|\b(?:jest|vi)\.(?:mock|doMock|stubGlobal|useFakeTimers)\b|%x|\bimport\s*\(|\brequire\s*\(|\\u"
    r"|\b(?:os|sys|fs|syscall|std::(?:env|fs)|Deno|Bun|System|Files?|FileUtils|Dir|IO|Kernel|URI)(?:\.|::)"
    r"|\b(?:smtplib|ftplib|aiohttp|boto3|ctypes|pickle|reqwest|Faraday|HTTParty|\w*Socket|XMLHttpRequest|HttpClient"
    r"|open(?:Stream|Connection)|write_(?:text|bytes)|\w+_subprocess_\w+|fork|quit|breakpoint|SystemExit"
    r"|KeyboardInterrupt|importorskip|assume[A-Z]\w*|setDefault|(?:class|instance)_eval|define_method|const_set)\b"
    r"|(?<![\w.])(?:open|Function)\(|\b(?:(?:option_)?env|include\w*)!|\bimport\.meta\b|\bpatch\b.*\.start\("
    r"|\b(?:jest|vi)\.(?:spyOn|stubEnv|set\w+)|\bexpect\.extend\b|\bObject\.(?:assign|definePropert)"
    r"|(?m:^\s*+(?:pending|require)\b)"
)
_ASSIGNMENTS = names(
    "assignment augmented_assignment operator_assignment assignment_expression assignment_statement"
    " augmented_assignment_expression compound_assignment_expr"
)
_UPDATES = names("update_expression inc_statement dec_statement delete_statement")
_LISTS = names("pattern_list tuple_pattern expression_list left_assignment_list")
# The field of each kind of node that declares local names.
_DECLARES = {
    **dict.fromkeys(names("variable_declarator var_spec enhanced_for_statement"), "name"),
    **dict.fromkeys(names("short_var_declaration range_clause for_statement for_in_statement"), "left"),
    **dict.fromkeys(names("function_definition arrow_function function_expression do_block"), "parameters"),
    **dict.fromkeys(names("let_declaration for_expression"), "pattern"),
    "as_pattern": "alias",
}
# Ruby's commands in backticks, and definitions that outlive the test in which they stand. tree-sitter reads
# Python's `type(a).b = c` as an alias.
_ESCAPES = names("subshell singleton_method singleton_class class module impl_item type_alias_statement")
_MUTATES = re.compile(
    rb"(?<![\w.@])(\w++)(?:\.(?!objects\b)\w++)*?\.(?:update|clear|append|extend|insert|pop|push|setdefault)\("
)


def is_unsafe(code: str) -> bool:
    """Whether it mentions processes, files, the network, the environment or the test runner's own state."""
    return bool(_UNSAFE.search(code))


def assigns_outside(test: Node, family: str) -> bool:
    """Whether the test writes to a name, or to a part of an object, that it did not declare itself."""
    local, written = {b"self", b"this", b"_"}, set(_MUTATES.findall(test.text or b""))
    for node in _walk(test):
        if node.type in _ESCAPES:
            return True
        if (field := _DECLARES.get(node.type)) and (declared := node.child_by_field_name(field)):
            local.update(re.findall(rb"\w+", declared.text or b""))
        for target in _targets(node):
            root = re.findall(rb"[@$]*+\w++|\Z", target.text or b"")[0]
            # In Python and Ruby, assigning to a plain name declares it. Ruby's @name belongs to the one test.
            declares = target.type == "identifier" and family in ("python", "ruby")
            (local if declares or re.match(rb"@\w", root) else written).add(root)
    return not written <= local


def _targets(node: Node) -> list[Node]:
    if node.type in _ASSIGNMENTS or node.type in _UPDATES:
        target = node.named_children[0]
        return target.named_children if target.type in _LISTS else [target]
    return []


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from _walk(child)
