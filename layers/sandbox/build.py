"""Builds the sandbox in a cache folder, and copies the parts that Lambda can use into the layer."""

import shutil
import sys
import sysconfig
from pathlib import Path

from prgate.referee.runtimes.build import prepare
from prgate.referee.runtimes.build_cache import BuildCache

cache, layer = map(Path, sys.argv[1:])
sandbox = prepare(BuildCache(cache, print))
parts = [sandbox.library.parent, sandbox.guest]
if sysconfig.get_platform() == "linux-x86_64":
    parts.append(sandbox.compiled.parent)
else:
    print("This machine cannot compile the sandbox for Lambda, so the referee will at each cold start.")
for part in parts:
    shutil.copytree(part, layer / part.name)
