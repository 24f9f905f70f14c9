"""The child process of `--native`: the guest in the user's own interpreter. This is no sandbox."""

import contextlib
import importlib
import importlib.util
import os
import resource
import sys
from pathlib import Path
from typing import Any

from prgate.referee.runtimes.child_loop import Watchdog, serve

MEMORY = 2 << 30
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
CHANGES_FILES = {
    *("os.chmod", "os.chown", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"),
    *("os.truncate", "os.utime", "shutil.rmtree", "shutil.move", "sqlite3.connect"),
}
REACHES_OUT = {
    *("os.exec", "os.fork", "os.kill", "os.killpg", "os.posix_spawn", "os.system", "subprocess.Popen"),
    *("socket.bind", "socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"),
}


def prevent_accidents(workspace: str) -> None:
    """Blocks writes and connections that random arguments could cause. Hostile code can get past this."""

    def outside(path: object) -> bool:
        if not isinstance(path, str | bytes | os.PathLike) or path == os.devnull:
            return False
        return not (os.path.realpath(os.fsdecode(path)) + os.sep).startswith(workspace + os.sep)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        writes = event in CHANGES_FILES or (event == "open" and arguments[2] & WRITING)
        paths = arguments[:1] if event == "open" else arguments[:2]
        if event in REACHES_OUT or (writes and any(map(outside, paths))):
            raise PermissionError(f"the referee does not allow {event}")

    sys.addaudithook(audit)


def main(settings: dict[str, str]) -> None:
    # The guest gets another name and prgate is unloaded, so that prgate can judge a change to itself.
    folder = Path(__file__).parents[1] / "python" / "guest"
    spec = importlib.util.spec_from_file_location("prgate_guest", folder / "__init__.py")
    assert spec
    sys.modules["prgate_guest"] = importlib.util.module_from_spec(spec)
    assert spec.loader
    spec.loader.exec_module(sys.modules["prgate_guest"])
    steps = importlib.import_module("prgate_guest.steps")
    for name in [name for name in sys.modules if name.partition(".")[0] == "prgate"]:
        del sys.modules[name]
    sys.dont_write_bytecode = True
    with contextlib.suppress(ValueError, OSError):  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    watchdog = Watchdog(settings["journal"])
    prevent_accidents(str(Path(settings["journal"]).resolve().parent))
    serve(watchdog, lambda request: steps.answer(request, watchdog.beat))
