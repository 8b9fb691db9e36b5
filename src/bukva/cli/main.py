"""The `bukva` program."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from bukva.cli import forms, models, read, serve, train
from bukva.cli.common import new_app, say
from bukva.cli.usage import usage_message
from bukva.errors import BukvaError, InputError, UsageError, cause_of
from bukva.messages import Message, words

_WRONG_CALL: type[Exception] = typer.BadParameter.__mro__[1]  # Typer exports only this kind of its UsageError

app = new_app("Reads hand-printed Russian: characters, lines, tables and forms.")
app.command()(read.read)
app.command()(train.train)
app.command()(train.evaluate)
app.command()(models.recipes)
app.command()(serve.serve)
app.command()(models.warm_up)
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
    arguments = _expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
    try:
        status = app(arguments, prog_name="bukva", standalone_mode=False)
        sys.stdout.flush()
    except _WRONG_CALL as error:
        status = _complain(error)
    except BukvaError as error:
        status = _fail(error, 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        status = _fail(Message("cli.out_of_memory"))
    except BrokenPipeError:
        status = 1
    except OSError as error:
        cause = Message("cli.no_output", cause=cause_of(error))
        status = _fail(InputError(error.filename, error) if error.filename else cause)
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again at exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status or 0)


def _expanded(arguments: list[str]) -> list[str]:
    """Expand ~, * and ?, which Windows leaves to programs. Typer would also take [1] in a name for a pattern."""
    import glob

    expanded = []
    for argument in arguments:
        named = argument if os.path.lexists(argument) else os.path.expanduser(argument)  # noqa: PTH111
        expanded += sorted(glob.glob(named.replace("[", "[[]"), recursive=True)) or [named]  # noqa: PTH207
    return expanded


def _complain(error: Any) -> int:
    if "\n\n" in error.format_message():  # a command with no arguments shows its help
        error.show()
        return 2
    return _fail(usage_message(error.format_message(), error.ctx.command_path if error.ctx else "bukva"), 2)


def _fail(error: object, status: int = 1) -> int:
    with suppress(OSError):  # the disk under standard error may be full too
        say(f"bukva: {words(error)}")
    return status
