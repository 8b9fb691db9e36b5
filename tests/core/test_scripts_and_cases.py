"""Latin letters and small letters: pen paths, alphabets, pooling and adapting."""

import cv2
import numpy as np
import pytest

import bukva
from bukva import Model, UsageError
from bukva.alphabet import DIGITS, LATIN, LATIN_ONLY, LETTERS, MARKS, select
from bukva.datasets.dataset import NOISE, small_form
from bukva.datasets.quick_hand import draw_quickly
from bukva.datasets.strokes import BASELINE, SMALL_TOP, pen_path
from bukva.model.decision import Classification
from bukva.model.pooling import pooling

LABELS = tuple(LETTERS + DIGITS + MARKS + LATIN)
OUTPUTS = (*LABELS, NOISE, *map(small_form, "гитd"))


def chosen(alphabet, labels=LABELS):
    return "".join(select(alphabet, labels, "the model", cyrillic=True))


def read(shares, alphabet):
    scores = np.array([[shares.get(output, 0) for output in OUTPUTS]], np.float32)
    labels, matrix, _ = pooling(OUTPUTS, tuple(chosen(alphabet)))
    found = Classification(labels, scores @ matrix, 0.98)
    return found.labels[0] + "?" * int(found.doubtful[0])


def picture(letter, seed):
    return ~np.pad(draw_quickly(letter, np.random.default_rng(seed)), 12)


@pytest.mark.parametrize(
    ("characters", "top", "bottom"),
    [
        ("АDGA80", 0, BASELINE),
        ("аеимосхюяaemsz", SMALL_TOP, BASELINE),
        ("рурgpy", SMALL_TOP, 14.2),
        ("bdhl", 0, BASELINE),
    ],
)
def test_pen_paths_share_one_frame(characters, top, bottom):
    rng = np.random.default_rng(0)
    for character in characters:
        heights = [np.vstack(pen_path(character, rng))[:, 1] for _ in range(20)]
        assert np.median([y.min() for y in heights]) == pytest.approx(top, abs=0.7), character
        assert np.median([y.max() for y in heights]) == pytest.approx(bottom, abs=0.7), character


def test_every_character_can_be_drawn_in_either_style():
    rng = np.random.default_rng(0)
    for character in LETTERS + LATIN + (LETTERS + LATIN).lower() + DIGITS + '.,-/:;@_"«»*+()№':
        for style in ("block", "cursive"):
            assert np.isfinite(np.vstack(pen_path(character, rng, style))).all()
    with pytest.raises(UsageError, match="no pen path"):
        pen_path("Ә", rng)


def test_an_alphabet_is_latin_only_when_something_says_so():
    assert chosen("latin") == LATIN and chosen("letters") == LETTERS
    assert chosen(None) == LETTERS + DIGITS + MARKS + LATIN_ONLY
    assert chosen("ABc") == "АВС" and chosen("abcd") == "ABCD" and chosen(["A", "B"]) == "АВ"
    assert chosen("ABc", tuple(LETTERS)) == "АВС"
    with pytest.raises(UsageError, match="no character of the alphabet 'latin'"):
        chosen("latin", tuple(LETTERS))


def test_a_shape_is_read_by_its_alphabet():
    assert [read({small_form("т"): 1}, one) for one in ("letters", "latin", None)] == ["Т", "M", "Т"]
    twins = {"A": 0.5, "А": 0.5}
    assert [read(twins, one) for one in ("letters", "latin", None, ["letters", "latin"])] == [*"АAАА"]
    assert read({"O": 0.5, "О": 0.5}, "digits") == "0"
    assert read({small_form("d"): 1}, "latin") == "D" and read({"F": 1}, None) == "F"


def test_latin_casts_doubt_on_a_digit_only_where_it_is_asked_for():
    either = {"5": 0.55, "S": 0.45}
    assert [read(either, one) for one in (None, "digits", ["latin", "digits"])] == ["5", "5", "S?"]


@pytest.mark.parametrize(
    ("written", "alphabet"), [(LETTERS.lower(), "letters"), (LATIN, "latin"), (LATIN.lower(), "latin")]
)
def test_simulated_letters_come_back_as_capitals(written, alphabet):
    pictures = [picture(letter, seed) for seed in range(5) for letter in written]
    assert (
        np.mean(np.equal(Model.bundled().classify(pictures, alphabet).labels, [*written.upper()] * 5)) > 0.9
    )


def test_labels_typed_small_or_in_latin_teach_the_russian_capital(tmp_path):
    for label, letter in (("A", "А"), ("ж", "Ж")):
        (tmp_path / label).mkdir()
        for seed in range(3):
            cv2.imencode(".png", picture(letter, seed))[1].tofile(tmp_path / label / f"{seed}.png")
    model = bukva.train(tmp_path, start_from="bundled")
    assert model.outputs == Model.bundled().outputs
    assert model.classify([picture(letter, 9) for letter in "АЖ"]).labels == ["А", "Ж"]
    assert bukva.evaluate(model, tmp_path).accuracy == 1
