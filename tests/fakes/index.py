"""A package index on loopback, which pip is pointed at."""

import io
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class FakeIndex(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.status = 200

    def publish(self, name, version="1.0", files=None, requires=(), tag="py3-none-any", python=""):
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"]
        metadata += [f"Requires-Dist: {line}\n" for line in requires]
        metadata += [f"Requires-Python: {python}\n"] if python else []
        contents = {
            **(files or {f"{name.replace('-', '_')}.py": f"VERSION = {version!r}\n"}),
            f"{stem}.dist-info/METADATA": "".join(metadata),
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        }
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, text in contents.items():
                archive.writestr(path, text)
        self.files[f"{stem}-{tag}.whl"] = data.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server
        index.requests.append(self.path)
        name = self.path.strip("/").rpartition("/")[2]
        if self.path.startswith("/simple/"):
            files = [file for file in index.files if file.startswith(name.replace("-", "_") + "-")]
            kind, body = "text/html", "".join(f'<a href="/{file}">{file}</a>' for file in files).encode()
        else:
            kind, body = "application/octet-stream", index.files.get(name, b"")
        self.send_response(index.status if body else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def index(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")):
            monkeypatch.delenv(name)
    with FakeIndex() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()
