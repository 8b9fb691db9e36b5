"""`bukva form`: print, detect, read, export and forget."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bukva.cli.common import Commands, min_confidence_option, model_option, progress_bar, say
from bukva.cli.detect import detect
from bukva.messages import Message, code_of, joined, words

if TYPE_CHECKING:
    from bukva.forms.batch import Batch
    from bukva.forms.records import Record

app = Commands("form", help="Turn filled-in forms into a checked table.")

NAMED_BLANKS = 100  # pages; a duplex stack has thousands, and the table's own list has them all

table_option = click.option(
    "--output", "-o", required=True, type=Path, help="The table: .csv, .xlsx or .jsonl."
)
batch_argument = click.argument(
    "batch", type=Path, metavar="FILE.db", help="A store made by `form read --batch`."
)
key_option = click.option(
    "--key", type=Path, metavar="KEY", help="Score each form by this key: .xlsx or .csv."
)
translate_option = click.option(
    "--translate", is_flag=True, help="Head a workbook's columns in your language, and by labels."
)


@app.command("print")
@click.argument("template", type=Path, help="The form's description, in TOML.")
@click.option("--output", "-o", required=True, type=Path, help="The PDF to write.")
@click.option(
    "--copies", type=int, metavar="N", help="Print so many, each with its own QR code on every page."
)
def print_(template: Path, output: Path, copies: int | None) -> None:
    """Draw a template's blank form as a PDF."""
    from bukva.api.forms import print_form

    print_form(template, output, copies)
    say(Message("batch.wrote", file=output))


app.add_command(detect)


@app.command()
@click.argument("template", type=Path, help="The form's description in TOML, or a folder of them.")
@click.argument(
    "scans", nargs=-1, required=True, type=Path, metavar="FILE|FOLDER...", help="Scans, photos or PDFs."
)
@table_option
@translate_option
@click.option("--batch", type=Path, help="Keep readings and pictures in this file, to review or resume.")
@key_option
@model_option
@min_confidence_option
@click.option("--reread", is_flag=True, help="Read the batch's unreviewed fields again, as with a new model.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use; all by default.")
@click.option("--cluster", metavar="ADDRESS", help="Read on the Dask cluster with this scheduler.")
def read(
    template: Path,
    scans: tuple[Path, ...],
    output: Path,
    translate: bool,
    batch: Path | None,
    key: Path | None,
    model: str | None,
    min_confidence: float | None,
    reread: bool,
    jobs: int | None,
    cluster: str | None,
) -> None:
    """Read filled-in forms into a table, with the doubtful values marked."""
    from bukva.api.forms import check_table, opened_for, plan_run, write_records
    from bukva.forms.run import Progress
    from bukva.runtime.files import check_apart

    pages = Progress()
    with progress_bar(words(Message("batch.reading"))) as show:

        def track(progress: Progress) -> None:
            nonlocal pages
            pages = progress
            show(pages.read + pages.stored, pages.total, "")

        run = plan_run(template, scans, model, min_confidence, batch is not None, jobs, cluster, track)
        inputs = [*(file for each in run.templates for file in each.files), *scans, key, model]
        check_table(output, [*inputs, batch])
        check_apart(batch, inputs)
        with opened_for(run, batch, key, reread) as store:
            write_records(store, _reported(run.records(store), store), output, translate=translate)
            counts = store.counts()
    notes = [
        Message("batch.summary", ok=counts.ok, review=counts.review, failed=counts.failed),
        counts.copies and Message("batch.summary_copies", count=counts.copies),
        counts.blank and Message("batch.summary_blank", count=counts.blank),
        pages.stored and Message("batch.summary_stored", count=pages.stored),
    ]
    say(Message("batch.wrote_table", file=output, summary=joined([note for note in notes if note])))
    if counts.failed:
        raise click.exceptions.Exit(1)


@app.command()
@batch_argument
@table_option
@translate_option
@key_option
def export(batch: Path, output: Path, translate: bool, key: Path | None) -> None:
    """Write a batch's table, with the corrections made in review."""
    from bukva.api.forms import export_batch

    export_batch(batch, output, key, translate=translate)
    say(Message("batch.wrote", file=output))


@app.command()
@batch_argument
@click.argument("files", nargs=-1, required=True, metavar="FILE...", help="As the table names them.")
@click.option("--forms", is_flag=True, help="Delete their forms too, with all values and corrections.")
def forget(batch: Path, files: tuple[str, ...], forms: bool) -> None:
    """Take the failed pages of some files off a batch's list, once they have been scanned again."""
    from bukva.cli.common import Failures
    from bukva.errors import InputError
    from bukva.forms.batch import Batch

    failures = Failures()
    with Batch(batch) as store:
        for file in files:
            if count := store.delete_file(file, failed_only=not forms):
                say(Message("batch.forgot", file=file, count=count))
            else:
                failures(InputError(file, Message("batch.no_such_file" if forms else "batch.no_failures")))
    failures.exit()


def _reported(records: Iterable["Record"], store: "Batch") -> Iterator["Record"]:
    """The same records, with a line for each that needs one, and then for the blank pages."""
    by_order = 0
    for record in records:
        if code_of(record.reason) == "batch.by_order":
            by_order += 1
        elif record.reason and record.status != "ok":
            code = "batch.about_page" if record.page > 1 else "batch.about_file"
            say(Message(code, file=record.file, page=record.page, reason=record.reason))
        yield record
    blanks = defaultdict(list)
    for page in store.pages("blank", limit=NAMED_BLANKS):
        blanks[page.file].append(str(page.number))
    for file, numbers in blanks.items():
        say(Message("batch.blank_pages", file=file, count=len(numbers), numbers=", ".join(numbers)))
    if (more := store.counts().blank - NAMED_BLANKS) > 0:
        say(Message("batch.more_blanks", count=more))
    if by_order:
        say(Message("batch.summary_by_order", count=by_order))
