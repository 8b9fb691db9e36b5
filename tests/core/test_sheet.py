import cv2
import numpy as np
import pytest

from bukva.imaging.sheet import find_sheets, is_blank, paper_of
from tools.simulate.degrade import DESKS, Damage, degrade, desk


def page(text=True):
    paper = np.full((1000, 700), 255, np.uint8)
    for row in range(12 * text):
        cv2.putText(
            paper, f"LINE {row} OF THE PAGE", (60, 90 + 75 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 30, 2
        )
    return paper


def photo(paper, kind, seed=0):
    damage = Damage(skew=9, perspective=0.05, curl=0.3, table=0.3, desk=kind, shadow=0.35, blur=0.05, noise=3)
    return degrade(paper, damage, np.random.default_rng(seed))


@pytest.mark.parametrize("kind", DESKS)
def test_a_sheet_is_cut_out_of_any_desk(kind):
    found = paper_of(photo(page(), kind))
    flat = cv2.resize(found.grey, (700, 1000))
    ours, theirs = (cv2.blur(cv2.dilate(e, np.ones((9, 9))) - e, (15, 15)).ravel() for e in (page(), flat))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.7
    assert not is_blank(found.grey)
    assert is_blank(paper_of(photo(page(False), kind, 1)).grey)


def test_a_box_on_the_sheet_is_found_in_the_photo():
    paper = page(False)
    paper[300:320, 500:520] = 0
    picture = photo(paper, "light")
    found = paper_of(picture)
    points = cv2.findNonZero((found.grey < 70).view(np.uint8)).astype(np.float32).reshape(1, -1, 2)
    box = cv2.boundingRect(cv2.perspectiveTransform(points, found.matrix)[0])
    assert np.allclose(box, cv2.boundingRect((picture < 70).view(np.uint8)), atol=4)


def test_a_scan_stays_whole_whatever_is_printed_on_it():
    framed, shaded, tinted, shadowed = page(), page(), np.minimum(page(), 205), page()
    cv2.rectangle(framed, (40, 120), (660, 800), 0, 3)
    shaded[120:800, 40:660] = np.minimum(shaded[120:800, 40:660], 220)
    tinted[120:800, 40:660] = page()[120:800, 40:660]
    shadowed[600:] //= 2
    for number, picture in enumerate((page(), framed, shaded, tinted, shadowed, ~page())):
        assert paper_of(picture).grey is picture, number


def test_two_sheets_are_both_kept():
    picture = desk("dark", (1200, 1700), np.random.default_rng(0))
    picture[100:1100, 100:800] = picture[150:1150, 900:1600] = page()
    assert len(find_sheets(picture)) == 2
    kept = paper_of(picture).grey
    assert np.array_equal(kept[200:1050, 950:1550], picture[200:1050, 950:1550])
    assert kept[:, 820:880].min() > 200


def test_a_sheet_that_runs_out_of_the_picture_loses_its_desk():
    picture = desk("dark", (1100, 900), np.random.default_rng(1)) // 2
    picture[100:, 200:] = page()
    found = paper_of(picture)
    assert found.corners is None and found.grey[:90].min() > 200
    assert np.array_equal(found.grey[120:, 220:], picture[120:, 220:])


def test_margins_holes_dust_and_streaks_are_blank_and_a_pale_stroke_is_not():
    paper = page(False)
    paper[:, :15], paper[:, 400] = 20, 230
    for centre, radius in (((45, 370), 10), ((45, 630), 10), ((300, 500), 1), ((500, 200), 1)):
        cv2.circle(paper, centre, radius, 30, -1)
    damage = Damage(shadow=0.2, noise=4, quality=70)
    assert is_blank(paper_of(degrade(paper, damage, np.random.default_rng(0))).grey)
    cv2.line(paper, (300, 960), (304, 975), 205, 2)
    assert not is_blank(paper_of(degrade(paper, damage, np.random.default_rng(0))).grey)
