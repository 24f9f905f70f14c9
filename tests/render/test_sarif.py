import json
from pathlib import Path

import jsonschema
import pytest

from prgate.domain.errors import ModelError
from prgate.pipeline import failed_record
from prgate.render.sarif import sarif_log
from tests.fakes.records import RECORDS, hostile

SCHEMA = Path(__file__).parents[2] / ".tools/sarif/schema.json"


def test_facts_and_findings_are_results_under_their_rule_ids():
    results = sarif_log(RECORDS["needs-human"]())["runs"][0]["results"]
    places = [
        (r["ruleId"], r["level"], r["locations"][0]["physicalLocation"]["region"]["startLine"])
        for r in results
    ]
    assert places == [
        ("secret", "warning", 4),
        ("test_case_removed", "note", 1),
        ("behaviour-change", "warning", 3),
    ]


def test_every_rule_has_help_and_an_alert_keeps_its_fingerprint_when_its_line_moves():
    record = RECORDS["needs-human"]()
    moved = record.model_copy(update={"facts": [f.model_copy(update={"line": 90}) for f in record.facts * 2]})
    run, later = (sarif_log(each)["runs"][0] for each in (record, moved))
    assert all(
        rule["help"]["text"] and rule["fullDescription"]["text"] for rule in run["tool"]["driver"]["rules"]
    )
    first, second = (
        [r["partialFingerprints"]["primaryLocationLineHash"] for r in x["results"]] for x in (run, later)
    )
    assert set(first) < set(second)
    assert len(set(second)) == len(second)


def test_a_failed_stage_is_no_clean_scan():
    record = failed_record(RECORDS["approve"]().subject, ModelError("down"))
    assert not sarif_log(record)["runs"][0]["invocations"][0]["executionSuccessful"]


@pytest.mark.skipif(not SCHEMA.exists(), reason="`make test-sarif` fetches the schema")
def test_the_log_is_valid():
    schema = json.loads(SCHEMA.read_text())
    for record in (*(make() for make in RECORDS.values()), hostile("a b#c?[x](y)\n{0}")):
        jsonschema.validate(sarif_log(record), schema, format_checker=jsonschema.FormatChecker())
