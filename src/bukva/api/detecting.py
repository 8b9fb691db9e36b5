"""Drafting a template from a form that already exists."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from bukva.errors import InputError, UsageError
from bukva.messages import Message, words
from bukva.runtime import announce
from bukva.runtime.files import FilePath, atomic_path, check_apart, check_writable

if TYPE_CHECKING:
    from bukva.arrays import Bytes
    from bukva.forms.template import Rectangle, Shape, Template
    from bukva.imaging.files import Page
    from bukva.model.model import Model
    from bukva.results import Reading

MOST_PAGES = 20  # that are looked at; a template has no more, and more copies change nothing


def detect_form(
    blank: FilePath | Iterable[FilePath],
    output: FilePath,
    page: tuple[float, float] | None = None,
    *,
    force: bool = False,
    model: Model | FilePath | None = None,
    pictures: bool = True,
) -> tuple[Template, list[Path]]:
    """Draft a template from a `blank` of `page` mm, or from files and folders of filled copies.

    The blank that it works out is saved beside `output`. Returns the template, and the pictures of its fields.
    """
    from bukva.api.reading import open_model, read_lines
    from bukva.forms.detect.copies import form_pages
    from bukva.forms.detect.draft import blank_picture, draft_fields, fields_picture
    from bukva.forms.detect.entries import toml_of
    from bukva.forms.template import VERSION, load_template, parse_template
    from bukva.imaging.folders import find_images

    output = Path(output)
    if output.suffix.lower() != ".toml":
        raise UsageError(Message("detect.suffix", file=output))
    if page and not all(50 <= side <= 600 for side in page):
        raise UsageError(Message("detect.page_size"))
    _check_free([output], [], force)
    paths = [blank] if isinstance(blank, str | os.PathLike) else list(blank)
    own = (f"{output.stem}-fields", f"{output.stem}-blank")  # an earlier draft's, in the folder of scans
    files = [file for file in find_images(paths) if file in map(Path, paths) or not file.stem.startswith(own)]
    reader = open_model(model)

    def read(crops: Sequence[Bytes], kind: str | None) -> list[Reading]:
        return read_lines(crops, kind, model=reader)

    named = paths[0] if paths else output
    pages = form_pages(_written_pages(files, named), page, read)
    draft = draft_fields(pages, read)
    if not draft.entries:
        raise InputError(named, Message("detect.nothing_found"))
    pages = pages[: max(int(str(entry.get("page", 1))) for entry in draft.entries)]
    endings = [f"-{number + 1}" if len(pages) > 1 else "" for number in range(len(pages))]
    blanks, shown = ([output.with_name(f"{name}{ending}.png") for ending in endings] for name in own[::-1])
    shown = shown if pictures else []
    _check_free([*blanks, *shown], files, force)
    background = [file.name for file in blanks] if len(blanks) > 1 else blanks[0].name
    head = {
        "version": VERSION,
        "title": draft.title or output.stem,
        "page": pages[0].size,
        "background": background,
    }
    text = f"# {words(Message('detect.header'))}\n{toml_of(head, draft.entries)}"
    template = parse_template(text, output, {file.name: file for file in blanks})
    for number, (form_page, file) in enumerate(zip(pages, blanks, strict=True), 1):
        picture = blank_picture(form_page, template.on_page(number))
        with atomic_path(file) as temporary:
            picture.save(temporary, "PNG", compress_level=3)
        if shown:
            with atomic_path(shown[number - 1]) as temporary:
                fields_picture(picture, template, number).save(temporary, "PNG", compress_level=1)
    with atomic_path(output) as temporary:
        temporary.write_text(text, "utf-8")
    return load_template(output), shown


def _check_free(outputs: list[Path], inputs: list[Path], force: bool) -> None:
    for file in outputs:
        check_apart(file, inputs)
        if os.path.lexists(file) and not force:
            raise InputError(file, Message("detect.exists"))
        check_writable(file)


def _written_pages(files: list[Path], named: FilePath) -> list[Page]:
    """The first pages that are not bare paper. A file that cannot be read is named, and the rest go on."""
    from bukva.imaging.files import open_pages
    from bukva.imaging.sheet import is_blank

    pages: list[Page] = []
    for file in files:
        try:
            written = (page for page in islice(open_pages(file), 2 * MOST_PAGES) if not is_blank(page.grey))
            pages += islice(written, MOST_PAGES - len(pages))
        except InputError as error:
            if len(files) == 1:
                raise
            announce.tell(error.message)
        if len(pages) == MOST_PAGES:
            break
    if not pages:
        raise InputError(named, Message("detect.no_pages"))
    return pages


def writing_places(grey: Bytes, page: tuple[float, float]) -> list[tuple[*Rectangle, Shape]]:
    """Every printed cell, box, bubble and underline (the room over it) of a blank of `page` mm, in mm."""
    import numpy as np

    from bukva.forms.detect.copies import fine, ink_of
    from bukva.forms.detect.shapes import Shapes
    from bukva.forms.detect.underlines import ROOM

    shapes = Shapes.of(ink_of(fine(grey, page)))
    kinds: dict[Shape, np.ndarray] = {
        "box": np.vstack([*shapes.runs, shapes.ticks, shapes.boxes]),
        "round": shapes.bubbles,
        "line": shapes.lines + np.array([0, -ROOM[1], 0, ROOM[1]]),
    }
    return [(x, y, w, h, shape) for shape, boxes in kinds.items() for x, y, w, h in boxes.round(2).tolist()]
