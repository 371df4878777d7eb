"""Who may talk to the viewer, and what its page may do. Any website and any local user can reach a loopback port."""

import secrets
import time
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
ASSETS = "/static/"
# Long enough for a browser's first start.
_TICKET_S = 120

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser itself refuses `innerHTML` and its kin.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # A browser would otherwise look up the host of each link in a conversation.
    "X-DNS-Prefetch-Control": "off",
}


def refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


@dataclass
class Guard:
    """Checks Host, Origin and the token, and puts the policy on every response."""

    app: ASGIApp
    port: int
    token: str
    _ticket: str = ""
    _ticket_ends: float = 0

    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    def address_for_once(self) -> str:
        """Return an address that leads to the real one a single time, and so may stand on a command line.

        A private file that redirects would do too, but confined browsers and those outside WSL cannot read it.
        """
        self._ticket, self._ticket_ends = secrets.token_urlsafe(24), time.monotonic() + _TICKET_S
        return f"http://{LOOPBACK}:{self.port}/?ticket={self._ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request, respond = HTTPConnection(scope), self.app
        has_ticket = self._has_ticket(request)
        if objection := self._objection(request, has_ticket=has_ticket):
            is_person = "text/html" in request.headers.get("accept", "")
            respond = PlainTextResponse(f"th-memory: {objection}.", 403) if is_person else refusal(403, objection)
        elif has_ticket:
            self._ticket_ends = 0
            respond = RedirectResponse(f"/?token={self.token}", 303)
        await respond(scope, receive, send_with_policy)

    def _objection(self, request: HTTPConnection, *, has_ticket: bool) -> str | None:
        host = request.headers.get("host", "")
        # A forwarded port may have any number. It is the name that gives a rebinding site away.
        if host.partition(":")[0] not in (LOOPBACK, "localhost"):
            return "wrong host; open the address that th-memory ui printed"
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "only the viewer's own page may call it"
        # The assets hold no data, and a module's imports could not carry the token.
        if request.scope["path"].startswith(ASSETS) or has_ticket:
            return None
        if "ticket" in request.query_params:
            return "this address works only once and briefly; open the one that th-memory ui printed"
        # Not a cookie, which browsers would also send to every other port of this host.
        offered = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(offered.encode(), self.token.encode()):
            return "missing or outdated token; each run of th-memory ui prints a new address, so open the whole of that"
        return None

    def _has_ticket(self, request: HTTPConnection) -> bool:
        is_open = time.monotonic() < self._ticket_ends and request.scope["path"] == "/"
        return is_open and secrets.compare_digest(
            request.query_params.get("ticket", "").encode(), self._ticket.encode()
        )
