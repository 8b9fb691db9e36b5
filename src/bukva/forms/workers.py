"""Runs a `FormReader` over pages, in this process or on a Dask cluster."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from bukva.arrays import Bytes
from bukva.errors import BukvaError, InputError, UsageError
from bukva.forms.records import Scan, Sheet
from bukva.imaging.files import opened
from bukva.messages import Message
from bukva.runtime.parallel import use_one_core
from bukva.runtime.processes import AHEAD, ahead

if TYPE_CHECKING:
    from bukva.forms.reader import FormReader

CONNECT_SECONDS = 10


def look_of(grey: Bytes) -> str:
    """What a page is known by, whatever file it is in."""
    digest = hashlib.sha256(repr(grey.shape).encode())
    digest.update(np.ascontiguousarray(grey).data)
    return digest.hexdigest()[:32]


class Worker:
    """Decodes and reads pages, one at a time. The last file stays open: finding a TIFF's pages is slow."""

    def __init__(self, reader: FormReader) -> None:
        self.reader = reader
        self._files = ExitStack()
        self._open: tuple[object, Callable[[int], Bytes]] | None = None

    def read(self, scan: Scan) -> list[Sheet]:
        """A sheet for each form on the page; or one that is blank, or has failed."""
        source, scan = scan.file if scan.content is None else scan.content, replace(scan, content=None)
        try:
            if not self._open or self._open[0] != _file_of(scan):
                self.close()
                _, load = self._files.enter_context(opened(source, scan.file))
                self._open = _file_of(scan), load
            grey = self._open[1](scan.number - 1)
        except InputError as error:
            self.close()
            return [Sheet(scan, failure=error.cause)]
        try:
            sheets = [Sheet(scan)] if scan.look_only else self.reader.read(scan, grey)
        except BukvaError:
            raise
        except Exception as error:  # one odd page must not cost the rest of the stack
            detail = " ".join(f"{type(error).__name__}: {error}".split())
            return [Sheet(scan, failure=Message("batch.fault", detail=detail))]
        look = look_of(grey)
        return [replace(sheet, look=look) for sheet in sheets]

    def close(self) -> None:
        self._open = None
        self._files.close()


def _file_of(scan: Scan) -> object:
    return scan.file, scan.entry, scan.picture_of


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> FormReader:
    use_one_core()
    return cast("FormReader", pickle.loads(packed))


def read_on_cluster(
    reader: FormReader, scans: Iterable[Scan], address: str
) -> Generator[list[Sheet], None, None]:
    """Read on the Dask cluster whose scheduler is at `address`. Its workers need bukva, but not the files."""
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UsageError(Message("batch.no_dask")) from error
    try:
        client: Any = cast(Any, Client)(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(Message("batch.no_scheduler", address=address)) from error

    def shared(thing: object) -> Any:
        # A task, unlike scattered data, is made again when the worker that held it dies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return client.submit(bytes, pickle.dumps(thing), pure=False)

    def submitted() -> Iterator[tuple[Scan, Any]]:
        packed, file, content = shared(reader), None, None
        for scan in scans:
            try:
                if _file_of(scan) != file:
                    content = shared(Path(scan.file).read_bytes() if scan.content is None else scan.content)
                    file = _file_of(scan)
            except OSError:
                yield scan, None
            else:
                bare = replace(scan, content=None)
                yield bare, client.submit(_read, packed, pickle.dumps(bare), content, pure=False)

    with client, closing(Worker(reader)) as here:
        for scan, future in ahead(submitted(), AHEAD * max(2, sum(client.nthreads().values()))):
            try:
                yield (
                    here.read(scan) if future is None else future.result()
                )  # which says why it cannot be read
            except KilledWorker:
                yield [Sheet(scan, failure=Message("batch.crashed"))]


def _read(reader: bytes, scan: bytes, content: bytes) -> list[Sheet]:
    with closing(Worker(_unpacked(reader))) as worker:
        return worker.read(replace(pickle.loads(scan), content=pickle.loads(content)))
