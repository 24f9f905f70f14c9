"""Finds the public names through which a target can be reached in both versions."""

import ast

from ..protocol import PlannedTarget
from .definitions import FUNCTIONS, Definition, SourceFile, SourceTree

MAX_ENTRIES = 6
MAX_CALLERS = 40


def _in_both(definition: Definition, target: PlannedTarget, old: SourceTree, new: SourceTree) -> bool:
    """Whether both versions offer it: as their own, as an import, or as a method that may be inherited."""
    for side, sources in (("old", old), ("new", new)):
        path = target["paths"][side] if definition.path in target["paths"].values() else definition.path
        there = sources.outline(path).definitions
        owner = there.get(definition.owner)
        inherits = owner and (
            owner.kind != "class" or owner.nodes[0].bases or definition.short.endswith("__")
        )
        if not (
            definition.name in there
            or inherits
            or definition.name.partition(".")[0] in there.keys() - {definition.owner}
        ):
            return False
    return True


def add_entries(target: PlannedTarget, old: SourceTree, new: SourceTree) -> None:
    """The nearest public names that lead to the target, and the private ones on the way."""
    now = new.outline(target["paths"]["new"]).definitions.get(target["name"])
    is_there = now and now.kind == target["kind"]  # a function that has moved leaves only an import
    sources, path = (new, target["paths"]["new"]) if is_there else (old, target["paths"]["old"])
    is_renamed = all(target["paths"].values()) and target["paths"]["old"] != target["paths"]["new"]
    is_renamed &= old.module_of(target["paths"]["old"])[1] != new.module_of(target["paths"]["new"])[1]
    outline: SourceFile = sources.outline(path)
    queue = [outline.definitions[target["name"]]]
    entries: list[list[str]] = []
    # A caller that was not updated shows what a new signature breaks.
    breaks_calls = _breaks_calls(old.outline(target["paths"]["old"]).definitions.get(target["name"]), now)
    for definition in queue:
        home = sources.public_home(definition, elsewhere=is_renamed and definition.path == path)
        if home and _in_both(definition, target, old, new):
            entries.append([home, definition.name])
        # A table is used through its readers, and what only one version has through its callers.
        one_sided = not _in_both(definition, target, old, new) or (
            definition is queue[0] and (breaks_calls or not all(target["spans"].values()))
        )
        if not home or one_sided or (definition.kind == "value" and not definition.owner):
            callers = [caller for caller in sources.mentioning(definition) if caller not in queue]
            if breaks_calls:  # those that the change left alone come first
                callers.sort(key=lambda caller: caller.text not in old.text(caller.path))
            queue += callers[: MAX_CALLERS - len(queue)]
        if len(entries) >= MAX_ENTRIES:
            break
    root, module = sources.module_of(path)
    watched, nearby = {}, {}
    for side, version in (("old", old), ("new", new)):
        watched[side] = spans = {target["paths"][side]: list(target["spans"][side])}
        for caller in (caller for caller in queue[1:] if caller.kind == "function"):
            if there := version.outline(caller.path).definitions.get(caller.name):
                spans.setdefault(caller.path, []).extend(there.spans)
        # Any use of its class shows how to build an object.
        members = version.outline(target["paths"][side]).definitions.values()
        owner = queue[0].name if queue[0].kind == "class" else queue[0].owner
        kin = [span for member in members if owner and member.owner == owner for span in member.spans]
        nearby[side] = spans | {target["paths"][side]: spans[target["paths"][side]] + kin}
    target["module"], target["roots"] = module, sources.roots(root, path)
    target["entries"], target["watched"], target["nearby"] = entries, watched, nearby


def _breaks_calls(was: Definition | None, now: Definition | None) -> bool:
    """Whether a call that fitted the old parameters may not fit the new ones, or fill other ones."""
    if not (was and now and all(isinstance(side.nodes[0], FUNCTIONS) for side in (was, now))):
        return bool(was and was.kind == "class")
    before, after = (side.nodes[0].args for side in (was, now))
    old, new = ([one.arg for one in (*side.posonlyargs, *side.args)] for side in (before, after))
    lost = {one.arg for one in before.kwonlyargs} - {one.arg for one in (*after.args, *after.kwonlyargs)}
    return old != new[: len(old)] or bool(lost) or _required(after) > _required(before)


def _required(parameters: ast.arguments) -> int:
    positional = len(parameters.posonlyargs) + len(parameters.args) - len(parameters.defaults)
    return positional + parameters.kw_defaults.count(None)
