"""What the commands share: options, messages and the progress bar. Importing this loads nothing heavy."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr

import click

from bukva.messages import words

alphabet_option = click.option(
    "--alphabet",
    multiple=True,
    callback=lambda _context, _option, given: list(given) or None,
    metavar="A",
    help="letters, latin, digits or the characters themselves; repeat it for longer labels.",
)
model_option = click.option(
    "--model", metavar="FILE", help="A model file or a Wghts.dbf table.  [default: the bundled model]"
)
min_confidence_option = click.option(
    "--min-confidence", type=click.FloatRange(0, 1), metavar="P", help="A reading below this is doubtful."
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="Of text or a zip's names, if not UTF-8, or of a DBF that names none: cp1251, cp866.",
)

_BAR = "{desc} {percentage:3.0f}% |{bar}| {remaining}{postfix}"
_CONTROL = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


class Commands(click.Group):
    """Lists its commands in the order in which they were added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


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
            raise click.exceptions.Exit(1)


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
    from tqdm import tqdm
    from tqdm.contrib import DummyTqdmFile

    with (
        tqdm(desc=words(title), bar_format=_BAR, leave=False, dynamic_ncols=True, miniters=1) as bar,
        redirect_stderr(DummyTqdmFile(sys.stderr)),  # so that messages go above the bar
    ):

        def draw(done: int, total: int | None, note: str) -> None:
            bar.total = total
            bar.set_postfix_str(words(note), refresh=False)
            bar.update(done - bar.n)

        yield draw
