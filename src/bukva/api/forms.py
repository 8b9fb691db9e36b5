"""Printing, drafting, reading and exporting forms."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bukva.errors import InputError, UsageError
from bukva.forms.batch.export import write_table
from bukva.forms.records import Record
from bukva.forms.template import Template, load_template
from bukva.runtime.files import FilePath, atomic_path
from bukva.runtime.parallel import cores

if TYPE_CHECKING:
    from bukva.datasets.dataset import Dataset
    from bukva.forms.reader import FormReader
    from bukva.forms.run import Progress
    from bukva.model.model import Model


def print_form(template: FilePath, output: FilePath) -> None:
    """Write the template's blank as a PDF."""
    from bukva.forms.printing import blank_pdf

    form = load_template(template)
    if form.background:
        raise UsageError(f"{template}: this form already has a blank, so print that: {form.background[0]}")
    if Path(output).suffix.lower() != ".pdf":
        raise UsageError(f"{output}: the blank's name must end in .pdf")
    with atomic_path(output) as temporary:
        temporary.write_bytes(blank_pdf(form))


def detect_form(
    blank: FilePath, output: FilePath, page: tuple[float, float] | None = None
) -> tuple[Template, list[Path]]:
    """Draft a template from an existing blank of `page` mm. Returns it, and the pictures of its fields."""
    from bukva.forms.detect import draft_template

    if Path(output).suffix.lower() != ".toml":
        raise UsageError(f"{output}: the template's name must end in .toml")
    if page and not all(50 <= side <= 600 for side in page):
        raise UsageError("each side of the page must be 50 to 600 mm")
    return draft_template(blank, output, page)


def read_forms(
    template: FilePath | Template,
    scans: FilePath | Iterable[FilePath],
    *,
    model: Model | FilePath | None = None,
    min_confidence: float | None = None,
    batch: FilePath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Iterator[Record]:
    """A record for each form in the files and folders `scans`, lazily and in order.

    A page that cannot be read is a record with the status "failed". With `batch`, only the pages that
    the store lacks are read, and the records are the whole batch's, corrections included.
    """
    from bukva.forms.run import read_records

    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"min_confidence must be from 0 to 1, not {min_confidence}")
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    form = template if isinstance(template, Template) else load_template(template)
    paths = [scans] if isinstance(scans, str | os.PathLike) else scans

    def make_reader() -> FormReader:  # called once the worker processes have begun to load too
        from bukva.api.reading import open_model
        from bukva.forms.reader import FormReader

        return FormReader([form], open_model(model), min_confidence, keep_images=batch is not None)

    workers = min(jobs or cores(), 4 * cores())
    return read_records(form, make_reader, paths, batch, workers, cluster, progress or (lambda _: None))


def export_batch(batch: FilePath, output: FilePath) -> None:
    """Write a batch's table, with its corrections, as .csv, .xlsx or .jsonl."""
    from bukva.forms.batch import Batch

    check_apart(batch, output)
    with Batch(batch) as store:
        write_table(store.records(), store.template, output)


def check_apart(batch: FilePath | None, output: FilePath) -> None:
    """Refuse a table that would be written over the batch store."""
    if batch is not None and Path(batch).resolve() == Path(output).resolve():
        raise UsageError(f"{output}: the table and the batch store must be different files")


def reviewed_dataset(path: FilePath) -> Dataset:
    """The cells of a batch's accepted and corrected fields, labelled by the review."""
    from bukva.datasets.dataset import Dataset
    from bukva.forms.batch import Batch
    from bukva.forms.batch.samples import reviewed_glyphs

    with Batch(path) as store:
        samples = list(reviewed_glyphs(store))
    if not samples:
        raise InputError(
            path, "no reviewed field to learn from: accept or correct some in `bukva serve --batch`"
        )
    return Dataset.of_ink([glyph for glyph, _ in samples], [label for _, label in samples])
