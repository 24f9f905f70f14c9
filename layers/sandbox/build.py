"""Builds the sandboxes in a cache folder, and copies the parts that Lambda can use into the layer."""

import shutil
import sys
import sysconfig
from pathlib import Path

from prgate.referee.javascript.sandbox import build as javascript
from prgate.referee.runtimes.build import prepare
from prgate.referee.runtimes.build_cache import BuildCache

folder, layer = map(Path, sys.argv[1:])
cache = BuildCache(folder, print)
is_like_lambda = sysconfig.get_platform() == "linux-x86_64"
sandbox = prepare(cache)
parts = [sandbox.library.parent, sandbox.guest]
if is_like_lambda:
    parts.append(sandbox.compiled.parent)
else:
    print("This machine cannot compile the sandbox for Lambda, so the referee will at each cold start.")
try:
    engines = javascript.prepare(cache)
    parts += [engines.guest, engines.machine if is_like_lambda else javascript.portable_engines(cache)]
except javascript.NoRegistryError as error:
    print(f"The deployed referee will not run JavaScript or TypeScript. {error}")
for part in parts:
    shutil.copytree(part, layer / part.name)
