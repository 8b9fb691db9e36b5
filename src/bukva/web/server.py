"""Opens the model, the batch and the socket, and serves until interrupted."""

import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

import numpy as np
import uvicorn

from bukva.api.projects import Workspace
from bukva.api.reading import read
from bukva.errors import UsageError
from bukva.forms.batch import Batch
from bukva.messages import Message
from bukva.web.app import create_app
from bukva.web.background import Readings
from bukva.web.guard import Access
from bukva.web.recipes import SERVED, Recipes


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first, so that Ctrl+C does not wait for the rest of a long document."""
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)


def run(
    access: Access,
    ports: list[int],
    model: str | None,
    batch: str | None,
    workspace: str | None,
    on_ready: Callable[[str], None],
) -> None:
    """Serve on the first free one of `ports`, and give `on_ready` the page's address once it takes connections."""
    recipes, host = Recipes(model), access.host
    with ExitStack() as stack:
        store = None if batch is None else stack.enter_context(Batch(batch))
        readings = stack.enter_context(closing(Readings(Workspace(workspace), model)))
        listener = stack.enter_context(_listen(host, ports))
        config = uvicorn.Config(
            create_app(recipes, store, access, readings),
            log_level="error",  # an access log would hold the token
            ws="none",
            proxy_headers=False,
        )
        threading.Thread(target=_warm_up, args=[recipes], daemon=True).start()
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        with suppress(KeyboardInterrupt):
            readings.resume()
            on_ready(f"http://{name}:{listener.getsockname()[1]}/")
            _Server(config).run([listener])


def _listen(host: str, ports: list[int]) -> socket.socket:
    port, *others = ports
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if others:
            return _listen(host, others)
        cause = str(error.strerror or error).partition(" (")[0]
        raise UsageError(Message("web.cannot_listen", host=host, port=port, cause=cause)) from error
    # Connections inherit this. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(recipes: Recipes) -> None:
    """Load the compiled code while the user is still opening the page."""
    stroke = np.pad(np.zeros((40, 6), np.uint8), 20, constant_values=255)
    read(stroke, model=recipes.get(SERVED).model, layout="glyph")
