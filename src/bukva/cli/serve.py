"""`bukva serve`."""

from contextlib import ExitStack

import click

from bukva.cli.common import model_option, say
from bukva.messages import Message

PORT = 8000


@click.command()
@click.option(
    "--workspace", metavar="FOLDER", help="Where projects are kept.  [default: your own data folder]"
)
@click.option("--batch", metavar="FILE.db", help="A batch from `bukva form read --batch`, to review.")
@model_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=PORT,
    show_default=True,
    metavar="N",
    help="0 takes any free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Any address but loopback needs a token.",
)
@click.option(
    "--token",
    envvar="BUKVA_TOKEN",
    show_envvar=True,
    metavar="SECRET",
    help="What every visitor must present.",
)
@click.option(
    "--open",
    "open_browser",
    is_flag=True,
    help="Open the page in the browser; if port 8000 is taken, use another.",
)
def serve(
    workspace: str | None,
    batch: str | None,
    model: str | None,
    port: int,
    host: str,
    token: str | None,
    open_browser: bool,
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
