import numpy as np

from bukva.layout.context import Recogniser, settle
from bukva.model.model import Model


def settled(*glyphs):
    """Each glyph is its model's scores, or a character that is clearly written, or a space."""
    model, starts, rows = Model.bundled(), [], []
    for before, glyph in zip((" ", *glyphs), glyphs, strict=False):
        if glyph != " ":
            shares = {glyph: 1.0} if isinstance(glyph, str) else glyph
            rows.append([shares.get(output, 0) for output in model.outputs])
            starts.append(before == " ")
    boxes = np.ones((len(rows), 4), int)
    return settle(np.array(rows, np.float32), np.array(starts), boxes, Recogniser.of(model, None, None))


def text(characters):
    return "".join(character.text for character in characters)


def test_twins_follow_their_word_and_are_then_sure():
    characters = settled(*"3А4ЕМ Д0М 1ЗО5 2Ч7")
    assert text(characters) == "ЗАЧЕМДОМ1305247"
    assert not any(character.doubtful for character in characters)


def test_a_word_of_twins_alone_is_settled_by_spelling():
    assert text(settled(*"РЕЧЬ 0 ДЕЛЕ ЗОО ЛЕТ")) == "РЕЧЬОДЕЛЕ300ЛЕТ"


def test_a_twin_between_a_letter_and_a_digit_is_doubtful():
    assert settled(*"А", {"О": 0.5, "0": 0.5}, *"1")[1].doubtful


def test_spelling_breaks_a_tie_but_does_not_make_it_sure():
    characters = settled(*"СПРАВ", {"Х": 0.55, "К": 0.45}, *"А")
    assert text(characters) == "СПРАВКА"
    assert characters[5].doubtful


def test_spelling_leaves_a_clear_letter_alone():
    assert text(settled(*"СПРАВ", {"Х": 0.91, "К": 0.09}, *"А")) == "СПРАВХА"


def test_a_clear_letter_in_a_code_is_kept_or_at_least_doubted():
    assert text(settled(*"12", {"Б": 0.97, "6": 0.03}, *"75")) == "12Б75"
    assert settled(*"12" * 100, {"Б": 0.95, "6": 0.05}, *"75")[200].doubtful
