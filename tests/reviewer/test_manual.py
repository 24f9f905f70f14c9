import re
import tomllib
from pathlib import Path

from prgate.domain.review import FilterWeights, ReviewerConfig
from prgate.reviewer import CATEGORIES

PAGE = (Path(__file__).parents[2] / "docs/reviewer.md").read_text("utf-8")


def test_the_manual_shows_the_real_defaults():
    shown = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert shown["reviewer"] == ReviewerConfig().model_dump(exclude_none=True)


def test_the_manual_lists_every_category_with_its_cwe_and_every_feature():
    listed = {name: cwe or None for name, cwe in re.findall(r"^\| `([a-z-]+)` \| ?(CWE-\d+|) \|", PAGE, re.M)}
    assert listed == {name: category.cwe for name, category in CATEGORIES.items()}
    assert all(f"`{name}`" in PAGE for name in FilterWeights.model_fields)
