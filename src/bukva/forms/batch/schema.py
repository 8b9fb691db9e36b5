"""The tables of a batch store, and their rows as Python sees them.

`files`, `pages`, `pictures`, `fields` and `history` hold what was read and what people did. `forms`,
`characters`, `tallies` and the last columns of `fields` are worked out from those by `rows.build`.
"""

from typing import Literal, NamedTuple

import msgspec

from bukva.forms.records import stored_words
from bukva.messages import to_data

VERSION = 2
APPLICATION_ID = 0x62756B76  # "bukv"

Kind = Literal["form", "failed", "blank", "copy", "deleted"]
# What shows that a form's pages are one person's: a QR code, a written number, a person, there being no
# other pages in their file or folder, or only their order. A page on its own has none.
Basis = Literal["code", "identity", "hand", "file", "folder", "order", ""]
# A file that is gone has left its path, and a replaced one has another in its place.
State = Literal["present", "gone", "replaced"]

_TALLIED = "template, status, unconfirmed, unmatched"
TABLES = (
    "CREATE TABLE batch (revision INTEGER NOT NULL, key BLOB, blanks INTEGER NOT NULL)",
    "INSERT INTO batch VALUES (0, NULL, 0)",
    # `paths` are those of the template's file, then of its blanks and word lists, between zero bytes.
    "CREATE TABLE templates (id INTEGER PRIMARY KEY, paths BLOB NOT NULL, json BLOB NOT NULL)",
    """CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, folder BLOB NOT NULL,
        name TEXT NOT NULL, digest TEXT NOT NULL, count INTEGER NOT NULL, previous INTEGER,
        state TEXT NOT NULL DEFAULT 'present', settled INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX files_by_path ON files (path)",
    "CREATE INDEX files_by_digest ON files (digest)",
    "CREATE INDEX files_by_folder ON files (folder, state)",
    """CREATE TABLE pages (id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL,
        number INTEGER NOT NULL, part INTEGER NOT NULL DEFAULT 0, kind TEXT NOT NULL,
        look TEXT NOT NULL DEFAULT '', stamp TEXT NOT NULL DEFAULT '', reason BLOB, original INTEGER,
        template INTEGER NOT NULL DEFAULT 0, page INTEGER NOT NULL DEFAULT 0, code TEXT NOT NULL DEFAULT '',
        identity TEXT NOT NULL DEFAULT '', likeness TEXT NOT NULL DEFAULT '', form INTEGER,
        basis TEXT NOT NULL DEFAULT '', confirmed INTEGER NOT NULL DEFAULT 0)""",
    "CREATE UNIQUE INDEX pages_by_place ON pages (file, number, part)",
    "CREATE INDEX pages_by_kind ON pages (kind)",
    "CREATE INDEX pages_by_look ON pages (look)",
    "CREATE INDEX pages_by_form ON pages (form)",
    "CREATE INDEX pages_by_original ON pages (original) WHERE original IS NOT NULL",
    "CREATE INDEX pages_by_code ON pages (code, template, basis)",
    "CREATE INDEX pages_by_identity ON pages (identity, template, basis)",
    "CREATE INDEX pages_by_likeness ON pages (likeness)",
    "CREATE TABLE pictures (page INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)",
    """CREATE TABLE fields (id INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER NOT NULL, name TEXT NOT NULL,
        correction BLOB, revision INTEGER NOT NULL DEFAULT 0, stale INTEGER NOT NULL DEFAULT 0,
        reading_breaks BLOB, correction_breaks BLOB, form INTEGER, template INTEGER, place INTEGER,
        pending INTEGER NOT NULL DEFAULT 0, harmless INTEGER NOT NULL DEFAULT 0, reason BLOB, sort,
        reading BLOB NOT NULL)""",
    "CREATE INDEX fields_by_page ON fields (page)",
    "CREATE INDEX fields_by_form ON fields (form, place)",
    "CREATE INDEX fields_by_value ON fields (template, place, sort, form)",
    "CREATE INDEX fields_pending ON fields (form, place) WHERE pending",
    "CREATE INDEX fields_stale ON fields (page) WHERE stale",
    """CREATE TABLE history (id INTEGER PRIMARY KEY, field INTEGER NOT NULL, correction BLOB,
        undone INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX history_of_field ON history (field, undone)",
    """CREATE TABLE characters (field INTEGER, position INTEGER, text TEXT NOT NULL, settled TEXT,
        PRIMARY KEY (field, position)) WITHOUT ROWID""",
    "CREATE INDEX characters_by_text ON characters (text) WHERE settled IS NULL",
    """CREATE TABLE forms (id INTEGER PRIMARY KEY, file TEXT NOT NULL, page INTEGER NOT NULL,
        status TEXT NOT NULL, reason BLOB, template INTEGER NOT NULL, score, pending INTEGER NOT NULL,
        unconfirmed INTEGER NOT NULL, unmatched INTEGER NOT NULL, doubtful INTEGER NOT NULL,
        reviewed INTEGER NOT NULL, rank TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE INDEX forms_of_status ON forms (status)",
    "CREATE INDEX forms_of_template ON forms (template)",
    "CREATE INDEX forms_by_rank ON forms (rank)",
    "CREATE INDEX forms_by_score ON forms (score)",
    "CREATE INDEX forms_of_status_by_rank ON forms (status, rank)",
    "CREATE INDEX forms_of_status_by_score ON forms (status, score)",
    "CREATE INDEX forms_unconfirmed ON forms (id) WHERE unconfirmed",
    "CREATE INDEX forms_unmatched ON forms (id) WHERE unmatched",
    # Kept by triggers, so that counting costs the same in a batch of any size.
    f"CREATE TABLE tallies ({_TALLIED}, forms, doubtful, pending, reviewed, PRIMARY KEY ({_TALLIED}))",
    *(
        f"""CREATE TRIGGER form_{event.lower()} AFTER {event} ON forms BEGIN
            INSERT INTO tallies VALUES ({row}.template, {row}.status, {row}.unconfirmed, {row}.unmatched,
                {sign}1, {sign}{row}.doubtful, {sign}{row}.pending, {sign}{row}.reviewed)
            ON CONFLICT ({_TALLIED}) DO UPDATE SET forms = forms + excluded.forms,
                doubtful = doubtful + excluded.doubtful, pending = pending + excluded.pending,
                reviewed = reviewed + excluded.reviewed; END"""
        for event, row, sign in (("INSERT", "new", "+"), ("DELETE", "old", "-"))
    ),
    """CREATE TRIGGER page_insert AFTER INSERT ON pages WHEN new.kind = 'blank' BEGIN
        UPDATE batch SET blanks = blanks + 1; END""",
    """CREATE TRIGGER page_delete AFTER DELETE ON pages BEGIN
        UPDATE batch SET blanks = blanks - 1 WHERE old.kind = 'blank';
        DELETE FROM pictures WHERE page = old.id;
        DELETE FROM fields WHERE page = old.id; END""",
    """CREATE TRIGGER field_delete AFTER DELETE ON fields BEGIN
        DELETE FROM history WHERE field = old.id;
        DELETE FROM characters WHERE field = old.id; END""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class FileRow(NamedTuple):
    """One content of one input file. It keeps its id when the file moves."""

    id: int
    path: bytes
    folder: bytes
    name: str  # as the user gave it
    digest: str
    pages: int
    previous: int | None  # the file before it in its folder
    state: State
    settled: int  # its pages were joined once all of them had been read


class PageRow(NamedTuple):
    """A page of a file, or one of several forms on it. It keeps its id when it turns up in another file."""

    id: int
    file: int
    number: int
    part: int
    kind: Kind
    look: str  # the digest of its pixels; "" if they were never seen
    stamp: str  # of the templates and the program that last read it
    reason: bytes | None  # of a failure, or of a doubt about the whole page
    original: int | None  # of a copy
    template: int
    page: int  # of the template
    code: str
    identity: str  # the sure values of the fields that identify
    likeness: str  # equal for two scans of one sheet
    form: int | None  # the id of its form's earliest page
    basis: Basis
    confirmed: int  # a person has seen the doubts about it


class FieldRow(NamedTuple):
    """A field's reading. That of a missing page is a stand-in, and belongs to another page of the form."""

    id: int
    page: int
    name: str
    correction: bytes | None
    revision: int
    stale: int  # it is to be read again
    reading_breaks: bytes | None  # a rule that came after it
    correction_breaks: bytes | None
    form: int | None
    template: int | None
    place: int | None  # among the template's fields; None while no form shows it
    pending: int
    harmless: int
    reason: bytes | None
    sort: float | str | None
    reading: bytes


def stored_message(said: str) -> bytes | None:
    return msgspec.json.encode(to_data(said)) if said else None


def message_of(stored: bytes | None) -> str:
    return stored_words(msgspec.json.decode(stored, type=str | list[object])) if stored else ""
