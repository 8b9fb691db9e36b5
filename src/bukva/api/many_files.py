"""Reading many files or pages, shared out among processes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from bukva.errors import InputError
from bukva.results import Reading
from bukva.runtime.files import FilePath
from bukva.runtime.parallel import cores
from bukva.runtime.processes import Processes

if TYPE_CHECKING:
    from bukva.api.reading import Reader

_JOB_FILES, _JOB_BYTES = 200, 300_000  # small pictures go together, a page on its own
_JOBS_A_PROCESS = 4  # starting one takes about as long as half of these
_MOST_PARTS = 128  # of a document: each opens it anew, and opening a TIFF walks all its pages
_DOCUMENTS = (".pdf", ".tif", ".tiff")

Job = tuple[list[str], slice]  # files, and which of their pages


def read_files(
    make_reader: Callable[[], "Reader"], files: Iterable[FilePath]
) -> Iterator[Reading | InputError]:
    """The reading or the error of each page, in order. The reader is made while the workers load."""
    jobs = _jobs(map(str, files))
    first = list(islice(jobs, cores() * _JOBS_A_PROCESS))
    with closing(Processes(len(first) // _JOBS_A_PROCESS, "bukva.api.reading")) as processes:
        yield from chain.from_iterable(processes.map(partial(_read, make_reader()), chain(first, jobs)))


def _read(reader: "Reader", job: Job) -> Sequence[Reading | InputError]:
    results = reader.read_all(job[0], pages=job[1])
    return [result if isinstance(result, InputError) else result[1] for result in results]


def _count_pages(file: str) -> int:
    from bukva.imaging.files import count_pages  # late, so that the workers start before NumPy is loaded

    return count_pages(file)


def _jobs(files: Iterable[str]) -> Iterator[Job]:
    waiting: list[str] = []
    total = 0
    for file in files:
        size, pages = 0, 1
        with suppress(OSError, ValueError, InputError):  # reading it will name the cause
            size = os.stat(file).st_size  # noqa: PTH116
            pages = _count_pages(file) if file.lower().endswith(_DOCUMENTS) else 1
        if waiting and (pages > 1 or total + size > _JOB_BYTES or len(waiting) == _JOB_FILES):
            yield waiting, slice(None)
            waiting, total = [], 0
        if pages > 1:
            step = 1 + pages // _MOST_PARTS
            yield from (([file], slice(start, start + step)) for start in range(0, pages, step))
        else:
            waiting.append(file)
            total += size
    if waiting:
        yield waiting, slice(None)
