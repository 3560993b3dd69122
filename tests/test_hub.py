"""The hub is played by a server on loopback."""

import errno
import os
import random
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
from huggingface_hub import constants
from mock_hub import pointing_at, running, serving

from course_lib import hub, hub_network

NAME = "someone/model"
NOISE = random.Random(0).randbytes(1000)
FILES = {"config.json": b"{}", "noise": NOISE, "empty": b""}
both_ways = pytest.mark.parametrize(
    "get", [hub.fetch, lambda *file: hub.read_start(*file, 8)], ids=["fetch", "read_start"]
)


@pytest.fixture
def mock(tmp_path):
    with serving({NAME: dict(FILES)}, tmp_path / "cache") as mock:
        yield mock


@pytest.fixture
def held():
    """A port that is ours, and refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def address_of(held):
    return f"127.0.0.1:{held.getsockname()[1]}"


def refusal(get, name=NAME, kind=hub.HubError):
    with pytest.raises(kind) as error:
        get(name, "config.json")
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_file_fetched_once_is_there_offline(mock, monkeypatch):
    path = hub.fetch(NAME, "config.json")
    assert path.read_text() == "{}" and hub.fetch_optional(NAME, "absent") is None
    with monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert hub.fetch(NAME, "config.json") == path and hub.fetch_optional(NAME, "absent") is None
        assert "course download" in hub.why_unavailable()


@both_ways
@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (403, "GatedRepo", "is gated"),
        (404, "RepoNotFound", "spelling"),
        (404, "EntryNotFound", "no config"),
        (403, "Other", "403"),
        (401, "Other", "HF_TOKEN"),
    ],
)
def test_each_refusal_names_its_cause(mock, get, status, code, message):
    mock.refusals[NAME] = status, {"X-Error-Code": code}
    assert message in refusal(get)


@both_ways
@pytest.mark.parametrize("status", [429, 500, 502, 503, 504])
def test_a_busy_hub_is_asked_once_and_the_advice_is_to_try_later(mock, get, status):
    mock.refusals[NAME] = status, {"Retry-After": 240}
    assert f"(HTTP {status}); try later, in 240 s" in refusal(get)
    assert [request.path for request in mock.requests] == ["/", f"/{NAME}/resolve/main/config.json"]
    mock.refusals.clear()
    assert get(NAME, "config.json")


def test_only_a_missing_file_is_optional(mock):
    assert hub.fetch_optional(NAME, "absent") is None
    mock.refusals[NAME] = 503, {}
    assert "try later" in refusal(hub.fetch_optional) and "try later" in refusal(hub.find)


@pytest.mark.parametrize("timeout", [10, 1_500_000_000], ids=["default", "no limit"])
@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_dead_network_is_given_up_on(held, tmp_path, monkeypatch, listening, timeout):
    if listening:
        held.listen()
    with pointing_at(f"http://{address_of(held)}", tmp_path), monkeypatch.context() as patch:
        patch.setattr(hub, "PATIENCE_SECONDS", 0.1)
        patch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", timeout)
        said = refusal(hub.fetch, kind=hub.OfflineError)
    assert "cannot be reached" in said and ("HF_HUB_ETAG_TIMEOUT" in said) == listening


def test_a_slow_hub_is_waited_for_as_long_as_the_user_says(mock, monkeypatch):
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", 0.01)
    mock.before_answering = lambda request: threading.Event().wait(0.1)
    assert constants.HF_HUB_ETAG_TIMEOUT == 300
    assert hub.fetch(NAME, "noise").read_bytes() == NOISE


def test_a_failure_is_kept_for_as_long_as_it_took(mock, monkeypatch):
    now, probes = [0.0], []

    def probe(*_):
        now[0] += 10
        probes.append(now[0])
        return "; no network" if len(probes) == 1 else None

    monkeypatch.setattr(hub_network, "_probe", probe)
    monkeypatch.setattr(hub_network, "monotonic", lambda: now[0])
    assert [hub.find(NAME, file) for file in FILES] == [None] * 3 and len(probes) == 1
    now[0] += 10
    assert all(hub.find(NAME, file) for file in FILES) and len(probes) == 2


@both_ways
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ALL_PROXY", "socks5://{}"),
        ("all_proxy", "socks5h://student001:secret@{}"),
        ("ALL_PROXY", "socks4://{}"),
        ("HTTPS_PROXY", "ftp://student001:secret@{}"),
        ("HTTP_PROXY", "http://{}x"),
        ("http_proxy", "http://student001:secret@{}"),
    ],
)
def test_a_bad_proxy_is_named_without_its_password(mock, held, monkeypatch, get, variable, value):
    monkeypatch.setenv(variable, value.format(address_of(held)))
    said = refusal(get, kind=hub.OfflineError)
    assert variable in said and "secret" not in said and not mock.requests


@pytest.mark.parametrize("content", [None, "no certificate"])
def test_certificates_that_cannot_be_read_are_named(held, tmp_path, monkeypatch, content):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with pointing_at(f"https://{address_of(held)}", tmp_path):
        assert "SSL_CERT_FILE" in refusal(hub.fetch)


def test_an_endpoint_that_is_no_address_is_named(held, tmp_path):
    with pointing_at(address_of(held), tmp_path):
        assert "HF_ENDPOINT" in refusal(hub.fetch)


def test_a_cache_that_cannot_be_written_is_named(mock, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    said = refusal(hub.fetch)
    assert f"cannot write to {tmp_path / 'cache'}" in said and "HF_HUB_CACHE" in said


@pytest.mark.parametrize(
    "error",
    [OSError(errno.ENOSPC, "full"), RuntimeError(f"IO Error: {os.strerror(errno.ENOSPC)}")],
)
def test_a_full_disk_is_named(mock, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    assert "is full; make room" in refusal(hub.fetch)


@pytest.mark.parametrize("source", ["range", "no range", "cache", "folder"])
def test_the_start_of_a_file_is_the_same_from_anywhere(mock, source):
    mock.honours_range = source != "no range"
    name = NAME
    if source in ("cache", "folder"):
        [folder] = {hub.fetch(NAME, file).parent for file in FILES}
        name = folder if source == "folder" else NAME
        mock.refusals[NAME] = 503, {}
    for file, content in FILES.items():
        for n in (0, 1, 2, 8, 999, 1000, 1001, 10**12):
            assert hub.read_start(name, file, n) == (content[:n], len(content))


def test_a_server_that_ignores_range_is_hung_up_on(mock):
    mock.repos[NAME]["large"], mock.honours_range = bytes(60_000_000), False
    assert hub.read_start(NAME, "large", 8) == (bytes(8), 60_000_000)
    assert mock.bytes_sent < 30_000_000  # The sockets' buffers take a few megabytes.


def test_many_threads_probe_once_and_ask_once_for_each_file(mock, tmp_path):
    shards = {f"shard{n}": NOISE[n:] for n in range(40)}
    mock.repos[NAME] = shards
    with ThreadPoolExecutor(8) as pool:
        starts = list(pool.map(lambda file: hub.read_start(NAME, file, 8), shards))
    assert starts == [(content[:8], len(content)) for content in shards.values()]
    assert len(mock.requests) == 41 and mock.bytes_sent == 40 * 8
    assert not (tmp_path / "cache").exists()


def test_the_token_goes_to_the_hub_and_not_to_where_it_redirects(mock, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    with running(mock.repos) as store, monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        mock.redirect_to = store.address
        assert hub.read_start(NAME, "noise", 8) == (NOISE[:8], 1000)
    assert mock.requests[-1].headers["authorization"] == "Bearer hf_example"
    assert "authorization" not in store.requests[0].headers and store.bytes_sent == 8


def test_a_token_pasted_with_curly_quotes_is_named_and_not_shown(mock, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "“hf_example”")
    with monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        said = refusal(hub.fetch)
    assert "HF_TOKEN" in said and "hf_example" not in said


def test_folders_and_paths_never_reach_the_hub(mock, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    assert hub.fetch(tmp_path, "config.json") == tmp_path / "config.json"
    with pytest.raises(hub.MissingFileError, match=r"has no vocab\.txt"):
        hub.fetch(tmp_path, "vocab.txt")
    with pytest.raises(hub.HubError, match="not a folder or a hub name"):
        hub.fetch(tmp_path / "absent", "config.json")
    assert not mock.requests


def test_importing_it_leaves_the_client_alone():
    script = "import sys, course_lib.hub; sys.exit('huggingface_hub' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
