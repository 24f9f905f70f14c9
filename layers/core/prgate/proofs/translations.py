"""The `translations` proof: only translated strings change, with the same placeholders, markup and links."""

import re
from collections.abc import Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.languages import is_test_path, is_translation
from prgate.proofs.catalogues import READERS, Key, Message, read_catalogue
from prgate.proofs.links import hosts_in
from prgate.proofs.markup import risky_commands
from prgate.proofs.placeholders import markers
from prgate.proofs.versions import FileVersions, plain_text

MAX_STRING_LENGTH = 5000
_SUBJECT = 120  # no longer string is the subject of a mail

# ISO 639-1, and the three-letter codes that applications often have.
_LANGUAGES = (
    "af|am|an|ar|az|be|bg|bn|br|bs|ca|cs|cy|da|de|el|en|eo|es|et|eu|fa|fi|fo|fr|fy|ga|gd|gl|gu|he|hi|hr|ht|hu|hy"
    "|ia|id|is|it|iw|ja|ka|kk|km|kn|ko|ku|ky|lb|lo|lt|lv|mi|mk|ml|mn|mr|ms|mt|my|nb|ne|nl|nn|no|oc|pa|pl|pt|ro|ru"
    "|si|sk|sl|sq|sr|sv|sw|ta|te|tg|th|tl|tr|tt|ug|uk|ur|uz|vi|zh|ast|ckb|fil|kab|kaa|yue"
)
_LOCALE = re.compile(
    rf"(?:(?<=/)|^|(?<=[._])|(?<=values-))(?:{_LANGUAGES})(?:[-_@]"
    r"(?:r?[A-Z]{2,3}|[a-z]{2}|[A-Z][a-z]{3}|latn|latin|cyrl|han[st]|419|formal|informal))*"
    r"(?=/|\.lproj/|\.\w+\Z)"
)
_ENGLISH = ("en", "en-US", "en_US", "en-us", "en_us", "en-GB")  # the first that exists is the source
_BY_SUFFIX_ALONE = (".po", ".pot", ".xlf", ".xliff")  # these hold the original beside each translation
_NOT_A_CATALOGUE = re.compile(r"prompt|(?:^|/)(?:config|manifest|package|schema|routes)[^/]*\Z", re.I)
# Keys whose values a program interprets, such as date formats and text directions.
_SETTING = re.compile(
    r"(?:^|[^a-z])(?:formats|separator|delimiter|precision|currency|regexp?|pattern|prompts?|dir|direction|rtl"
    r"|locale|routes?|slug|plural_?rule)\W*\Z|(?:date|time|number)\W?_?format|^(?:formats|number|routes|i18n)\."
    r"|system_?(?:prompt|message)"
)
_APOSTROPHE = re.compile(r"(?<![\\'])'(?!')")
# Also a locale, a picture, a translated URL pattern, and Django's format names and filter arguments.
_LOOKS_LIKE_A_SETTING = re.compile(
    r"true|false|ltr|rtl|(?:(?:[YyDdMmHhs]{1,4}|[aA])(?:\W+|\Z)){2,}"
    r"|[a-z]{2}[-_][A-Z]{2}|\S+\.(?:png|jpe?g|svg|webp|css|js|html)|\^\S+|\S+/|[A-Z_]+_FORMAT|\w+(?:,\w+){2,}"
)
_NO_WORDS = re.compile(r"[\W\d]*")
_MARKUP = re.compile(r"<[^<>]*+>|\]\([^)]*+|://\S*+")


def applies(file: FileChange) -> bool:
    path = file.path
    if file.status != "modified" or path.rpartition(".")[2] not in READERS or is_test_path(path):
        return False
    if _NOT_A_CATALOGUE.search(path):
        return False
    return bool(is_translation(path) and (path.endswith(_BY_SUFFIX_ALONE) or _LOCALE.search(path)))


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    originals = _Originals(change)
    for versions in files:
        texts = versions.texts()
        old, new = (read_catalogue(versions.path, text) for text in texts) if texts else (None, None)
        if old is None or new is None:
            continue
        changed = (key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
        if all(_is_harmless(versions.path, key, old.get(key), new.get(key), originals) for key in changed):
            yield versions.path


def _is_harmless(
    path: str, key: Key, before: Message | None, after: Message | None, originals: "_Originals"
) -> bool:
    """Whether the change to one entry keeps all that a program reads in it."""
    entry = after or before
    if entry is None or any(message and message.fixed for message in (before, after)):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", ".".join(_string_id(path, key))).lower()
    if not entry.originals and _SETTING.search(words):
        return False
    if after is None:
        # A translation may go only once the program no longer has its string.
        if entry.originals and entry.text in ("", *entry.originals):
            return True
        english = originals.of(path)
        return english is not None and _string_id(path, key) not in english
    if originals.is_source(path) and after.text not in ("", *after.originals):
        return False  # the product's own wording, which is no translation
    if before and before.text:
        is_setting = any(_NO_WORDS.fullmatch(message.text) for message in (before, after)) or any(
            map(_LOOKS_LIKE_A_SETTING.fullmatch, after.originals)
        )
        return not is_setting and _is_translation_of(path, after.text, (before.text,))
    if after.originals and after.text in ("", after.originals[0]):
        return True  # gettext and XLIFF fall back from an empty string to the original
    # gettext finds an entry by its singular, so a plural that the change itself supplies vouches for no link.
    models = tuple(model for model in after.originals if _links(model) <= _links(after.originals[0]))
    if not models:
        original = (originals.of(path) or originals.elsewhere(path) or {}).get(_string_id(path, key))
        if original is None or original.fixed:
            return False
        models = (original.text,)
    return _is_translation_of(path, after.text, models)


def _links(text: str) -> set[str]:
    return {*_MARKUP.findall(text), *hosts_in(text)}


def _is_translation_of(path: str, text: str, models: Sequence[str]) -> bool:
    if max(map(len, (text, *models))) > MAX_STRING_LENGTH:
        return False
    if text in models:
        return True
    if not text or any(map(_LOOKS_LIKE_A_SETTING.fullmatch, (text, *models))):
        return False
    # A new line break makes a mail's subject invalid, and msgfmt refuses a string that gains or loses one
    # at either end.
    models = [model for model in models if "\n" not in text or "\n" in model or len(model) > _SUBJECT]
    if path.endswith(".po"):
        models = [model for model in models if _outer_breaks(model) == _outer_breaks(text)]
    # A bare apostrophe breaks an Android build, and hides the placeholders of a Java MessageFormat.
    if path.endswith(".xml") or (path.endswith(".properties") and "{" in text):
        models = [
            model for model in models if bool(_APOSTROPHE.search(model)) >= bool(_APOSTROPHE.search(text))
        ]
    try:
        found = markers(text)
        return any(
            found == markers(model) and risky_commands(text) <= risky_commands(model) for model in models
        )
    except RecursionError:
        return False


def _outer_breaks(text: str) -> tuple[bool, bool]:
    return text.startswith("\n"), text.endswith("\n")


def _string_id(path: str, key: Key) -> Key:
    """The part of a key that is the same in every language."""
    if path.endswith((".po", ".pot")):
        return key[:2]  # its context and its msgid
    # Rails puts the whole catalogue under the name of its language. Under another name, it changes that one.
    is_rails = path.endswith((".yml", ".yaml")) and key and key[0] in _LOCALE.findall(path)
    return key[1:] if is_rails else key


class _Originals:
    """The English catalogue beside each translation, as it is once the change is merged."""

    def __init__(self, change: Change) -> None:
        self._tree = change.head
        self._read: dict[str, dict[Key, Message] | None] = {}

    def of(self, path: str) -> dict[Key, Message] | None:
        source = self._beside(path)
        return self._catalogue(source) if source and source != path else None

    def elsewhere(self, path: str) -> dict[Key, Message] | None:
        """The only English catalogue in another folder of the same name, as `ui/i18n/` is to `i18n/`."""
        if self._beside(path):
            return None
        ends = tuple("/" + "/".join(name.split("/")[-2:]) for name in _english_names(path) if "/" in name)
        found = [name for name in self._tree.entries() if name.endswith(ends) and not is_test_path(name)]
        return self._catalogue(found[0]) if len(found) == 1 else None

    def is_source(self, path: str) -> bool:
        """Whether this is the English catalogue from which the others are translated."""
        locales = _LOCALE.findall(path)
        return bool(locales and re.match(r"en\b|en_", locales[-1])) and self._beside(path) in (path, None)

    def _beside(self, path: str) -> str | None:
        return next((name for name in _english_names(path) if name in self._tree.entries()), None)

    def _catalogue(self, path: str) -> dict[Key, Message] | None:
        if path not in self._read:
            text = plain_text(self._tree.read([path]).get(path, b"\0"))
            catalogue = None if text is None else read_catalogue(path, text)
            self._read[path] = catalogue and {_string_id(path, key): m for key, m in catalogue.items()}
        return self._read[path]


def _english_names(path: str) -> list[str]:
    if not (locales := list(_LOCALE.finditer(path))):
        return []
    start, end = path[: locales[-1].start()], path[locales[-1].end() :]
    # The last is for values/strings.xml, messages.properties and Strings.resx.
    return [*(start + name + end for name in _ENGLISH), start[:-1] + end]
