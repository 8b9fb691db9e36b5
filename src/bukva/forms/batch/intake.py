"""Puts read pages into a store: each once, whether it is new, moved, copied or read again."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby

from bukva.forms.batch import migration
from bukva.forms.batch.joining import Joiner, joining
from bukva.forms.batch.schema import PageRow, stored_message
from bukva.forms.batch.sources import Input, Sources
from bukva.forms.batch.store import Store
from bukva.forms.records import Scan, Sheet


class Intake:
    """One run's additions to a store. `stamp` stands for the templates and the program that read them."""

    def __init__(self, store: Store, stamp: str = "", in_hand: Sequence[int] = ()) -> None:
        """`in_hand` are the indexes of the store's templates that the run reads by."""
        self.store, self.stamp, self.sources = store, stamp, Sources(store)
        stale = "id IN (SELECT page FROM fields WHERE stale AND page = pages.id AND form IS NOT NULL)"
        forms = f"kind = 'form' AND template IN ({', '.join(map(str, in_hand))})"
        doubted = f"{forms} AND (reason IS NOT NULL AND NOT confirmed OR {stale})"
        self.due = f"stamp != '{stamp}' AND (kind IN ('failed', 'blank') OR {doubted})"  # to be read again

    def add(self, sheets: Iterable[Sheet]) -> None:
        """Store the sheets in one transaction. Their `template` is the index of one of the store's."""
        with joining(self.store, whole_folders=False) as joiner:
            for scan, group in groupby(sheets, lambda sheet: sheet.scan):
                file = scan.entry or self.sources.register(
                    Input(scan.file, os.fsencode(os.path.realpath(scan.file)), "", scan.count), joiner
                )
                if self.store.file_rows("id = ?", file):  # or it was deleted in review meanwhile
                    self._add_scan(scan, file, list(group), joiner)
                    joiner.place_loose()
                    if scan.number == scan.count and not scan.picture_of:
                        joiner.settle_file(file)

    def finish(self) -> None:
        """Do what had to wait until all of the run's files were known."""
        with joining(self.store) as joiner:
            several_pages = any(template.pages > 1 for template in self.store.templates)
            for folder in self.sources.folders if several_pages else ():
                self.sources.notice_gone(folder)
            self.sources.tidy(joiner)
            for file in self.store.column("SELECT id FROM files WHERE NOT settled ORDER BY id"):
                joiner.settle_file(file)
            for folder in self.sources.folders if several_pages else ():
                joiner.settle_folder(folder)

    def _add_scan(self, scan: Scan, file: int, sheets: list[Sheet], joiner: Joiner) -> None:
        store = self.store
        if scan.picture_of:
            stored = store.page_rows("id = ? AND kind = 'form'", scan.picture_of)
        else:
            stored = store.page_rows("file = ? AND number = ? ORDER BY part", file, scan.number)
        if not scan.picture_of:  # a store of version 1 has no looks
            unseen = [(sheets[0].look, page.id) for page in stored if page.kind == "form" and not page.look]
            store.run_each("UPDATE pages SET look = ? WHERE id = ?", unseen)
        if scan.look_only:
            return
        if scan.picture_of or any(page.kind not in ("failed", "blank") for page in stored):
            self._read_again(stored, sheets, joiner)
        else:
            for page in stored:
                joiner.remove(page)
            self._add_new(scan, file, sheets, stored[0].id if stored else None, joiner)

    def _add_new(self, scan: Scan, file: int, sheets: list[Sheet], id_: int | None, joiner: Joiner) -> None:
        """`id_` is that of the failure which the scan replaces, and keeps its place in the table."""
        store, look = self.store, sheets[0].look
        alike = (
            store.page_rows("look = ? AND +kind = 'form' LIMIT 1", look)
            if look and not sheets[0].blank
            else []
        )
        if not (original := next(iter(alike), None) or migration.same_page(store, file, sheets[0])):
            for sheet in sheets:
                self._insert(sheet, file, id_, joiner)
                id_ = None
        elif not self.sources.is_present(original.file):
            store.run("UPDATE pages SET look = ? WHERE id = ?", look, original.id)
            self.sources.rehome(original, file, scan.number, joiner)
            here = "file = ? AND number = ?"
            if store.page_rows(
                f"{here} AND {self.due}", file, scan.number
            ):  # the run will not come back to it
                self._read_again(store.page_rows(f"{here} ORDER BY part", file, scan.number), sheets, joiner)
        else:
            names = "id, file, number, kind, look, original, template, page"
            row = (id_, file, scan.number, "copy", look, original.id, original.template, original.page)
            added = store.run(f"INSERT INTO pages ({names}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row).lastrowid
            joiner.loosen(store.page_row(added or 0))

    def _insert(self, sheet: Sheet, file: int, id_: int | None, joiner: Joiner) -> None:
        store = self.store
        kind = "form" if sheet.page else "failed" if sheet.failure else "blank"
        stamp = (
            self.stamp if sheet.look else ""
        )  # what could not even be decoded is quick to try on every run
        names = "id, file, number, part, kind, look, stamp, reason, template, page, code"
        where = (id_, file, sheet.scan.number, sheet.part, kind, sheet.look, stamp)
        what = (stored_message(sheet.failure or sheet.doubt), sheet.template, sheet.page, sheet.code)
        id_ = store.run(
            f"INSERT INTO pages ({names}) VALUES ({', '.join('?' * 11)})", *where, *what
        ).lastrowid
        if sheet.image:
            store.run("INSERT INTO pictures VALUES (?, ?)", id_, sheet.image)
        fields = [(id_, name, reading.packed()) for name, reading in sheet.fields.items()]
        store.run_each("INSERT INTO fields (page, name, reading) VALUES (?, ?, ?)", fields)
        page = store.page_row(id_ or 0)
        if sheet.page:
            joiner.identify(page)
        joiner.loosen(page)

    def _read_again(self, stored: list[PageRow], sheets: list[Sheet], joiner: Joiner) -> None:
        """What was read before stays unless the new reading is of the same page, or no person has worked on it."""
        store = self.store
        store.run_each("UPDATE pages SET stamp = ? WHERE id = ?", [(self.stamp, page.id) for page in stored])
        for page, sheet in zip(stored, sheets, strict=True) if len(stored) == len(sheets) else ():
            if page.kind == "form" and (page.template, page.page) == (sheet.template, sheet.page):
                self._refresh(store.page_row(page.id), sheet, joiner)
            elif sheet.page and not sheet.scan.picture_of and self._is_untouched(page):
                joiner.remove(page)
                self._insert(sheet, page.file, page.id, joiner)

    def _is_untouched(self, page: PageRow) -> bool:
        worked_on = "SELECT 1 FROM history WHERE field IN (SELECT id FROM fields WHERE page = ?)"
        return (
            page.kind in ("form", "failed")
            and page.basis != "hand"
            and not self.store.one(worked_on, page.id)
        )

    def _refresh(self, page: PageRow, sheet: Sheet, joiner: Joiner) -> None:
        store = self.store
        for row in store.field_rows("page = ? AND stale", page.id):
            if reading := sheet.fields.get(row.name):
                fresh = "reading = ?, reading_breaks = NULL, stale = 0, revision = revision + 1, sort = NULL"
                store.run(f"UPDATE fields SET {fresh} WHERE id = ?", reading.packed(), row.id)
                store.run("DELETE FROM characters WHERE field = ?", row.id)
            else:
                store.run("UPDATE fields SET stale = 0 WHERE id = ? AND form IS NOT NULL", row.id)
        if not sheet.scan.picture_of:  # a stored picture is too poor to judge the print by
            store.run("UPDATE pages SET reason = ? WHERE id = ?", stored_message(sheet.doubt), page.id)
            if sheet.image:
                store.run("INSERT OR REPLACE INTO pictures VALUES (?, ?)", page.id, sheet.image)
        joiner.touch([page])
        joiner.identify(page)
