"""Runs one of the referee's jobs in WebAssembly. This function holds no secret and no permission."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from prgate.aws.remote_referee import serve
from prgate.referee import WasmRunner

# The sandbox layer puts this folder beside its packages.
prebuilt = next(path for entry in sys.path if (path := Path(entry, "prgate_sandbox")).is_dir())
runner = WasmRunner(Path(tempfile.gettempdir(), "prgate"), prebuilt=prebuilt)


def handler(event: dict[str, Any], context: object) -> dict[str, str]:
    # Its layers hold no Powertools, and the log no source.
    print(json.dumps({"message": "job", "by_url": "url" in event}))
    return serve(event, runner)
