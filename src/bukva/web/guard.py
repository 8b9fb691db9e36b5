"""Who may talk to the server, and how much they may send. Every request passes through here first."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass

from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from bukva.errors import UsageError
from bukva.messages import Message
from bukva.web.language import HEADER, language
from bukva.web.markup import markup
from bukva.web.refusals import refusal

MAX_UPLOAD_BYTES = 100 * 2**20  # about 200 pages scanned in colour
MAX_SCAN_BYTES = 2**31  # of a file added to a project, which goes straight to disk: some 4,000 such pages
MAX_JSON_BYTES = 16 * 2**20  # the largest template, twice
MIN_TOKEN = 16  # characters; nothing slows a guesser down, so the token must be long
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),  # no form is left in the browser's cache
]


@dataclass(frozen=True)
class Access:
    """The address that the server listens on, and the token that it asks for."""

    host: str = "127.0.0.1"
    token: str | None = None

    def __post_init__(self) -> None:
        if self.token is None and not _is_loopback(self.host):
            raise UsageError(Message("web.needs_token", host=self.host))
        if self.token is not None and not re.fullmatch(rf"[A-Za-z0-9._~-]{{{MIN_TOKEN},}}", self.token):
            raise UsageError(Message("web.weak_token", least=MIN_TOKEN))

    def is_own(self, host_header: str) -> bool:
        """Whether a request names this server. Another site can point its own name at our address."""
        parts = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::[0-9]+)?", host_header.lower())
        if not parts:
            return False
        name = parts[1] or parts[2]
        if _is_loopback(self.host):
            return _is_loopback(name)
        return _address(name) is not None or name in (
            "localhost",
            self.host.lower(),
            socket.gethostname().lower(),
        )

    def is_token(self, offered: str) -> bool:
        return self.token is not None and secrets.compare_digest(offered.encode(), self.token.encode())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"


class Guard:
    """Refuses strangers and oversized bodies, and adds the protective headers to every answer."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        received, limit = 0, _limit(request)
        language.set("ru" if request.headers.get(HEADER) == "ru" else "en")

        async def receive_within_limit() -> Event:  # a chunked body states no length
            nonlocal received
            event = await receive()
            received += len(event.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return event

        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                event["headers"] = [*event["headers"], *_HEADERS]
            await send(event)

        answer = (
            self._refuse_stranger(request)
            or self._ask_token(request)
            or _refuse_size(request, limit)
            or self.app
        )
        await answer(scope, receive_within_limit, send_with_headers)

    def _refuse_stranger(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self.access.is_own(host):
            return refusal(403, Message("web.other_host"))
        # A picture or a link on another site sends no Origin. Only a link to the page itself is welcome.
        is_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if elsewhere or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, Message("web.other_origin"))
        return None

    def _ask_token(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if self.access.token is None or path.startswith("/static/"):
            return None
        cookie = f"bukva-{request.scope['server'][1]}"  # a browser shares cookies between ports
        if path == "/" and self.access.is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self.access.token, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").rpartition(" ")[2]
        if self.access.is_token(bearer) or self.access.is_token(request.cookies.get(cookie, "")):
            return None
        challenge = {"www-authenticate": "Bearer"}
        if path == "/":
            return HTMLResponse(markup("locked.html"), 401, challenge)
        return refusal(401, Message("web.wrong_token"), challenge)


def _limit(request: Request) -> int:
    """The most bytes that the request's body may have."""
    if request.method == "PUT" and re.fullmatch("/api(/projects/[^/]+)?/scans", request.scope["path"]):
        return MAX_SCAN_BYTES
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/")
    return MAX_UPLOAD_BYTES if is_form else MAX_JSON_BYTES


def _refuse_size(request: Request, limit: int) -> Response | None:
    return refusal(413, _too_large(limit)) if int(request.headers.get("content-length", 0)) > limit else None


def _too_large(limit: int) -> str:
    return Message("web.too_large", limit=limit >> 20)
