"""Follows input files through moves, renames, copies and replacements, by their content."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from bukva.forms.batch.joining import Joiner
from bukva.forms.batch.schema import FileRow, PageRow
from bukva.forms.batch.store import Store
from bukva.runtime.files import FilePath

IN_MEMORY = b"\0"  # begins the path of a picture that was handed over as bytes or pixels


@dataclass(frozen=True, slots=True)
class Input:
    """A file as a run finds it."""

    name: str
    path: bytes
    digest: str  # "" if it cannot be read, or no later run will ask
    pages: int


def digest_of(path: FilePath) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def folder_of(path: bytes) -> bytes:
    return IN_MEMORY if path.startswith(IN_MEMORY) else os.path.dirname(path)  # noqa: PTH120


def shown_name(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()  # a name need not be valid Unicode


class Sources:
    """What one run knows about the files of a store."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.seen: set[int] = set()  # given to this run
        self._present: set[int] = set()
        self._last_in: dict[bytes, int] = {}  # the latest file of each folder

    @property
    def folders(self) -> list[bytes]:
        return list(self._last_in)

    def register(self, given: Input, joiner: Joiner) -> int:
        """The id of the file, which is an old one's if that has only moved."""
        store, folder, name = self.store, folder_of(given.path), shown_name(given.name)
        here = store.file_rows("path = ?", given.path)
        for other in here:
            if other.digest != given.digest and other.state != "replaced":
                store.run("UPDATE files SET state = 'replaced' WHERE id = ?", other.id)
        known = next((each for each in here if each.digest == given.digest), None) or self._moved(given)
        if (previous := self._last_in.get(folder)) is None and known and known.folder == folder:
            previous = known.previous
        elif previous is None:
            previous = store.one("SELECT max(id) FROM files WHERE folder = ? AND state = 'present'", folder)
        columns = (given.path, folder, name, given.digest, given.pages, previous)
        if not known:
            names = "path, folder, name, digest, count, previous"
            file = (
                store.run(f"INSERT INTO files ({names}) VALUES (?, ?, ?, ?, ?, ?)", *columns).lastrowid or 0
            )
        elif (file := known.id) and (*columns, "present") != known[1:-1]:
            changes = "path = ?, folder = ?, name = ?, digest = ?, count = ?, previous = ?"
            store.run(
                f"UPDATE files SET {changes}, state = 'present', settled = 0 WHERE id = ?", *columns, file
            )
            if name != known.name:
                joiner.renamed(store.page_rows("file = ?", file))
            if folder != known.folder:  # what its folder once showed stays true
                store.run("UPDATE pages SET basis = 'file' WHERE file = ? AND basis = 'folder'", file)
        self._last_in[folder] = file
        self.seen.add(file)
        self._present.add(file)
        return file

    def _moved(self, given: Input) -> FileRow | None:
        alike = (
            self.store.column("SELECT id FROM files WHERE digest = ?", given.digest) if given.digest else []
        )
        return next((self.store.file_row(file) for file in alike if not self.is_present(file)), None)

    def is_present(self, file: int) -> bool:
        """Whether the file is still at its path, as it was."""
        if file in self._present:
            return True
        row = self.store.file_row(file)
        if row.state != "present":
            return False
        try:
            unchanged = row.path.startswith(IN_MEMORY) or row.digest in ("", digest_of(os.fsdecode(row.path)))
        except OSError:
            unchanged = not row.digest
        if unchanged:
            self._present.add(file)
        else:
            self.store.run("UPDATE files SET state = 'gone' WHERE id = ?", file)
        return unchanged

    def rehome(self, original: PageRow, file: int, number: int, joiner: Joiner) -> None:
        """A scan whose file is gone has turned up as this page of that file."""
        for page in self.store.page_rows("file = ? AND number = ?", original.file, original.number):
            self.store.run("UPDATE pages SET file = ?, number = ? WHERE id = ?", file, number, page.id)
            joiner.moved(page._replace(file=file, number=number))
        self.store.run("UPDATE files SET settled = 0 WHERE id = ?", file)

    def forget_absent(self, joiner: Joiner) -> None:
        """Drop the failures of earlier runs' mistyped names and empty folders, in which no page was lost."""
        for file in self.store.file_rows("digest = ''"):
            if not os.path.isfile(file.path):  # noqa: PTH113
                for page in self.store.page_rows("file = ? AND kind = 'failed'", file.id):
                    joiner.remove(page)
                self.store.run("UPDATE files SET state = 'gone' WHERE id = ?", file.id)

    def tidy(self, joiner: Joiner) -> None:
        """Draw the consequences of the files that have gone, once a run has shown where any went."""
        store = self.store
        for copy in store.page_rows("kind = 'copy'"):
            if not self.is_present(copy.file):
                joiner.remove(copy)
            elif not self.is_present((original := store.page_row(copy.original or 0)).file):
                joiner.remove(copy)
                self.rehome(original, copy.file, copy.number, joiner)
        for file in store.file_rows(
            "state != 'present' AND id IN (SELECT file FROM pages WHERE kind != 'form')"
        ):
            pages = store.page_rows("file = ?", file.id)
            # While forms remain, the new file is another stack under the old name, and has mended nothing.
            mended = file.state == "replaced" and all(page.kind != "form" for page in pages)
            for page in pages:
                if page.kind != "form" and (mended or self._found_again(page)):
                    joiner.remove(page)
        store.run("DELETE FROM files WHERE state != 'present' AND id NOT IN (SELECT file FROM pages)")

    def _found_again(self, page: PageRow) -> bool:
        present = "(SELECT state FROM files WHERE files.id = file) = 'present'"
        query = f"SELECT 1 FROM pages WHERE look = ? AND part = ? AND {present}"
        return bool(page.look and self.store.one(query, page.look, page.part))

    def notice_gone(self, folder: bytes) -> None:
        """Find which of a folder's files have left it, so that it is known what it holds."""
        for file in self.store.file_rows("folder = ? AND state = 'present'", folder):
            if file.id not in self._present and (folder == IN_MEMORY or not os.path.exists(file.path)):  # noqa: PTH110
                self.store.run("UPDATE files SET state = 'gone' WHERE id = ?", file.id)
