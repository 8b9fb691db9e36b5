"""`bukva read`."""

import csv
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bukva.cli.common import AlphabetOption, Failures, MinConfidenceOption, ModelOption, printable, say
from bukva.errors import InputError, UsageError
from bukva.runtime.spreadsheet import as_text

if TYPE_CHECKING:
    from PIL.Image import Image

    from bukva.imaging.files import Page
    from bukva.model.model import Model
    from bukva.results import Reading


class Layout(StrEnum):
    auto = "auto"
    glyph = "glyph"
    grid = "grid"
    text = "text"


class Format(StrEnum):
    text = "text"
    json = "json"
    csv = "csv"


def read(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|FOLDER...", help="Pictures, PDFs, folders, or bitmaps like 0011000*0100100*..."
        ),
    ],
    layout: Annotated[
        Layout, typer.Option(help="One character, cells or lines; auto works it out.")
    ] = Layout.auto,
    alphabet: AlphabetOption = None,
    model: ModelOption = None,
    format: Annotated[Format, typer.Option(help="json prints one object a line.")] = Format.text,
    min_confidence: MinConfidenceOption = None,
    overlay: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT", help="Draw what was found: a picture's name, or a folder for several pages."
        ),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each stage of reading one character.")
    ] = False,
    explain_image: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Draw those stages, as --overlay does.")
    ] = None,
) -> None:
    """Read characters, tables and lines from pictures and PDFs."""
    from bukva.api.many_files import read_files
    from bukva.api.reading import Reader, open_model
    from bukva.datasets.letter_table import is_bitmap
    from bukva.imaging.files import find_images

    if explain or explain_image:
        if layout not in (Layout.auto, Layout.glyph):
            raise UsageError("--explain shows the reading of one character; it goes with --layout glyph")
        layout = Layout.glyph
    reader = Reader(open_model(model, alphabet), layout.value, alphabet, min_confidence)
    sources = [found for given in inputs for found in ([given] if is_bitmap(given) else find_images([given]))]
    overlays, explanations = _Pictures(overlay, sources), _Pictures(explain_image, sources)
    output, failures = (
        _Output(format, named=sources != inputs[:1] and sources != [Path(inputs[0])]),
        Failures(),
    )
    # Drawing needs each page's pixels, which other processes do not send back.
    for result in (
        reader.read_all(sources) if overlay or explain or explain_image else read_files(reader, sources)
    ):
        if isinstance(result, InputError):
            failures(result)
            output.error(result)
        elif isinstance(result, tuple):
            page, reading = result
            if explain or explain_image:
                _explain(reader.model, page, reading, explain and format, explanations)
            output.reading(reading)
            if overlay:
                from bukva.api.overlay import draw_overlay

                overlays.save(draw_overlay(page.grey, reading), page)
        else:
            output.reading(result)
    failures.exit()


def _explain(
    model: "Model", page: "Page", reading: "Reading", shown_with: Format | bool, pictures: "_Pictures"
) -> None:
    from bukva.cli.stages import stages_text
    from bukva.datasets.letter_table import is_bitmap
    from bukva.model.stages import trace
    from bukva.model.stages_picture import draw_stages

    stages = trace(model, page.grey, is_bitmap=is_bitmap(page.file))
    if shown_with:  # JSON and CSV must stay parseable
        print(stages_text(stages), file=sys.stdout if shown_with is Format.text else sys.stderr)
    if pictures.target:
        heading = f"Read as {reading.text}, confidence {reading.confidence:.2f}" if reading.text else "Blank"
        pictures.save(draw_stages(stages, heading), page)


class _Output:
    """Prints readings in a format. Text names each file if there may be several."""

    def __init__(self, format: Format, named: bool) -> None:
        self._format, self._named = format, named
        self._table = csv.writer(sys.stdout, lineterminator="\n")
        if format is Format.csv:
            self._table.writerow(["file", "page", "text", "confidence", "doubtful", "error"])

    def reading(self, reading: "Reading") -> None:
        if self._format is Format.json:
            print(json.dumps(reading.to_dict(), ensure_ascii=False))
        elif self._format is Format.csv:
            sure = [f"{reading.confidence:.4f}", str(reading.doubtful).lower()]
            self._table.writerow([as_text(reading.file), reading.page, as_text(reading.text), *sure, ""])
        else:
            name = printable(reading.file) + (f", page {reading.page}" if reading.page > 1 else "")
            if self._named:
                print(name + (":\n" if "\n" in reading.text else ": ") + reading.text)
            else:
                print("\f" * (reading.page > 1) + reading.text)
            if reading.doubtful:
                say(f"{name}: {_doubt(reading)}")

    def error(self, error: InputError) -> None:
        if self._format is Format.json:
            print(json.dumps({"file": error.file, "error": error.cause}, ensure_ascii=False))
        elif self._format is Format.csv:
            self._table.writerow([as_text(error.file), "", "", "", "", as_text(error.cause)])


def _doubt(reading: "Reading") -> str:
    if len(reading.characters) == 1:
        (best,) = reading.characters
        others = "".join(f", {other.text} {other.confidence:.2f}" for other in best.alternatives)
        return f"doubtful: {best.text} {best.confidence:.2f}{others}"
    count = sum(character.doubtful for character in reading.characters)
    return f"{count} of {len(reading.characters)} characters are doubtful" if count else "doubtful"


class _Pictures:
    """Saves a picture for each page: in a folder, or under one name that gets a number from the second on."""

    def __init__(self, target: Path | None, inputs: list[str | Path]) -> None:
        from PIL import Image

        self.target = target
        self._taken = {Path(given).resolve() for given in inputs} if target else set()
        self._in_folder = target is not None and (target.is_dir() or not target.suffix)
        if target and not self._in_folder:
            if Image.registered_extensions().get(target.suffix.lower()) not in (
                "PNG",
                "JPEG",
                "TIFF",
                "WEBP",
                "BMP",
                "PDF",
            ):
                raise UsageError(f"{target}: name a .png or .jpg file, or a folder")
            if target.resolve() in self._taken:
                raise UsageError(f"{target} is an input, and would be overwritten")

    def save(self, picture: "Image", page: "Page") -> None:
        from bukva.runtime.files import atomic_path

        assert self.target is not None
        wanted = self.target
        if self._in_folder:
            try:
                wanted.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(wanted, error) from error
            wanted /= f"{Path(page.file).stem[:100].replace('*', '_')}-{page.number}.png"
        path, number = wanted, 1
        while path.resolve() in self._taken:
            number += 1
            path = wanted.with_stem(f"{wanted.stem}-{number}")
        self._taken.add(path.resolve())
        with atomic_path(path) as temporary:
            picture.save(temporary)
