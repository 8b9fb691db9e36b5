"""Printing, drafting, reading and exporting forms."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bukva.api.detecting import detect_form as detect_form
from bukva.errors import InputError, UsageError
from bukva.forms.batch import Batch, ledger
from bukva.forms.batch.export import check_output, write_table
from bukva.forms.batch.templates import files_of_templates
from bukva.forms.exam import KeyTable, keys_for, read_key
from bukva.forms.records import Record
from bukva.forms.run import Progress, Run
from bukva.forms.template import Template, load_template
from bukva.imaging.folders import natural_order
from bukva.messages import Language, Message
from bukva.runtime import announce
from bukva.runtime.files import FilePath, check_apart, guarded_path
from bukva.runtime.parallel import cores

if TYPE_CHECKING:
    from threading import Event

    from bukva.forms.inputs import Given
    from bukva.forms.reader import FormReader
    from bukva.model.model import Model

Templates = FilePath | Template | Sequence[FilePath | Template]  # a path may be a folder of them


def print_form(template: FilePath, output: FilePath, copies: int | None = None) -> None:
    """Write the template's blank as a PDF; or so many `copies`, each with its own QR code on every page."""
    from bukva.forms.printing import blank_pdf

    form = load_template(template)
    if form.background and copies is None:
        raise UsageError(Message("batch.has_blank", template=template, blank=form.background[0]))
    if Path(output).suffix.lower() != ".pdf":
        raise UsageError(Message("batch.blank_suffix", file=output))
    check_apart(output, form.files)
    with guarded_path(output) as temporary:
        temporary.write_bytes(blank_pdf(form, copies=copies))


def load_templates(templates: Templates) -> list[Template]:
    """The templates that are given, and those in the folders that are."""
    loaded: list[Template] = []
    for given in [templates] if isinstance(templates, str | os.PathLike | Template) else templates:
        if isinstance(given, Template):
            loaded.append(given)
        elif not Path(given).is_dir():
            loaded.append(load_template(given))
        elif files := [f for f in Path(given).glob("[!.]*") if f.suffix.lower() == ".toml" and f.is_file()]:
            loaded += map(load_template, sorted(files, key=lambda file: natural_order(file.name)))
        else:
            raise InputError(given, Message("batch.no_templates"))
    if not loaded:
        raise UsageError(Message("batch.no_templates"))
    return loaded


def read_forms(
    template: Templates,
    scans: Given | Iterable[Given],
    *,
    model: Model | FilePath | None = None,
    min_confidence: float | None = None,
    batch: FilePath | None = None,
    key: FilePath | KeyTable | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Iterator[Record]:
    """A record for each form in `scans`, lazily and in order: files, folders, bytes, or (name, bytes).

    A page that cannot be read is a record with the status "failed". With `batch`, only the pages that
    the store lacks are read, and the records are the whole batch's, corrections included.
    """
    run = plan_run(template, scans, model, min_confidence, batch is not None, jobs, cluster, progress)
    table = _fitting_key(key, run.templates)

    def records() -> Iterator[Record]:
        with opened_for(run, batch, table) as store:
            yield from run.records(store)

    return records()


def fill_batch(
    batch: FilePath,
    template: Templates,
    scans: Given | Iterable[Given],
    *,
    model: Model | FilePath | None = None,
    min_confidence: float | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    stop: Event | None = None,
    reread: bool = False,
) -> Progress:
    """`read_forms` into a batch, with no records. It returns soon after `stop` is set; call it again to go on.

    With `reread`, every field that no person has reviewed is read again, as for a new `model`.
    """
    run = plan_run(template, scans, model, min_confidence, True, jobs, cluster, progress, stop)
    with opened_for(run, batch, reread=reread) as store:
        return run.fill(store)


def plan_run(
    template: Templates,
    scans: Given | Iterable[Given],
    model: Model | FilePath | None,
    min_confidence: float | None,
    keep_images: bool,
    jobs: int | None,
    cluster: str | None,
    progress: Callable[[Progress], None] | None,
    stop: Event | None = None,
) -> Run:
    """Check a call's arguments, and load its templates."""
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(Message("batch.min_confidence", value=min_confidence))
    if jobs is not None and jobs < 1:
        raise UsageError(Message("batch.jobs", value=jobs))
    templates = load_templates(template)

    def make_reader() -> FormReader:
        from bukva.api.reading import open_model
        from bukva.forms.reader import FormReader

        return FormReader(templates, open_model(model), min_confidence, keep_images=keep_images)

    workers = min(jobs or cores(), 4 * cores())
    return Run(templates, make_reader, _several(scans), workers, cluster, progress or (lambda _: None), stop)


def _several(scans: Any) -> Iterable[Given]:
    named = isinstance(scans, tuple) and [type(each) for each in scans] == [str, bytes]
    one = named or isinstance(scans, str | bytes | np.ndarray) or not isinstance(scans, Iterable)
    return [scans] if one else cast("Iterable[Given]", scans)


def _fitting_key(key: FilePath | KeyTable | None, templates: Sequence[Template]) -> KeyTable | None:
    if key is None:
        return None
    table = key if isinstance(key, KeyTable) else read_key(key)
    keys_for(table, templates)
    return table


@contextmanager
def opened_for(
    run: Run, batch: FilePath | None, key: FilePath | KeyTable | None = None, reread: bool = False
) -> Iterator[Batch]:
    """The store that `run` reads into: `batch`, or else a temporary one."""
    table = _fitting_key(key, run.templates)
    with Batch(batch, run.templates) as store:
        if table:
            store.set_key(table)
        if reread:
            store.expire_readings()
        yield store


def export_batch(
    batch: FilePath,
    output: FilePath,
    key: FilePath | KeyTable | None = None,
    language: Language | None = None,
    *,
    translate: bool = False,
) -> None:
    """Write a batch's table, with its corrections, as .csv, .xlsx or .jsonl. The batch remembers a `key`.

    `translate` puts a workbook's fixed headings and statuses into `language` too.
    """
    with Batch(batch) as store:
        check_table(output, [batch, None if isinstance(key, KeyTable) else key, *files_of_templates(store)])
        if table := _fitting_key(key, store.templates):
            store.set_key(table)
        write_records(store, store.records(), output, language, translate=translate)


def check_table(output: FilePath, inputs: Sequence[FilePath | None]) -> None:
    """Refuse now a table that could not be written, or would be written over one of the `inputs`."""
    check_apart(output, inputs)
    check_output(output)
    if Path(output).suffix.lower() == ".csv":
        check_apart(ledger.ledger_path(output), inputs)


def write_records(
    store: Batch,
    records: Iterable[Record],
    output: FilePath,
    language: Language | None = None,
    *,
    translate: bool = False,
) -> None:
    """Write the store's `records`. If there is no form among them, a table that exists is left as it is."""
    for key in filter(None, store.keys):
        announce.tell(Message("batch.key", summary=key.summary))
    if store.key_misfit:
        announce.tell(Message("batch.key_misfit", cause=store.key_misfit.message))

    def worth_writing() -> Generator[Record, None, None]:
        any_form = False
        for record in records:
            any_form |= record.status != "failed"
            yield record
        if not any_form and Path(output).is_file() and Path(output).stat().st_size:
            raise InputError(output, Message("batch.nothing_read"))

    with closing(worth_writing()) as checked:
        is_csv = Path(output).suffix.lower() == ".csv"
        rows = ledger.with_ledger(checked, ledger.ledger_path(output), language) if is_csv else checked
        write_table(rows, store.templates, output, store.keys, language, translate)
