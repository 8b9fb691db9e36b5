"""Whether a cell holds one digit written over another. No spelling shows that, so it has a check of its own."""

from collections.abc import Sequence

from bukva.arrays import Bytes, Floats
from bukva.features.kinds import Directions
from bukva.imaging.glyph import fit_ink
from bukva.imaging.glyphs import Glyphs
from bukva.learn.calibration import soften
from bukva.learn.packing import unpacked
from bukva.resources import DATA

NETWORK_FILE = DATA / "overwriting.safetensors"
_VIEW = Directions(("moments",))


def features_of(glyphs: Sequence[Bytes]) -> Floats:
    return _VIEW.extract(Glyphs.pack(list(map(fit_ink, glyphs))))


def overwritten(glyphs: Sequence[Bytes]) -> Floats:
    """The chance for each glyph's ink."""
    return soften(unpacked(NETWORK_FILE).forward(features_of(glyphs), softmax=False)[-1], 1)[:, 1]
