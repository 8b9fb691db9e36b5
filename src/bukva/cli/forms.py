"""`bukva form`: print, detect, read and export."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bukva.cli.common import MinConfidenceOption, ModelOption, new_app, progress_bar, say

if TYPE_CHECKING:
    from bukva.forms.records import Record

app = new_app("Turn filled-in forms into a checked table.")

TemplateFile = Annotated[Path, typer.Argument(metavar="TEMPLATE", help="The form's description, in TOML.")]
TableFile = Annotated[Path, typer.Option("--output", "-o", help="The table: .csv, .xlsx or .jsonl.")]


@app.command("print")
def print_(
    template: TemplateFile, output: Annotated[Path, typer.Option("--output", "-o", help="The PDF to write.")]
) -> None:
    """Draw a template's blank form as a PDF."""
    from bukva.api.forms import print_form

    print_form(template, output)
    say(f"Wrote {output}")


@app.command()
def detect(
    blank: Annotated[Path, typer.Argument(help="An unfilled form, as a PDF or a picture.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The template to write.")],
    page: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="The paper's size in mm, for a picture that is not A4."),
    ] = None,
) -> None:
    """Draft a template from a form that already exists, with a picture of its numbered fields."""
    from bukva.api.forms import detect_form

    template, pictures = detect_form(blank, output, page)
    cells = sum(len(field.cells) for field in template.fields)
    say(f"Found {len(template.fields)} fields of {cells} cells. Name them and set their types in {output}")
    say(f"Their numbers are shown in {', '.join(map(str, pictures))}")


@app.command()
def read(
    template: TemplateFile,
    scans: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER...", help="Scans, photos or PDFs.")],
    output: TableFile,
    batch: Annotated[
        Path | None, typer.Option(help="Keep readings and pictures in this file, to review or resume.")
    ] = None,
    model: ModelOption = None,
    min_confidence: MinConfidenceOption = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use; all by default.")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on the Dask cluster with this scheduler.")
    ] = None,
) -> None:
    """Read filled-in forms into a table, with the doubtful values marked."""
    from bukva.api.forms import check_apart, read_forms
    from bukva.forms.batch.export import check_output, write_table
    from bukva.forms.run import Progress
    from bukva.forms.template import load_template

    check_output(output)
    check_apart(batch, output)
    form, statuses, pages = load_template(template), Counter[str](), Progress()
    with progress_bar("Reading pages") as show:

        def track(progress: Progress) -> None:
            nonlocal pages
            pages = progress
            show(pages.read + pages.stored, pages.total, "")

        records = read_forms(
            form,
            scans,
            model=model,
            min_confidence=min_confidence,
            batch=batch,
            jobs=jobs,
            cluster=cluster,
            progress=track,
        )
        write_table(_reported(records, statuses), form, output)
    skipped = [(pages.blank, "blank pages skipped"), (pages.stored, "pages already in the batch")]
    notes = "".join(f"; {why}: {count}" for count, why in skipped if count)
    summary = f"{statuses['ok']} ok, {statuses['review']} to review, {statuses['failed']} failed"
    say(f"Wrote {output}: {summary}{notes}")
    if statuses["failed"]:
        raise typer.Exit(1)


@app.command()
def export(
    batch: Annotated[Path, typer.Argument(metavar="FILE.db", help="A store made by `form read --batch`.")],
    output: TableFile,
) -> None:
    """Write a batch's table, with the corrections made in review."""
    from bukva.api.forms import export_batch

    export_batch(batch, output)
    say(f"Wrote {output}")


def _reported(records: Iterable["Record"], statuses: Counter[str]) -> Iterator["Record"]:
    for record in records:
        statuses[record.status] += 1
        if record.reason and record.status != "ok":
            say(f"{record.file}{f', page {record.page}' if record.page > 1 else ''}: {record.reason}")
        yield record
