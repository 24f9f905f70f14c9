"""One Chromium for all the tests, and `prgate ui` running in this process."""

import queue
import shutil
import threading
from contextlib import suppress

import pytest

# Chromium would otherwise call its maker's hosts.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120  # seconds; only a test that fails waits this long


@pytest.fixture(scope="session")
def browser_context():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE * 1000)
        yield context


@pytest.fixture
def tab(browser_context):
    """A new tab. The test fails if a script in it throws, or if it asks anything of another machine."""
    page, errors, asked = browser_context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert [url for url in asked if not url.startswith(("http://127.0.0.1:", "file:"))] == []


@pytest.fixture
def serve(repo, model, monkeypatch):
    """Starts `prgate ui` on `repo` with these arguments, and returns its server."""
    from prgate.cli import main, ui

    started, running = queue.Queue(), []

    class Server(ui.Server):
        def serve_forever(self):
            started.put(self)
            super().serve_forever(0.01)

    def command(args):
        with suppress(SystemExit):
            main.main(["ui", str(repo.path), "--no-browser", *map(str, args)])
        started.put(None)

    def start(*args):
        thread = threading.Thread(target=command, args=(args,), daemon=True)
        thread.start()
        server = started.get(timeout=PATIENCE)
        assert server, "prgate ui did not start"

        def stop():
            running.remove(server)
            server.shutdown()
            thread.join()
            started.get()

        server.stop = stop
        running.append(server)
        return server

    monkeypatch.setattr(ui, "Server", Server)
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    yield start
    for server in running[:]:
        server.stop()


@pytest.fixture
def release(model):
    """Holds the model's answers back until this event is set."""
    event = threading.Event()
    model.answers["breaks"] = lambda _: event.wait(PATIENCE) * 0.02
    yield event
    event.set()
