"""Reduces source code to a form that is equal for two files only if they mean the same.

Python is parsed by Python. The other languages are parsed by tree-sitter, which accepts more than their
compilers do, so each also records the white space on which the two could disagree.
"""

from prgate.languages.parsing import family_of
from prgate.proofs.normal_form import python
from prgate.proofs.normal_form.compiled import GoForm, JavaForm, RustForm
from prgate.proofs.normal_form.javascript import JavaScriptForm
from prgate.proofs.normal_form.ruby import RubyForm
from prgate.proofs.normal_form.tree import TreeForm

_FORMS: dict[str | None, type[TreeForm]] = {
    "javascript": JavaScriptForm,
    "go": GoForm,
    "java": JavaForm,
    "ruby": RubyForm,
    "rust": RustForm,
}


def normal_form(path: str, text: str) -> object | None:
    """None if the language is unknown, or the text does not parse in full."""
    family = family_of(path)
    try:
        if family == "python":
            return python.normal_form(text)
        return _FORMS[family](path, text).build() if family in _FORMS else None
    except RecursionError:
        return None
