import cv2
import numpy as np
import pytest

from bukva.forms.warping import knots_along, warped

PICTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (210, 170), np.uint8), (0, 0), 1)


def knots(size, matrix):
    return cv2.perspectiveTransform(np.dstack(np.meshgrid(*map(knots_along, size))), np.array(matrix, float))


@pytest.mark.parametrize("size", [(1, 1), (64, 96), (150, 131)])
@pytest.mark.parametrize(
    "matrix", [[(1.4, 0.1, -20), (-0.1, 1.4, 9), (2e-5, 0, 1)], [(0, 0.7, 3), (-0.7, 0, 230), (0, 0, 1)]]
)
def test_it_agrees_with_opencv_inside_and_past_the_edges(size, matrix):
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpPerspective(PICTURE, np.array(matrix, float), size, None, flags, cv2.BORDER_REPLICATE)
    assert cv2.absdiff(warped(PICTURE, knots(size, matrix), size), expected).max() <= 1


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2)])
def test_wild_knots_read_nothing_but_the_picture(wild, shape):
    places = knots((70, 70), np.eye(3))
    places[1, 1] = wild
    assert (warped(np.full(shape, 7, np.uint8), places, (70, 70)) == 7).all()
