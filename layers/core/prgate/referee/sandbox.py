"""`python -m prgate.referee.sandbox FOLDER` builds a sandbox that can be used from a read-only place."""

import argparse
import sys
from pathlib import Path

from prgate.domain.errors import RefereeError
from prgate.referee.javascript.sandbox import build as javascript
from prgate.referee.runtimes.build import prepare
from prgate.referee.runtimes.build_cache import BuildCache

parser = argparse.ArgumentParser(description="Build the WebAssembly sandbox, to ship it ready for use.")
parser.add_argument("folder", type=Path)
try:
    cache = BuildCache(parser.parse_args().folder, lambda step: print(step, file=sys.stderr))
    prepare(cache)
    try:
        javascript.prepare(cache)
    except javascript.NoRegistryError as error:
        print(f"Built for Python only. {error}", file=sys.stderr)
except RefereeError as error:
    sys.exit(str(error))
