"""The component's entry point. It is imported once, while the component is built, and then frozen."""

import compileall
import importlib
import json
import os
import py_compile
import select
import shutil
import sys

import wit_world  # type: ignore[import-not-found]

# What is imported here is in every instance's memory from the start, at no cost.
PRELOADED = """
abc argparse array ast asyncio base64 bisect calendar collections.abc contextlib copy csv dataclasses datetime
decimal difflib doctest email.utils enum fractions functools gettext hashlib heapq importlib.metadata
importlib.resources inspect ipaddress itertools locale logging math numbers operator pathlib pickle platform
pprint queue random re statistics string struct tempfile textwrap threading typing unicodedata unittest.mock
urllib.parse uuid warnings weakref _ast_unparse _strptime encodings.ascii encodings.latin_1
"""
UNUSED = ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "pydoc_data", "__pycache__")


def export_standard_library() -> None:
    """`/python` exists during the build alone, so it is copied out beside this file, with bytecode."""
    target = os.path.dirname(__file__) + "/python"  # noqa: PTH120
    for folder, folders, names in os.walk("/python"):
        folders[:] = [name for name in folders if name not in UNUSED]
        copy = target + folder.removeprefix("/python")
        os.makedirs(copy, exist_ok=True)  # noqa: PTH103
        for name in names:
            if name.endswith(".py"):
                shutil.copyfile(f"{folder}/{name}", f"{copy}/{name}")
    compile_folder(target, "/python")


def compile_folder(folder: str, mounted_at: str) -> None:
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder, ddir=mounted_at, quiet=2, invalidation_mode=unchecked)


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    def run(self, request: str) -> str:
        if "prgate_guest" not in sys.modules:
            sys.path[:] = ["/python", "/guest"]
            sys.path_importer_cache.clear()
            os.environ.clear()
        message = json.loads(request)
        if message["step"] == "compile":
            compile_folder("/guest", "/guest")
            return "{}"
        return str(importlib.import_module("prgate_guest.steps").answer(message, wit_world.beat))


vars(select).pop("poll", None)  # `selectors` would probe it, which waits on a clock
export_standard_library()
for module in PRELOADED.split():
    importlib.import_module(module)
