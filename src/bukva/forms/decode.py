"""The scored cells of one field into its value. The field's rules steer the reading and never overrule it."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bukva.alphabet import DIGITS, LETTERS, MARKS
from bukva.arrays import Floats
from bukva.forms.blank import FINE
from bukva.forms.records import STRAY, FieldReading
from bukva.forms.template import Field
from bukva.forms.values import broken_rule, matches, value_of
from bukva.layout.cells import Cells
from bukva.model.model import Model
from bukva.results import Alternative, Character

# Default confidence for a whole field: where errors stop falling on forms simulated from the training sets.
SURE_DIGITS, SURE_LETTERS = 0.95, 0.97
CLOSE = 0.03  # of the likeliest reading's probability: a rule may pick a reading this likely, and no less
CONSIDERED = 0.002  # of the same: readings this likely are weighed as rivals
MAX_READINGS = 200
SPECK = 0.2  # of a cell's height: ink smaller than this both ways is no letter or digit
# How much likelier people are to write one given valid value than one given invalid value. For check
# digits: 97 in 100 are copied rightly, and 1 string in 100 is valid, or 1 in 10 with a single check digit.
CHECKED_ONCE, CHECKED_TWICE, LISTED, SHAPED = 100.0, 300.0, 100.0, 10.0
WORD_KINDS = (0.5, 0.44, 0.06)  # share of the words in free text that are letters, digits, or a mix
_FIXED = ("date", "inn", "snils")  # of a fixed length, so that a lost digit shows and marks are separators
_CHARACTERS = {"letters": LETTERS + "-", "text": LETTERS + DIGITS + MARKS, "number": DIGITS + MARKS}


class Decoder:
    """Reads one field of letters or digits, on any number of forms."""

    def __init__(self, field: Field, model: Model, min_confidence: float | None) -> None:
        self.field, self.model = field, model
        wanted = _CHARACTERS.get(field.type, DIGITS)
        if field.alphabet:
            self.alphabet = model.resolve(field.alphabet)
        else:
            model.resolve(
                "letters" if field.type == "letters" else "digits" if field.type != "text" else None
            )
            known = tuple(label for label in model.labels if label in set(wanted))
            self.alphabet = model.resolve(None if field.type == "text" else known)
        self.letters = np.array([label.isalpha() for label in self.alphabet])
        self.digits = np.array([label.isdigit() for label in self.alphabet])
        choices = (field.min_confidence, min_confidence, SURE_LETTERS if self.letters.any() else SURE_DIGITS)
        self.min_confidence = next(choice for choice in choices if choice is not None)
        self._allowed: dict[int, Floats] = {}

    def read(self, cells: Cells, scores: Floats, span: range) -> FieldReading:
        """The field whose cells are `span` of `cells` and `scores`."""
        written, stray = self._written(cells, span)
        if not written:
            rule = STRAY if stray else broken_rule(self.field, "")
            return FieldReading("", 0.5 if stray else 1.0, bool(rule), rule)
        gaps = [False, *(cell - before > 1 for before, cell in pairwise(written))]
        spaced = self.field.type in ("letters", "text")
        prefixes = [" " if gap and spaced else "" for gap in gaps]
        probabilities = self._probabilities(scores[written], prefixes)
        picks, text, confidence = self._choose(probabilities, prefixes)
        struck = cells.struck[written]
        reason = "struck out or inked over" if struck.any() else broken_rule(self.field, text)
        if not reason and any(gaps) and self.field.type in ("digits", "number"):
            reason = "an empty cell between digits"
        if not reason and stray and self.field.type not in _FIXED:
            reason = STRAY
        if not reason and confidence < self.min_confidence:
            reason = "low confidence"
        chances = probabilities[np.arange(len(picks)), picks]
        weak = (chances < self.min_confidence) | struck
        weak[chances.argmin()] |= reason == "low confidence"
        characters, rows = [], probabilities.tolist()
        ranks = np.argsort(-probabilities, axis=1)[:, :4].tolist()
        for index, (x, y, width, height) in enumerate(cells.boxes[written].tolist()):
            if prefixes[index]:
                characters.append(Character(" ", 1.0, False, (x, y, 0, height)))
            row, pick = rows[index], picks[index]
            others = [
                Alternative(self.alphabet[k], row[k]) for k in ranks[index] if k != pick and row[k] > 0.01
            ]
            box = (x, y, width, height)
            characters.append(
                Character(self.alphabet[pick], row[pick], bool(weak[index]), box, tuple(others))
            )
        confidence = 0.0 if struck.any() else confidence
        return FieldReading(value_of(self.field, text), confidence, bool(reason), reason, tuple(characters))

    def _written(self, cells: Cells, span: range) -> tuple[list[int], bool]:
        """The cells that hold the value, and whether ink that was left out may be a lost character.

        Left out are dust, separators, and the dashes that fill unused cells.
        """
        part, smallest = slice(span.start, span.stop), SPECK * self.field.cells[0][3] * FINE
        rows = zip(
            cells.empty[part].tolist(), cells.marks[part].tolist(), cells.boxes[part].tolist(), strict=True
        )
        # A letter for each cell: a character, a dash, a stop or comma, a speck, or a space for nothing.
        shapes = "".join(
            " "
            if empty
            else "-"
            if dash > 0.5
            else "."
            if stop + comma > 0.5
            else "sc"[max(box[2:]) > smallest]
            for empty, (stop, comma, dash), box in rows
        )
        first, last, kind = shapes.find("c"), shapes.rfind("c"), self.field.type
        if first < 0:
            return [], bool(cells.faint[part].any())
        written, stray, stops = [], False, "." in self.alphabet or "," in self.alphabet
        for place, shape in enumerate(shapes):
            inside, follows = first < place < last, place > 0 and shapes[place - 1] == "c"
            sign = place < first and shapes[:first].count("-") == 1 and kind in ("number", "text")
            mark_belongs = {"-": inside or sign, ".": stops and follows and (inside or kind == "text")}
            if shape == "c" or (kind not in _FIXED and mark_belongs.get(shape)):
                written.append(span.start + place)
            elif first - 1 <= place <= last + 1:
                stray |= shape in ".s" or bool(cells.faint[span.start + place])
        return written, stray

    def _probabilities(self, scores: Floats, prefixes: list[str]) -> Floats:
        """(characters, alphabet). What a row lacks of 1 is the chance that it is none of the alphabet."""
        probabilities = np.array(self.model.decide(scores, self.alphabet).shares[:, :-1], float)
        if self.field.type == "number" and {".", ","} <= set(self.alphabet):
            point, comma = self.alphabet.index("."), self.alphabet.index(",")
            probabilities[:, comma] += probabilities[:, point]
            probabilities[:, point] = 0
        if not (self.letters.any() and self.digits.any()):
            return probabilities
        total, alike = probabilities.sum(axis=1, keepdims=True), probabilities.copy()
        if self.field.pattern:
            places = np.arange(len(prefixes)) + np.cumsum([len(prefix) for prefix in prefixes])
            alike *= self._allowed_kinds(int(places[-1]) + 1)[places]
        is_mark = ~(self.letters | self.digits)[alike.argmax(axis=1)]
        starts = np.flatnonzero(is_mark | np.roll(is_mark, 1) | np.array(prefixes, bool))
        for word in np.split(alike, starts):
            self._weigh_by_word(word)
        weighed: Floats = alike / alike.sum(axis=1, keepdims=True).clip(1e-300) * total
        return weighed

    def _weigh_by_word(self, word: Floats) -> None:
        """Favour, in place, letters among letters and digits among digits."""
        letter, digit = word @ self.letters + 1e-9, word @ self.digits + 1e-9
        kinds = np.stack([letter, digit, (letter + digit) / 2]) / (letter + digit)
        others = kinds.prod(axis=1, keepdims=True) / kinds * np.array(WORD_KINDS)[:, None]
        others /= others.sum(axis=0).clip(1e-300)
        word[:, self.letters] *= (others[0] + others[2] / 2)[:, None]
        word[:, self.digits] *= (others[1] + others[2] / 2)[:, None]

    def _allowed_kinds(self, length: int) -> Floats:
        """(length, alphabet) weights: low for letters where the pattern takes only digits, and back."""
        if length not in self._allowed:
            weights, starts = np.ones((length, len(self.alphabet))), [""]
            for place in range(length):
                longer = [start + label for start in starts for label in (*self.alphabet, " ")]
                starts = [text for text in longer if matches(self.field.pattern, text, partly=True)]
                ends = {text[-1] for text in starts}
                for kind, is_kind in ((self.letters, str.isalpha), (self.digits, str.isdigit)):
                    if ends and not any(map(is_kind, ends)):
                        weights[place, kind] = 0.01
                starts = starts[:: len(starts) // 8 + 1] + starts[-1:]
            self._allowed[length] = weights
        return self._allowed[length]

    def _choose(self, probabilities: Floats, prefixes: list[str]) -> tuple[list[int], str, float]:
        """The reading as indices into the alphabet and as text, and the chance that it is right."""
        field = self.field
        checked = field.type in ("inn", "snils")
        steered = checked or field.one_of or field.pattern or field.type in ("date", "number")
        readings = [
            (
                chance,
                picks,
                "".join(prefix + self.alphabet[k] for prefix, k in zip(prefixes, picks, strict=True)),
            )
            for chance, picks in _likeliest_first(probabilities, MAX_READINGS if steered else 1)
        ]
        best = readings[0]
        valid = [reading for reading in readings if steered and not broken_rule(field, reading[2])]
        if not valid or valid[0][0] < CLOSE * best[0]:
            return best[1], best[2], best[0]
        by_value: dict[str, float] = defaultdict(float)
        for chance, _, text in valid:
            by_value[value_of(field, text)] += chance
        chance, picks, text = valid[0]
        unseen = max(0.0, 1 - sum(reading[0] for reading in readings))
        invalid = max(0.0, 1 - unseen - sum(by_value.values()))
        if checked:
            favour, valid_share = (CHECKED_ONCE, 0.1) if len(picks) == 10 else (CHECKED_TWICE, 0.01)
        else:
            favour, valid_share = (LISTED, 0.02) if field.one_of else (SHAPED, 1.0)
        if valid[0] is not best:  # a rule that changes the reading must have had real doubt to settle
            favour = min(favour, LISTED)
        total = sum(by_value.values()) + unseen * valid_share + invalid / favour
        return picks, text, min(1.0, by_value[value_of(field, text)] / max(total, 1e-300))


def _likeliest_first(probabilities: Floats, limit: int) -> Iterator[tuple[float, list[int]]]:
    """Readings with their probabilities, down to `CONSIDERED` of the first one's."""
    if limit == 1:
        yield float(probabilities.max(axis=1).prod()), probabilities.argmax(axis=1).tolist()
        return
    order = np.argsort(-probabilities, axis=1)[:, :8]
    ranked = np.take_along_axis(probabilities, order, axis=1).clip(1e-12).tolist()
    best = math.prod(row[0] for row in ranked)
    heap = [(-1.0, (0,) * len(ranked), 0)]
    for _ in range(limit):
        if not heap:
            return
        ratio, ranks, changed = heapq.heappop(heap)
        yield -ratio * best, order[range(len(ranks)), ranks].tolist()
        # Changing no place before the last one changed reaches each reading exactly once.
        for place in range(changed, len(ranks)):
            row, rank = ranked[place], ranks[place]
            if rank + 1 < len(row) and (lower := ratio * row[rank + 1] / row[rank]) < -CONSIDERED:
                heapq.heappush(heap, (lower, (*ranks[:place], rank + 1, *ranks[place + 1 :]), place))
