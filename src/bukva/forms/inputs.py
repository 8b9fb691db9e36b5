"""What a run is given, files, folders and pictures in memory, as the files that a store knows."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from bukva.errors import InputError
from bukva.forms.batch.sources import IN_MEMORY, Input, digest_of
from bukva.forms.workers import look_of
from bukva.imaging.files import Source, count_pages, load_page
from bukva.imaging.folders import find_names

Given = Source | tuple[str, bytes]  # a file's name may come with its bytes


class Inputs:
    """Each file once, in order, with the content of one that is not on disk."""

    def __init__(self, given: Iterable[Given], digests: bool) -> None:
        self._given, self._digests = given, digests
        self._occurrences = Counter[str]()
        self.found = 0  # so far; a folder's files count before the first of them is opened

    def __iter__(self) -> Iterator[tuple[Input, Source | None]]:
        paths: set[str] = set()
        listed = (self._listed(each, paths) for each in self._given)
        # Only a list is looked through at once: a generator may hold more bytes than there is memory for.
        for items in list(listed) if isinstance(self._given, list | tuple) else listed:
            for name, path, content in items:
                yield (
                    (self._on_disk(name, path) if content is None else self._in_memory(name, content)),
                    content,
                )

    def _listed(self, given: Given, paths: set[str]) -> list[tuple[str, str, Source | None]]:
        if not isinstance(given, str | os.PathLike):
            self.found += 1
            name, content = given if isinstance(given, tuple) else (f"<image {self.found}>", given)
            return [(name, "", content)]
        items: list[tuple[str, str, Source | None]] = []
        for name in find_names([given]):
            if (path := os.path.realpath(name)) not in paths:
                paths.add(path)
                items.append((name, path, None))
        self.found += len(items)
        return items

    def _on_disk(self, name: str, path: str) -> Input:
        digest = ""
        with suppress(OSError):
            digest = digest_of(name) if self._digests and os.path.isfile(name) else ""  # noqa: PTH113
        return Input(name, os.fsencode(path), digest, pages_in(name))

    def _in_memory(self, name: str, content: Source) -> Input:
        digest = ""
        if self._digests and isinstance(content, bytes):
            digest = hashlib.sha256(content).hexdigest()
        elif self._digests:
            with suppress(InputError):
                digest = look_of(load_page(content).grey)
        self._occurrences[digest] += 1  # given twice, it is a copy; given to two runs, it is the same file
        path = IN_MEMORY + f"{digest} {self._occurrences[digest]}".encode()
        return Input(name, path, digest, pages_in(content))


def pages_in(source: Source) -> int:
    """One for a file that cannot be opened: reading that page says why."""
    try:
        return max(count_pages(source), 1)
    except InputError:
        return 1
