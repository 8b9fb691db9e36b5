"""A picture into a level page that remembers where each of its pixels came from."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import pen_width, quantile
from bukva.imaging.ink import page_ink, shrink
from bukva.imaging.sheet import Paper, paper_of
from bukva.runtime.compiled import kernel

WORKING_PIXELS = 5e6  # a picture of four times this area is halved first; A4 at 300 dpi is left alone
LONGEST = 16_000  # pixels a side; OpenCV warps no more than twice as many
WORKING_PEN = 3.5  # pixels; thicker strokes show nothing more, so their page is shrunk
MAX_SLOPE = 0.23  # 13 degrees of skew
MAX_CONVERGENCE = 0.16  # change of scale from the middle of a photographed page to its edge
SHORTEST = 45  # pen widths; in less ink than this, slant cannot be told from skew
WIDEST_STROKE = 70  # pixels, in a word that fills the picture; anything wider is shadow
LARGEST_WORD = 400  # pixels high, for a picture that is cut close around one
GRAINY = 0.04  # share of the ink in lone pixels above which the page is smoothed first
PALEST = 12  # ink; a table's outer rule may be this faint
MARGIN = 16  # pixels of paper around the ink


@dataclass(frozen=True)
class LevelPage:
    """Ink with level lines."""

    ink: Bytes
    pen: float  # width of a stroke, in pixels
    to_picture: Floats  # homography
    picture_size: tuple[int, int]  # width, height
    source: Bytes  # the picture, dark on light, at about the size of `ink`
    to_source: Floats

    @cached_property
    def grey(self) -> Bytes:
        """The paper itself, in the frame of `ink`."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = self.ink.shape[::-1]
        return np.asarray(
            cv2.warpPerspective(self.source, self.to_source, size, None, flags, cv2.BORDER_REPLICATE)
        )

    def turned(self, turns: int) -> "LevelPage":
        """The page after `turns` quarter turns anticlockwise."""
        if not turns:
            return self
        back = np.array([[0, -1, self.ink.shape[1] - 1], [1, 0, 0], [0, 0, 1]])
        ink = np.asarray(cv2.rotate(self.ink, cv2.ROTATE_90_COUNTERCLOCKWISE), np.uint8)
        once = replace(self, ink=ink, to_picture=self.to_picture @ back, to_source=self.to_source @ back)
        return once.turned(turns - 1)

    def picture_boxes(self, boxes: Ints | Floats) -> Ints:
        """(n, 4) boxes on the page as the boxes that hold them in the picture: x, y, width, height."""
        corners = boxes[:, None, :2] - 0.5 + boxes[:, None, 2:] * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
        placed = _project(self.to_picture, corners) + 0.5
        size = np.array(self.picture_size)
        low = np.rint(placed.min(axis=1)).clip(0, size - 1)
        high = np.rint(placed.max(axis=1)).clip(low + 1, size)
        return np.hstack([low, high - low]).astype(np.int64)


def level_page(picture: Bytes) -> LevelPage | None:
    """The paper in `picture` without skew or perspective, though perhaps on its side; None if it is blank."""
    paper = paper_of(picture) if min(picture.shape) > LARGEST_WORD else Paper(picture)
    grey = paper.grey
    working = shrink(grey, max(int((grey.size / WORKING_PIXELS) ** 0.5), 1 + max(grey.shape) // LONGEST))
    ink = _clean_ink(working)
    pen = pen_width(ink)
    if not pen:
        return None
    step = grey.shape[1] // ink.shape[1]
    if (further := min(int(pen / WORKING_PEN), min(ink.shape) // 48)) > 1:
        ink, working, step = shrink(ink, further), shrink(working, further), step * further
        pen = pen_width(ink) or 1.0
    found = np.flatnonzero(ink > 48)
    if not len(found):
        return None
    left, top, width, height = cv2.boundingRect((ink > PALEST).view(np.uint8))
    count = 12000 if max(width, height) >= SHORTEST * pen else 500
    ys, xs = np.divmod(found[np.random.default_rng(0).integers(len(found), size=count)], ink.shape[1])
    points = np.stack([xs, ys], 1).astype(np.float64)
    to_ink = _straightening(points, pen, max(width, height))
    outline = np.array([[left, top], [left + width, top], [left, top + height], [left + width, top + height]])
    outline = _project(np.linalg.inv(to_ink), outline)
    low, high = np.floor(outline.min(axis=0)) - MARGIN, outline.max(axis=0) + MARGIN
    to_ink = to_ink @ _moved(low)
    size = (int(high[0] - low[0]), int(high[1] - low[1]))
    straight = cv2.warpPerspective(ink, to_ink, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    enlarged = _moved(np.full(2, (step - 1) / 2)) @ np.diag([step, step, 1.0])
    light_ink = working[ys[:500], xs[:500]].mean() > working[::11, ::11][ink[::11, ::11] <= 48].mean()
    to_picture, source = paper.matrix @ enlarged @ to_ink, ~working if light_ink else working
    return LevelPage(np.asarray(straight), pen, to_picture, (picture.shape[1], len(picture)), source, to_ink)


def _clean_ink(grey: Bytes) -> Bytes:
    widest = float(np.clip(WIDEST_STROKE / max(grey.shape), 1 / 30, 1 / 5))
    if min(grey.shape) <= LARGEST_WORD and (paper := _paper_of_tight_crop(grey)) is not None:
        room = min(grey.shape) // 2 + 1  # ink is told from paper by being the rarer
        return page_ink(np.pad(grey, room, constant_values=paper), widest)[room:-room, room:-room].copy()
    ink = page_ink(grey, widest)
    if not _is_grainy(ink):
        return ink
    if grey[ink > 100].mean() > 0.6 * grey.mean():  # pale grain is a sensor's noise, and averages out
        smooth = page_ink(np.asarray(cv2.GaussianBlur(grey, (0, 0), 1.0)), widest)
        return np.asarray(cv2.addWeighted(smooth, 1.4, smooth, 0, -100))
    # Keep dots with at least two more near them, as in a dithered grey line.
    in_company = cv2.blur(ink, (5, 5)) > 255 * 2.5 / 25
    return page_ink(~np.asarray(cv2.GaussianBlur(ink * in_company, (0, 0), 1.0), np.uint8), widest)


def _paper_of_tight_crop(grey: Bytes) -> int | None:
    """The tone of the paper, if the writing covers nearly as much of the picture as it does."""
    dark = grey < (int(grey.min()) + int(grey.max())) / 2
    if not 0.22 < dark.mean() < 0.78 or np.ptp(grey) < 100:
        return None
    edge = np.concatenate([dark[0], dark[-1], dark[:, 0], dark[:, -1]])
    return int(np.median(grey[dark == (edge.mean() + dark.mean() > 1)]))


def _is_grainy(ink: Bytes) -> bool:
    """Whether much of the ink is in lone pixels, as dithering and a noisy sensor leave it."""
    above, middle, below = (ink[row : len(ink) - 2 + row : 5] > 100 for row in range(3))
    inner, company = middle[:, 1:-1], above[:, 1:-1] | below[:, 1:-1] | middle[:, :-2] | middle[:, 2:]
    return bool(np.count_nonzero(inner & ~company) > GRAINY * np.count_nonzero(inner))


def _moved(offset: Floats) -> Floats:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])


def _project(homography: Floats, points: Floats | Ints) -> Floats:
    placed = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(placed[..., :2] / placed[..., 2:])


def _straightening(points: Floats, pen: float, extent: int) -> Floats:
    """The homography from a level page to the picture whose ink, `extent` across, includes `points`."""
    low, high = np.array([[quantile(way, share) for way in points.T] for share in (0.02, 0.98)])
    radius = float((high - low).max()) / 2
    if 2 * radius < SHORTEST * pen:
        return np.eye(3)
    centre = np.rint((low + high) / 2)
    xs, ys = np.ascontiguousarray(((points - centre) / radius).T, np.float32)
    convergence = min(MAX_CONVERGENCE, 0.45 * radius / extent)  # keeps the horizon off the page
    fans = [_fan(xs, ys, radius, convergence), _fan(ys, xs, radius, convergence)]
    width, height = high - low
    main = int(height > width if max(width, height) > 3 * min(width, height) else fans[1][2] > fans[0][2])
    if fans[1 - main][2] < 0.12 * fans[main][2] or fans[1 - main][3] < 2:  # no lines run the other way
        fans[1 - main] = (-fans[main][0], 0, 0, 0)
    (across, to_right, *_), (down, to_bottom, *_) = fans
    # Its first two columns are the vanishing points of the rows and of the columns.
    homography = np.array([[1, -down, 0], [-across, 1, 0], [-to_right / radius, -to_bottom / radius, 1]])
    homography[:, :2] /= np.hypot(homography[0, :2], homography[1, :2])
    return np.asarray(_moved(centre) @ homography)


def _fan(
    along: Floats, across: Floats, radius: float, convergence: float
) -> tuple[float, float, float, float]:
    """Slope and convergence of the lines that the ink gathers on, their sharpness, and how it stands out."""
    steps = np.array([MAX_SLOPE / 24, convergence / 4])
    best, contrast = np.zeros(2), 0.0
    for reach, bins, count in (((24, 4), 100, 2000), ((3, 3), 250, 5000), ((2, 2), 600, len(along))):
        offsets = np.mgrid[-reach[0] : reach[0] + 1, -reach[1] : reach[1] + 1].reshape(2, -1).T
        trials = best + offsets * steps
        sharpness = _sharpness(along[:count], across[:count], trials, min(float(bins), radius / 2))
        # A page is flat and level until it shows otherwise.
        sharpness *= 1 - 0.3 * np.abs(trials[:, 0]) - 1.5 * np.abs(trials[:, 1])
        contrast = contrast or float(sharpness.max() / (quantile(sharpness) + 1))
        best, steps = trials[sharpness.argmax()], steps / 3.5
    return best[0], best[1], float(sharpness.max()), contrast


@kernel
def _sharpness(along: Floats, across: Floats, trials: Floats, bins: float) -> Floats:
    """For each slope and convergence, how abruptly the count of points changes from line to line."""
    sharpness, counts = np.zeros(len(trials)), np.empty(int(4 * bins) + 5, np.float32)
    lines, shares = np.empty(len(along), np.uint32), np.empty(len(along), np.float32)
    for trial in range(len(trials)):
        slope, convergence = np.float32(trials[trial, 0]), np.float32(trials[trial, 1])
        for point in range(len(along)):  # apart from the counting, so that it vectorises
            line = (across[point] + slope * along[point]) / (np.float32(1) + convergence * along[point])
            place = (
                (line + np.float32(2)) * np.float32(bins) if -2 < line < 2 else np.float32(len(counts) - 2)
            )
            lines[point] = np.int32(place)
            shares[point] = place - np.float32(np.int32(place))
        counts[:] = 0
        for point in range(len(along)):
            counts[lines[point]] += np.float32(1) - shares[point]
            counts[lines[point] + np.uint32(1)] += shares[point]
        total = np.float32(0)
        for index in range(len(counts) - 4):  # the last two hold the points beyond the page
            step = counts[index + 2] - counts[index]
            total += step * step
        sharpness[trial] = total
    return sharpness
