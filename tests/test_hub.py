"""The hub is played by a server on loopback."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from course_lib import hub

REFUSALS = {
    "gated": (403, "GatedRepo"),
    "absent": (404, "RepoNotFound"),
    "bare": (404, "EntryNotFound"),
    "forbidden": (403, "Other"),
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status, code = REFUSALS.get([*self.path.split("/"), ""][2], (200, None))
        self.send_response(status)
        if code:
            self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"1234"')
        self.send_header("Content-Length", "2")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *args):
        pass


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    def point(port):
        endpoint = f"http://127.0.0.1:{port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    return point


@pytest.fixture
def server(point_at, monkeypatch):
    # It will answer, however long a busy machine makes it take.
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", 300)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 300)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 300)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(server.server_port)
        yield server
        server.shutdown()


def test_a_file_fetched_once_is_there_offline(server, monkeypatch):
    path = hub.fetch("someone/model", "config.json")
    assert path.read_text() == "{}"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert hub.fetch("someone/model", "config.json") == path
    assert "course download" in hub.why_unavailable()


@pytest.mark.parametrize(
    ("name", "message"),
    [("gated", "is gated"), ("absent", "spelling"), ("bare", "no config"), ("forbidden", "403")],
)
def test_each_refusal_names_its_cause(server, name, message):
    with pytest.raises(hub.HubError, match=message):
        hub.fetch(f"someone/{name}", "config.json")


def test_only_a_missing_file_is_optional(server):
    assert hub.fetch_optional("someone/bare", "config.json") is None
    with pytest.raises(hub.HubError):
        hub.fetch_optional("someone/gated", "config.json")


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_dead_network_is_given_up_on(point_at, monkeypatch, listening):
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        point_at(dead.getsockname()[1])
        with pytest.raises(hub.OfflineError, match="cannot be reached"):
            hub.fetch("someone/model", "config.json")


def test_folders_and_paths_never_reach_the_hub(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    assert hub.fetch(tmp_path, "config.json") == tmp_path / "config.json"
    with pytest.raises(hub.MissingFileError, match=r"has no vocab\.txt"):
        hub.fetch(tmp_path, "vocab.txt")
    with pytest.raises(hub.HubError, match="not a folder or a hub name"):
        hub.fetch(tmp_path / "absent", "config.json")
