"""Which pages a run has to read: those that its store lacks, and those that are due to be tried again."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from bukva.forms.batch import Batch
from bukva.forms.batch.intake import Intake
from bukva.forms.batch.joining import joining
from bukva.forms.batch.schema import FileRow
from bukva.forms.batch.sources import IN_MEMORY, digest_of
from bukva.forms.inputs import Inputs, pages_in
from bukva.forms.records import Scan
from bukva.forms.template import Template
from bukva.imaging.files import Source

_FILES_AT_ONCE = 16  # entered in one transaction: each commit waits for the disk


@dataclass(slots=True)
class Progress:
    """How far a run is, in pages. `total` grows as files of several pages are opened."""

    total: int = 0
    read: int = 0
    blank: int = 0  # of those read
    stored: int = 0  # skipped, because the batch store has them


def stamp_of(templates: Sequence[Template]) -> str:
    """Changes with the templates, their blanks or the program, any of which may mend a failure."""
    digest = hashlib.sha256(_program())
    for template in templates:
        digest.update(msgspec.json.encode((template.fields, template.title, template.size)))
        for blank in template.background:
            with suppress(OSError):  # the reader will say what is wrong with it
                digest.update(digest_of(blank).encode())
    return digest.hexdigest()[:16]


@cache
def _program() -> bytes:
    package = Path(__file__).parents[1]
    sources = sorted(file for part in ("forms", "imaging") for file in (package / part).glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).digest()


class Plan:
    def __init__(self, store: Batch, intake: Intake, progress: Progress) -> None:
        self.store, self.sources, self._due, self.progress = store, intake.sources, intake.due, progress
        self._looked: set[int] = set()

    def scans(self, inputs: Inputs) -> Iterator[Scan]:
        with joining(self.store, whole_folders=False) as joiner:
            self.sources.forget_absent(joiner)
        yield from self._unlooked()
        files, counted = iter(inputs), 0
        while some := list(islice(files, _FILES_AT_ONCE)):
            with joining(self.store, whole_folders=False) as joiner:
                entered = [(self.sources.register(given, joiner), given, content) for given, content in some]
                scans = [
                    self._wanted(file, given.name, given.pages, content) for file, given, content in entered
                ]
            pages = sum(given.pages for given, _ in some)
            self.progress.total += inputs.found - counted + pages - len(some)
            self.progress.stored += pages - sum(not scan.look_only for each in scans for scan in each)
            counted = inputs.found
            yield from (scan for each in scans for scan in each)
        yield from self._left_over()

    def _wanted(self, file: int, name: str, count: int, content: Source | None = None) -> list[Scan]:
        stored = set(self.store.column("SELECT number FROM pages WHERE file = ?", file))
        due = set(self.store.column(f"SELECT number FROM pages WHERE file = ? AND {self._due}", file))
        unlooked = set() if file in self._looked else self._unlooked_numbers(file) - due
        return [
            Scan(name, number, count, file, content, look_only=number in unlooked)
            for number in range(1, count + 1)
            if number in due or number in unlooked or number not in stored
        ]

    def _unlooked_numbers(self, file: int) -> set[int]:
        return set(
            self.store.column(
                "SELECT number FROM pages WHERE file = ? AND +look = '' AND +kind = 'form'", file
            )
        )

    def _unlooked(self) -> Iterator[Scan]:
        """The pages from a store of version 1 go first, so that a copy of one is known for what it is."""
        for file, on_disk in self._files("look = '' AND +kind = 'form'"):
            if on_disk:
                self._looked.add(file.id)
                with self.store.transaction():
                    numbers = sorted(self._unlooked_numbers(file.id))
                yield from (
                    Scan(os.fsdecode(file.path), n, file.pages, file.id, look_only=True) for n in numbers
                )

    def _left_over(self) -> Iterator[Scan]:
        """What is due in files that the run was not given: from the file if it is there, or else the picture."""
        for file, on_disk in self._files(self._due):
            count = pages_in(os.fsdecode(file.path)) if on_disk else 0
            with self.store.transaction(write=on_disk and count != file.pages):
                if on_disk and count != file.pages:  # it could not be opened before
                    self.store.run("UPDATE files SET count = ? WHERE id = ?", count, file.id)
                wanted = self._wanted(file.id, os.fsdecode(file.path), count)
                where = f"file = ? AND kind = 'form' AND {self._due}"
                pictured = [] if on_disk else self.store.page_rows(where, file.id)
            self.progress.total += sum(not scan.look_only for scan in wanted)
            yield from wanted
            for page in pictured:
                with self.store.transaction():
                    jpeg = self.store.one("SELECT jpeg FROM pictures WHERE page = ?", page.id)
                if jpeg:
                    self.progress.total += 1
                    yield Scan(file.name, entry=file.id, content=jpeg, picture_of=page.id)

    def _files(self, pages: str) -> Iterator[tuple[FileRow, bool]]:
        """The files with such pages that this run has not met, and whether each can still be opened."""
        with self.store.transaction():
            files = self.store.file_rows(f"id IN (SELECT file FROM pages WHERE {pages}) ORDER BY id")
        for file in files:
            if file.id not in self.sources.seen:
                with self.store.transaction(write=True):
                    named = bool(file.digest) and not file.path.startswith(IN_MEMORY)
                    on_disk = named and self.sources.is_present(file.id)
                yield file, on_disk
