from pathlib import Path

from prgate.action.memory import unpack
from prgate.pipeline import record_of


def test_the_actions_memory_in_format_1_opens_and_decides_as_it_did():
    memory = unpack((Path(__file__).parent / "action-memory-1.txt").read_text())
    again = record_of(memory.record, memory.record.config, memory.record.signoffs)

    assert (memory.number, memory.base_ref, memory.pushers) == (1, "main", ("maintainer",))
    assert [(word.kind, word.by, word.void) for word in memory.words] == [("approval", "reviewer", "")]
    assert (again.verdict, again.passes, again.reasons[0].rule) == ("needs-human", True, "sensitive_path")
