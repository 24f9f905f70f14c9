"""GitHub's manifest flow: a page on loopback posts the manifest, and GitHub sends the browser back."""

import hmac
import json
import queue
import secrets
import threading
from collections.abc import Callable
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from prgate.domain.errors import InputError
from prgate.github import GitHub, manifest
from prgate.github.manifest import NewApp

WAIT_SECONDS = 3600  # as long as GitHub allows for the whole flow

_FORM = """<!doctype html>
<meta charset="utf-8">
<title>Create the prgate App</title>
<form method="post" action="{action}">
<input type="hidden" name="manifest" value="{manifest}">
<button>Continue to GitHub</button>
</form>
<script>document.forms[0].submit()</script>
"""


def create_app(
    github: GitHub,
    name: str,
    webhook_url: str,
    *,
    organization: str | None,
    port: int,
    show: Callable[[str], None],
    keep: Callable[[NewApp], None],
) -> NewApp:
    """`show` gets the address to open. `keep` stores the keys, before the browser goes on to install."""
    state = secrets.token_urlsafe(24)
    outcome: queue.SimpleQueue[NewApp | Exception] = queue.SimpleQueue()

    class Flow(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            query = {key: values[0] for key, values in parse_qs(url.query).items()}
            # Only the terminal and GitHub know the state, so no other page can hand us an App of its own.
            if not hmac.compare_digest(query.get("state", "").encode(), state.encode()):
                self.send_error(403, "Open the address that prgate setup printed")
            elif url.path == "/created" and "code" in query:
                self.finish_flow(query["code"])
            else:
                self.send_form()

        def send_form(self) -> None:
            wanted = manifest.manifest(name, webhook_url, f"{here}/created")
            action = manifest.form_url(github.api_url, state, organization)
            page = _FORM.format(action=escape(action), manifest=escape(json.dumps(wanted)))
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(page.encode())

        def finish_flow(self, code: str) -> None:
            try:
                app = manifest.convert(github, code)
                keep(app)
            except Exception as error:
                try:
                    self.send_error(502, "The App's keys were not stored: see the terminal")
                finally:
                    outcome.put(error)
                return
            try:
                self.send_response(302)
                self.send_header("Location", manifest.install_url(app.html_url))
                self.end_headers()
            finally:
                outcome.put(app)

        def log_message(self, format: str, *args: object) -> None:
            """The request line holds the code, which is as good as the App's keys."""

    with ThreadingHTTPServer(("127.0.0.1", port), Flow) as server:
        here = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            show(f"{here}/?state={state}")
            result = outcome.get(timeout=WAIT_SECONDS)
        except queue.Empty:
            raise InputError("no App was created within an hour: run `prgate setup` again") from None
        finally:
            server.shutdown()
    if isinstance(result, Exception):
        raise result
    return result
