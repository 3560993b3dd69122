"""The requests behind ``hub``, and each way in which they fail, said in one line."""

import errno
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any

from course_lib.stopped_cells import explain_later_cells

TRUST_SECONDS = 60.0  # For this long after an answer, the hub is taken to be there.
LONGEST_PATIENCE = 3600  # A time-out beyond this means "none", for a mirror that fills slowly.
PROXIES = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")

_asking = threading.Lock()
# For each address of a hub: until when the last finding holds, and the obstacle, if any.
_findings: dict[str, tuple[float, str | None]] = {}


class HubError(ValueError):
    """A model's file could not be had."""

    def _render_traceback_(self) -> list[str]:
        """IPython calls this when the error ends a cell, and shows these lines."""
        explain_later_cells(sys.modules["IPython"].get_ipython(), self)
        return [f"{type(self).__name__}: {self}"]


class MissingFileError(HubError):
    """The model exists, but has no file of that name."""


class OfflineError(HubError):
    """The file is not in the cache, and the hub does not answer."""


def missing(name: str, filename: str) -> MissingFileError:
    return MissingFileError(f"the hub has no {filename} for {name}; check the model's name")


def require_hub(name: str, filename: str, patience: float) -> None:
    """Raise ``OfflineError`` unless the hub answers. Calls that come together ask only once."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise _offline(name, filename, "; connect, unset HF_HUB_OFFLINE and try again")
    with _asking:
        until, obstacle = _findings.get(constants.ENDPOINT, (0.0, None))
        if (start := monotonic()) >= until:
            obstacle = _probe(constants.ENDPOINT, patience)
            # A failure is kept for as long as it took: the next file does not wait again, and
            # someone who has since connected is not turned away.
            now = monotonic()
            until = now + (now - start if obstacle else TRUST_SECONDS)
            _findings[constants.ENDPOINT] = until, obstacle
    if obstacle:
        raise _offline(name, filename, obstacle)


def read_start(name: str, filename: str, n_bytes: int) -> tuple[bytes, int]:
    """The first bytes of a file on the hub, and its whole size."""
    start, size = _get_range(name, filename, n_bytes)
    return start, _size_from_metadata(name, filename) if size is None else size


def download(name: str, filename: str, again: bool = False) -> Path:
    """Put a file into the cache; ``again`` replaces the copy that is there."""
    from huggingface_hub import hf_hub_download

    # The client retries a busy hub for minutes, so one byte is asked for first. A missing file is
    # left to the client, which notes its absence in the cache.
    with suppress(MissingFileError):
        _get_range(name, filename, 1)
    with explained(name, filename):
        return Path(hf_hub_download(name, filename, force_download=again))


def _get_range(name: str, filename: str, n_bytes: int) -> tuple[bytes, int | None]:
    from huggingface_hub import constants, get_session, hf_hub_url, utils

    timeout = max(constants.HF_HUB_ETAG_TIMEOUT, constants.HF_HUB_DOWNLOAD_TIMEOUT)
    with explained(name, filename):
        url, headers = hf_hub_url(name, filename), utils.build_hf_headers()
        headers |= {"Range": f"bytes=0-{max(n_bytes, 1) - 1}", "Accept-Encoding": "identity"}
        with get_session().stream(
            "GET", url, headers=headers, timeout=timeout, follow_redirects=True
        ) as response:
            if response.status_code == 416:  # Only an empty file has no byte 0.
                return b"", 0
            utils.hf_raise_for_status(response)
            start = bytearray()
            for chunk in response.iter_bytes():
                start += chunk
                if len(start) > n_bytes:  # The server ignores Range, so hang up.
                    break
    header = "Content-Range" if response.status_code == 206 else "Content-Length"
    size = response.headers.get(header, "").rpartition("/")[2]
    if size.isdecimal():
        return bytes(start[:n_bytes]), int(size)
    return bytes(start[:n_bytes]), len(start) if len(start) < n_bytes else None


def _size_from_metadata(name: str, filename: str) -> int:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with explained(name, filename):
        size = get_hf_file_metadata(hf_hub_url(name, filename)).size
    if size is None:
        raise HubError(
            f"the hub does not say how large {filename} of {name} is; download the model, and "
            "give its folder"
        )
    return size


def _probe(endpoint: str, patience: float) -> str | None:
    """What keeps the hub out of reach. Left to itself, its client retries for minutes."""
    from huggingface_hub import constants, get_session

    connect, answer = patience, 2 * patience
    chosen = constants.HF_HUB_ETAG_TIMEOUT
    if chosen != constants.DEFAULT_ETAG_TIMEOUT and 0 < chosen <= LONGEST_PATIENCE:
        connect = answer = chosen
    try:
        session = get_session()
    except Exception as error:  # The client reads the proxies and the certificates as it starts.
        return _bad_setting(error)
    outcome: list[str | None] = []

    def ask() -> None:
        try:
            session.head(endpoint, timeout=(connect, answer, answer, answer))
            outcome.append(None)
        except Exception as error:
            outcome.append(_obstacle(error))

    # In a thread, because no time-out of the client covers a name look-up that hangs.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(answer)
    return outcome[0] if outcome else _obstacle(TimeoutError())


def _set_among(names: tuple[str, ...]) -> str:
    """Names only: a proxy's address may hold a password."""
    return " and ".join(key for key, value in os.environ.items() if value and key.upper() in names)


def _bad_setting(error: Exception) -> str:
    proxies = _set_among(PROXIES) or "the system's proxy setting"
    if isinstance(error, ImportError):
        return (
            f", because the SOCKS proxy in {proxies} needs one more package; run "
            "`pip install socksio`, or do without the proxy"
        )
    if isinstance(error, OSError):
        names = _set_among(CERTIFICATES) or "the system's store"
        return f", because the certificates in {names} cannot be read; mend or unset that"
    names = _set_among((*PROXIES, "NO_PROXY")) or proxies
    return (
        f", because an address in {names} is not usable; write a proxy as http://host:port, "
        "or unset it"
    )


def _obstacle(error: BaseException) -> str:
    """The end of the sentence "the hub cannot be reached", for a request that had no answer."""
    # By name, because the client's HTTP library is not the same in all its versions.
    kinds = " ".join(type(cause).__name__ for cause in _causes(error))
    if re.search("UnsupportedProtocol|InvalidURL", kinds):
        return ", because HF_ENDPOINT is not an address such as https://host; mend or unset it"
    if "CertVerification" in kinds or "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            ", because its certificate is not trusted; check this computer's date, or set "
            "SSL_CERT_FILE to your network's certificates"
        )
    advice = "connect and try again"
    if "Timeout" in kinds:
        advice += (
            ", on a slow line with HF_HUB_ETAG_TIMEOUT=60 and HF_HUB_DOWNLOAD_TIMEOUT=60 or more"
        )
    if proxies := _set_among(PROXIES):
        return f"; check the proxy in {proxies}, {advice}"
    return f"; {advice}"


def _offline(name: str, filename: str, obstacle: str) -> OfflineError:
    return OfflineError(
        f"{filename} of {name} is not in the cache and the hub cannot be reached{obstacle}; or "
        "give a folder that holds it (`course download` fetches the lessons' files)"
    )


def _causes(error: BaseException | None) -> list[BaseException]:
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    return causes


@contextmanager
def explained(name: str, filename: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client passes on its HTTP library's errors as they are.
        raise _explain(error, name, filename) from error


def _explain(error: Exception, name: str, filename: str) -> HubError:
    from huggingface_hub import constants, errors

    causes = _causes(error)
    if isinstance(error, errors.GatedRepoError):
        return HubError(f"{name} is gated; accept its terms on the hub and run `hf auth login`")
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return HubError(
            f"{name} is not a folder here or a public model on the hub; check the spelling"
        )
    failed = f"could not download {filename} of {name}"
    for cause in causes:
        if (response := getattr(cause, "response", None)) is not None:
            status = response.status_code
            return missing(name, filename) if status == 404 else _refusal(failed, response)
    if any(kind.__name__ == "TransportError" for each in causes for kind in type(each).__mro__):
        _findings.pop(constants.ENDPOINT, None)
        return _offline(name, filename, _obstacle(error))
    if isinstance(error, errors.LocalEntryNotFoundError):  # An answer, without the hub's headers.
        return _offline(
            name, filename, ", because something else answers for it; sign in to the network"
        )
    if isinstance(error, UnicodeEncodeError):  # The token is the one header that users write.
        return HubError(f"{failed}: the token is not ASCII; mend HF_TOKEN or run `hf auth login`")
    cache, said = constants.HF_HUB_CACHE, " ".join(str(error).split())
    code = getattr(error, "errno", None)
    # The client's faster downloader is not Python, and gives only the system's words.
    if code in (errno.ENOSPC, errno.EDQUOT) or os.strerror(errno.ENOSPC) in said:
        return HubError(
            f"{failed}: the disk that holds {cache} is full; make room, or set HF_HUB_CACHE to a "
            "folder on another disk"
        )
    if isinstance(error, OSError) and code:
        return HubError(
            f"{failed}: cannot write to {error.filename or cache} ({error.strerror}); mend that, "
            "or set HF_HUB_CACHE to a folder that you can write to"
        )
    return HubError(f"{failed} ({type(error).__name__}: {said:.200}); try again")


def _refusal(failed: str, response: Any) -> HubError:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        state = "limiting your requests" if status == 429 else "busy or down"
        seconds = response.headers.get("Retry-After", "")
        when = f", in {seconds} s" if seconds.isdecimal() else ""
        return HubError(f"{failed}: the hub is {state} (HTTP {status}); try later{when}")
    if status == 401:
        advice = "the hub wants a valid token, so mend HF_TOKEN or run `hf auth login`"
    elif status == 407:
        advice = "the proxy wants a name and password, as in http://name:password@host:port"
    else:
        advice = "check the name, and that the model is not private or gated"
    return HubError(f"{failed} (HTTP {status}); {advice}")
