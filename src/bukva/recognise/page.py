"""A grey picture into its text, whether it holds cells, tables, lines or one character."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from bukva.alphabet import MARKS, Alphabet
from bukva.arrays import Bytes, Floats
from bukva.decode.grammar import Grammar
from bukva.imaging.sheet import is_blank
from bukva.imaging.strip import HEIGHT
from bukva.recognise.evidence import favour_usual_kind
from bukva.recognise.recogniser import Recogniser
from bukva.regions.finder import find_regions
from bukva.regions.lines import upright
from bukva.regions.lone_glyph import CROP
from bukva.regions.region import Region
from bukva.regions.survey import Survey
from bukva.regions.tables import RuledTable
from bukva.results import Character, Reading

CONVINCING = 0.9  # mean confidence at which no other way up is tried
LEGIBLE = 0.75  # the same; if one way up reaches it, the page does not lie on its side
UPRIGHT = 1.2  # sure characters by which a turned reading must beat the page as it was given
FEW = 4  # blobs; no one character is in more big pieces
PAIR = 0.85  # of the confidence in one character: several that are together as likely as this are believed
STRAY = 0.5  # mean confidence under which up to three characters on their own are a stain or the paper's edge
CELL_ROWS = 56  # of a row of cells; more show the committee nothing more of a glyph
MOST_BLOBS = 20_000  # of a character's size; an A4 page of small print has 8,000

Row = list[Character]  # with its spaces


@dataclass(frozen=True)
class PageReader:
    """Reads pictures as a "grid", as "text", as a "table", or as whichever they are."""

    recogniser: Recogniser
    read_crops: Callable[[Sequence[Bytes], str | None], list[Reading]]
    layout: str = "auto"
    alphabet: Alphabet = None

    def read(self, grey: Bytes) -> Reading:
        """Boxes are in the picture's own pixels."""
        fallback = "text" if self.layout == "auto" else self.layout
        if (page := Survey.of_picture(grey)) is None:
            return Reading("", 1.0, False, (), layout=fallback)
        if len(page.characters) > MOST_BLOBS or len(page.blobs.areas) > 5 * MOST_BLOBS:
            return Reading("", 0.0, True, (), layout=fallback)
        is_crop = max(grey.shape) <= CROP
        # The pieces of one character, or a pair of digits, read well in too many ways.
        reading = (
            self._any_way_up(page)
            if len(page.characters) > (3 * FEW if is_crop else 2)
            else self._upright(page)
        )
        if (
            self.layout == "auto"
            and reading.layout == "text"
            and len(page.characters) <= (3 * FEW if is_crop else FEW)
        ):
            reading = self._as_one_glyph(grey, reading) or reading
        if reading.doubtful and not is_crop and _merit(reading) <= 0 and is_blank(page.level.source):
            return Reading("", 1.0, False, (), layout=fallback)
        return reading

    def _any_way_up(self, page: Survey) -> Reading:
        one_line = page.level.ink.shape[1] > 2.5 * len(page.level.ink) and len(page.characters) < 6 * FEW
        readings: dict[int, Reading] = {}
        for turns in (0, 2) if one_line else (1, 3, 0, 2) if page.is_sideways() else (0, 2, 1, 3):
            reading = readings[turns] = self._upright(Survey.of(page.level.turned(turns)) if turns else page)
            if reading.confidence > CONVINCING and _merit(reading) > max(
                FEW * (turns > 0), len(page.characters) / 2
            ):
                break
            if len(readings) == 2 and max(map(_merit, readings.values())) > (2 * LEGIBLE - 1) * max(
                len(page.characters), 20
            ):
                break
        return readings[max(readings, key=lambda turns: _merit(readings[turns]) + UPRIGHT * (turns == 0))]

    def _upright(self, page: Survey) -> Reading:
        grammar, tables = self.recogniser.grammar(self.alphabet), []
        if self.layout != "text":
            found = find_regions(page.level.ink)
            if (
                self.layout != "table"
                and found.rows
                and ((fit := page.fit(found.rows)).is_grid or self.layout == "grid")
            ):
                reading = _reading(self._grid(page, found.rows, grammar), "grid")
                return reading if fit.is_whole else replace(reading, doubtful=True)
            tables = [
                table
                for table in found.tables
                if self.layout == "table"
                or (self.layout == "auto" and table.is_evident and page.holds_lines(table.bounds[3]))
            ]
        if tables:
            return self._with_tables(page, tables, grammar)
        reading = _reading([row for _, row in self._lines(page, grammar)], "text")
        if not reading.characters and len(page.characters):
            return replace(reading, confidence=0.0, doubtful=True)
        unread = len(reading.characters) < 0.6 * len(page.characters) - FEW
        return replace(reading, doubtful=True) if unread or self.layout in ("grid", "table") else reading

    def _lines(self, page: Survey, grammar: Grammar) -> list[tuple[float, Row]]:
        """Each line, with how far down the page it is."""
        lines = page.lines()
        regions = upright([region.reduced(HEIGHT) for line in lines for region in line])
        read = iter(self.recogniser.read_lines(regions, grammar))
        rows = []
        for line in lines:
            row: Row = []
            for characters in islice(read, len(line)):
                chances = [character.confidence for character in characters if character.text != " "]
                if len(chances) > 3 or sum(chances) > STRAY * len(chances):
                    row += [*([_SPACE] if row else []), *characters]
            if any(character.text not in MARKS + " " for character in row):
                rows.append((float(line[0].tops[0]), _placed(row, page)))
        return rows

    def _grid(self, page: Survey, rows: list[Floats], grammar: Grammar) -> list[Row]:
        """One character a cell, and a space for an empty one."""
        labels = {*self.recogniser.model.labels, *MARKS}
        in_cells = self.recogniser.grammar(
            [one for one in grammar.characters if one.isalnum() or one in labels]
        )
        # Any other sign is a character that was misread, not an empty cell.
        in_cells = replace(
            in_cells, aliases=tuple(pair for pair in in_cells.aliases if pair[0] in MARKS or pair[1] != " ")
        )
        seen = self.recogniser.see(
            [Region.of_cells(page.level.grey, row).reduced(CELL_ROWS) for row in rows], [in_cells] * len(rows)
        )
        favour_usual_kind(seen)
        grid = []
        for cells, one in zip(rows, seen, strict=True):
            written, row = self.recogniser.read(one, in_cells), [_SPACE] * len(cells)
            pairs = (
                pair for pair in zip(written.cells, written.characters, strict=True) if pair[1].text != " "
            )
            for cell, together in groupby(pairs, key=lambda pair: pair[0]):
                characters = [character for _, character in together]
                best = max(characters, key=lambda character: (character.text.isalnum(), character.confidence))
                row[cell] = best if len(characters) == 1 else replace(best, doubtful=True)
            grid.append(_placed(row, page))
        return grid

    def _with_tables(self, page: Survey, ruled: list[RuledTable], grammar: Grammar) -> Reading:
        """The tables and the lines around them, from top to bottom."""
        from bukva.recognise.tables import read_table

        level, outside = page.level, page.level.ink.copy()
        parts, tables = [], []
        for one in ruled:
            one.cover(outside, 0)
            table, characters = read_table(one, level.grey, self.read_crops, level.picture_boxes)
            parts.append((float(one.bounds[1]), table.text, characters))
            tables.append(table)
        for top, row in self._lines(Survey.of(level, outside), grammar):
            line = _reading([row], "text")
            parts.append((top, line.text, line.characters))
        parts.sort(key=lambda part: part[0])
        whole = _reading([list(characters) for _, _, characters in parts], "table")
        doubtful = whole.doubtful or any(table.doubtful for table in tables)
        return replace(
            whole, text="\n".join(text for _, text, _ in parts), doubtful=doubtful, tables=tuple(tables)
        )

    def _as_one_glyph(self, grey: Bytes, as_text: Reading) -> Reading | None:
        """The picture read as a single character, unless it reads better as text."""
        model = self.recogniser.model
        written = [
            one
            for one in as_text.characters
            if one.text.isalnum() or one.text in set(model.labels) - set(MARKS)
        ]
        if not written and max(grey.shape) > CROP:
            return None
        labels = [label for label in self.recogniser.resolve(self.alphabet) if label in model.labels]
        whole = (
            model.classify([grey], self.alphabet and labels, self.recogniser.min_confidence)
            if labels
            else None
        )
        if whole is None or whole.boxes is None or whole.blank[0]:
            return None
        lone = whole.character(0, tuple(whole.boxes[0].tolist()))
        if len(written) == 1 and lone.confidence < written[0].confidence - 0.3:  # it took a rule for a stroke
            lone = written[0]
        if len(as_text.characters) > 1 and written:
            sides = [one.box[0] + side for one in as_text.characters for side in (0, one.box[2])]
            spans_all = len(written) == 1 or 0.8 * np.ptp(sides) < lone.box[2] < 2.2 * lone.box[3]
            # The committee is too ready to take a pair for one character, so a sure pair wins.
            if (
                not spans_all
                or np.prod([one.confidence for one in as_text.characters]) > PAIR * lone.confidence
            ):
                return None
        return _reading([[lone]], "glyph")


_SPACE = Character(" ", 1.0, False, (0, 0, 0, 0))


def _placed(row: Row, page: Survey) -> Row:
    boxes = page.level.picture_boxes(np.array([character.box for character in row])).tolist()
    return [
        Character(one.text, one.confidence, one.doubtful, tuple(box), one.alternatives)
        for one, box in zip(row, boxes, strict=True)
    ]


def _merit(reading: Reading) -> float:
    """Sure characters less unsure ones; marks, 1 and I prove little, since any stroke makes one."""
    return sum(
        2 * one.confidence - 1 for one in reading.characters if one.text.isalnum() and one.text not in "1I"
    )


def _reading(rows: list[Row], layout: str) -> Reading:
    characters = tuple(character for row in rows for character in row if character.text != " ")
    text = "\n".join("".join(character.text for character in row) for row in rows)
    confidence = float(np.mean([character.confidence for character in characters])) if characters else 1.0
    return Reading(text, confidence, any(one.doubtful for one in characters), characters, layout=layout)
