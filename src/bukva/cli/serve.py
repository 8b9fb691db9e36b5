"""`bukva serve`."""

from typing import Annotated

import typer

from bukva.cli.common import ModelOption, say


def serve(
    batch: Annotated[
        str | None, typer.Option(metavar="FILE.db", help="A batch from `bukva form read --batch`, to review.")
    ] = None,
    model: ModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="BUKVA_TOKEN", metavar="SECRET", help="What every visitor must present."),
    ] = None,
) -> None:
    """Start a local web page to try the reader, review a batch and teach a model."""
    from bukva.web.server import run

    run(host, port, token, model, batch, lambda url: say(f"bukva is at {url} (Ctrl+C stops it)"))
