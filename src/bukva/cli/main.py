"""The `bukva` program."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from bukva.cli import forms, models, read, serve, train
from bukva.cli.common import new_app, say
from bukva.errors import BukvaError, UsageError
from bukva.messages import words

app = new_app("Reads hand-printed and printed Russian capitals and digits.")
app.command()(read.read)
app.command()(train.train)
app.command()(train.evaluate)
app.command()(models.recipes)
app.command()(serve.serve)
app.add_typer(forms.app, name="form")
app.add_typer(models.model_app, name="model")
app.add_typer(models.table_app, name="table")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"bukva {version('bukva')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    from bukva.runtime import announce

    announce.listener = say


def main() -> None:
    """Exit 0: every input was read. 1: some input failed. 2: the call was wrong."""
    # Imports make many objects and no garbage; searching them, now and at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would get a code page with no Cyrillic
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="bukva")
    except BukvaError as error:
        say(f"bukva: {words(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        say("bukva: out of memory")
        sys.exit(1)
