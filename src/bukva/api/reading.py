"""Reading pictures and documents."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bukva.alphabet import Alphabet
from bukva.datasets.letter_table import is_bitmap, parse_bitmap
from bukva.errors import InputError, UsageError
from bukva.imaging.files import Page, Source, load_page, opened, source_name
from bukva.messages import Message
from bukva.model.model import Model
from bukva.results import Character, Reading
from bukva.runtime.files import FilePath
from bukva.runtime.parallel import cores, map_ordered, serial_blas

if TYPE_CHECKING:
    from bukva.api.cut_outs import CutOuts

LAYOUTS = ("auto", "glyph", "grid", "text", "line", "table")
ModelSource = Model | FilePath | None
_BATCH_PIXELS = 2_000_000  # small pictures are read together, a page on its own
_BATCH_PAGES = 256
_NO_CHARACTER, _PAGE_PIXELS = 0.8, 250_000
_BATCHES_A_PROCESS = 8  # of cut-outs; starting one takes about as long as they do
_BATCH_LINES = 64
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
    type: str | None = None  # of a template's field; the picture is then one line

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise UsageError(Message("lines.bad_layout", known=", ".join(LAYOUTS), given=self.layout))
        if self.type and self.layout not in ("auto", "line"):
            raise UsageError(Message("lines.type_needs_line", layout=self.layout))
        # Refuses a wrong alphabet, type or threshold now.
        self.model.classify([], self.alphabet if self.layout == "glyph" else None, self.min_confidence)
        if self.layout != "glyph" and (self.alphabet or self.type) and not self._suits_glyphs:
            self._cut_outs.grammar(self.type)

    @cached_property
    def _suits_glyphs(self) -> bool:
        """Whether the alphabet has only characters that can be read alone, unlike / or №."""
        try:
            return not self.type and bool(self.model.resolve(self.alphabet))
        except UsageError:
            return False

    @cached_property
    def _cut_outs(self) -> "CutOuts":
        from bukva.api.cut_outs import CutOuts

        return CutOuts(self.model, self.alphabet, self.min_confidence)

    def read_all(
        self, sources: Iterable[Source], name: str | None = None, pages: slice = _ALL
    ) -> Iterator[tuple[Page, Reading] | InputError]:
        """Each page with its reading, in order, on all cores. A file or page that fails gives its error."""
        for batch in map_ordered(self._read_batch, _batches(sources, name, pages)):
            yield from batch

    def _read_batch(self, batch: Sequence[Page | InputError]) -> list[tuple[Page, Reading] | InputError]:
        pages = {index: page for index, page in enumerate(batch) if isinstance(page, Page)}
        if self.type or self.layout == "line":
            readings = dict(
                zip(
                    pages, self._cut_outs.read([page.grey for page in pages.values()], self.type), strict=True
                )
            )
        elif lone := [index for index, page in pages.items() if self._is_glyph(page)]:
            found = self.model.classify(
                [pages[index].grey for index in lone], self.alphabet, self.min_confidence
            )
            # On a whole page, what is no character may be a scanner's margin or a stain on blank paper.
            readings = {
                index: reading
                for index, reading in zip(lone, found.readings(), strict=True)
                if self.layout == "glyph"
                or reading.confidence > _NO_CHARACTER
                or pages[index].grey.size < _PAGE_PIXELS
            }
        else:
            readings = {}
        results: list[tuple[Page, Reading] | InputError] = []
        for index, page in enumerate(batch):
            if isinstance(page, Page):
                reading = readings.get(index) or self._read_page(page)
                results.append((page, replace(reading, file=page.file, page=page.number)))
            else:
                results.append(page)
        return results

    def _read_crops(self, batch: Sequence[Page | InputError]) -> list[Reading]:
        return list(map(_reading, self._read_batch(batch)))

    def _is_glyph(self, page: Page) -> bool:
        if self.layout != "auto" or is_bitmap(page.file):
            return self.layout == "glyph" and not is_bitmap(page.file)
        from bukva.regions.lone_glyph import is_lone_glyph

        return self._suits_glyphs and is_lone_glyph(page.grey)

    def _read_page(self, page: Page) -> Reading:
        if is_bitmap(page.file):
            return self._read_bitmap(page)
        from bukva.recognise.page import PageReader

        reader = PageReader(self._cut_outs.recogniser, self._cut_outs.read, self.layout, self.alphabet)
        with serial_blas():  # its products are small, and BLAS's threads would spin long after each
            return reader.read(page.grey)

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
    type: str | None = None,
) -> Iterator[Reading]:
    """Read each page of a PDF or TIFF, lazily. The arguments are those of `read`."""
    results = Reader(open_model(model, alphabet), layout, alphabet, min_confidence, type).read_all([source])
    return map(_reading, results)


def read(
    source: Source,
    *,
    alphabet: Alphabet = None,
    model: ModelSource = None,
    layout: str = "auto",
    min_confidence: float | None = None,
    type: str | None = None,
) -> Reading:
    """Read one picture: a path, a file's bytes, a PIL image, an array or a bitmap of 0, 1 and *.

    alphabet: "letters", "latin", "digits", the characters themselves, or a list of these.
    model: a `Model` or its path; by default the bundled one.
    layout: "glyph" for one character, "grid" for cells, "text" for lines, "line" for one cut-out field,
        "table" for ruled tables, or "auto".
    type: that of a template's field, such as "number" or "surname"; it implies the layout "line".
    min_confidence: a reading below it is doubtful; by default the model's own.

    A document of several pages is refused, so that none is lost: `read_pages` reads those.
    """
    reader = Reader(open_model(model, alphabet), layout, alphabet, min_confidence, type)
    pages = _pages(source, None)
    page = next(pages, InputError(source_name(source), Message("lines.no_pages")))
    if next(pages, None) is not None:
        raise InputError(source_name(source), Message("lines.several_pages"))
    return _reading(reader._read_batch([page])[0])


def read_lines(
    crops: Iterable[Source],
    type: str | None = None,
    *,
    alphabet: Alphabet = None,
    model: ModelSource = None,
    min_confidence: float | None = None,
) -> list[Reading]:
    """Read many cut-out fields at once, borders and all. The arguments are those of `read`.

    A reading's text is the value as a form would give it, and its confidence is that of the whole value.
    """
    if (
        isinstance(crops, str | bytes | PathLike)
        or not isinstance(crops, Iterable)
        or getattr(crops, "ndim", 3) < 3
    ):
        raise UsageError(Message("lines.not_pictures", call="read_lines"))
    reader = Reader(open_model(model, alphabet), "line", alphabet, min_confidence, type)
    pages = map(load_page, crops)
    batches = iter(lambda: list(islice(pages, _BATCH_LINES)), [])
    first = list(islice(batches, cores() * _BATCHES_A_PROCESS))
    if (count := len(first) // _BATCHES_A_PROCESS) < 2:
        return list(chain.from_iterable(map_ordered(reader._read_crops, chain(first, batches))))
    from bukva.runtime.processes import Processes

    with closing(Processes(count, "bukva.api.cut_outs")) as processes:
        return list(chain.from_iterable(processes.map(reader._read_crops, chain(first, batches))))


def _reading(result: tuple[Page, Reading] | InputError) -> Reading:
    if isinstance(result, InputError):
        raise result
    return result[1]
