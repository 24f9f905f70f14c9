import codecs

import pytest

from prgate.domain.config import Calibration
from prgate.domain.errors import ConfigError
from prgate.pipeline import parse_config
from prgate.replay.config_writer import with_fit, write_fit

FIT = Calibration(approve_at=0.812501, deny_at=-1, model_version='jev "1"', questions_hash="new")
TABLE = "[calibration]\napprove_at = 0.812501\ndeny_at = -1.0\n"
TABLE += 'model_version = "jev \\"1\\""\nquestions_hash = "new"\n'
SCATTERED = """# Caf\u00e9 rules
mode   =  'enforce' # on

[questions.breaks]
hold_at = 0.50

[ calibration ]  # by replay
# Refit each quarter.
deny_at        = {}   # low
approve_at     = {}
model_version  = {}
questions_hash = {}

# Ours.
[profiles.docs]
approve_at = 8e-1
[questions.tested]
enabled = false"""
SAVED = [
    pytest.param(lambda text: text.encode(), id="plain"),
    pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="CRLF"),
    pytest.param(lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), id="BOM and CRLF"),
]
OLD = ("0.2", "0.9", '"old"', '"old"')
NEW = ("-1.0", "0.812501", '"jev \\"1\\""', '"new"')


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(
    ("text", "gap"),
    [("# [calibration]\nmode='enforce'\n", "\n"), ("\n[referee]\nenabled = false # no end", "\n\n")],
)
def test_a_new_table_follows_the_files_own_bytes(save, text, gap):
    assert with_fit(save(text), FIT) == save(text + gap + TABLE)


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(
    "text",
    [
        SCATTERED,
        "calibration = {{deny_at={}, approve_at = {},model_version={},questions_hash={}}} # ours\n",
        "calibration.deny_at = {}\nlabels = true\ncalibration.approve_at = {}\n"
        "calibration.model_version = {}\ncalibration.questions_hash = {}\n",
    ],
    ids=["table", "inline", "dotted"],
)
def test_only_the_four_values_of_an_old_table_change(save, text):
    assert with_fit(save(text.format(*OLD)), FIT) == save(text.format(*NEW))


def test_a_missing_file_starts_from_the_committed_config(tmp_path):
    path = tmp_path / ".github/prgate.toml"
    write_fit(path, FIT, b"labels = true\n")
    assert path.read_text() == "labels = true\n\n" + TABLE
    assert parse_config(path.read_bytes()).calibration == FIT


def test_a_link_and_its_files_mode_are_kept(tmp_path):
    (real := tmp_path / "real.toml").touch(0o640)
    (link := tmp_path / "link.toml").symlink_to(real)
    write_fit(link, FIT, b"")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, TABLE, 0o640)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_file_that_was_broken_during_the_run_is_left_alone(tmp_path):
    (path := tmp_path / "prgate.toml").write_text("mode = ")
    with pytest.raises(ConfigError):
        write_fit(path, FIT, b"")
    assert path.read_text() == "mode = "
