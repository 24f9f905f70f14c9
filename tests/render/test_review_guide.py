from prgate.domain.evidence import Answer
from prgate.domain.facts import Fact
from prgate.models import Gateway, Models
from prgate.pipeline import judge, record_of
from prgate.render import comment
from prgate.render.markdown_guide import link
from prgate.render.review_guide import Location, read_first, skippable
from tests.fakes.records import RECORDS


def guide_with(**fields):
    record = RECORDS["guide"]()
    return record_of(record.model_copy(update=fields), record.config)


def test_flagged_files_come_first_and_then_code_by_its_size():
    paths = [each.location.path for each in read_first(guide_with())]
    assert paths == ["shop/login.py", "shop/fees.py", "shop/old name.py", "tests/test_fees.py"]


def test_a_file_that_a_hold_names_is_linked_at_its_line_and_never_skipped():
    record = guide_with(facts=(Fact(kind="secret", path="README.md", line=4),))
    assert skippable(record) == {"generated": ["uv.lock"]}
    assert f"[`README.md:4`](/o/r/blob/{'b' * 40}/README.md?plain=1#L4)" in comment(record)


def test_nothing_is_skipped_under_a_red_flag_that_names_no_file():
    assert skippable(guide_with(answers={"injection": Answer(value=0.9)})) == {}


def test_a_path_that_leads_out_of_the_commit_is_not_linked():
    assert link(guide_with(), Location("../../../other")) == "`../../../other`"


def test_a_link_skips_new_imports_and_a_test_of_access_control_comes_after_the_code(repo):
    body = "".join(f"LIMIT_{n} = {n}\n" for n in range(12))
    imports = "import os\nimport re\n\nfrom shop import fees\n"
    before = {"views.py": body, "only.py": body}
    after = {"views.py": f"{imports}{body}PAGE = 2\n", "only.py": "import os\n" + body}
    change = repo.propose(before, after | {"tests/test_permissions.py": "def test_a():\n    assert a()\n"})
    found = [(*each.location[:2], each.why) for each in read_first(judge(change, Gateway(Models())))]
    assert found == [("views.py", 17, ""), ("only.py", 1, ""), ("tests/test_permissions.py", None, "")]
