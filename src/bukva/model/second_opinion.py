"""What a line network says of single glyphs that the committee cannot settle."""

from functools import lru_cache

import numpy as np

from bukva.alphabet import TWINS, to_cyrillic
from bukva.arrays import Bytes, Floats
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.strip import HEIGHT
from bukva.model.lines import LineModel

_CLOSE = 0.33  # of the likeliest shape's share: a rival with less would seldom win
# The power of the network's shares (`tools.fit_trust` fits it), and what is added to each. They change odds fivefold
# at most, which may change a doubtful reading but cannot make it sure.
_TRUST, _OPEN_MIND = 0.4, 0.02
_WIDTH, _BOX = 32, (22, 28)  # columns of the strip; the rows and columns of it that a glyph may fill
_AS_DIGIT = dict(TWINS)


def reconsider(lines: LineModel, glyphs: Glyphs, alphabet: tuple[str, ...], pooled: Floats) -> None:
    """Share out anew, in place, what the unclear rows of `pooled` give to the characters of `alphabet`."""
    shares, (alike, twins) = pooled[:, :-1], _alike(lines.outputs, alphabet)
    by_shape = shares @ twins  # the network cannot tell twins apart either
    unclear = np.flatnonzero((by_shape > _CLOSE * by_shape.max(axis=1, keepdims=True)).sum(axis=1) > 1)
    if not len(unclear):
        return
    strips = [_strip(glyphs[k]) for k in unclear.tolist()]
    said = np.array([scores[1:-1].sum(axis=0) for scores in lines.score(strips)]) @ alike
    factors = (said / (said.max(axis=1, keepdims=True) + 1e-20) + _OPEN_MIND) ** _TRUST
    known, before = alike.any(axis=0), shares[unclear]
    after = before * factors * known
    after *= (before @ known / (after.sum(axis=1) + 1e-30))[:, None]
    shares[unclear] = np.where(known, after, before)


@lru_cache(maxsize=64)
def _alike(outputs: tuple[str, ...], alphabet: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Which have one shape: (outputs, alphabet), but for signs, which are known by their size; (alphabet, shapes)."""

    def shape(label: str) -> str:
        return _AS_DIGIT.get(letter := to_cyrillic(label.upper()), letter)

    theirs, ours = (np.array(list(map(shape, labels))) for labels in (outputs, alphabet))
    alike = (theirs[:, None] == ours) & np.char.isalnum(ours)
    return alike.astype(np.float32), (ours[:, None] == np.unique(ours)).astype(np.float32)


def _strip(ink: Bytes) -> Floats:
    import cv2

    strip = np.zeros((HEIGHT, _WIDTH), np.float32)
    if ink.size:
        scale = min(_BOX[0] / len(ink), _BOX[1] / ink.shape[1])
        height, width = (max(round(side * scale), 1) for side in ink.shape)
        small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
        strip[(HEIGHT - height) // 2 :, (_WIDTH - width) // 2 :][:height, :width] = small * (
            0.9 / max(small.max(), 1)
        )
    return strip
