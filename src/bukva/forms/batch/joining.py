"""Decides which pages are one form, by the best evidence that there is for each.

Work is local: a page that arrives, moves or changes disturbs only the forms that it could belong to.
"""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bukva.forms.batch import rows
from bukva.forms.batch.schema import Basis, PageRow
from bukva.forms.batch.store import Store
from bukva.forms.records import unpack

_PROOFS: tuple[Basis, ...] = ("code", "identity")  # each is also a column of `pages`; the stronger first
_FIRM = ("hand", *_PROOFS)  # these hold wherever the pages lie


@contextmanager
def joining(store: Store, whole_folders: bool = True) -> Iterator["Joiner"]:
    """A transaction, at whose end loose pages are joined and the rows that changed are built again.

    `whole_folders` says that no folder has files that are yet to be seen.
    """
    with store.transaction(write=True):
        joiner = Joiner(store, whole_folders)
        yield joiner
        joiner.place_loose()
        for form in sorted(joiner.changed):
            rows.build(store, form)


class Joiner:
    def __init__(self, store: Store, whole_folders: bool) -> None:
        self.store, self.whole_folders = store, whole_folders
        self.changed: set[int] = set()  # forms
        self._loose: list[tuple[int, int, int, int]] = []  # a heap, in the order of the scans

    def touch(self, pages: Iterable[PageRow]) -> None:
        self.changed.update(page.form for page in pages if page.form)

    def loosen(self, page: PageRow) -> None:
        """Have the page, and the rest of its form, joined afresh."""
        pages = self.store.page_rows("form = (SELECT form FROM pages WHERE id = ?)", page.id)
        self.touch(pages)
        for each in pages or [page]:
            self.store.run("UPDATE pages SET form = NULL, basis = '' WHERE id = ?", each.id)
            heapq.heappush(self._loose, (each.file, each.number, each.part, each.id))

    def renamed(self, pages: Iterable[PageRow]) -> None:
        """Have every row that names these pages built again."""
        for page in pages:
            self.touch(self.store.page_rows("id = ? OR original = ?", page.id, page.id))
            self._touch_alike(page.likeness)

    def moved(self, page: PageRow) -> None:
        """The page lies among other pages now."""
        self.renamed([page])
        if page.kind == "form" and page.basis not in _FIRM:
            self.loosen(page)

    def group(self, pages: list[PageRow], basis: Basis) -> int:
        """Make these pages one form, whatever they were in before. Returns it."""
        for page in pages:
            if self.store.one("SELECT form FROM pages WHERE id = ?", page.id):
                self.loosen(page)
        form = min(page.id for page in pages)
        self.store.run_each(
            "UPDATE pages SET form = ?, basis = ? WHERE id = ?", [(form, basis, page.id) for page in pages]
        )
        self.changed.add(form)
        return form

    def remove(self, page: PageRow) -> None:
        """Delete a page with its picture and fields. Pages that were joined to it by hand stay together."""
        page = self.store.page_rows("id = ?", page.id)[0]
        rest = self.store.page_rows("form = ? AND id != ?", page.form, page.id)
        self.loosen(page)
        self.store.run("DELETE FROM pages WHERE id = ?", page.id)
        if rest and page.basis == "hand":
            self.group(rest, "hand")
        self._release(page)

    def identify(self, page: PageRow) -> None:
        """Take the page's identity from its fields as they stand."""
        named = [
            each.name for each in self.store.templates[page.template].on_page(page.page) if each.identifies
        ]
        identity = likeness = ""
        if named or page.code:
            fields = {row.name: row for row in self.store.field_rows("page = ? ORDER BY name", page.id)}
            readings = [rows.present_reading(fields[name]) for name in named if name in fields]
            if len(readings) == len(named) and all(each.value and not each.doubtful for each in readings):
                identity = "\n".join(dict.fromkeys(str(each.value) for each in readings))
            # A photocopied blank shares its code with others, but not what is written on it.
            written = (
                "" if identity else page.code and repr([unpack(f.reading).value for f in fields.values()])
            )
            if (identity or written) and page.page == 1:
                alike = (page.template, identity or (page.code, written))
                likeness = hashlib.sha256(repr(alike).encode()).hexdigest()[:32]
        if (identity, likeness) == (page.identity, page.likeness):
            return
        self.store.run(
            "UPDATE pages SET identity = ?, likeness = ? WHERE id = ?", identity, likeness, page.id
        )
        if page.form:
            self._touch_alike(likeness)
            self._release(page)
            self._loosen_unless_by_hand([page])

    def _release(self, page: PageRow) -> None:
        """The page no longer has its code or identity, which may leave the others with one that proves."""
        self._touch_alike(page.likeness)
        for proof in _PROOFS:
            if page.kind == "form" and len(sharers := self._sharers(page, proof)) <= self._length(page):
                self._loosen_unless_by_hand(sharers)

    def _touch_alike(self, likeness: str) -> None:
        if likeness:
            self.touch(self.store.page_rows("likeness = ?", likeness))

    def _loosen_unless_by_hand(self, pages: Iterable[PageRow]) -> None:
        for page in pages:
            if page.basis != "hand":
                self.loosen(page)

    def settle_file(self, file: int) -> None:
        """Join the pages of a file again, now that all of them and its neighbour are known."""
        self.place_loose()
        self.store.run("UPDATE files SET settled = 1 WHERE id = ?", file)
        if all(template.pages == 1 for template in self.store.templates):
            return
        pages = self.store.page_rows("file = ? AND kind != 'blank' ORDER BY number, part", file)
        if not pages:
            return
        if self._alone("id = ?", file):
            self._group_once(pages, "file")
            return
        length = self._length(pages[0])
        stacked = [pages[start : start + length] for start in range(0, len(pages), length)]
        backwards = list(range(length, 0, -1))
        if length > 1 and all(
            [p.page for p in each] == backwards and self._is_one_form(each) for each in stacked
        ):
            for each in stacked:  # the stack was scanned from its last page
                self._group_once(each, "order")
            return
        for page in pages:
            if page.kind == "form" and page.basis not in _FIRM and self._size(page.form) < self._length(page):
                self.loosen(page)

    def settle_folder(self, folder: bytes) -> None:
        """Join the pages of a folder that holds just one form, and doubt them once it holds more."""
        self.place_loose()
        if pages := self._alone_in_folder(folder):
            self._group_once(pages, "folder")
            return
        here = "file IN (SELECT id FROM files WHERE folder = ? AND state = 'present')"
        for page in self.store.page_rows(f"{here} AND basis = 'folder'", folder):
            self.store.run("UPDATE pages SET basis = 'order' WHERE form = ?", page.form)
            self.touch([page])

    def place_loose(self) -> None:
        while self._loose:
            for page in self.store.page_rows("id = ? AND form IS NULL", heapq.heappop(self._loose)[-1]):
                if page.kind in ("failed", "copy") or (page.kind == "form" and not self._join(page)):
                    self.group([page], "")

    def _join(self, page: PageRow) -> bool:
        if self._length(page) == 1:
            return False
        for proof in _PROOFS:
            if pages := self._proven(page, proof):
                self.group(pages, proof)
                return True
        file = self.store.file_row(page.file)
        if pages := self._alone("id = ?", file.id):
            self.group(pages, "file")
        elif self.whole_folders and file.state == "present" and (pages := self._alone_in_folder(file.folder)):
            self.group(pages, "folder")
        elif pages := self._begun_before(page, file.previous):
            self.group([*pages, page], "order")
        return bool(pages)

    def _sharers(self, page: PageRow, proof: Basis) -> list[PageRow]:
        if not (value := getattr(page, proof)):
            return []
        return self.store.page_rows(
            f"{proof} = ? AND template = ? LIMIT ?", value, page.template, self._length(page) + 1
        )

    def _proven(self, page: PageRow, proof: Basis) -> list[PageRow]:
        """The pages that the page's code, or its identity, joins it with. One that two forms share joins none."""
        sharers = self._sharers(page, proof)
        if not may_be_one_form(sharers) or len(sharers) > self._length(page):
            where = f"{proof} = ? AND template = ? AND basis = ?"
            for other in self.store.page_rows(where, getattr(page, proof), page.template, proof):
                self.loosen(other)
            return []
        free = [each for each in sharers if each.basis != "hand"]
        # A page whose code cannot be read joins by its number those that their code has joined.
        mates = [
            mate for each in free if each.basis in _PROOFS for mate in self.store.form_pages(each.form or 0)
        ]
        pages = list({each.id: each for each in (*free, *mates)}.values())
        return pages if len(free) > 1 and may_be_one_form(pages) else []

    def _alone_in_folder(self, folder: bytes) -> list[PageRow]:
        return self._alone("folder = ? AND state = 'present'", folder)

    def _alone(self, files: str, value: object) -> list[PageRow]:
        """The pages of these files, if all have been read and they are just one whole form."""
        most = max(template.pages for template in self.store.templates)
        query = f"SELECT pages.* FROM (SELECT id FROM files WHERE {files}) AS these CROSS JOIN pages"
        found = self.store.run(f"{query} ON file = these.id WHERE +kind != 'blank' LIMIT ?", value, most + 1)
        if not self._is_one_form(pages := list(map(PageRow._make, found))):
            return []
        unread = "count > (SELECT count(DISTINCT number) FROM pages WHERE file = files.id)"
        return [] if self.store.one(f"SELECT 1 FROM files WHERE {files} AND {unread}", value) else pages

    def _is_one_form(self, pages: list[PageRow]) -> bool:
        """Whether they make a whole form, and none is known to belong elsewhere."""
        if not (pages and may_be_one_form(pages) and len(pages) == self._length(pages[0]) > 1):
            return False
        return all(
            page.basis != "hand" and self._size(page.form) == sum(each.form == page.form for each in pages)
            for page in pages
            if page.basis in _FIRM
        )

    def _group_once(self, pages: list[PageRow], basis: Basis) -> None:
        if len({page.form for page in pages}) > 1 or pages[0].basis not in (*_FIRM, "file", basis):
            self.group(pages, basis)

    def _begun_before(self, page: PageRow, previous_file: int | None) -> list[PageRow]:
        """The unfinished form that `page` goes on with, by its place in the stack."""
        last = "+kind NOT IN ('blank', 'copy') ORDER BY number DESC, part DESC LIMIT 1"
        before = self.store.page_rows(
            f"file = ? AND (number, part) < (?, ?) AND {last}", page.file, page.number, page.part
        ) or self.store.page_rows(f"file = ? AND {last}", previous_file)
        pages = self.store.page_rows("form = ?", before[0].form) if before else []
        follows = all(each.basis in ("", "order") and each.page < page.page for each in pages)
        return pages if follows and may_be_one_form([*pages, page]) else []

    def _length(self, page: PageRow) -> int:
        return self.store.templates[page.template].pages

    def _size(self, form: int | None) -> int:
        size: int = self.store.one("SELECT count(*) FROM pages WHERE form = ?", form)
        return size


def may_be_one_form(pages: list[PageRow]) -> bool:
    """Whether nothing speaks against it: another template, a page twice, or two codes or identities."""
    return (
        fit_together(pages)
        and len({page.code for page in pages} - {""}) <= 1
        and len({page.identity for page in pages} - {""}) <= 1
    )


def fit_together(pages: list[PageRow]) -> bool:
    return all(page.kind == "form" and page.template == pages[0].template for page in pages) and len(
        {page.page for page in pages}
    ) == len(pages)
