"""A reading run: files into pages to read, and read pages into forms."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bukva.errors import InputError
from bukva.files import FilePath
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan, Sheet, gather
from bukva.forms.store import Store
from bukva.forms.workers import Job, read_locally, read_on_cluster
from bukva.imaging.files import count_pages, find_images

PAGES_A_PROCESS = 8  # starting a worker takes about as long as reading this many pages


@dataclass(slots=True)
class Progress:
    """How far a run is, in pages. `total` grows as files of several pages are opened."""

    total: int = 0
    read: int = 0
    blank: int = 0  # of those read
    stored: int = 0  # skipped, because the batch store has them


def read_groups(
    reader: FormReader,
    paths: Iterable[FilePath],
    store: Store | None,
    cores: int,
    cluster: str | None,
    report: Callable[[Progress], None],
) -> Iterator[list[Sheet]]:
    """The groups of `records.gather` for every page that `store` does not have yet."""
    files = [str(file) for file in {os.path.realpath(file): file for file in find_images(paths)}.values()]
    progress = Progress(total=len(files))
    jobs = _jobs(files, store, progress)
    if cluster:
        sheets = read_on_cluster(reader, jobs, cluster)
    else:
        pages = len(files) if len(files) >= cores * PAGES_A_PROCESS else sum(map(_page_count, files))
        sheets = read_locally(reader, jobs, min(cores, 1 + pages // PAGES_A_PROCESS))

    def counted() -> Iterator[Sheet]:
        for sheet in sheets:
            progress.read += 1
            progress.blank += sheet.blank
            report(progress)
            yield sheet
        report(progress)

    yield from gather(counted(), reader.template.pages)


def _page_count(file: str) -> int:
    try:
        return count_pages(file)
    except InputError:
        return 1


def _jobs(files: list[str], store: Store | None, progress: Progress) -> Iterator[Job]:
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
