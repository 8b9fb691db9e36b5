"""A simulated person who marks options, well and badly."""

import cv2
import numpy as np

from bukva.forms.marks.network import Mark
from bukva.forms.straight_page import FINE
from tools.simulate import pen_marks as pen

PALEST_FILL, PALEST_STROKE = 0.22, 0.36  # darkness of a mark that is meant; an erased one is paler
SMEARED = 0.4  # of erased marks; the rest are merely pale, which is harder to tell

# What is done to an option: its truth, and how often for a box or a table's cell, a bubble, a word and a signature.
DEEDS = {
    "tick": (Mark.TICKED, 32, 14, 0, 0),
    "cross": (Mark.TICKED, 18, 12, 0, 0),
    "ring": (Mark.TICKED, 12, 9, 22, 0),
    "underline": (Mark.TICKED, 0, 0, 48, 0),
    "sign": (Mark.TICKED, 0, 0, 0, 70),
    "fill": (Mark.FILLED, 12, 38, 0, 0),
    "erased": (Mark.STRAY, 9, 12, 9, 7),
    "dash": (Mark.STRAY, 6, 4, 0, 11),
    "dot": (Mark.STRAY, 2, 2, 0, 0),
    "slash": (Mark.STRAY, 2, 2, 3, 3),
    "scrawl": (Mark.STRAY, 3, 1, 0, 0),
    "half": (Mark.STRAY, 1, 2, 0, 0),
    "miss": (Mark.STRAY, 6, 4, 4, 9),
    "passing": (Mark.STRAY, 7, 5, 3, 3),
    "struck": (Mark.CANCELLED, 4, 3, 11, 0),
    "scribbled": (Mark.CANCELLED, 4, 2, 5, 0),
    "crossed fill": (Mark.CANCELLED, 2, 5, 0, 0),
}


def _near(points: np.ndarray, places: np.ndarray, reach: float) -> np.ndarray:
    """Which of the (rows, columns, 4) options have a point within `reach` of their size from their middle."""
    off_centre = np.abs(points[:, None, None] - places[..., :2] - places[..., 2:] / 2)
    return (off_centre < reach * places[..., 2:]).all(axis=3).any(axis=0)


class Hand:
    """One person with one pen or pencil, marking options of one shape."""

    def __init__(self, rng, size: tuple[int, int], shape: str, side: float, bold: bool = False) -> None:
        self.rng, self.shape, self.bold = (
            rng,
            shape,
            bold,
        )  # a fax needs a bold hand, or nothing is left to see
        self.layer = np.zeros(size, np.uint8)
        self.pencil = not bold and rng.random() < 0.35
        self.darkness = rng.uniform(0.3, 0.7) if self.pencil else rng.uniform(0.75 if bold else 0.55, 0.97)
        width = rng.choice((1, 2, 3, 4, 5), p=(0.1, 0.4, 0.3, 0.15, 0.05))  # pixels
        self.width = int(np.clip(width, 1 + (bold or self.darkness < 0.7), max(side / 10, 2)))
        self.grain = cv2.resize(rng.random((size[0] // 2, size[1] // 2), np.float32), size[::-1])

    def ink(self) -> np.ndarray:
        """All that is drawn so far, 0 to 1."""
        return self.layer * (1 - (0.3 if self.pencil else 0.15) * self.grain) / np.float32(235)

    def truth(self, deed: str) -> Mark:
        mark = DEEDS[deed][0] if deed else Mark.EMPTY
        return Mark.INKED if mark == Mark.FILLED and self.shape != "round" else mark

    def mark_some(self, places: np.ndarray) -> np.ndarray:
        """Do random deeds to some of the (rows, columns, 4) options, and tell which."""
        rng, column = self.rng, {"round": 2, "word": 3, "signature": 4}.get(self.shape, 1)
        shares = np.array([deed[column] for deed in DEEDS.values()]) * rng.gamma(2, size=len(DEEDS))  # habits
        shares[list(DEEDS).index("erased")] *= not self.bold
        if rng.random() < 0.06 and not self.bold:  # nothing on the page is darker than its traces
            shares = np.array([deed == "erased" for deed in DEEDS])
        deeds = rng.choice(list(DEEDS), places.shape[:2], p=shares / shares.sum()).astype(object)
        # Few of the options that lie close together are marked, or they would be one tangle.
        room = np.clip((places[1, 0, 1] - places[0, 0, 1]) / places[0, 0, 3] - 0.7, 0.5, 1)
        share = 0.6 if self.shape == "signature" else rng.uniform(0.2, 0.75) * room
        deeds[rng.random(deeds.shape) > share * (rng.random() > 0.04)] = ""
        spoilt = np.zeros(deeds.shape, bool)
        for index in zip(*np.nonzero(deeds), strict=True):
            strokes, darkness = self.planned(deeds[index], places[index])
            if deeds[index] in ("miss", "passing"):  # it spoils every option that it runs through
                crossed = _near(np.vstack(strokes), places, 0.42)
                if deeds[index] == "miss" and self.shape in ("box", "round"):  # it may be either neighbour's
                    crossed |= _near(strokes[0][pen.FOOT, None], places, 1)
                # A tick that misses its option and lands squarely in the next is that one's tick to any reader.
                landed = _near(strokes[0][pen.FOOT, None], places, 0.4) & (deeds[index] == "miss")
                landed[index] = False
                if landed.any() or not set(deeds[crossed]) <= {"", "miss", "passing"}:
                    deeds[index] = ""
                    continue
                spoilt |= crossed
            if deeds[index] == "erased" and rng.random() < SMEARED:
                self._smear(strokes, darkness)
            else:
                self.draw(strokes, darkness)
        deeds[spoilt & (deeds == "")] = "passing"
        self._litter(places)
        return deeds

    def planned(self, deed: str, place: np.ndarray) -> tuple[pen.Strokes, float]:
        """The strokes, in pixels, of a deed on the option at x, y, width, height, and their darkness."""
        pressure = self.rng.uniform(0.65 if self.pencil else 0.85, 1)
        darkness = max(self.darkness * pressure, PALEST_FILL if deed == "fill" else PALEST_STROKE)
        if deed == "erased":
            usual = {
                "round": ("fill", "fill", "fill", "cross", "tick", "ring"),
                "word": ("underline", "ring"),
                "signature": ("sign",),
            }
            deed = str(self.rng.choice(usual.get(self.shape, ("tick", "tick", "cross", "fill", "ring"))))
            darkness = self.rng.uniform(0.12, min(0.42 * self.darkness, 0.28)) * (
                0.8 if deed == "fill" else 1.1
            )
        centre, size = place[:2] + place[2:] / 2, place[2:]
        if self.shape == "cell" and deed in (
            "tick",
            "cross",
            "dot",
            "slash",
            "scrawl",
            "struck",
            "scribbled",
        ):
            side = min(*size, 6.5 * FINE)  # a mark does not grow with a wide cell
            centre, size = centre + (size - side) * self.rng.uniform(-0.35, 0.35, 2), np.array([side, side])
        return [centre + stroke * size for stroke in self._strokes(deed, size)], darkness

    def draw(self, strokes: pen.Strokes, darkness: float) -> None:
        points = [np.rint(stroke * 16).astype(np.int32) for stroke in strokes]
        cv2.polylines(self.layer, points, False, int(235 * darkness), self.width, cv2.LINE_AA, 4)

    def _smear(self, strokes: pen.Strokes, darkness: float) -> None:
        """What a rubber leaves: the strokes here and there, in a smudge."""
        rng, before, self.layer = self.rng, self.layer, np.zeros_like(self.layer)
        self.draw(strokes, darkness)
        patches = cv2.resize(rng.random(np.add(before.shape, 15) // 16, np.float32), before.shape[::-1])
        smudge = cv2.blur(self.layer, rng.integers(4, 16, 2).tolist()) * np.float32(rng.uniform(0.5, 1.5))
        left = np.maximum(self.layer * (0.4 + 0.8 * patches), smudge * (0.5 + patches))
        self.layer = np.maximum(before, left.astype(np.uint8))

    def _litter(self, places: np.ndarray) -> None:
        """Dust anywhere, and other writing around the options, whose tails reach into a place to sign."""
        rng = self.rng
        for x, y in rng.random((rng.integers(12) * (rng.random() < 0.3), 2)) * self.layer.shape[::-1]:
            cv2.circle(self.layer, (int(x), int(y)), int(rng.integers(2)), int(rng.uniform(40, 200)), -1)
        if rng.random() < 0.25:
            height = rng.uniform(3, 7) * FINE
            clear = rng.uniform(-1, 2) if self.shape == "signature" else rng.uniform(3, 5)
            middle = places[0, 0, 1] - clear * FINE - height / 2
            (stroke,) = pen.flourish(rng, rng.uniform(6, 14))
            self.draw(
                [stroke * (self.layer.shape[1], height) + (self.layer.shape[1] / 2, middle)], self.darkness
            )

    def _strokes(self, deed: str, size: np.ndarray) -> pen.Strokes:
        rng, aspect = self.rng, size[0] / size[1]
        wide = self.shape in ("word", "signature")
        upright = np.array([1 / aspect, 1]) if wide else np.ones(2)  # keeps a shape's proportions
        match deed:
            case "tick":
                return pen.tick(rng)
            case "cross":
                return pen.cross(rng)
            case "ring" if self.shape == "cell":
                return pen.ring(rng, rng.uniform(0.36, 0.5) * size.min() / size if aspect > 1.5 else 0.45)
            case "ring":
                spare = (
                    rng.uniform(0.05, 0.45)
                    if wide
                    else rng.uniform(0.16, 0.58) * min(1, 6 * FINE / size.min())
                )
                return pen.ring(rng, 0.5 + (spare + 0.03) * size.min() / size + (0.04 * wide, 0))
            case "underline":
                return pen.underline(rng, aspect)
            case "sign":
                extent = np.minimum(rng.uniform((13, 5), (50, 17)) * FINE / size, (1.05, 1.5))
                strokes = pen.flourish(rng, rng.uniform(2.5, 10)) + pen.flourish(
                    rng, rng.uniform(0.6, 2)
                ) * rng.integers(2)
                middle = rng.uniform(-0.5, 0.5, 2) * np.maximum(1 - extent, 0.2)
                return [stroke * extent + middle for stroke in strokes]
            case "fill":
                return self._fill(rng.uniform(0.38 if self.shape == "round" else 0.42, 0.56), size)
            case "half":
                top = [
                    np.minimum(stroke, (1, rng.uniform(-0.25, -0.08))) for stroke in self._fill(0.48, size)
                ]
                return pen.turned(top, rng.integers(4) * np.pi / 2)
            case "dash":
                reach = rng.uniform(0.22, 0.55) * (rng.uniform(0.3, 1) if wide else 1)
                return pen.strike(rng, reach, 1, 0.07)
            case "dot":
                return [
                    stroke + rng.normal(0, 0.1, 2) for stroke in pen.spiral(rng, rng.uniform(0.04, 0.12), 3)
                ]
            case "slash":
                strokes = pen.turned(pen.strike(rng, rng.uniform(0.3, 0.8), 1, 0), rng.uniform(0.6, 2.5))
                return [stroke * (upright if self.shape == "signature" else 1) for stroke in strokes]
            case "scrawl":
                return pen.scrawl(rng)
            case "miss":
                return self._miss(upright, size)
            case "passing" if rng.random() < 0.6 and self.shape != "signature":
                stretch = rng.uniform((3, 0.6), (5, 1.6)) * upright
                return [
                    stroke * stretch + (rng.uniform(-0.8, 0.8) * upright[0], 0)
                    for stroke in pen.flourish(rng, rng.uniform(2, 5))
                ]
            case "passing":
                strokes = pen.turned(
                    pen.strike(rng, rng.uniform(1.6, 2.5), 1, 0),
                    rng.uniform(0.25 * wide, np.pi - 0.25 * wide),
                )
                return [np.linspace(stroke[0], stroke[-1], 24) * upright for stroke in strokes]
            case "struck" if wide:
                first = self._strokes(str(rng.choice(("underline", "ring"))), size) * (rng.random() < 0.4)
                return first + (
                    pen.cross(rng, 0.5)
                    if rng.random() < 0.3
                    else pen.strike(rng, 0.55, rng.integers(1, 3), 0.2)
                )
            case "struck":
                first = str(rng.choice(("tick", "cross", "ring")))
                over = (
                    pen.cross(rng, 0.85)
                    if first == "ring"
                    else pen.strike(rng, rng.uniform(0.6, 0.95), rng.integers(1, 4), 0.2)
                )
                return self._strokes(first, size) + over
            case "scribbled" if wide:  # the line under it is waved or hatched out
                across = np.linspace(-0.5, 0.5, int(aspect * rng.uniform(3, 6)) + 4)
                zigzag = np.column_stack(
                    [across, 0.58 + rng.uniform(0.2, 0.35) * (-1) ** np.arange(len(across))]
                )
                return [*pen.underline(rng, aspect), zigzag]
            case "scribbled":
                first = pen.tick(rng) if rng.random() < 0.5 else pen.cross(rng, rng.uniform(0.45, 0.7))
                radius = rng.uniform(0.62, 0.85) if self.shape == "round" else rng.uniform(0.4, 0.8)
                return first + pen.hatching(rng, radius, rng.integers(6, 12), False)
            case _:
                over = (
                    pen.cross(rng, rng.uniform(0.68, 1))
                    if rng.random() < 0.75
                    else pen.strike(rng, 1.1, rng.integers(1, 3), 0.6)
                )
                return self._fill(rng.uniform(0.42, 0.52), size) + over

    def _fill(self, radius: float, size: np.ndarray) -> pen.Strokes:
        """From solid to as much paper between the strokes as ink."""
        rng, square = self.rng, self.shape != "round"
        passes = int(2 * radius * size.max() / (self.width + 0.5) * rng.uniform(1, 3.5)) + 5
        reach = radius - self.width / 2 / size.min()
        strokes = (
            pen.hatching(rng, reach, passes, square)
            if square or rng.random() < 0.65
            else pen.spiral(rng, reach, passes / 3)
        )
        shift = rng.normal(0, 0.045, 2)
        return [stroke + shift for stroke in strokes]

    def _miss(self, upright: np.ndarray, size: np.ndarray) -> pen.Strokes:
        """A tick beside the option or on a word, or the small one with which a clerk shows where to sign."""
        rng = self.rng
        (stroke,) = pen.tick(rng)
        stroke = (stroke - stroke[pen.FOOT]) * min(
            1, 0.9 / np.ptp(stroke, axis=0).max()
        )  # its foot is at the origin
        if self.shape == "signature":
            return [stroke * rng.uniform(3, 6) * FINE / size + rng.uniform((-0.48, 0), (0.2, 0.35))]
        feet = ((0, 0.2), (0, -0.6)) if self.shape == "word" else ((0.75, 0.3), (-0.95, 0.3), (0, -0.72))
        return [stroke * upright + feet[rng.integers(len(feet))] + rng.normal(0, 0.07, 2) * upright]
