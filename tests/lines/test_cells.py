from dataclasses import replace

import numpy as np
import pytest

import bukva
from bukva.api.cut_outs import field_of
from bukva.datasets.lines.outputs import CANCELLED, OUTPUTS
from bukva.decode.decoder import STRUCK, Lattice, decode
from bukva.forms.grammars import grammar_of
from bukva.recognise.cell_network import SIDE, close_ups, shares_of
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import Recogniser
from bukva.regions.region import Region
from tools.simulate.hands import font_hand, pen_hand
from tools.simulate.rows import row_of_cells


def grammar(kind):
    return grammar_of(field_of(kind), Recogniser(bukva.Model.bundled()))


def test_the_cell_network_alone_names_characters_empty_cells_and_overwriting():
    rng, right = np.random.default_rng(0), []
    for _ in range(12):
        pictures, _ = close_ups(row_of_cells("Ж7яд 2", pen_hand, rng, "     5"), range(6))
        right.append(
            [OUTPUTS[k] for k in shares_of(pictures).argmax(axis=1)] == np.array([*"Ж7ЯД", "", CANCELLED])
        )
    assert np.mean(right, axis=0).min() > 0.7


@pytest.mark.parametrize("shape", [(2, 3), (3, 40), (90, 2), (400, 900)])
def test_close_ups_of_any_row(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for picture in (grey, grey * 0, grey | 255):
        cells = np.array([[-2, 0.5], [0.5, 0.6], [0.6, 1.2]]) * shape[1]
        pictures, _ = close_ups(replace(Region.whole(picture), cells=cells), range(3))
        assert pictures.shape == (3, SIDE, SIDE)
        assert np.isfinite(pictures).all()


def test_overwritten_pen_paths_are_doubted_and_plain_ones_are_not():
    rng, recogniser = np.random.default_rng(0), Recogniser(bukva.Model.bundled())

    def sure(over):
        places = [Place(row_of_cells("57", pen_hand, rng, over), grammar("digits")) for _ in range(20)]
        return np.mean([not found.reason for found in read_places(recogniser, places)])

    assert sure(" 4") == 0
    assert sure("") >= 0.8


def test_a_printed_small_letter_after_a_house_number_is_no_sure_digit():
    rng, recogniser = np.random.default_rng(0), Recogniser(bukva.Model.bundled())
    places = [Place(row_of_cells("МИРА 12б", font_hand(), rng), grammar("text")) for _ in range(12)]
    found = read_places(recogniser, places)
    assert all(one.reason or one.value == "МИРА 12Б" for one in found)
    assert sum(one.value == "МИРА 12Б" for one in found) >= 7


@pytest.mark.parametrize(
    ("kind", "blot", "is_sure"),
    [("first_name", 0.6, True), ("first_name", 0.9, False), ("letters", 0.6, False)],
)
def test_the_rest_of_a_name_settles_a_blotchy_letter_but_not_a_cancelled_one(kind, blot, is_sure):
    scores = np.zeros((16, len(OUTPUTS)), np.float32)
    scores[1::2, 0], scores[np.arange(0, 16, 2), [*map(OUTPUTS.index, "ВЛАДИМИР")]] = 1, 1
    scores[6] *= 1 - blot
    scores[6, OUTPUTS.index(CANCELLED)] = blot
    found = decode(Lattice(OUTPUTS, scores), grammar(kind))
    assert (found.value, found.reason) == ("ВЛАДИМИР", "" if is_sure else STRUCK)
    assert not is_sure or found.confidence > 0.95
