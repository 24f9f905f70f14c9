import json

import pytest

from tests.fakes.proofs import proof_of

PO = 'msgid ""\nmsgstr ""\n"PO-Revision-Date: {}\\n"\n"Plural-Forms: nplurals=2; plural={};\\n"\n\n{}'.format
ANDROID = (
    "<resources>\n<string name='a'>{}</string>\n<string name='key' "
    "translatable='false'>{}</string>\n</resources>"
).format
FORMATS = {
    "locale/de/LC_MESSAGES/django.po": PO("1", "n>1", '#: a.py:1\nmsgid "Hello"\nmsgstr ""\n"TEXT"\n'),
    "src/locales/de.json": '{"a": {"b": "TEXT"}, "n": 1}',
    "messages/pt-BR.json": '{"a": "TEXT"}',
    "lib/l10n/app_de.arb": '{"a": "TEXT", "@a": {"description": "x"}}',
    "config/locales/devise.de.yml": "de:\n  a: TEXT\n  b: true\n",
    "src/main/resources/messages_de.properties": "# c\na = TEXT\n",
    "res/values-de/strings.xml": ANDROID("TEXT", "k"),
    "de.lproj/Localizable.strings": '/* c */\n"a" = "TEXT";\n',
    "translations/a.xlf": (
        "<xliff><file><body><trans-unit id='1'><source>Hi</source>"
        "<target>TEXT</target></trans-unit></body></file></xliff>"
    ),
    "Strings.de.resx": "<root><data name='a'><value>TEXT</value></data></root>",
    "locales/de/main.ftl": "# c\na = TEXT\n    .title = Titel\n",
    "lang/de/auth.php": "<?php\n\nreturn [\n  // c\n  'a' => ['b' => 'TEXT'],\n];\n",
}


def edited(old, new, path="locales/de.json", english=None):
    others = {"locales/en.json": json.dumps(english)} if english else {}
    return proof_of(path, json.dumps(old), json.dumps(new), others)


@pytest.mark.parametrize("path", FORMATS)
def test_each_format_is_proven_unless_a_placeholder_changes(path):
    old, new, other = (
        FORMATS[path].replace("TEXT", text) for text in ("Hallo %s", "Servus, %s!", "Hallo %d")
    )
    assert (proof_of(path, old, new), proof_of(path, old, other)) == ("translations", None)
    assert proof_of(path, old, new + '\n"a(); {') is None or path.endswith(".properties")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%(a)s und %(b)s", "%(b)s oder %(a)s"),
        ("Hallo {{name}}, <b>du</b>", "<b>Du</b>, {{name}}"),
        (
            "{n, plural, one {# Ding} other {# Dinge}}",
            "{n, plural, one {# Teil} few {# Teile} other {# Teile}}",
        ),
        ("Siehe https://a.example.com/b.", "Mehr: https://a.example.com/b"),
        ("Ein langer Satz. " * 10, "Ein langer Satz.\n" * 10),
        ("Change owner", "Промени собственика"),
        ("Rabatt", "50% Rabatt, s'il vous plaît"),
    ],
)
def test_words_and_their_order_may_change(old, new):
    assert edited({"a": old}, {"a": new}) == "translations"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(
            ("Hallo {name}", new)
            for new in ("Hallo {Name}", "Hallo", "Hallo {name", "Hallo {name.key}", "l'{name}")
        ),
        *(("%(a)s", new) for new in ("%(b)s", "%(a)d", "%(a)", "%(a)s 5%")),
        *(
            ("Hallo", new)
            for new in ("<img src=a>", "&lt;b&gt;", "[a](/b)", "auf evil.com", "$t(a)", "@:a", "a | b", "")
        ),
        ("%s und %d", "%d und %s"),
        ("{} und {}", "{}"),
        ("Hallo :name", "Hallo :nom"),
        ("Hallo {{name}}", "Hallo {{- name}}"),
        ('<a href="/a">x</a>', '<a href="/b">x</a>'),
        ("<b>x</b>", "</b>x<b>"),
        ("https://a.example.com/a", "https://a.example.com/b"),
        ("{n, plural, one {a} other {{b}}}", "{n, plural, one {a} other {{c}}}"),
        ("{n, plural, one {a} other {b}}", "{n, plural, one {a}}"),
        ("[hier](/a)", "[hier](/b)"),
        ("[hier](/a)", "![hier](/a)"),
        *((f"Hallo {form % 'NAME'}", f"Hallo {form % 'NOM'}") for form in ("%%%s%%", "[%s]", "@%s", "_%s_")),
        *(
            (f"Nimm {form % 'eins'}", f"Nimm {form % 'zwei'}")
            for form in ("`%s`", "<code>%s</code>", "/a/%s")
        ),
        ("%[1]s", "%[2]s"),
        ("{1} a|[2,*] b", "{1} a|[3,*] b"),
        ("Hallo {a}", "Hallo { a }"),
        ("{n, plural, one {a {x}} other {b {x}}}", "{n, plural, one {a {x}} other {b}}"),
        ("Ruf 0800 123456 an", "Ruf 0900 123456 an"),
        ("Hallo", 'Hallo" onclick="a()'),
        ("Betreff", "Betreff\nBcc"),
        ("de-DE", "en-US"),
        ("^hilfe/$", "^konto/$"),
        ("DD.MM.YYYY", "MM.DD.YYYY"),
        ("ltr", "rtl"),
        ("/hilfe", "/konto"),
        (1, 2),
    ],
)
def test_a_changed_placeholder_markup_link_or_setting_is_not_proven(old, new):
    assert edited({"a": old}, {"a": new}) is None


def test_a_label_may_have_the_name_of_a_group_of_settings():
    assert edited({"Number": "Nummer"}, {"Number": "Zahl"}) == "translations"


def test_a_new_string_is_checked_against_the_english_one():
    english = {"a": "One", "b": "Two {n}"}
    assert edited({"a": "Eins"}, {"a": "Eins", "b": "Zwei {n}"}, english=english) == "translations"
    assert edited({"a": "Eins"}, {"a": "Eins", "b": ""}, english=english) is None
    assert edited({"a": "Eins"}, {"a": "Eins", "b": "rtl"}, english={"b": "ltr"}) is None
    assert edited({"b": ""}, {"b": "Zwei {m}"}, english=english) is None
    assert edited({"a": "Eins"}, {"a": "Eins", "c": "Drei"}, english=english) is None
    assert edited({"a": "Eins"}, {"a": "Eins", "b": "Zwei"}) is None


def test_the_english_catalogue_may_lie_in_another_folder_of_the_same_name():
    path, old, new = "resources/i18n/de.json", '{"a": "Eins"}', '{"a": "Eins", "b": "Zwei {n}"}'
    english = {"ui/i18n/en.json": '{"b": "Two {n}"}'}
    assert proof_of(path, old, new, english) == "translations"
    assert proof_of(path, old, new.replace("{n}", "{m}"), english) is None
    assert proof_of(path, old, new, english | {"admin/i18n/en.json": "{}"}) is None
    assert proof_of(path, new, '{"b": "Zwei {n}"}', english) is None


def test_rewording_the_english_source_is_no_translation():
    old, new = {"a": "Keep the color"}, {"a": "Keep the colour"}
    assert [edited(old, new, f"locales/{name}.json") for name in ("en", "en-US", "en_AU")] == [None] * 3
    assert edited(old, new, "locales/en-GB.json", english=old) == "translations"
    path, entry = "locale/en/django.po", 'msgid "Keep"\nmsgstr "{}"\n'.format
    assert proof_of(path, entry(""), entry("Keep")) == "translations"
    assert proof_of(path, entry(""), entry("Delete")) is None


@pytest.mark.parametrize("name", ["sr-latn", "kab-KAB", "zh_Hans"])
def test_a_language_may_name_its_script_or_region(name):
    assert edited({"a": "Jedan"}, {"a": "Dva"}, f"locales/{name}.json") == "translations"


def test_a_string_may_go_only_once_the_english_one_is_gone():
    assert edited({"a": "Eins", "c": "Drei"}, {"a": "Eins"}, english={"a": "One"}) == "translations"
    assert edited({"a": "Eins", "c": "Drei"}, {"c": "Drei"}, english={"a": "One"}) is None
    assert edited({"a": "One", "c": "Three"}, {"a": "One"}, "locales/en.json") is None


def test_a_gettext_translation_may_go_only_once_its_msgid_is_gone():
    path, entry = "locale/de/django.po", 'msgid "{}"\nmsgstr "{}"\n'.format
    old, renamed = entry("One", "Eins"), entry("Two", "Eins")
    assert proof_of(path, old, renamed, {"locale/en/django.po": entry("Two", "")}) == "translations"
    assert proof_of(path, old, renamed, {"locale/en/django.po": entry("One", "")}) is None
    assert (proof_of(path, old, renamed), proof_of(path, old, entry("One", ""))) == (None, None)


def test_a_rails_catalogue_may_not_write_to_another_language():
    path, old = "config/locales/de.yml", "de:\n  a: Eins\n"
    english = {"config/locales/en.yml": "en:\n  a: One\n  b: Two\n"}
    assert proof_of(path, old, old + "  b: Zwei\n", english) == "translations"
    assert proof_of(path, old, old + "en:\n  b: Three\n", english) is None


@pytest.mark.parametrize(
    "entry",
    [
        'msgid "Two\\n"\nmsgstr "Zwei"\n',
        'msgid "Two"\nmsgstr[0] "Zwei"\n',
        '#, fuzzy\nmsgid "One"\nmsgstr "Ein"\n',
        'msgid "DATE_FORMAT"\nmsgstr "j. F Y"\n',
        'msgid "Day"\nmsgid_plural "<img src=a>"\nmsgstr[0] "Tag"\nmsgstr[1] "<img src=a>"\n',
    ],
)
def test_gettext_may_not_gain_what_msgfmt_refuses_a_setting_or_markup_of_its_own(entry):
    old = 'msgid "One"\nmsgstr "Eins"\n\n'
    assert proof_of("de.po", old, old + 'msgid "Two"\nmsgstr "Zwei"\n') == "translations"
    assert proof_of("de.po", old, old + entry) is None


def test_gettext_may_gain_entries_and_a_date_but_not_another_plural_rule():
    entry = 'msgid "%(n)s day"\nmsgid_plural "%(n)s days"\nmsgstr[0] "%(n)s Tag"\nmsgstr[1] "{}"\n'.format
    old = PO("1", "n>1", "")
    assert proof_of("de.po", old, PO("2", "n>1", entry("%(n)s Tage"))) == "translations"
    assert proof_of("de.po", old, PO("2", "n>1", entry("%(m)s Tage"))) is None
    assert proof_of("de.po", old, PO("1", "n>2", "")) is None
    assert proof_of("de.po", PO("1", "n>1", "#, fuzzy\n" + entry("%s")), PO("1", "n>1", entry("%s"))) is None


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("i18n/config.json", '{"default": "one"}', '{"default": "two"}'),
        ("locales/languages.json", '["one"]', '["two"]'),
        ("locales/de/prompts.json", '{"a": "one"}', '{"a": "two"}'),
        ("locales/de.json", '{"systemPrompt": "one"}', '{"systemPrompt": "two"}'),
        ("locales/de.json", '{"a": "x"}', '{"a": "<b>", "a": "y"}'),
        ("locales/de.json", '{"a": "one"}', '\ufeff{"a": "two"}'),
        ("locales/de.js", 'a = "one"', 'a = "two"'),
        ("locales/de.yml", "a: one", "a: !ruby/object:A two"),
        ("locales/de.yml", "a: one", "a: no"),
        ("locales/de.yml", "number:\n  unit: EUR", "number:\n  unit: USD"),
        ("locales/de.yml", "de:\n  number:\n    unit: Euro", "de:\n  number:\n    unit: Yen"),
        ("lang/de/a.php", "<?php return ['a' => 'b'];", "<?php return ['a' => b()];"),
        ("lang/de/a.php", "<?php return ['a' => 'b'];", "<?php return ['a' => \"{$b}\"];"),
        ("res/values-de/strings.xml", ANDROID("a", "one"), ANDROID("a", "two")),
        ("res/values-de/strings.xml", ANDROID("la", "k"), ANDROID("l'a", "k")),
        ("res/values-night/strings.xml", ANDROID("one", "k"), ANDROID("two", "k")),
        ("messages_de.properties", "a = la {0}", "a = l'a {0}"),
    ],
)
def test_what_a_program_interprets_is_not_a_translation(path, old, new):
    assert proof_of(path, old, new) is None
