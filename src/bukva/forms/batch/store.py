"""The batch store's file: one SQLite database, its transactions, and the templates and key that it holds."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec

from bukva.errors import BukvaError, InputError, UsageError
from bukva.forms.batch.schema import APPLICATION_ID, TABLES, VERSION, FieldRow, FileRow, PageRow
from bukva.forms.exam import Key, KeyMisfit, KeyTable, keys_for
from bukva.forms.template import Template
from bukva.messages import Message
from bukva.runtime.files import FilePath

BUSY_SECONDS = 120  # for another process to finish writing: a new key rescores every form at once
CACHE_KIB = (
    16_384  # holds half a second's pages, so that readers are locked out only while they are committed
)
_DAMAGE = (sqlite3.Error, msgspec.DecodeError, ValueError, TypeError, LookupError)


class NotFound(UsageError):
    """The batch has no such form, page, field or picture."""


class Store:
    """An open batch file. Threads may share it, and other processes may have it open too."""

    def __init__(self, path: FilePath | None, create: bool, migrate: "Callable[[Store], None]") -> None:
        """With no `path` it is a nameless temporary file, which goes when it is closed."""
        self.path, self.temporary = path or "", path is None
        self._lock, self._revision = threading.RLock(), -1
        self._templates: list[Template] = []
        self._keys: list[Key | None] = []
        self._key_table: KeyTable | None = None
        self.key_misfit: KeyMisfit | None = None  # why the key fits no template since they changed
        if path is not None and not create and not Path(path).is_file():
            raise InputError(path, Message("batch.no_store"))
        try:
            self._database = _connect(path)
        except sqlite3.Error as error:
            raise InputError(path, Message("batch.unopened", detail=error)) from error
        try:
            self._prepare(create, migrate)
        except BaseException:
            self.close()
            raise

    def _prepare(self, create: bool, migrate: "Callable[[Store], None]") -> None:
        with self._named_errors():
            self.run("PRAGMA secure_delete = ON")  # or deleted names would stay in the file's free pages
            if not self.temporary:
                self.run(f"PRAGMA cache_size = -{CACHE_KIB}")
            old = self._version(create) == 1
        if copied := old and not all(
            os.access(each, os.W_OK) for each in (self.path, Path(self.path).parent)
        ):
            with self._named_errors(), closing(self._database) as original:
                self._database = _connect(None)
                original.backup(self._database)
        with self._begun(write=create or old):
            version = self._version(create)  # again: another process may have been quicker
            if version == 0:
                for statement in TABLES:
                    self.run(statement)
            elif version == 1:
                migrate(self)
            self.refresh()
        if copied:
            self.run("PRAGMA query_only = ON")

    def _version(self, create: bool) -> int:
        if create and not self.one("SELECT 1 FROM sqlite_schema"):
            return 0
        version: int = self.one("PRAGMA user_version")
        if self.one("PRAGMA application_id") != APPLICATION_ID or version < 1:
            raise InputError(self.path, Message("batch.not_a_store"))
        if version > VERSION:
            raise InputError(self.path, Message("batch.newer", version=version, known=VERSION))
        return version

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it. What a damaged file causes in it becomes an `InputError`."""
        with self._lock, self._named_errors():
            if self._database.in_transaction:
                yield self._database
                return
            with self._begun(write):
                self.refresh()
                yield self._database

    @contextmanager
    def _begun(self, write: bool) -> Iterator[None]:
        revision = self._revision
        try:
            with self._named_errors(), self._database:
                self.run("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
        except BaseException:
            if self._revision != revision:  # the templates in memory may have been rolled back
                self._revision = -1
            raise

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except BukvaError:
            raise
        except _DAMAGE as error:
            detail = " ".join(str(error).split())
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            cause = {
                "SQLITE_BUSY": Message("batch.busy"),
                "SQLITE_FULL": Message("common.ENOSPC"),
                "SQLITE_READONLY": Message("batch.read_only"),
                "SQLITE_IOERR": Message("batch.unopened", detail=detail),
                "SQLITE_CANTOPEN": Message("batch.unopened", detail=detail),
            }.get(name, Message("batch.damaged", detail=detail))
            raise InputError(self.path or Message("batch.temporary"), cause) from error

    def refresh(self) -> None:
        """Load the templates and the key if anyone has changed them."""
        revision, key = self.run("SELECT revision, key FROM batch").fetchone()
        if revision == self._revision:
            return
        stored = self.column("SELECT json FROM templates ORDER BY id")
        self._templates = [msgspec.json.decode(each, type=Template) for each in stored]
        self._key_table = msgspec.json.decode(key, type=KeyTable) if key else None
        self._keys, self.key_misfit = [None] * len(stored), None
        try:
            if self._key_table:
                self._keys = keys_for(self._key_table, self._templates)
        except KeyMisfit as misfit:
            self.key_misfit = misfit
        self._revision = revision

    def revise(self) -> None:
        """Tell everyone who has the file open that its templates or its key have changed."""
        self.run("UPDATE batch SET revision = revision + 1")
        self.refresh()

    @property
    def templates(self) -> list[Template]:
        """Each one's `file` is only a name, which no other has."""
        with self.transaction():
            return self._templates

    @property
    def template(self) -> Template:
        return self.templates[0]

    @property
    def keys(self) -> list[Key | None]:
        """The key of each template that has one."""
        with self.transaction():
            return self._keys

    @property
    def key_table(self) -> KeyTable | None:
        with self.transaction():
            return self._key_table

    # The rest is for the modules of this package, within a transaction.

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(query, values)

    def run_each(self, query: str, rows: list[tuple[Any, ...]]) -> None:
        self._database.executemany(query, rows)

    def one(self, query: str, *values: object) -> Any:
        """The first value of the first row, or None."""
        row = self.run(query, *values).fetchone()
        return row and row[0]

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.run(query, *values)]

    def file_rows(self, where: str, *values: object) -> list[FileRow]:
        return list(map(FileRow._make, self.run(f"SELECT * FROM files WHERE {where}", *values)))

    def page_rows(self, where: str, *values: object) -> list[PageRow]:
        return list(map(PageRow._make, self.run(f"SELECT * FROM pages WHERE {where}", *values)))

    def field_rows(self, where: str, *values: object) -> list[FieldRow]:
        return list(map(FieldRow._make, self.run(f"SELECT * FROM fields WHERE {where}", *values)))

    def file_row(self, file: int) -> FileRow:
        return self.file_rows("id = ?", file)[0]

    def page_row(self, page: int) -> PageRow:
        if not (found := self.page_rows("id = ? AND kind != 'deleted'", bounded(page))):
            raise NotFound(Message("batch.no_page", page=page))
        return found[0]

    def form_pages(self, form: int) -> list[PageRow]:
        if not (found := self.page_rows("form = ? ORDER BY page", bounded(form))):
            raise NotFound(Message("batch.no_form", form=form))
        return found


def bounded(number: int) -> int:
    """`number` within what SQLite can hold; no row has an id outside it."""
    return max(0, min(number, 2**63 - 1))


def _connect(path: FilePath | None) -> sqlite3.Connection:
    name = "" if path is None else Path(path).absolute()
    return sqlite3.connect(name, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
