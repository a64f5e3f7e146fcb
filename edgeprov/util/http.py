"""HTTP transfers, for downloads and for a shared cache. Every failure is an OSError."""

import contextlib
import email.utils
import os
import re
import time
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from netrc import NetrcParseError
from pathlib import Path
from typing import IO, TYPE_CHECKING

from edgeprov.util import retries
from edgeprov.util.errors import InputError
from edgeprov.util.retries import TemporaryError
from edgeprov.util.streams import copy_at_most, require_at_most

if TYPE_CHECKING:
    import httpx2

TIMEOUT_VARIABLE = "EDGEPROV_SOURCE_TIMEOUT"
_DEFAULT_TIMEOUT = "20"
_BROKEN_HANDSHAKE = re.compile("reset by peer|EOF")
_PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy")
_SOCKS5 = re.compile(r"^socks5?://", re.IGNORECASE)
"""Desktops write socks://. Only socks5h:// suits all of httpx, apt, git and uv."""


class ServerTimeoutError(TimeoutError):
    def __init__(self) -> None:
        super().__init__(
            f"The server gave no answer within {timeout_seconds()} seconds. "
            f"Set {TIMEOUT_VARIABLE} to wait longer."
        )


def timeout_seconds() -> int:
    """Return how long a server may stay silent."""
    text = os.environ.get(TIMEOUT_VARIABLE, "").strip() or _DEFAULT_TIMEOUT
    if not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise InputError(
            f"{TIMEOUT_VARIABLE}: {text!r} is not a whole number of seconds from 1 up."
        )
    return int(text)


def download(
    url: str,
    file: IO[bytes],
    *,
    limit: int,
    headers: Mapping[str, str] | None = None,
    use_netrc: bool = False,
) -> None:
    """Write a URL's content to a file, which may hold the start of it already.

    A broken transfer continues where it stopped. Status 404 is a FileNotFoundError.
    """

    def get_the_rest() -> None:
        start = file.tell()
        # Hashes are of the file as it is stored, so the server must not compress it.
        wanted = {"Accept-Encoding": "identity", **(headers or {})}
        if start:
            wanted["Range"] = f"bytes={start}-"
        try:
            with _client(use_netrc) as client, client.stream("GET", url, headers=wanted) as reply:
                if start and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    return  # The file has no more bytes.
                _require_success(reply)
                if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
                    file.seek(0)
                    file.truncate()
                if (length := reply.headers.get("Content-Length", "")).isdecimal():
                    require_at_most(limit, file.tell() + int(length))
                copy_at_most(limit, reply.iter_raw(), file)
        except ServerTimeoutError as error:
            if file.tell() == start:  # Another source may be quicker than a silent server.
                raise
            raise TemporaryError(str(error)) from error

    retries.call(get_the_rest, progress=file.tell)


def upload(url: str, content: IO[bytes], size: int) -> None:
    """Send a file with PUT, and with the login that ~/.netrc has for the server."""
    headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}

    def put() -> None:
        content.seek(0)
        with (
            _client(use_netrc=True) as client,
            client.stream(
                "PUT", url, headers=headers, content=content, follow_redirects=False
            ) as reply,
        ):
            _require_success(reply)

    retries.call(put)


@contextlib.contextmanager
def _client(use_netrc: bool) -> Iterator["httpx2.Client"]:
    """Give a client, and turn the errors of its requests into OSErrors."""
    import httpx2  # Imported late, because most runs download nothing.
    from socksio import SOCKSError

    # httpx reads the proxies there, together with no_proxy.
    os.environ.update(proxy_variables().items() - os.environ.items())
    try:
        auth = httpx2.NetRCAuth() if use_netrc and (Path.home() / ".netrc").exists() else None
        client = httpx2.Client(auth=auth, timeout=timeout_seconds(), follow_redirects=True)
    except NetrcParseError:  # This message, and the next, may quote a password.
        raise OSError("~/.netrc is malformed, or other users can read it.") from None
    except (ValueError, httpx2.InvalidURL):
        names = ", ".join([*proxy_variables(), "no_proxy"])
        raise OSError(
            f"One of these variables is not valid: {names}. "
            "Give a proxy as http://HOST:PORT or socks5://HOST:PORT."
        ) from None
    try:
        with client:
            yield client
    except httpx2.TimeoutException as error:
        raise ServerTimeoutError from error
    except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError) as error:
        raise TemporaryError(f"The connection broke: {error}") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError) as error:
        kind = TemporaryError if _BROKEN_HANDSHAKE.search(str(error)) else OSError
        names = ", ".join(proxy_variables())
        hint = f" (a proxy is set in {names})" if names else ""
        raise kind(f"The request failed: {error}{hint}") from error


def _require_success(reply: "httpx2.Response") -> None:
    if reply.is_success:
        return
    message = f"The server answered {reply.status_code} {reply.reason_phrase}."
    if reply.status_code in retries.TEMPORARY_STATUSES:
        raise TemporaryError(message, _seconds_until(reply.headers.get("Retry-After", "")))
    raise (FileNotFoundError if reply.status_code == HTTPStatus.NOT_FOUND else OSError)(message)


def _seconds_until(retry_after: str) -> float:
    """Read the header Retry-After, which holds a number of seconds or a date."""
    if re.fullmatch("[0-9]+", retry_after):
        return float(retry_after)
    try:
        return email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0


def proxy_variables() -> dict[str, str]:
    """Return the proxy variables that are set. Their values may hold a password."""
    return {
        name: _SOCKS5.sub("socks5h://", value)
        for name, value in os.environ.items()
        if name.lower() in _PROXY_NAMES and value
    }


def proxy_environment() -> dict[str, str]:
    """Return the environment for such a program. Its messages are in English, to be recognised."""
    found = proxy_variables()
    # apt reads neither all_proxy nor a name in capitals.
    for name in ("http_proxy", "https_proxy"):
        candidates = (name, name.upper(), "all_proxy", "ALL_PROXY")
        if value := next(filter(None, map(found.get, candidates)), None):
            found[name] = value
    if "NO_PROXY" in os.environ and "no_proxy" not in os.environ:
        found["no_proxy"] = os.environ["NO_PROXY"]
    return os.environ | found | {"LC_ALL": "C"}
