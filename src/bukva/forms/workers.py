"""Runs a `FormReader` over pages, in this process or on a Dask cluster."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError
from bukva.forms.records import Scan, Sheet
from bukva.imaging.files import opened
from bukva.runtime.parallel import use_one_core
from bukva.runtime.processes import AHEAD, ahead

if TYPE_CHECKING:
    from bukva.forms.reader import FormReader

CONNECT_SECONDS = 10
_CRASHED = "the worker reading this page crashed or ran out of memory"

Job = Scan | Sheet  # a sheet is a page that has already failed, and keeps its place in the order


class Worker:
    """Decodes and reads pages, one at a time. The last file stays open: finding a TIFF's pages is slow."""

    def __init__(self, reader: FormReader) -> None:
        self.reader = reader
        self._files = ExitStack()
        self._open: tuple[str, Callable[[int], Bytes]] | None = None

    def read(self, job: Job, content: bytes | None = None) -> list[Sheet]:
        """Read a page of the file that `job` names, or of its `content`."""
        if isinstance(job, Sheet):
            return [job]
        try:
            if not self._open or self._open[0] != job.file:
                self.close()
                _, load = self._files.enter_context(opened(content or job.file, job.file))
                self._open = job.file, load
            grey = self._open[1](job.number - 1)
        except InputError as error:
            self.close()
            return [Sheet(job, failure=error.cause)]
        return self.reader.read(job, grey)

    def close(self) -> None:
        self._open = None
        self._files.close()


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> FormReader:
    use_one_core()
    return cast("FormReader", pickle.loads(packed))


def read_on_cluster(reader: FormReader, jobs: Iterable[Job], address: str) -> Generator[Sheet, None, None]:
    """Read on the Dask cluster whose scheduler is at `address`. Its workers need bukva, but not the files."""
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UsageError("a cluster needs Dask: pip install 'bukva[cluster]'") from error
    try:
        client: Any = cast(Any, Client)(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}") from error

    def shared(data: bytes) -> Any:
        # A task, unlike scattered data, is made again when the worker that held it dies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return client.submit(bytes, data, pure=False)

    def submitted() -> Iterator[tuple[Any, Any]]:
        packed, file, content = shared(pickle.dumps(reader)), None, None
        for job in jobs:
            try:
                if isinstance(job, Scan) and job.file != file:
                    content, file = shared(Path(job.file).read_bytes()), job.file
            except OSError as error:
                job = Sheet(cast(Scan, job), failure=InputError("", error).cause)
            yield (
                job,
                None if isinstance(job, Sheet) else client.submit(_read, packed, job, content, pure=False),
            )

    with client:
        for job, future in ahead(submitted(), AHEAD * max(2, sum(client.nthreads().values()))):
            try:
                yield from [job] if future is None else future.result()
            except KilledWorker:
                yield Sheet(job, failure=_CRASHED)


def _read(packed: bytes, scan: Scan, content: bytes) -> list[Sheet]:
    with closing(Worker(_unpacked(packed))) as worker:
        return worker.read(scan, content)
