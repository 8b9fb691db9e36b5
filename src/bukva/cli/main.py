"""The `bukva` program."""

import io
import os
import sys
from contextlib import suppress

import click

from bukva.cli import forms, models, read, serve, train
from bukva.cli.common import Commands, say
from bukva.cli.usage import usage_message
from bukva.errors import BukvaError, InputError, UsageError, cause_of
from bukva.messages import Message, words
from bukva.runtime.memory import collect_seldom

_INTERRUPTED = 130  # the exit status that shells give to Ctrl+C


@click.group(cls=Commands)
@click.version_option(package_name="bukva", message="bukva %(version)s", help="Show the version.")
def app() -> None:
    """Reads hand-printed Russian: characters, lines, tables and forms."""
    from bukva.runtime import announce

    announce.listener = say


for command in (read.read, forms.app, serve.serve, train.train, train.evaluate, *models.COMMANDS):
    app.add_command(command)


def main() -> None:
    """Exit 0: every input was read. 1: some input failed. 2: the call was wrong."""
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would get a code page with no Cyrillic
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
    if arguments[:1] == [
        "read"
    ]:  # it shares out its own work, and BLAS's threads spin from the moment it loads
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = app(arguments, prog_name="bukva", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "bukva"
        status = _fail(usage_message(error.format_message(), command), 2)
    except click.Abort:
        status = _INTERRUPTED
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
    """Expand ~, * and ?, which Windows leaves to programs. Click would also take [1] in a name for a pattern."""
    import glob

    expanded = []
    for argument in arguments:
        named = argument if os.path.lexists(argument) else os.path.expanduser(argument)  # noqa: PTH111
        expanded += sorted(glob.glob(named.replace("[", "[[]"), recursive=True)) or [named]  # noqa: PTH207
    return expanded


def _fail(error: object, status: int = 1) -> int:
    with suppress(OSError):  # the disk under standard error may be full too
        say(f"bukva: {words(error)}")
    return status
