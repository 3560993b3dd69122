"""The hub, played by a server on loopback.

with serving({"someone/model": folder_or_dict_of_bytes}, tmp_path / "cache") as mock:
    hub.fetch("someone/model", "config.json")
    subprocess.run([...], env=mock.environment)
"""

import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import close_session, constants

from course_lib import hub_network

COMMIT = "a" * 40
CHUNK = 1 << 16


class Request(NamedTuple):
    method: str
    path: str
    headers: dict  # With names in lower case.


class MockHub(ThreadingHTTPServer):
    """``repos`` maps each name to a folder, or to a dict from file names to bytes.

    It may also be a folder that holds ``owner/model`` folders.
    """

    request_queue_size = 64

    def __init__(self, repos):
        super().__init__(("127.0.0.1", 0), Handler)
        if not isinstance(repos, dict):
            repos = {f"{each.parent.name}/{each.name}": each for each in Path(repos).glob("*/*")}
        self.repos = repos
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.environment = {}  # For a process that should use this hub and its cache.
        self.requests = []
        self.bytes_sent = 0  # Of bodies.
        self.counting = threading.Lock()
        self.honours_range = True
        self.redirect_to = None  # The address of another hub, which plays the file store.
        self.refusals = {}  # From a model's or a file's name to a status and its headers.
        self.before_answering = lambda request: None

    def files(self, name):
        repo = self.repos[name]
        if isinstance(repo, dict):
            return repo
        paths = [path for path in Path(repo).rglob("*") if path.is_file()]
        return {path.relative_to(repo).as_posix(): path for path in paths}

    def content(self, name, filename):
        file = self.files(name)[filename]
        return file if isinstance(file, bytes) else file.read_bytes()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, path = self.server, unquote(urlsplit(self.path).path)
        headers = {key.lower(): value for key, value in self.headers.items()}
        mock.requests.append(request := Request(self.command, path, headers))
        mock.before_answering(request)
        if found := re.fullmatch("/(.+)/resolve/[^/]+/(.+)", path):
            self.send_file(*found.groups())
        elif found := re.fullmatch("/api/models/(.+)/(revision|tree)/[^/]+", path):
            self.send_listing(*found.groups())
        else:
            self.answer(200 if path == "/" else 404)

    do_HEAD = do_GET

    def send_file(self, name, filename):
        mock = self.server
        if refusal := mock.refusals.get(name) or mock.refusals.get(filename):
            return self.answer(*refusal)
        if name not in mock.repos:
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if filename not in mock.files(name):
            return self.answer(404, {"X-Error-Code": "EntryNotFound"})
        content = mock.content(name, filename)
        etag = f'"{hashlib.sha1(content).hexdigest()}"'
        if mock.redirect_to:
            linked = {"X-Linked-Etag": etag, "X-Linked-Size": len(content)}
            return self.answer(302, linked | {"Location": mock.redirect_to + self.path})
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not wanted or not mock.honours_range:
            return self.answer(200, {"ETag": etag}, content)
        first = int(wanted[1])
        if not (part := content[first : int(wanted[2] or len(content)) + 1]):
            return self.answer(416, {"Content-Range": f"bytes */{len(content)}"})
        extent = f"bytes {first}-{first + len(part) - 1}/{len(content)}"
        return self.answer(206, {"ETag": etag, "Content-Range": extent}, part)

    def send_listing(self, name, kind):
        """What `hf download` asks for before it fetches a whole model."""
        mock = self.server
        sizes = {file: len(mock.content(name, file)) for file in mock.files(name)}
        listing = {
            "revision": {"id": name, "sha": COMMIT, "siblings": [{"rfilename": f} for f in sizes]},
            "tree": [{"type": "file", "path": f, "size": sizes[f], "oid": COMMIT} for f in sizes],
        }
        self.answer(200, {}, json.dumps(listing[kind]).encode())

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        usual = {"X-Repo-Commit": COMMIT, "Content-Length": len(body)}
        for key, value in (usual | dict(headers)).items():
            self.send_header(key, str(value))
        with suppress(ConnectionError):  # A client may hang up once it has enough.
            self.end_headers()
            for at in range(0, len(body) if self.command == "GET" else 0, CHUNK):
                with self.server.counting:
                    self.server.bytes_sent += min(CHUNK, len(body) - at)
                self.wfile.write(body[at : at + CHUNK])

    def log_message(self, *args):
        pass


@contextmanager
def running(repos):
    """A hub that nothing points at yet."""
    with MockHub(repos) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()


@contextmanager
def pointing_at(address, cache):
    """Send this process's requests to ``address``. Yield an environment that does the same."""
    settings = {
        "HF_HUB_CACHE": str(cache),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_ETAG_TIMEOUT": 300,  # It will answer, however long a busy machine makes it take.
        "HF_HUB_DOWNLOAD_TIMEOUT": 300,
    }
    with pytest.MonkeyPatch.context() as patch:
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        addresses = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        for key, value in (settings | addresses).items():
            patch.setattr(constants, key, value)
        for key in [key for key in os.environ if key.upper().endswith("_PROXY")]:
            patch.delenv(key)
        patch.setattr(hub_network, "_findings", {})
        close_session()  # The client reads the proxies once, as it starts.
        try:
            yield {
                **os.environ,
                **{key: str(value) for key, value in settings.items()},
                "HF_ENDPOINT": address,
                "HF_HOME": f"{cache}-home",
                "HF_HUB_DISABLE_UPDATE_CHECK": "1",
            }
        finally:
            close_session()


@contextmanager
def serving(repos, cache):
    """Run a hub, and point this process at it, with ``cache`` for its cache."""
    with running(repos) as mock, pointing_at(mock.address, cache) as mock.environment:
        yield mock
