"""What printers, scanners, fax machines and phones do to a clean page."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

KINDS = ("scan", "photo", "fax")
DESKS = ("dark", "light", "striped", "checked", "wood", "speckled")


@dataclass(frozen=True)
class Damage:
    """One trip from a clean page to a file. The defaults change nothing."""

    dpi: float = 300
    turns: int = 0  # quarter turns anticlockwise
    skew: float = 0  # degrees
    scale: float = 1  # of the print on its sheet
    perspective: float = 0  # the most that a corner moves, as a share of the page's width
    curl: float = 0  # millimetres by which bent paper moves the print
    table: float = 0  # the surround of a photographed sheet, as a share of the page's size
    desk: str = "dark"  # what that surround is: one of DESKS
    shadow: float = 0  # share of the light lost in the darkest part
    blur: float = 0  # millimetres, standard deviation
    noise: float = 0  # grey levels, standard deviation
    bilevel: str = ""  # "dither" or "threshold"
    quality: int = 0  # of the JPEG; 0 for none
    shake: float = 0  # millimetres by which the camera moves, in any direction
    squash: float = 1  # resolution down the page over that across it: a half on an ordinary fax


def random_damage(rng: np.random.Generator, kind: str | None = None, *, turn: bool = True) -> Damage:
    """A plausible "scan", "photo" or "fax"; with no `kind`, any of them."""
    kind = kind or rng.choice(KINDS, p=(0.5, 0.3, 0.2))
    common = {"turns": int(rng.integers(4)) if turn else 0, "scale": rng.uniform(0.9, 1.05)}
    if kind == "fax":
        bilevel = str(rng.choice(("dither", "threshold")))
        return Damage(
            200,
            skew=rng.uniform(-2, 2),
            shadow=rng.choice((0, 0.2)),
            blur=0.04,
            noise=3,
            bilevel=bilevel,
            **common,
        )
    common |= {"noise": rng.uniform(1, 6), "quality": int(rng.integers(60, 93))}
    if kind == "scan":
        dpi = rng.choice((150, 200, 300, 400, 600), p=(0.2, 0.25, 0.4, 0.08, 0.07))
        skew, shadow, blur = rng.uniform(-3, 3), rng.uniform(0, 0.15), rng.uniform(0.02, 0.08)
        return Damage(float(dpi), skew=skew, shadow=shadow, blur=blur, **common)
    return Damage(
        rng.uniform(170, 300),
        skew=rng.uniform(-8, 8),
        perspective=rng.uniform(0.01, 0.07),
        curl=rng.uniform(0, 0.8),
        table=rng.uniform(0.06, 0.14),
        shadow=rng.uniform(0.2, 0.55),
        blur=rng.uniform(0.05, 0.12),
        **common,
    )


def degrade(page: np.ndarray, damage: Damage, rng: np.random.Generator, dpi: float = 300) -> np.ndarray:
    """The grey `page`, drawn at `dpi`, after `damage`."""
    per_mm = damage.dpi / 25.4
    if damage.dpi != dpi:
        ratio = damage.dpi / dpi
        method = cv2.INTER_AREA if ratio < 1 else cv2.INTER_LINEAR
        page = cv2.resize(page, None, fx=ratio, fy=ratio, interpolation=method)
    page = _placed(page, damage, rng)
    if damage.curl:
        rows, columns = np.indices(page.shape, np.float32)
        across, down = ((_smooth(page.shape, rng) * 2 - 1) * damage.curl * per_mm for _ in range(2))
        page = cv2.remap(page, columns + across, rows + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    if damage.blur:
        page = cv2.GaussianBlur(page, (0, 0), damage.blur * per_mm)
    if damage.shake:
        reach, angle = damage.shake * per_mm / 2, rng.uniform(0, np.pi)
        path = np.rint(int(reach) + 1 + np.outer(np.linspace(-reach, reach), (np.cos(angle), np.sin(angle))))
        trail = np.zeros((2 * int(reach) + 3,) * 2, np.float32)
        np.add.at(trail, tuple(path.T.astype(int)), 1 / len(path))
        page = cv2.filter2D(page, -1, trail)
    if damage.shadow:
        page = cv2.multiply(page, 1 - damage.shadow * _smooth(page.shape, rng), dtype=cv2.CV_8U)
    if damage.squash != 1:
        page = cv2.resize(page, None, fx=1, fy=damage.squash, interpolation=cv2.INTER_AREA)
    if damage.noise:
        page = cv2.add(page, rng.standard_normal(page.shape, np.float32) * damage.noise, dtype=cv2.CV_8U)
    if damage.bilevel == "dither":
        page = np.array(Image.fromarray(page).convert("1").convert("L"))
    elif damage.bilevel:
        page = np.where(page > 170, 255, 0).astype(np.uint8)
    if damage.quality:
        stream = io.BytesIO()
        Image.fromarray(page).save(stream, "JPEG", quality=damage.quality)
        page = np.array(Image.open(stream))
    return np.ascontiguousarray(np.rot90(page, damage.turns))


def _placed(page: np.ndarray, damage: Damage, rng: np.random.Generator) -> np.ndarray:
    """The print scaled on its sheet, and the sheet laid askew under the lens."""
    height, width = page.shape
    centre = (width / 2, height / 2)
    if damage.scale != 1:
        scaling = cv2.getRotationMatrix2D(centre, 0, damage.scale)
        page = cv2.warpAffine(page, scaling, (width, height), borderValue=255)
    if not (damage.skew or damage.perspective or damage.table):
        return page
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    moved = cv2.transform(corners[None], cv2.getRotationMatrix2D(centre, damage.skew, 1))[0]
    margin = np.array([width, height]) * damage.table
    moved += rng.uniform(-1, 1, (4, 2)) * damage.perspective * width + margin
    size = np.rint(np.array([width, height]) + 2 * margin).astype(int).tolist()
    matrix = cv2.getPerspectiveTransform(corners, moved)
    if not damage.table:
        return cv2.warpPerspective(page, matrix, size, borderValue=255)
    surround = desk(damage.desk, size[::-1], rng)
    return cv2.warpPerspective(page, matrix, size, surround, borderMode=cv2.BORDER_TRANSPARENT)


def desk(kind: str, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """What a photographed sheet lies on: one of DESKS."""
    if kind in ("dark", "light"):
        return np.full(shape, rng.integers(40, 170) if kind == "dark" else rng.integers(215, 243), np.uint8)
    side, angle = 800, rng.uniform(0, np.pi)
    rows, columns = np.indices((side, side), np.float32)
    along, across = (columns * np.cos(turn) + rows * np.sin(turn) for turn in (angle, angle + np.pi / 2))
    period = rng.uniform(10, 70)
    if kind == "striped":
        pattern = along % period < period / 2
    elif kind == "checked":
        pattern = (along % period < period / 2) / 2 + (across % period < period / 2) / 2
    elif kind == "wood":
        pattern = rng.random(400)[(along / 3 + 12 * _smooth((side, side), rng)).astype(int) % 400]
    else:
        pattern = cv2.resize(rng.random((int(3 * side / period),) * 2), (side, side)) > 0.5
    low, high = rng.uniform(30, 140), rng.uniform(160, 250)
    square = cv2.resize((low + pattern * (high - low)).astype(np.uint8), (max(shape),) * 2)
    return square[: shape[0], : shape[1]].copy()


def _smooth(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A slow random swell over the page, from about 0 to 1."""
    knots = rng.random((3, 3), np.float32)
    knots = (knots - knots.min()) / np.ptp(knots)
    return cv2.resize(cv2.resize(knots, (96, 96), interpolation=cv2.INTER_CUBIC).clip(0, 1), shape[::-1])
