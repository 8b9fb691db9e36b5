"""The loops over a page's pixels, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest

from bukva.imaging.blobs import Blobs, closed, opened, quantile
from bukva.imaging.runs import Runs
from bukva.regions.region import Region

SHAPES = [(1, 1), (1, 40), (40, 1), (31, 8), (50, 63), (64, 200)]


def inks(shape):
    ink = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    return [(ink, above) for above in (0, 60, 150, 220, 255)]


@pytest.mark.parametrize("shape", SHAPES)
def test_blobs_are_opencvs(shape):
    for ink, above in inks(shape):
        blobs = Blobs.of(ink, above)
        _, labels, table, _ = cv2.connectedComponentsWithStats((ink > above).view(np.uint8))
        pairs = np.unique(np.stack([blobs.labels, labels], -1)[ink > above], axis=0)
        assert len(pairs) == len(blobs.areas) == len(table) - 1
        assert np.array_equal(np.column_stack([blobs.boxes, blobs.areas]), table[pairs[:, 1]])
        assert np.array_equal(blobs.mask_of(blobs.areas > 2), (labels > 0) & (table[labels, 4] > 2))


@pytest.mark.parametrize("shape", SHAPES)
def test_runs_are_their_mask(shape):
    for ink, above in inks(shape):
        runs, mask = Runs.of(ink, above), (ink > above).view(np.uint8)
        assert np.array_equal(runs.points()[::-1], np.nonzero(mask))
        assert np.array_equal(runs.opened(3).mask(), opened(mask, 1, 3))
        assert np.array_equal(runs.closed(5).mask(), closed(np.pad(mask, 5), 1, 5)[5:-5, 5:-5])
        assert np.array_equal(runs.at(*np.indices(shape)[::-1], 2) >= 0, cv2.dilate(mask, np.ones((1, 5))))


def test_quantiles_are_numpys():
    for ink, above in inks((7, 12)):
        for values in (ink, ink / 3, ink[:1, :1]):
            assert quantile(values, above / 255) == pytest.approx(np.quantile(values, above / 255))


def test_a_region_is_cut_along_any_curve_and_past_the_edges():
    page = cv2.blur(inks((64, 200))[0][0], (5, 5))
    xs = np.arange(-10.0, 215)
    cells = np.array([[-5, -3.5, 30, 30], [26, 0.2, 30, 35], [180, 40.7, 30, 28]])
    for region in (Region.along(page, xs, 20 + 30 * np.sin(xs / 40), 25), Region.of_cells(page, cells)):
        ys = region.tops + np.arange(len(region.grey))[:, None] * region.scales
        places = np.stack(np.broadcast_arrays(region.xs, ys), -1).astype(np.float32)
        expected = cv2.remap(page, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        assert cv2.absdiff(region.grey, expected).max() <= 1


def test_a_reduced_region_keeps_its_place():
    region = Region.whole(np.zeros((170, 401), np.uint8), 30, 50)
    assert region.reduced(40).grey.shape == (42, 100)
    assert region.reduced(40).on_page(np.array([[10.0, 5, 20, 30]])).tolist() == [[70, 70, 80, 120]]
