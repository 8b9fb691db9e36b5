"""A reading run: pages through the workers into a store, and the store's rows out as records."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from bukva.errors import InputError
from bukva.forms.batch import Batch
from bukva.forms.batch.intake import Intake
from bukva.forms.inputs import Given, Inputs
from bukva.forms.plan import Plan, Progress, stamp_of
from bukva.forms.records import Record, Scan, Sheet
from bukva.forms.template import Template
from bukva.forms.workers import Worker, read_on_cluster
from bukva.messages import Message
from bukva.runtime.processes import Processes

if TYPE_CHECKING:
    from threading import Event

    from bukva.forms.reader import FormReader

__all__ = ["Progress", "Run"]

PAGES_A_PROCESS = 8  # starting a worker takes about as long as reading this many pages
COMMIT_SECONDS = 0.5  # the most work that a kill loses; each commit waits for the disk, and holds up review
PAGES_AT_ONCE = 64  # wait for a commit at most, with their pictures


@dataclass(frozen=True)
class Run:
    templates: Sequence[Template]
    make_reader: Callable[[], FormReader]  # called once the worker processes have begun to load too
    given: Iterable[Given]
    cores: int = 1
    cluster: str | None = None
    report: Callable[[Progress], None] = lambda _: None
    stop: Event | None = None

    def fill(self, store: Batch) -> Progress:
        """Read into `store`, which was opened with the run's templates, all that it lacks."""
        progress = Progress()
        for _ in self._commits(store, progress):
            pass
        return progress

    def records(self, store: Batch) -> Iterator[Record]:
        """The whole store's records once it is filled; or as they come, if no later page can change them."""
        done, early = 0, store.temporary and all(template.pages == 1 for template in self.templates)
        with closing(self._commits(store, Progress())) as commits:
            for _ in commits:
                if early:
                    with store.transaction():  # the newest row waits for the blank pages that follow it
                        newest = store.one("SELECT max(id) FROM forms") or 1
                    yield from store.records(done, newest)
                    done = newest - 1
        yield from store.records(done)

    def _commits(self, store: Batch, progress: Progress) -> Generator[None, None, None]:
        intake = Intake(store, "" if store.temporary else stamp_of(self.templates), store.indexes)
        scans = Plan(store, intake, progress).scans(Inputs(self.given, digests=not store.temporary))
        waiting: list[Sheet] = []
        committed = time.monotonic()
        with closing(self._sheets(scans)) as pages:
            for sheets in pages:
                waiting += [replace(sheet, template=store.indexes[sheet.template]) for sheet in sheets]
                progress.read += not sheets[0].scan.look_only
                progress.blank += sheets[0].blank and not sheets[0].scan.look_only
                stopped = self.stop is not None and self.stop.is_set()
                overdue = len(waiting) >= PAGES_AT_ONCE or time.monotonic() - committed > COMMIT_SECONDS
                if store.temporary or stopped or overdue:
                    self._commit(intake, store, waiting)
                    committed = time.monotonic()
                    yield
                self.report(progress)
                if stopped:
                    return
        self._commit(intake, store, waiting)
        intake.finish()
        self.report(progress)

    def _commit(self, intake: Intake, store: Batch, waiting: list[Sheet]) -> None:
        with store.transaction(write=True):
            stored = store.templates
            if any(
                stored[at].fields != each.fields
                for at, each in zip(store.indexes, self.templates, strict=True)
            ):
                raise InputError(store.path, Message("batch.changed_meanwhile"))
            intake.add(waiting)
        waiting.clear()

    def _sheets(self, scans: Iterator[Scan]) -> Generator[list[Sheet], None, None]:
        if not (first := list(islice(scans, (self.cores - 1) * PAGES_A_PROCESS or 1))):
            return
        with ExitStack() as stack:
            wanted = 1 if self.cluster else min(self.cores, 1 + len(first) // PAGES_A_PROCESS)
            local = stack.enter_context(closing(Processes(wanted, "bukva.forms.reader")))
            reader, scans = self.make_reader(), chain(first, scans)
            worker = stack.enter_context(closing(Worker(reader)))
            sheets = (
                read_on_cluster(reader, scans, self.cluster)
                if self.cluster
                else local.map(worker.read, scans)
            )
            yield from stack.enter_context(closing(sheets))
