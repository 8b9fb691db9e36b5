"""Turns a store of version 1 into the present one, with every reading, picture and correction."""

import os

import msgspec

from bukva.forms.batch import rows
from bukva.forms.batch.schema import TABLES, PageRow, stored_message
from bukva.forms.batch.sources import folder_of, shown_name
from bukva.forms.batch.store import Store
from bukva.forms.records import FieldReading, Sheet
from bukva.forms.template import Template

_OLD_TABLES = ("template", "forms", "scans", "fields", "history", "counts")
_INK = 110  # grey levels by which a stroke is darker than the paper around it
_REACH = 7  # pixels, near 1 mm: the square within which two straightenings of one scan put a stroke
_STRAY_PIXELS = 12  # that may have no match in the other picture: a fraction of the smallest character


def migrate(store: Store) -> None:
    """Within the caller's transaction, so that an interrupted migration leaves the old store as it was."""
    for trigger in ("form_added", "failure_dropped", "field_added", "field_reviewed"):
        store.run(f"DROP TRIGGER {trigger}")
    for index in (
        "forms_by_status",
        "scans_by_digest",
        "fields_by_form",
        "pending_fields",
        "history_by_field",
    ):
        store.run(f"DROP INDEX {index}")
    for table in _OLD_TABLES:
        store.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in TABLES:
        store.run(statement)
    store.run("INSERT INTO templates SELECT 0, x'', json FROM old_template")
    store.refresh()
    for scan in store.column("SELECT id FROM old_scans ORDER BY id"):
        _move_scan(store, scan)
    _copy_fields(store, store.template)
    store.run("INSERT INTO history SELECT id, field, correction, 0 FROM old_history")
    # Whole forms stay as they were joined and reviewed. The pages of the others may yet find their own.
    size = "(SELECT count(*) FROM pages AS mates WHERE mates.form = pages.form)"
    store.run(
        f"UPDATE pages SET basis = iif({size} = ?, 'hand', 'order') WHERE {size} > 1", store.template.pages
    )
    for form in store.column("SELECT DISTINCT form FROM pages WHERE form IS NOT NULL"):
        rows.build(store, form)
    for table in _OLD_TABLES:
        store.run(f"DROP TABLE old_{table}")


def _move_scan(store: Store, scan: int) -> None:
    query = "SELECT path, digest, number, form, page, image FROM old_scans WHERE id = ?"
    path, digest, number, old_form, page, image = store.run(query, scan).fetchone()
    form = store.one("SELECT min(id) FROM old_scans WHERE form = ?", old_form)
    name, reason = store.run("SELECT file, reason FROM old_forms WHERE id = ?", old_form).fetchone() or (
        "",
        "",
    )
    if not (file := store.one("SELECT id FROM files WHERE path = ? AND digest = ?", path, digest)):
        row = (path, folder_of(path), shown_name(os.fsdecode(path)), digest)
        names = "path, folder, name, digest, count, settled"
        file = store.run(f"INSERT INTO files ({names}) VALUES (?, ?, ?, ?, 1, 1)", *row).lastrowid
    store.run("UPDATE files SET count = max(count, ?) WHERE id = ?", number, file)
    if form == scan:
        store.run("UPDATE files SET name = ? WHERE id = ?", name, file)
    kind = "form" if page else "blank" if old_form is None else "failed"
    store.run(
        "INSERT INTO pages (id, file, number, kind, reason, page, form) VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(scan, file, number, kind, None if page else stored_message(reason), page, form),
    )
    if image:  # one at a time, so that the file grows by little
        store.run("UPDATE old_scans SET image = x'' WHERE id = ?", scan)
        store.run("INSERT INTO pictures VALUES (?, ?)", scan, image)


def _copy_fields(store: Store, template: Template) -> None:
    query = "SELECT id, form, place, correction, revision, reading FROM old_fields"
    for id_, form, place, correction, revision, reading in store.run(query):
        field = template.fields[place]
        home = (
            "SELECT id FROM old_scans WHERE form = ? ORDER BY page != ?, id"  # or the first, if it is missing
        )
        packed = msgspec.json.decode(reading, type=FieldReading).packed()
        store.run(
            "INSERT INTO fields (id, page, name, correction, revision, reading) VALUES (?, ?, ?, ?, ?, ?)",
            *(id_, store.one(home, form, field.page), field.name, correction, revision, packed),
        )


def same_page(store: Store, file: int, sheet: Sheet) -> PageRow | None:
    """The page from version 1, which knew no pixels, that `sheet` is in a file that has since grown or changed."""
    if not (sheet.page and sheet.image):
        return None
    earlier = "SELECT id FROM files WHERE path = (SELECT path FROM files WHERE id = ?) AND state = 'replaced'"
    # Pages that were found leave the old file, so the next is at this number or among the first that remain.
    where = f"file IN ({earlier}) AND +look = '' AND +kind = 'form' AND page = ? ORDER BY number != ?, number LIMIT 4"
    for page in store.page_rows(where, file, sheet.page, sheet.scan.number):
        picture = store.one("SELECT jpeg FROM pictures WHERE page = ?", page.id)
        if picture and _same_strokes(picture, sheet.image):
            return page
    return None


def _same_strokes(first: bytes, second: bytes) -> bool:
    import cv2
    import numpy as np

    greys = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in (first, second)]
    if greys[0] is None or greys[1] is None or greys[0].shape != greys[1].shape:
        return False
    square = np.ones((_REACH, _REACH), np.uint8)
    inks = [
        cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square, iterations=3) for grey in greys if grey is not None
    ]
    unmatched = ((ink > _INK) & (cv2.dilate(other, square) < _INK / 2) for ink, other in (inks, inks[::-1]))
    return all(np.count_nonzero(each) <= _STRAY_PIXELS for each in unmatched)
