"""A reading run: files into pages to read, and read pages into forms."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bukva.errors import InputError
from bukva.forms.batch import Batch
from bukva.forms.records import Record, Scan, Sheet, gather, record_of
from bukva.forms.template import Template
from bukva.forms.workers import Job, Worker, read_on_cluster
from bukva.imaging.files import count_pages, find_images
from bukva.runtime.files import FilePath
from bukva.runtime.processes import Processes

if TYPE_CHECKING:
    from bukva.forms.reader import FormReader

PAGES_A_PROCESS = 8  # starting a worker takes about as long as reading this many pages


@dataclass(slots=True)
class Progress:
    """How far a run is, in pages. `total` grows as files of several pages are opened."""

    total: int = 0
    read: int = 0
    blank: int = 0  # of those read
    stored: int = 0  # skipped, because the batch store has them


def read_records(
    template: Template,
    make_reader: Callable[[], FormReader],
    paths: Iterable[FilePath],
    batch: FilePath | None,
    cores: int,
    cluster: str | None,
    report: Callable[[Progress], None],
) -> Iterator[Record]:
    """The records of the pages under `paths`; with a `batch`, those of the whole store once it has them."""
    files = [str(file) for file in {os.path.realpath(file): file for file in find_images(paths)}.values()]
    pages = len(files) if len(files) >= cores * PAGES_A_PROCESS else sum(map(_page_count, files))
    with ExitStack() as stack:
        wanted = 1 if cluster else min(cores, 1 + pages // PAGES_A_PROCESS)
        local = stack.enter_context(closing(Processes(wanted, "bukva.forms.reader")))
        reader, progress = make_reader(), Progress(total=len(files))
        store = None if batch is None else stack.enter_context(Batch(batch, template))
        jobs = _jobs(files, store, progress)
        worker = stack.enter_context(closing(Worker(reader)))
        sheets = (
            read_on_cluster(reader, jobs, cluster)
            if cluster
            else (s for read in local.map(worker.read, jobs) for s in read)
        )
        for group in gather(_counted(stack.enter_context(closing(sheets)), progress, report), template.pages):
            if store:
                store.add(group)
            elif not group[0].blank:
                yield record_of(group, template)
        local.close()
        if store:
            yield from store.records()


def _counted(
    sheets: Iterable[Sheet], progress: Progress, report: Callable[[Progress], None]
) -> Iterator[Sheet]:
    for sheet in sheets:
        progress.read += 1
        progress.blank += sheet.blank
        report(progress)
        yield sheet
    report(progress)


def _page_count(file: str) -> int:
    try:
        return count_pages(file)
    except InputError:
        return 1


def _jobs(files: list[str], store: Batch | None, progress: Progress) -> Iterator[Job]:
    if store:
        store.forget_unopened()
    after_gap = False
    for file in files:
        try:
            count = count_pages(file)
            digest = _digest(file) if store else ""
        except InputError as error:
            yield Sheet(Scan(file), failure=error.cause)
            continue
        stored = store.pages_read(file, digest) if store else {}
        progress.total += count - 1
        for number in range(1, count + 1):
            if number in stored:
                progress.stored += 1
                after_gap |= not stored[number]
            else:
                yield Scan(file, number, count, digest, after_gap)
                after_gap = False


def _digest(file: str) -> str:
    try:
        with Path(file).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(file, error) from error
