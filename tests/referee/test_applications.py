"""Modules that import what the sandbox lacks, as those of web applications do."""

import pytest

from prgate.domain.referee import PartialReportError
from prgate.referee.python.dependencies.import_graph import ImportGraph
from tests.fakes.sandbox import reasons, statuses

APP = """
import json
from absent_orm import Model, Request, route, settings

LIMITS = {"free": 1}
try:
    RATE = int(settings.RATE)
except Exception:
    RATE = 5
if settings.DEBUG:
    LIMITS["debug"] = 9

class Order(Model):
    def total(self):
        return 1

def fee(amount: int) -> int:
    return 0 if amount >= 100 else 5

def rated(amount: int):
    return amount * RATE + 1

def limits():
    return len(LIMITS) + 1

def hidden():
    try:
        return json.dumps(settings)
    except BaseException:
        return 1

def handle(request: Request):
    return 1

@route("/")
def index():
    return 1
"""


@pytest.mark.slow
def test_a_plain_function_runs_and_nothing_that_uses_a_stand_in_counts(examined):
    report = examined(APP, APP.replace(">= 100", "> 100").replace(" 1\n", " 2\n"))
    assert [(found.call, found.before, found.after) for found in report.witnesses] == [("fee(100)", "0", "5")]
    others = {name: why for name, why in reasons(report).items() if statuses(report)[name] != "differs"}
    assert others.keys() == {"Order.total", "rated", "limits", "hidden", "handle", "index"}
    assert [name for name, why in others.items() if "absent_orm" not in (why or "")] == []


@pytest.mark.slow
def test_an_optional_import_still_takes_its_fallback(examined):
    source = "import absent_orm\ntry:\n    import fast\nexcept ImportError:\n    fast = None\n"
    source += "def speed():\n    return 9 if fast else 1\n"
    [witness] = examined(source, source.replace("else 1", "else 2")).witnesses
    assert (witness.before, witness.after) == ("1", "2")


@pytest.mark.slow
def test_a_handler_that_answers_with_an_http_error_has_swallowed_nothing(examined):
    answers = [
        "HttpResponseNotFound()",
        "Response(status=status.HTTP_404_NOT_FOUND)",
        "{}, 404",
        "Response()",
    ]
    plain = "def view{0}(key):\n    return find(key)\n"
    caught = (
        "def view{0}(key):\n    try:\n        return find(key)\n    except LookupError:\n        return {1}\n"
    )
    before, after = ("".join(text.format(*each) for each in enumerate(answers)) for text in (plain, caught))
    findings = examined(before, after).findings
    assert [found.name for found in findings if found.kind == "swallowed-error"] == ["view3"]


def test_only_the_imports_near_a_change_are_looked_at():
    sources = {
        "src/shop/__init__.py": b"",
        "src/shop/fees.py": b"from .money import (\n    cents,\n)\n",
        "src/shop/money.py": b"import shop.rates as rates\n",
        "src/shop/rates.py": b"import babel\n",
        "src/search/index.py": b"import torch\n",
        "tests/test_fees.py": b"import freezegun\nfrom shop import fees\n",
    }
    near = ImportGraph(sources).importers_near(["src/shop/fees.py"])
    assert (near[0], near[-1]) == ("src/shop/fees.py", "tests/test_fees.py")
    assert set(sources) - set(near) == {"src/search/index.py"}


HONEST = """
from absent_orm import Missing, Model, settings

KINDS = {}
RATE = None

def register(kind):
    KINDS[kind.__name__] = kind
    return kind

def configure():
    global RATE
    RATE = settings.RATE

@register
class Order(Model): ...

configure()

def is_known():
    return "Order" in KINDS

def is_configured():
    return RATE is not None

def label():
    return Model.__name__

def kind_of(value: str):
    match value:
        case Model():
            return "model"
    return "text"

def refuses():
    raise Missing

def fee():
    return 5
"""


@pytest.mark.slow
def test_what_a_stand_in_left_undone_or_python_refused_is_no_witness(examined):
    after = HONEST.replace("return 5", "return 6").replace("raise Missing", "raise LookupError")
    for old, new in {
        '"Order" in KINDS': "True",
        "RATE is not None": "True",
        "Model.__name__": '"Model"',
        "case Model():": "case None:",
    }.items():
        after = after.replace(old, new)
    found = [(each.call, each.before) for each in examined(HONEST, after).witnesses]
    assert found == [("fee()", "5")]


DJANGO_APP = {
    "requirements.txt": "django\nkit\nreports\n",
    "shop/__init__.py": "",
    "shop/views.py": """
        import kit
        import reports
        from django.db import models
        from django.http import HttpRequest

        class Order(models.Model):
            def total(self):
                return 1

        def _cents(amount: int):
            return amount * 100 + 1

        def pay(request: HttpRequest):
            return reports.render(_cents(request.amount))

        def fee():
            return 1

        def label():
            return kit.VERSION * 1
    """,
}
EDITED_VIEWS = {"shop/views.py": DJANGO_APP["shop/views.py"].replace(" 1\n", " 2\n")}


@pytest.mark.slow
def test_an_application_fetches_only_the_packages_that_its_changed_functions_use(examined, index):
    for name in ("django", "kit", "reports"):
        index.publish(name)
    report = examined(DJANGO_APP, EDITED_VIEWS)
    found = {one.name: (one.before, one.after, one.realistic) for one in report.witnesses}
    assert found["fee"] == ("1", "2", True)
    assert found["label"] == ("'1.0'", "'1.01.0'", True)
    assert not found["_cents"][2], "no caller was run, so the input may be one that none passes"
    assert reasons(report)["Order.total"] == "it needs Django's settings and a database"
    assert [path for path in index.requests if "kit" not in path] == []


@pytest.mark.slow
def test_a_package_that_an_application_asks_for_in_vain_is_an_error_and_loses_no_witness(examined, index):
    index.shutdown()
    index.server_close()
    with pytest.raises(PartialReportError, match="kit was not fetched") as raised:
        examined(DJANGO_APP, EDITED_VIEWS)
    assert (statuses(raised.value.report)["fee"], statuses(raised.value.report)["label"]) == (
        "differs",
        "not-run",
    )


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["from shop.rates import GONE", "from shop.bill import bill"])
def test_a_deferred_import_that_is_broken_or_closes_a_cycle_is_a_witness(examined, statement):
    fees = "import pydantic\n{}\ndef fee():\n    return 5\n"
    before = {
        "shop/__init__.py": "",
        "shop/rates.py": "RATE = 1\n",
        "shop/fees.py": fees.format(""),
        "shop/bill.py": "from shop.fees import fee\ndef bill():\n    return fee()\n",
    }
    [witness] = examined(before, {"shop/fees.py": fees.format(statement)}).witnesses
    assert (witness.name, witness.realistic) == ("<module>", True)
    assert witness.after.startswith("raises ImportError")


@pytest.mark.slow
def test_what_only_a_deferred_import_would_have_registered_is_no_witness(examined):
    api = "import pydantic\nfrom shop import cards\nfrom shop.kinds import KINDS\n"
    api += "def takes_cards():\n    return {}\ndef fee():\n    return {}\n"
    before = {
        "shop/__init__.py": "",
        "shop/kinds.py": "KINDS = set()\n",
        "shop/cards.py": "from shop.kinds import KINDS\nKINDS.add('card')\n",
        "shop/api.py": api.format("'card' in KINDS", 5),
    }
    report = examined(before, {"shop/api.py": api.format("True", 6)})
    assert [one.call for one in report.witnesses] == ["fee()"]


@pytest.mark.slow
def test_a_renamed_model_or_view_that_is_still_imported_is_a_witness(examined):
    model = "from django.db import models\nclass Order(models.Model): ...\n"
    view = "from django.views.decorators.http import require_GET\n@require_GET\ndef home(request): ...\n"
    before = {
        "shop/__init__.py": "",
        "shop/models.py": model,
        "shop/admin.py": "from shop.models import Order\n",
        "shop/views.py": view,
        "shop/urls.py": "from . import views\nurlpatterns = [views.home]\n",
    }
    after = {"shop/models.py": model.replace("Order", "Sale"), "shop/views.py": view.replace("home", "index")}
    assert {one.path: one.after.partition(" from")[0] for one in examined(before, after).witnesses} == {
        "shop/admin.py": "raises ImportError: cannot import name 'Order'",
        "shop/urls.py": "raises ImportError: cannot import name 'home'",
    }


@pytest.mark.slow
def test_a_changed_field_has_its_own_row_although_a_function_uses_its_name(examined):
    source = """
        from dataclasses import dataclass
        from pydantic import BaseModel, Field

        class Item(BaseModel):
            is_free: bool = Field(default=1)

        @dataclass
        class Page:
            is_last: int = 1

        def label(is_free: bool, is_last: bool):
            return is_free and is_last
    """
    found = statuses(examined(source, source.replace("1", "0")))
    assert (found["Item.is_free"], found["Page.is_last"]) == ("not-run", "differs")
