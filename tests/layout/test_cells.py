import cv2
import numpy as np
import pytest

import bukva
from bukva.layout.cells import cut_cells, score_cells

WIDTH, HEIGHT = 48, 64
STYLES = ["boxes", "dotted", "table", "comb"]


def row(style, count=8):
    """The ink of a row of empty cells, and their rectangles."""
    pitch = WIDTH + (8 if style in ("boxes", "dotted") else 0)
    rectangles = np.array([(30 + pitch * index, 30, WIDTH, HEIGHT) for index in range(count)])
    ink = np.zeros((130, 60 + pitch * count), np.uint8)
    for x, y, width, height in rectangles.tolist():
        cv2.rectangle(ink, (x, y), (x + width, y + height), 255, 2)
    if style == "dotted":
        ink[np.add(*np.indices(ink.shape)) % 6 > 2] = 0
    if style == "comb":
        ink[: 30 + 2 * HEIGHT // 3] = 0
    return ink, rectangles


def cut(borders, pen, rectangles):
    return cut_cells(cv2.GaussianBlur(np.maximum(borders, pen), (0, 0), 0.7), rectangles)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("offset", [(0, 0), (2, -2)])
def test_empty_cells_stay_empty(style, offset):
    ink, rectangles = row(style)
    assert cut(ink, ink, rectangles + np.array((*offset, 0, 0))).empty.all()


@pytest.mark.parametrize("style", STYLES)
def test_a_stroke_across_borders_stays_whole_and_with_its_character(style):
    ink, rectangles = row(style)
    pen, (x, y) = np.zeros_like(ink), rectangles[2, :2].tolist()
    cv2.polylines(
        pen, [np.array([(10, 8), (10, 45), (66, 45), (20, 30), (30, 76)]) + np.array((x, y))], False, 200, 3
    )
    cells = cut(ink, pen, rectangles)
    assert np.flatnonzero(~cells.empty).tolist() == [2]
    assert np.abs(cells.boxes[2] - cv2.boundingRect(pen)).max() <= 2
    assert cv2.connectedComponents((cells.glyphs[2] > 90).astype(np.uint8))[0] == 2


def test_touching_characters_are_parted():
    ink, rectangles = row("table")
    pen = np.zeros_like(ink)
    for centre in (58, 98):
        cv2.ellipse(pen, (centre, 62), (19, 22), 0, 0, 360, 255, 3)
    cells = cut(ink, pen, rectangles)
    model = bukva.Model.bundled()
    assert model.decide(score_cells(cells, model)[~cells.empty], "digits").labels == ["0", "0"]
    assert not cells.struck.any()


def test_struck_and_inked_over_cells_are_flagged():
    ink, rectangles = row("table")
    pen = np.zeros_like(ink)
    for x, y, _, _ in rectangles.tolist():
        cv2.ellipse(pen, (x + 24, y + 32), (13, 22), 0, 0, 360, 255, 3)
    cv2.line(pen, (85, 55), (265, 68), 255, 2)
    cv2.rectangle(pen, (323, 36), (361, 88), 255, -1)
    assert np.flatnonzero(cut(ink, pen, rectangles).struck).tolist() == [1, 2, 3, 4, 6]


def test_size_and_position_tell_the_marks_apart():
    ink, rectangles = row("table", 4)
    pen = np.zeros_like(ink)
    cv2.ellipse(pen, (54, 62), (13, 22), 0, 0, 360, 255, 3)
    cv2.circle(pen, (100, 81), 3, 255, -1)
    cv2.polylines(pen, [np.array([(150, 75), (151, 82), (146, 90)])], False, 255, 3)
    cv2.line(pen, (186, 62), (210, 61), 255, 3)
    model = bukva.Model.bundled()
    assert model.decide(score_cells(cut(ink, pen, rectangles), model), "0123456789.,-").labels == list("0.,-")


def test_no_cells_and_cells_off_the_page():
    ink, _ = row("table")
    assert cut_cells(ink, np.zeros((0, 4))).glyphs == []
    assert cut_cells(ink, np.array([(-500, -500, 40, 50), (900, 400, 40, 50)])).empty.all()
