"""`bukva serve`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from bukva.cli.common import ModelOption, say
from bukva.messages import Message

PORT = 8000


def serve(
    workspace: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="Where projects are kept.  [default: your own data folder]"),
    ] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="FILE.db", help="A batch from `bukva form read --batch`, to review.")
    ] = None,
    model: ModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="BUKVA_TOKEN", metavar="SECRET", help="What every visitor must present."),
    ] = None,
    open_browser: Annotated[
        bool, typer.Option("--open", help="Open the page in the browser; if port 8000 is taken, use another.")
    ] = False,
) -> None:
    """Start the local web page: set up a form, read scans, review them and download the table."""
    import threading
    import webbrowser

    from bukva.api.warm_up import warming_up
    from bukva.web.guard import Access
    from bukva.web.server import run

    def announce(url: str) -> None:
        say(Message("web.serving", url=url))
        if open_browser:  # some browsers return only when they are closed
            address = f"{url}?token={token}" if token else url
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        warm.enter_context(warming_up())

    with ExitStack() as warm:
        ports = [port, 0] if open_browser and port == PORT else [port]
        run(Access(host, token), ports, model, batch, workspace, announce)
