"""What the commands share: options, messages and the progress bar. Importing this loads nothing heavy."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from bukva.messages import words

AlphabetOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A", help="letters, latin, digits or the characters themselves; repeat it for longer labels."
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="A model file or a Wghts.dbf table.  [default: the bundled model]"),
]
MinConfidenceOption = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="P", help="A reading below this is doubtful.")
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Of text or a zip's names, if not UTF-8, or of a DBF that names none: cp1251, cp866.",
    ),
]

_CONTROL = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def new_app(description: str) -> typer.Typer:
    # Plain help: Rich would triple the time that --help takes.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def printable(text: object) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return str(text).translate(_CONTROL)


def say(message: object) -> None:
    """One line on standard error, in the user's language."""
    print(printable(words(message)), file=sys.stderr, flush=True)


class Failures:
    """Reports the inputs that fail while the rest go on, then sets the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: object) -> None:
        self.count += 1
        say(f"bukva: {words(error)}")

    def exit(self) -> None:
        if self.count:
            raise typer.Exit(1)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int | None, str], None]]:
    """Yields a function of (done, total, note). Without a terminal it prints a line at each tenth."""
    if not sys.stderr.isatty():
        tenths = 0

        def log(done: int, total: int | None, note: str) -> None:
            nonlocal tenths
            if total and done * 10 // total > tenths:
                tenths = done * 10 // total
                say(f"{words(title)}: {done / total:.0%} {words(note)}".strip())

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    note_column = TextColumn("{task.fields[note]}", markup=False)
    with Progress(
        *Progress.get_default_columns(), note_column, console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(words(title), total=None, note="")
        yield lambda done, total, note: bar.update(task, completed=done, total=total, note=words(note))
