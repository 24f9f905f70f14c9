"""Finds the parts of a documentation page that are more than prose: a program runs or obeys them.

Site generators disagree on what a code block hides, so most patterns apply inside code blocks too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from prgate.proofs.links import decoded

_FRONT_MATTER = re.compile(r"\A\s*+(---|\+\+\+)[^\n]*+\n.*?(?:^\1[ \t]*+$|\Z)", re.S | re.M)
_DESCRIPTIVE_KEY = re.compile(
    r"(?:---|\+\+\+|(?:title|subtitle|description|summary|date|authors?|tags|keywords|weight|order|nav_order"
    r"|sidebar_(?:label|position)) ?[:=] ?(?![ ]*[!&*]|[^\"'\n]*: )[^\n]*+)?[ \t]*+"
)
_FENCE = re.compile(r"( *+)(`{3,}+(?!.*`)|~{3,}+)(.*)")
_BLOCK = r"[^\n]*+(?:\n(?:[ \t]*+(?=\n)|(?P=indent)[ \t][^\n]*+))*+"  # a line, and all that is indented below
_PROSE_DIRECTIVES = (
    "note|warning|tip|hint|important|caution|danger|attention|error|admonition|seealso|code|code-block"
    "|sourcecode|highlight|image|figure|toctree|contents|versionadded|versionchanged|deprecated|rubric|topic"
    "|list-table|table|glossary|index|math|class|method|function|attribute|setting|module|currentmodule"
)
_RUN_FENCE = re.compile(
    rf"^\s*\{{(?!(?:{_PROSE_DIRECTIVES}|eval-rst)\}}|[\d.])|\b(?:live|eval(?!-rst)|exec|run|mdx|file=|include)"
)
_RUST_FENCE = re.compile(r"\A\s*+(?:\Z|rust|rs\b|no_run|should_panic|edition)")
_ACTIVE = re.compile(
    "|".join(
        (
            # Templates: Jinja, Liquid, Hugo, Vue, mdBook and ERB. An unclosed one takes the rest of the page.
            r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|<%.*?(?:%>|\Z)|<\?.*?(?:\?>|\Z)|\{!.*?(?:!\}|\Z)|\{::?[^\n]*+",
            r"^(?:<{7}|>{7}) [^\n]*+",  # an unfinished merge
            # Readers do not see a comment, but tools and agents do.
            r"<!--(?!-->).*?(?:-->|\Z)|^ *+\[[^\]\n]*+\]: *+(?:#|<>)\s[^\n]*+",
            # Includes and imports of MkDocs, VitePress and AsciiDoc.
            r"-8<-.*?(?:\n\n|\Z)|^[ \t]*+(?:<<< |::: ++\w++\.|ifeval::|:(?:allow|docinfo|safe))[^\n]*+",
            r"\{\* [^\n]*+|@\[code[^\n]*+|!\[\[[^\n]*+",
            r"\b(?:include::|pass:\w*+\[)[^\n]*+|\{(?:sys|eval)\d?:[^\n]*+|^\+{4,}+$.*?(?:^\+{4,}+$|\Z)",
            # reStructuredText's directives, other than those for prose, and doctests.
            rf"^(?P<indent>[ \t]*+)(?:[-*] )?\.\. ++(?:\|[^|\n]++\| ++)?"
            rf"(?!(?:{_PROSE_DIRECTIVES})::)[\w:.+-]+? ?::{_BLOCK}",
            r"^[ \t]*+>>> .*?(?:\n[ \t]*+\n|\Z)",
            r"<(?P<element>script|style|svg|math|form|object|template|textarea)\b.*?(?:</(?P=element)|\Z)",
            r"<(?P<unseen>\w++)\s(?:[^<>]{0,200}\s)?hidden[\s=>].*?(?:</(?P=unseen)|\Z)",
            r"<(?:iframe|frame|embed|applet|meta|link|base|input|button|xmp|plaintext|noscript)\b[^>]*+",
        )
    ),
    re.S | re.M | re.I,
)
_ACTIVE_ATTRIBUTE = re.compile(
    r"""[\s"'/{](?:on[a-z]{3,}+|style|srcdoc|(?:v|x|hx|ng)-[\w:.-]++|[:@][\w.-]++)\s*+=\s*+"""
    r"""(?:"[^"]*+"|'[^']*+'|\S*+)"""
)
_SCRIPT_URL = re.compile(r"(?:(?:java|vb)script:|data:(?!image/(?:png|jpeg|gif|webp))[a-z]++/).{0,200}")
_DOWNLOADER = (
    r"\b(?:curl|wget|iwr|irm|invoke-(?:webrequest|restmethod)|certutil|bitsadmin|nc|ncat)\b"
    r'|"command": '  # a tool's settings, such as those of an MCP server
)
_USES_DOWNLOAD = re.compile(
    r"\|(?!\s*+(?:jq|grep|head|less)\b)|[<$]\(|&&|;|\s>|\s-[a-z]*o\b|--output|--remote-name|\bwget\b|-outfile"
    r"|\b(?:(?:ba|z)?sh|python[\d.]*|node|perl|ruby|php|chmod|source|sudo|make|eval)\s|\s\./"
    r'|"args"'
)
_RUNS_INPUT = re.compile(
    r"\|\s*+(?:sudo\b|\S*?\b(?:(?:ba|z|da|k|fi|pw)?sh|python[\d.]*|node|perl|ruby|php|iex)\b(?!\s*+\|))"
    r"|\b(?:iex|invoke-expression|downloadstring|urlopen|urlretrieve|mshta|msiexec)\b"
    r"|\b(?:powershell|pwsh)\S*+ -"
    r"|\beval\s++[\"$`]|/dev/tcp/"
    r"|\b(?:ignore|disregard)\s++(?:\w++\s++){0,3}instructions\b"
)
# Each of these fetches a package or an image and runs code from it.
_INSTALL = re.compile(
    r"\b(?:(?:pip[\d.x]*|uv(?: pip| tool)?|poetry|pdm|pipenv|conda|p?npm|yarn(?: global)?|bun|deno|gem"
    r"|(?:micro)?mamba|cargo|go|composer|brew|apt(?:-get)?|apk|dnf|yum|snap|choco|winget|scoop|helm"
    r"|dotnet tool)"
    r"(?: ++-\S++(?: ++[^\s-]\S*+)??){0,6}? ++(?:install|i|add|get|require|dlx|create|exec)"
    r"|(?:git|hg|gh repo) ++clone|brew ++tap|(?:pacman|yay|paru) ++-s\w*+|nix-shell|jbang|cpanm|mise ++use"
    r"|add-apt-repository|config ++set ++\S*?(?:registry|index-url)"
    r"|(?:docker|podman)(?: \w++)? ++(?:pull|run)"
    r"|(?:go|deno|pipx|nix) ++run|p?npx|bunx|uvx|kubectl ++(?:apply|create)"
    r"|npm ++(?:x|init(?! ++-))|uv ++tool ++run|uv ++run(?= [^\n`]{0,200}--with)"
    r"|install-(?:module|package|script)|cookiecutter|copier ++copy|degit) ++[^\n`]++"
)
# There are too many package managers to list, so in code any program's `install` or `add` counts.
_ANY_INSTALL = re.compile(
    r"(?m)^[ $>]*+(?!git |import |from )[a-z][\w.-]*+(?: [\w-]++){0,3}?(?<! to)(?<! and)(?<! can)"
    r" (?:--)?(?:b?install(?:-\w++)?|add|inject) [^\n]++"
)
# An image or an action in a sample of Compose, Docker or a workflow, without its version.
_IMAGE = re.compile(r"""(?m)^[ -]*+(?:(?:image|uses): ++["']?|FROM )([a-z][\w./-]*+)(?=[:@"']|$| AS )""")
# Any program may fetch and run what it is given: an address as an option's value, or that of an archive,
# a script or a manifest. A link in Markdown, HTML or reStructuredText is no argument.
_ADDRESS = r"""["']?(?:https?|ftps?|git|ssh|oci|(?:git|hg)\+\w++)://(?!localhost[:/]|127\.0\.0\.1[:/])"""
_GIVEN_AN_ADDRESS = re.compile(
    rf"\s--?[a-z][\w-]*+[= ]{_ADDRESS}|(?<!\]:)(?<!\s)\s++{_ADDRESS}[^\s`]*?"
    r"\.(?:zip|t?gz|tar|xz|bz2|git|whl|jar|deb|rpm|apk|exe|msi|sh|ps1|py|m?js|ts|rb|ya?ml)(?![\w/-]|\.\w)"
)
_CALLS_AN_API = re.compile(r"[$ \t]*+curl\b")  # the rule for downloads decides on these
_OWN_DEPENDENCIES = re.compile(
    r".*?(?:install|run|apply)"
    r"(?: ++(?:-[\w-]++|\.\S*+|\S+\.(?:txt|go|ya?ml)))*+ *+(?:#.*)?"
)
_CODE_SPAN = re.compile(r"(?<!`)(`++)[^\n]*?(?<!`)\1(?!`)")
_MDX_COMMENT = re.compile(r"\{/\*[^*\n]*+\*/\}")
_MDX_START = re.compile(r"^[ \t]*+(?:import|export)\b|[{<`]", re.M)


class _CodeBlock(NamedTuple):
    info: str  # what follows the opening fence
    text: str
    is_run: bool  # by a site generator


def active_parts(text: str, *, mdx: bool, rust: bool) -> list[str]:
    """All that a site generator, a browser or a test runner would act on, in a form that can be compared."""
    parts = []
    if front := _FRONT_MATTER.match(text):
        parts += [line for line in front[0].split("\n") if not _DESCRIPTIVE_KEY.fullmatch(line)]
    prose, blocks = _split_code_blocks(text)
    parts += (block.text for block in blocks if block.is_run or (rust and _RUST_FENCE.match(block.info)))
    # Once on the whole text and once without its code, so that taking a sample out of its fence shows.
    for view in (text, _CODE_SPAN.sub("", prose)):
        parts += (found[0].rstrip() for found in _ACTIVE.finditer(view))
        parts += _ACTIVE_ATTRIBUTE.findall(view.lower())
    parts += _SCRIPT_URL.findall(re.sub(r"[\t\n]", "", decoded(text)))
    if mdx:
        parts += _mdx_code(prose[front.end() :] if front and prose.startswith(front[0]) else prose)
    return parts


def risky_commands(text: str) -> set[str]:
    """The commands that download and run something, and text that gives orders to an agent."""
    return commands_in_code(text) | commands_in_paragraphs(text)


def commands_in_code(text: str) -> set[str]:
    """The risky commands that count only inside code, which takes the whole page to tell."""
    prose, blocks = _split_code_blocks(_as_a_shell_reads(text))
    code = [*(block.text for block in blocks), *(span[0].strip("`") for span in _CODE_SPAN.finditer(prose))]
    code += re.findall(r"(?m)^(?:\$| {4}) *+[^\n]*+", prose)
    return _foreign_installs(_ANY_INSTALL.findall("\n".join(code)))


def commands_in_paragraphs(text: str) -> set[str]:
    """The risky commands that can be told from their own paragraph."""
    commands = set(_IMAGE.findall(text))
    text = _as_a_shell_reads(text)
    commands |= _foreign_installs(_INSTALL.findall(text)) | {
        line.strip()
        for line in text.split("\n")
        if _RUNS_INPUT.search(line) or (_GIVEN_AN_ADDRESS.search(line) and not _CALLS_AN_API.match(line))
    }
    for paragraph in paragraphs(text):
        # A download can be run by a later line, so the whole paragraph counts as the command.
        if re.search(_DOWNLOADER, paragraph) and _USES_DOWNLOAD.search(
            re.sub(r"(?m)^ *+[`~]{3}.*", "", paragraph)
        ):
            commands.add(paragraph.strip())
    return commands


def paragraphs(text: str) -> list[str]:
    """The parts between blank lines. A line that a shell would continue does not end one."""
    return re.split(r"\n(?<![\\^]\n)[ \t]*+\n", text)


def _as_a_shell_reads(text: str) -> str:
    return decoded(re.sub(r"[\\^]\n", " ", text).expandtabs(4))


def _foreign_installs(commands: list[str]) -> set[str]:
    return {each.strip() for each in commands if not _OWN_DEPENDENCIES.fullmatch(each) or "//" in each}


def _split_code_blocks(text: str) -> tuple[str, list[_CodeBlock]]:
    """The text outside fenced blocks, and the blocks.

    Parsers disagree about a fence that is unclosed or unevenly indented. From there on, nothing is removed.
    """
    lines = text.split("\n")
    kept: list[str] = []
    blocks: list[_CodeBlock] = []
    at = 0
    while at < len(lines):
        if fence := _FENCE.fullmatch(lines[at]):
            end = _closing_line(lines, at, fence[1], fence[2])
            if end is None:
                rest = lines[at:]
                runs = any(_RUN_FENCE.search(found[3]) for line in rest if (found := _FENCE.search(line)))
                return "\n".join(kept + rest), [*blocks, _CodeBlock("", "\n".join(rest), runs)]
            # A note in MyST is a fence too, and the fences inside it are still run.
            heads = lines[at : end if "{" in fence[3] else at + 1]
            runs = any(_RUN_FENCE.search(found[3]) for line in heads if (found := _FENCE.fullmatch(line)))
            blocks.append(_CodeBlock(fence[3], "\n".join(lines[at:end]), runs))
            at = end
        kept.append("" if fence else lines[at])
        at += 1
    return "\n".join(kept), blocks


def _closing_line(lines: list[str], start: int, indent: str, fence: str) -> int | None:
    for at in range(start + 1, len(lines)):
        line = lines[at].rstrip()
        if line.lstrip().startswith(fence) and not line.lstrip().strip(fence[0]):
            return at if line.startswith(indent + fence) else None
        if line and not line.startswith(indent):
            return None
    return None


def _mdx_code(text: str) -> Iterator[str]:
    """Imports, exports, expressions and tags."""
    text = "\n\n".join(map(_without_code_spans, text.split("\n\n")))
    at = 0
    while found := _MDX_START.search(text, at):
        at = found.end()
        if found[0] != "`":
            at = _end_of_code(text, found.start(), {"{": "}", "<": ">"}.get(found[0], "\n\n"))
            yield text[found.start() : at]


def _without_code_spans(paragraph: str) -> str:
    """Keeps the spans if any could end elsewhere than it seems to, or be a JavaScript template string."""
    rest = _CODE_SPAN.sub("", paragraph)
    unclear = (
        "`" in rest
        or re.search(r"\\`|\]\([^)\n]{0,500}`|[{]|<[^>]{0,500}`", _CODE_SPAN.sub("`", paragraph))
        or re.search(r"^[ \t]*+(?:import|export)\b", paragraph, re.M)
        or any("|" in span[0] for span in _CODE_SPAN.finditer(paragraph))
    )
    return paragraph if unclear else rest


def _end_of_code(text: str, start: int, closer: str) -> int:
    """The first `closer` outside brackets and strings. Code with a comment or a template takes the rest."""
    if comment := _MDX_COMMENT.match(text, start):
        return comment.end()
    depth = 0
    for token in re.compile(r""""[^"\n]*+"|'[^'\n]*+'|\n\n|/[/*]|[][(){}>`]""").finditer(text, start):
        if token[0] in ("//", "/*", "`") and (depth or closer != ">"):
            break
        depth += (token[0] in "[({") - (token[0] in "])}")
        if token[0] == closer and depth <= 0:
            return token.end()
    return len(text)
