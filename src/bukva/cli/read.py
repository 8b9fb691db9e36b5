"""`bukva read`."""

import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bukva.cli.common import Failures, alphabet_option, min_confidence_option, model_option
from bukva.errors import InputError, UsageError
from bukva.messages import Message, words

if TYPE_CHECKING:
    from bukva.api.reading import Reader
    from bukva.cli.page_pictures import PagePictures
    from bukva.results import Reading


class Layout(StrEnum):
    auto = "auto"
    glyph = "glyph"
    grid = "grid"
    text = "text"
    line = "line"
    table = "table"


class Format(StrEnum):
    text = "text"
    json = "json"
    csv = "csv"


_FORMATS = {".txt": Format.text, ".csv": Format.csv, ".xlsx": Format.csv, ".jsonl": Format.json}


@click.command()
@click.argument(
    "inputs",
    nargs=-1,
    required=True,
    metavar="FILE|FOLDER...",
    help="Pictures, PDFs, folders, or bitmaps like 0011000*0100100*...",
)
@click.option(
    "--layout",
    type=click.Choice(Layout),
    default=Layout.auto,
    help="One character, cells, lines, one cut-out field or a table; auto, the default, works it out.",
)
@alphabet_option
@click.option(
    "--type", metavar="TYPE", help="Read each picture as one field of a form: number, date, surname..."
)
@click.option("--output", "-o", type=Path, metavar="OUT", help="Write a .txt, .csv, .xlsx or .jsonl file.")
@model_option
@click.option(
    "--format",
    type=click.Choice(Format),
    help="Of what is printed; json is one object a line.  [default: text]",
)
@min_confidence_option
@click.option(
    "--overlay",
    type=Path,
    metavar="OUT",
    help="Draw what was found: a picture's name, or a folder for several pages.",
)
@click.option("--explain", is_flag=True, help="Show each stage of reading one character.")
@click.option("--explain-image", type=Path, metavar="OUT", help="Draw those stages, as --overlay does.")
def read(
    inputs: tuple[str, ...],
    layout: Layout,
    alphabet: list[str] | None,
    type: str | None,
    output: Path | None,
    model: str | None,
    format: Format | None,
    min_confidence: float | None,
    overlay: Path | None,
    explain: bool,
    explain_image: Path | None,
) -> None:
    """Read characters, lines and tables from pictures and PDFs."""
    from bukva.api.many_files import read_files
    from bukva.cli.readings import print_readings, reported, save_readings
    from bukva.imaging.folders import find_names
    from bukva.runtime.files import check_apart, check_writable

    if explain or explain_image:
        if type or layout not in (Layout.auto, Layout.glyph):
            raise UsageError(Message("cli.explain_needs_glyph"))
        layout = Layout.glyph
    format = _format_of(output, format)
    files = list(find_names(inputs))
    if output:
        check_apart(output, [*files, model])
        check_writable(output)
    overlays, explanations = (_pictures(target, [*files, model]) for target in (overlay, explain_image))

    def make_reader() -> "Reader":
        from bukva.api.reading import Reader, open_model

        return Reader(open_model(model, alphabet), layout.value, alphabet, min_confidence, type)

    if overlays or explain or explanations:
        results = _drawn(make_reader(), files, overlays, explanations, format if explain else None)
    else:
        results = read_files(make_reader, files)
    failures, named = Failures(), files != [str(Path(inputs[0]))]
    results = reported(results, failures, doubts=format is Format.text)
    if output:
        save_readings(results, output, format, named)
    else:
        print_readings(results, format, named)
    failures.exit()


def _pictures(target: Path | None, inputs: list[str | None]) -> "PagePictures | None":
    if target is None:
        return None
    from bukva.cli.page_pictures import PagePictures

    return PagePictures(target, inputs)


def _format_of(output: Path | None, asked: Format | None) -> Format:
    if output is None:
        return asked or Format.text
    if (format := _FORMATS.get(output.suffix.lower())) is None:
        raise UsageError(Message("cli.output_suffix", file=output))
    if asked not in (None, format):
        raise UsageError(Message("cli.two_formats", file=output, format=asked))
    return format


def _drawn(
    reader: "Reader",
    files: Iterable[str],
    overlays: "PagePictures | None",
    explanations: "PagePictures | None",
    explained_in: Format | None,
) -> Iterator["Reading | InputError"]:
    """Read in this process: drawing needs each page's pixels, which workers do not send back."""
    from bukva.api.overlay import draw_overlay
    from bukva.cli.stages import stages_text
    from bukva.datasets.letter_table import is_bitmap
    from bukva.model.stages import trace
    from bukva.model.stages_picture import draw_stages

    for result in reader.read_all(files):
        if isinstance(result, InputError):
            yield result
            continue
        page, reading = result
        if explained_in or explanations:
            stages = trace(reader.model, page.grey, is_bitmap=is_bitmap(page.file))
        if explained_in:  # JSON and CSV must stay parseable
            print(stages_text(stages), file=sys.stdout if explained_in is Format.text else sys.stderr)
        if explanations:
            explanations.save(draw_stages(stages, _heading(reading)), page)
        if overlays:
            overlays.save(draw_overlay(page.grey, reading), page)
        yield reading


def _heading(reading: "Reading") -> str:
    if not reading.text:
        return words(Message("cli.blank"))
    return words(Message("cli.read_as", text=reading.text, confidence=reading.confidence))
