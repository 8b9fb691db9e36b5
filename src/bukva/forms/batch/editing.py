"""What a person does to whole forms and pages: confirming, joining, parting and deleting them."""

import os
from pathlib import Path

from bukva.errors import UsageError
from bukva.forms.batch.joining import fit_together, joining
from bukva.forms.batch.listing import Listing
from bukva.forms.batch.schema import PageRow
from bukva.forms.batch.sources import IN_MEMORY
from bukva.forms.batch.stored import StoredForm
from bukva.messages import Message
from bukva.runtime.files import FilePath


class Editing(Listing):
    """No later run undoes any of these."""

    def confirm(self, form: int) -> StoredForm:
        """Say that the form's pages are one person's, of the right blank, and no second scan of another's."""
        with self.transaction(write=True):
            with joining(self) as joiner:
                joiner.touch(self.form_pages(form))
                self.run("UPDATE pages SET confirmed = 1 WHERE form = ?", form)
                self.run("UPDATE pages SET basis = 'hand' WHERE form = ? AND basis = 'order'", form)
            return self.form(form)

    def confirm_file(self, form: int) -> int:
        """End the doubts that this form has for all of its file, or of its folder of sheets. Returns how many."""
        with joining(self) as joiner:
            pages = self.form_pages(form)
            file = self.file_row(min(pages).file)
            stack = "file = ?", file.id
            if file.pages == 1 or any(page.file != file.id for page in pages):
                stack = "file IN (SELECT id FROM files WHERE folder = ?)", file.folder  # type: ignore[assignment]
            if pages[0].basis == "order":
                joiner.touch(self.page_rows(f"{stack[0]} AND basis = 'order'", stack[1]))
                self.run_each(
                    "UPDATE pages SET basis = 'hand' WHERE form = ?", [(each,) for each in joiner.changed]
                )
            for reason in {page.reason for page in pages if page.kind == "form" and page.reason}:
                alike = self.page_rows(f"{stack[0]} AND reason = ? AND NOT confirmed", stack[1], reason)
                self.run_each("UPDATE pages SET confirmed = 1 WHERE id = ?", [(page.id,) for page in alike])
                joiner.touch(alike)
            return len(joiner.changed)

    def unconfirm(self, form: int) -> StoredForm:
        """Take back `confirm`, `join` or `part`. Returns the form that its first page is then in."""
        with self.transaction(write=True):
            with joining(self) as joiner:
                pages = self.form_pages(form)
                self.run("UPDATE pages SET confirmed = 0 WHERE form = ?", form)
                joiner.loosen(pages[0])
                for file in sorted({page.file for page in pages}):
                    joiner.settle_file(file)
            return self.form(self.page_row(pages[0].id).form or 0)

    def join(self, form: int, other: int) -> StoredForm:
        """Make one form of two that lack each other's pages."""
        with self.transaction(write=True):
            with joining(self) as joiner:
                if not fit_together(pages := self.form_pages(form) + self.form_pages(other)):
                    raise UsageError(Message("batch.cannot_join"))
                joined = joiner.group(pages, "hand")
            return self.form(joined)

    def part(self, page: int) -> StoredForm:
        """Take the page out of its form, into a row of its own."""
        with self.transaction(write=True):
            with joining(self) as joiner:
                parted = self.page_row(page)
                if not (rest := self.page_rows("form = ? AND id != ?", parted.form, page)):
                    raise UsageError(Message("batch.cannot_part"))
                joiner.group([parted], "hand")
                joiner.group(rest, "hand" if parted.basis != "order" or not rest[1:] else "order")
            return self.form(page)

    def delete(self, form: int) -> list[Path]:
        """Remove a row for good: its values, their history, its pictures and its copies.

        Returns the files of which nothing is left in the batch. If they are given again, they are read again.
        """
        with self.transaction(write=True):
            return self._delete(self.form_pages(form))

    def delete_page(self, page: int) -> list[Path]:
        """`delete` for one page, which may be a blank."""
        with self.transaction(write=True):
            return self._delete([self.page_row(page)])

    def delete_file(self, file: FilePath, failed_only: bool = False) -> int:
        """`delete` for the pages of a file, which need not exist any more. Returns how many."""
        named = "SELECT id FROM files WHERE path = ? OR name = ?"
        kinds = "kind = 'failed'" if failed_only else "kind != 'deleted'"
        name = os.fspath(file).encode(errors="backslashreplace").decode()
        with self.transaction(write=True):
            pages = self.page_rows(
                f"file IN ({named}) AND {kinds}", os.fsencode(os.path.realpath(file)), name
            )
            self._delete(pages)
            return len(pages)

    def _delete(self, pages: list[PageRow]) -> list[Path]:
        copies = [copy for page in pages for copy in self.page_rows("original = ?", page.id)]
        doomed, emptied = {page.id: page for page in (*copies, *pages)}.values(), []
        with joining(self) as joiner:
            for page in doomed:
                joiner.remove(page)
                # Its place stays taken, so that the next run over the rest of its file leaves it out.
                row = (page.file, page.number, page.part)
                self.run("INSERT INTO pages (file, number, part, kind) VALUES (?, ?, ?, 'deleted')", *row)
            for file in map(self.file_row, sorted({page.file for page in doomed})):
                kinds = self.column("SELECT kind FROM pages WHERE file = ?", file.id)
                if set(kinds) <= {"deleted", "blank"} and len(kinds) >= file.pages:
                    self.run("DELETE FROM pages WHERE file = ?", file.id)
                    self.run("DELETE FROM files WHERE id = ?", file.id)
                    if file.state == "present" and not file.path.startswith(IN_MEMORY):
                        emptied.append(Path(os.fsdecode(file.path)))
        return emptied
