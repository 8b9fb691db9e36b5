"""Reading pictures and documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from bukva.alphabet import Alphabet
from bukva.datasets.letter_table import is_bitmap, parse_bitmap
from bukva.errors import InputError, UsageError
from bukva.imaging.files import Page, Source, load_page, opened, source_name
from bukva.model.model import Model
from bukva.results import Character, Reading
from bukva.runtime.files import FilePath
from bukva.runtime.parallel import map_ordered

LAYOUTS = ("auto", "glyph", "grid", "text")
ModelSource = Model | FilePath | None
_BATCH_PIXELS = 2_000_000  # small pictures are read together, a page on its own
_BATCH_PAGES = 256
_ALL = slice(None)


def open_model(model: ModelSource, alphabet: Alphabet = None) -> Model:
    """A model from itself or its path; None and "bundled" give the bundled one."""
    if isinstance(model, Model):
        return model
    if model is None or model == "bundled":
        return Model.bundled()
    try:
        stat = Path(model).stat()
    except OSError as error:
        raise InputError(model, error) from error
    names = None if Path(model).suffix.lower() != ".dbf" else alphabet
    return _load(
        str(model),
        names if names is None or isinstance(names, str) else tuple(names),
        stat[:7],
        stat.st_mtime_ns,
    )


@lru_cache(maxsize=4)
def _load(path: FilePath, alphabet: Alphabet, *_version: Any) -> Model:
    return Model.load(path, alphabet)


@dataclass(frozen=True)
class Reader:
    """A model with the options of one call."""

    model: Model
    layout: str = "auto"
    alphabet: Alphabet = None
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise UsageError(f"the layout is one of {', '.join(LAYOUTS)}, not {self.layout!r}")
        # Refuses a wrong alphabet or threshold now.
        self.model.classify([], self.alphabet, self.min_confidence)

    def read_all(
        self, sources: Iterable[Source], name: str | None = None, pages: slice = _ALL
    ) -> Iterator[tuple[Page, Reading] | InputError]:
        """Each page with its reading, in order, on all cores. A file or page that fails gives its error."""
        for batch in map_ordered(self._read_batch, _batches(sources, name, pages)):
            yield from batch

    def _read_batch(self, batch: Sequence[Page | InputError]) -> list[tuple[Page, Reading] | InputError]:
        pages = {index: page for index, page in enumerate(batch) if isinstance(page, Page)}
        lone = [index for index, page in pages.items() if self._is_glyph(page)]
        found = self.model.classify([pages[index].grey for index in lone], self.alphabet, self.min_confidence)
        readings = dict(zip(lone, found.readings(), strict=True))
        results: list[tuple[Page, Reading] | InputError] = []
        for index, page in enumerate(batch):
            if isinstance(page, Page):
                reading = readings.get(index) or self._read_page(page)
                results.append((page, replace(reading, file=page.file, page=page.number)))
            else:
                results.append(page)
        return results

    def _is_glyph(self, page: Page) -> bool:
        if self.layout != "auto" or is_bitmap(page.file):
            return self.layout == "glyph" and not is_bitmap(page.file)
        from bukva.regions.lone_glyph import is_lone_glyph

        return is_lone_glyph(page.grey)

    def _read_page(self, page: Page) -> Reading:
        if is_bitmap(page.file):
            return self._read_bitmap(page)
        from bukva.layout.page import read_page

        options: dict[str, Any] = {"alphabet": self.alphabet, "min_confidence": self.min_confidence}
        return read_page(page.grey, self.model, layout=self.layout, **options)

    def _read_bitmap(self, page: Page) -> Reading:
        ink = ~page.grey
        if not ink.any():
            return Reading("", 1.0, False, ())
        found = self.model.decide(self.model.score_ink([ink]), self.alphabet, self.min_confidence)
        character: Character = found.character(0, (0, 0, ink.shape[1], ink.shape[0]))
        return Reading(character.text, character.confidence, character.doubtful, (character,))


def first_page(source: Source, name: str | None = None) -> Page:
    """The first page of a file or picture, or a bitmap such as "0011000*0100100*..." as a picture."""
    if not (isinstance(source, str) and is_bitmap(source)):
        return load_page(source, name=name)
    try:
        return Page(source, 1, ~parse_bitmap(source))
    except ValueError as error:
        raise InputError(source, error) from error


def _pages(source: Source, name: str | None, pages: slice = _ALL) -> Iterator[Page | InputError]:
    try:
        if is_bitmap(source):
            yield first_page(source)
            return
        with opened(source, name) as (count, load):
            for index in range(count)[pages]:
                try:
                    yield Page(name or source_name(source), index + 1, load(index))
                except InputError as error:
                    yield error
    except InputError as error:
        yield error


def _batches(sources: Iterable[Source], name: str | None, pages: slice) -> Iterator[list[Page | InputError]]:
    batch: list[Page | InputError] = []
    pixels = 0
    for source in sources:
        for page in _pages(source, name, pages):
            batch.append(page)
            pixels += page.grey.size if isinstance(page, Page) else 0
            if pixels >= _BATCH_PIXELS or len(batch) == _BATCH_PAGES:
                yield batch
                batch, pixels = [], 0
    if batch:
        yield batch


def read_pages(
    source: Source,
    *,
    alphabet: Alphabet = None,
    model: ModelSource = None,
    layout: str = "auto",
    min_confidence: float | None = None,
) -> Iterator[Reading]:
    """Read each page of a PDF or TIFF, lazily. The arguments are those of `read`."""
    results = Reader(open_model(model, alphabet), layout, alphabet, min_confidence).read_all([source])
    return map(_reading, results)


def read(
    source: Source,
    *,
    alphabet: Alphabet = None,
    model: ModelSource = None,
    layout: str = "auto",
    min_confidence: float | None = None,
) -> Reading:
    """Read one picture: a path, a file's bytes, a PIL image, an array or a bitmap of 0, 1 and *.

    alphabet: "letters", "digits", the characters themselves, or a list of these.
    model: a `Model` or its path; by default the bundled one.
    layout: "glyph" for one character, "grid" for cells, "text" for lines, or "auto".
    min_confidence: a reading below it is doubtful; by default the model's own.

    A document of several pages is refused, so that none is lost: `read_pages` reads those.
    """
    reader = Reader(open_model(model, alphabet), layout, alphabet, min_confidence)
    pages = _pages(source, None)
    page = next(pages, InputError(source_name(source), "has no pages"))
    if next(pages, None) is not None:
        raise InputError(source_name(source), "has several pages; read them with bukva.read_pages")
    return _reading(reader._read_batch([page])[0])


def _reading(result: tuple[Page, Reading] | InputError) -> Reading:
    if isinstance(result, InputError):
        raise result
    return result[1]
