"""The questions as version 1 worded them, for configs that are calibrated to that version.

Never edit this text: it is hashed into users' calibrations.
"""

from dataclasses import replace

from prgate.domain.questions import Question

ADDED_LATER = ("needs_fix",)
# Only what differs from the current wording.
_INSTRUCTIONS = {
    "blast_radius": "If the change in `diff` were wrong, how much of the running product would suffer?",
    "description_quality": "How well do `title` and `description` explain this change to a reviewer? Judge "
    "accuracy, not length: a small change may need only a clear title.",
    "scoped": "Does every change in `diff` serve the goal stated in `title` and `description`?",
}
_CRITERIA: dict[str, dict[str, str] | tuple[str, ...]] = {
    "insecure": {
        "true": "It lets outside input reach a shell, eval, a file path, raw HTML or an unsafe "
        "deserialiser, switches off TLS verification or an access check, logs a credential, or "
        "protects a secret with a weak hash or predictable randomness.",
        "false": "Security stays the same or improves. Weaknesses on unchanged or removed lines, and "
        "shortcuts confined to tests, count as false.",
    },
    "breaks": {
        "true": "A specific changed line is wrong: an inverted condition, an off-by-one bound, swapped "
        "arguments, a lost return or await, a misspelt name, or a caller in `diff` that still uses "
        "a name or signature that was changed.",
        "false": "The changed lines are consistent with each other. Deliberate changes of behaviour, "
        "style, missing tests and names defined outside `diff` count as false.",
    },
    "tested": {
        "true": "Added or updated tests exercise that behaviour, or the change is documentation, CI, "
        "configuration, dependencies or tests alone and so needs none.",
        "false": "Program behaviour changes, and the change's tests are absent or about something else.",
    },
    "scoped": {
        "true": "Each change is needed for that goal or accompanies it. Its tests, documentation, "
        "changelog entries, lockfiles and updated callers accompany it.",
        "false": "Some change is a separate feature, fix or clean-up that the goal does not need.",
    },
    "breaking_change_unflagged": {
        "true": "A public function, option, route, default or stored format is removed or altered so "
        "that existing users must adapt, and the text is silent about that alteration.",
        "false": "The change is additive, internal or a bug fix, or the text or a changelog entry "
        "describes the alteration.",
    },
    "test_evidence": (
        "Program behaviour changes, with no test and no account of any check.",
        "Program behaviour changes, with only a manual check or tests that miss the point.",
        "Tests exercise the main changed behaviour, but leave out an evident case.",
        "Tests exercise the changed behaviour well, or the change needs no test: it is documentation, "
        "CI, configuration, dependencies, tests alone or a pure refactoring.",
    ),
    "blast_radius": (
        "Nothing that runs in production: documentation, comments or tests.",
        "One feature or one rarely used path.",
        "Several features, through shared code or a public interface.",
        "Most users, or stored data, money, access control or deployment.",
    ),
}


def as_in_v1(current: dict[str, Question]) -> dict[str, Question]:
    return {
        name: replace(
            question,
            instructions=_INSTRUCTIONS.get(name, question.instructions),
            criteria=_CRITERIA.get(name, question.criteria),
        )
        for name, question in current.items()
        if name not in ADDED_LATER
    }
