"""A Jupyter notebook's change as a diff of its cells, which a model can read in place of its JSON."""

import json
from collections.abc import Iterator
from zlib import crc32

from prgate.domain.change import Change
from prgate.domain.diff import diff_hunks
from prgate.facts.contents import read_contents
from prgate.facts.lockfiles.documents import Value, from_json
from prgate.languages import is_notebook
from prgate.masking import mask

OUTPUT = "# output, not shown:"


def summarise_notebooks(change: Change) -> dict[str, str]:
    """Masked diffs by path. A notebook that cannot be read or parsed is left out."""
    files = [f for f in change.files if f.hunks and all(map(is_notebook, f.names))]
    contents = read_contents(change, files)
    diffs = {}
    for file in files:
        try:
            before = _as_text(contents.before[file.old_path]) if file.before else b""
            after = _as_text(contents.after[file.path]) if file.after else b""
        except (KeyError, ValueError, RecursionError):
            continue
        lines = [line for hunk in diff_hunks(before, after) for line in ("...", *hunk.lines)]
        diffs[file.path] = "\n".join(lines[1:]) or "no cell's source changes"
    return diffs


def _as_text(text: str) -> bytes:
    """Everything but the cells' outputs, ids, counters and pasted pictures, and the state of widgets."""
    notebook = from_json(text)
    if notebook["worksheets"] or "cells" not in dict(notebook.items()):
        raise ValueError("not a notebook in format 4")
    lines = [
        *_fields(notebook.without("cells", "metadata")),
        *_fields(notebook["metadata"].without("widgets")),
    ]
    for cell in notebook["cells"].each():
        lines.append(f"# %% [{cell['cell_type'].text}]")
        lines += _fields(cell["metadata"].without("execution", "ExecuteTime"))
        lines += _fields(
            cell.without("cell_type", "metadata", "source", "outputs", "attachments", "id", "execution_count")
        )
        lines += "".join(part for _, part in cell["source"].leaves()).splitlines()
        lines += (f"# attachment: {json.dumps(name)}" for name, _ in cell["attachments"].items())
        for output in cell["outputs"].each():
            types = ", ".join(kind for kind, _ in output["data"].items()) or output["ename"].text
            # The checksum makes a changed output show in the diff.
            checksum = crc32(repr(list(output.without("execution_count").leaves())).encode())
            lines.append(f"{OUTPUT} {json.dumps(types or output['output_type'].text)} {checksum:08x}")
    return mask("\n".join([*lines, ""])).encode()


def _fields(table: Value) -> Iterator[str]:
    return (f"# {'.'.join(key[:100] for key in keys)}: {json.dumps(value)}" for keys, value in table.leaves())
