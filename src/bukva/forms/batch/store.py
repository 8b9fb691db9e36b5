"""The batch store: one SQLite file with every form read, its page images and its corrections."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import msgspec

from bukva.errors import InputError
from bukva.forms.records import Sheet, record_of
from bukva.forms.template import Template
from bukva.runtime.files import FilePath

VERSION = 1
APPLICATION_ID = 0x62756B76  # "bukv"
BUSY_SECONDS = 30  # for another process to finish writing

# `counts` is kept by triggers, so that reading it costs the same in a batch of any size.
_SCHEMA = (
    "CREATE TABLE template (json BLOB NOT NULL)",
    """CREATE TABLE forms (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL, page INTEGER NOT NULL,
        status TEXT NOT NULL, reason TEXT NOT NULL)""",
    "CREATE INDEX forms_by_status ON forms (status)",
    """CREATE TABLE scans (id INTEGER PRIMARY KEY, path BLOB NOT NULL, digest TEXT NOT NULL,
        number INTEGER NOT NULL, form INTEGER REFERENCES forms, page INTEGER NOT NULL,
        look TEXT NOT NULL, image BLOB NOT NULL, UNIQUE (path, number, digest))""",
    "CREATE INDEX scans_by_digest ON scans (digest)",
    "CREATE INDEX scans_by_form ON scans (form)",
    """CREATE TABLE fields (id INTEGER PRIMARY KEY, form INTEGER NOT NULL REFERENCES forms,
        place INTEGER NOT NULL, doubtful INTEGER NOT NULL, correction BLOB,
        revision INTEGER NOT NULL DEFAULT 0, reading BLOB NOT NULL)""",
    "CREATE INDEX fields_by_form ON fields (form)",
    "CREATE INDEX pending_fields ON fields (id) WHERE doubtful AND correction IS NULL",
    "CREATE TABLE history (id INTEGER PRIMARY KEY, field INTEGER REFERENCES fields, correction BLOB)",
    "CREATE INDEX history_by_field ON history (field)",
    "CREATE TABLE counts (forms INT, failed INT, doubtful INT, pending INT, reviewed INT)",
    "INSERT INTO counts VALUES (0, 0, 0, 0, 0)",
    """CREATE TRIGGER form_added AFTER INSERT ON forms BEGIN
        UPDATE counts SET forms = forms + 1, failed = failed + (new.status = 'failed'); END""",
    """CREATE TRIGGER failure_dropped AFTER DELETE ON forms BEGIN
        UPDATE counts SET forms = forms - 1, failed = failed - 1;
        DELETE FROM scans WHERE form = old.id; END""",
    """CREATE TRIGGER field_added AFTER INSERT ON fields WHEN new.doubtful BEGIN
        UPDATE counts SET doubtful = doubtful + 1, pending = pending + 1; END""",
    """CREATE TRIGGER field_reviewed AFTER UPDATE OF correction ON fields BEGIN
        UPDATE counts SET reviewed = reviewed + (old.correction IS NULL) - (new.correction IS NULL),
            pending = pending - new.doubtful * ((old.correction IS NULL) - (new.correction IS NULL)); END""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class Store:
    """An open batch file. Threads may share it, and other processes may have it open too."""

    def __init__(self, path: FilePath, template: Template | None = None) -> None:
        """Open a batch. With a `template`, create it if need be, or check that it is that form's."""
        self.path = path
        self._lock = threading.RLock()
        if template is None and not Path(path).is_file():
            raise InputError(path, "no such batch store")
        try:
            self._database = sqlite3.connect(
                Path(path).absolute(), BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise InputError(path, f"cannot be opened: {error}") from error
        try:
            self.template = self._prepare(template)
        except BaseException:
            self.close()
            raise

    def _prepare(self, template: Template | None) -> Template:
        with self.transaction(write=template is not None) as database:
            if template and not database.execute("SELECT 1 FROM sqlite_schema").fetchone():
                for statement in _SCHEMA:
                    database.execute(statement)
                described = Template(template.fields, template.title, template.size)
                database.execute("INSERT INTO template VALUES (?)", [msgspec.json.encode(described)])
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise InputError(self.path, "not a bukva batch store")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise InputError(
                    self.path, f"a batch store of version {version}; this bukva reads up to {VERSION}"
                )
            stored = msgspec.json.decode(
                database.execute("SELECT * FROM template").fetchone()[0], type=Template
            )
            if template and template.fields != stored.fields:
                ours, theirs = (
                    [(f.name, f.type, f.page, f.cells) for f in t.fields] for t in (template, stored)
                )
                if ours != theirs:
                    raise InputError(
                        self.path, f"holds forms with other fields than those of {template.file}"
                    )
                stored = Template(template.fields, template.title, template.size)  # only its rules changed
                database.execute("UPDATE template SET json = ?", [msgspec.json.encode(stored)])
            return stored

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
        try:
            with self._lock, self._database:
                self._database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._database
        except sqlite3.OperationalError as error:
            raise InputError(self.path, error) from error
        except (sqlite3.Error, msgspec.DecodeError, UnicodeError, TypeError, IndexError) as error:
            raise InputError(self.path, f"not a batch store, or a damaged one: {error}") from error

    def pages_read(self, file: str, digest: str) -> dict[int, bool]:
        """A file's stored pages, and whether each is blank. A moved file is known; a changed one is new."""
        path = _key(file)
        with self.transaction(write=True) as database:
            paths = [
                row[0]
                for row in database.execute("SELECT DISTINCT path FROM scans WHERE digest = ?", [digest])
            ]
            if path not in paths and (gone := next((old for old in paths if not os.path.exists(old)), None)):  # noqa: PTH110
                database.execute(
                    "UPDATE scans SET path = ? WHERE path = ? AND digest = ?", [path, gone, digest]
                )
            replaced = "SELECT form FROM scans WHERE path = ? AND digest != ?"
            database.execute(
                f"DELETE FROM forms WHERE id IN ({replaced}) AND +status = 'failed'", [path, digest]
            )
            rows = database.execute(
                "SELECT number, form FROM scans WHERE path = ? AND digest = ?", [path, digest]
            )
            return {number: form is None for number, form in rows}

    def forget_unopened(self) -> None:
        """Drop the failures of files that could not be opened at all: each run finds its own."""
        with self.transaction(write=True) as database:
            database.execute("DELETE FROM forms WHERE id IN (SELECT form FROM scans WHERE digest = '')")

    def add(self, sheets: list[Sheet]) -> None:
        """Store one group of `records.gather`, unless it is there already."""
        keys = [(_key(sheet.scan.file), sheet.scan.number, sheet.scan.digest) for sheet in sheets]
        looks = [hashlib.sha256(sheet.image).hexdigest() if sheet.image else "" for sheet in sheets]
        with self.transaction(write=True) as database:
            # A file that has grown has a new digest, while its earlier pages look as they did.
            alike = "look = ?4 AND (look != '' OR form IS NULL)"
            same = f"path = ?1 AND number = ?2 AND (digest = ?3 OR {alike})"
            rows = [(*key, look) for key, look in zip(keys, looks, strict=True)]
            if all(database.execute(f"SELECT 1 FROM scans WHERE {same}", row).fetchone() for row in rows):
                database.executemany(f"UPDATE OR IGNORE scans SET digest = ?3 WHERE {same}", rows)
                return
            form = None if sheets[0].blank else self._add_form(database, sheets)
            database.executemany(
                "INSERT INTO scans (path, number, digest, look, form, page, image)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(*row, form, sheet.page, sheet.image) for row, sheet in zip(rows, sheets, strict=True)],
            )

    def _add_form(self, database: sqlite3.Connection, sheets: list[Sheet]) -> int | None:
        record = record_of(sheets, self.template)
        row = (record.file, record.page, record.status, str.__str__(record.reason))
        form = database.execute("INSERT INTO forms VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        database.executemany(
            "INSERT INTO fields (form, place, doubtful, reading) VALUES (?, ?, ?, ?)",
            [
                (form, place, each.doubtful, msgspec.json.encode(each, enc_hook=str.__str__))
                for place, each in enumerate(record.fields.values())
            ],
        )
        return form


def _key(file: str) -> bytes:
    return os.fsencode(os.path.realpath(file))
