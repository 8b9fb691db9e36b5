"""Choices among printed words, of which people underline or circle one."""

import re
from collections import defaultdict

import numpy as np

from bukva.arrays import Bytes, Flags
from bukva.forms.detect.choices import distinct
from bukva.forms.detect.places import Place, window
from bukva.forms.detect.printed import INKED, Phrase, Print, text_of
from bukva.forms.detect.vocabulary import UNDERLINE
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import Blobs

_PAIRS = re.compile(r"\b(ДА.{1,3}НЕТ|МУЖ\w*.{1,4}ЖЕН)")
_HINT = re.compile(r"\([^:]*?(\)|$)|\S?(\w*УЖНОЕ )?(ПОД\w+РК|ОБВЕ[СД])\S*")
_OPTIONS = re.compile(r"(?:(?<=[:?])[^:?/,;]+|\w+\.? *)(?: *(?:[/;,]|\bИЛИ\b)[^:?/,;]*\w)+")


def word_places(words: Print, ink: Bytes) -> list[Place]:
    """Choices among printed words: before or after a request to underline one, or "да / нет"."""
    lines: dict[Phrase, list[Phrase]] = defaultdict(list)
    for phrase in sorted(words.phrases, key=lambda one: one.left):
        first = next(
            (
                key
                for key, line in lines.items()
                if abs(key.middle - phrase.middle) < 1.5 and phrase.left - line[-1].right < 15
            ),
            phrase,
        )
        lines[first] += [phrase] if phrase.text else []
        if not lines[first]:
            del lines[first]
    asking = [line for line in lines.values() if UNDERLINE.search(text_of(line))]
    places = []
    for line in lines.values():
        asked = any(abs(line[0].middle - other[0].middle) < 8 for other in asking)
        if (asked or _PAIRS.search(text_of(line))) and (place := _word_place(line, ink)):
            place.label = place.label or text_of(words.above(place.bounds, 6))
            places.append(place)
    return places


def _word_place(line: list[Phrase], ink: Bytes) -> Place | None:
    top, bottom = min(one.top for one in line), max(one.bottom for one in line)
    band = ink[window(np.array([0, top, 1000, bottom]))] > INKED
    text, middles = _spelt(line, _slashes(band))
    hidden = _HINT.sub(lambda hint: ":".rjust(len(hint[0])), text)
    if not (found := _OPTIONS.search(hidden)):
        return None
    inked = np.flatnonzero(band[: len(band) * 3 // 4].any(axis=0)) / FINE  # above any underline
    boxes, names = [], []
    for option in re.finditer(r"\w[^/,;]*(?<=\w)", found[0].replace(" ИЛИ ", "  /  ")):
        start, stop = (found.start() + at for at in option.span())
        first, last = middles[start], middles[stop - 1]
        before = max((x for x in middles[:start] if not np.isnan(x)), default=-np.inf)
        after = min((x for x in middles[stop:] if not np.isnan(x)), default=np.inf)
        own = inked[
            (inked > max((before + first) / 2, first - 2)) & (inked < min((last + after) / 2, last + 2))
        ]
        if len(own):
            boxes.append((own[0] - 0.5, top - 0.3, own[-1] - own[0] + 1, bottom - top + 0.6))
            names.append(option[0])
    if len(names) < 2:
        return None
    return Place(
        "word", np.array(boxes), hidden[: found.start()].strip(" :"), options=distinct(names), type="choice"
    )


def _slashes(band: Flags) -> list[float]:
    """How far along a line of print, in mm, each straight stroke leans forward. Between words, it is often misread."""
    blobs, found = Blobs.of(band), []
    for index, (x, _, width, height) in enumerate(blobs.boxes.tolist()):
        if height > 0.6 * len(band) and 0.22 < width / height < 0.7:
            ys, xs = np.nonzero(blobs.labels[blobs.window(index)] == index + 1)
            found += [(x + width / 2) / FINE] if np.corrcoef(xs, ys)[0, 1] < -0.8 else []
    return found


def _spelt(line: list[Phrase], slashes: list[float]) -> tuple[str, list[float]]:
    """The line's text with its slashes, and the middle of each character in mm; a space has none."""
    spelt: list[tuple[str, float]] = []
    for phrase in line:
        middles = ((one.box[0] + one.box[2] / 2) / FINE for one in phrase.characters)
        spelt += [
            (letter, np.nan if letter == " " else next(middles, np.nan)) for letter in phrase.text + " "
        ]
    for slash in slashes:
        if line[0].left < slash < line[-1].right:
            spelt = [one for one in spelt if not abs(one[1] - slash) < (0.9 if one[0].isalpha() else 1.8)]
            spelt.insert(
                next((at for at, one in enumerate(spelt) if one[1] > slash), len(spelt)), ("/", slash)
            )
    return "".join(letter for letter, _ in spelt), [middle for _, middle in spelt]
