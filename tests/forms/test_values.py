import numpy as np
import pytest

import bukva
from bukva.forms.decode import Decoder
from bukva.forms.template import Field
from bukva.forms.values import BrokenRule, parse_typed
from bukva.layout.cells import Cells


def decode(kind, characters, **rules):
    """Read cells whose scores are given: a character, or a dictionary of characters and their chances."""
    model, count = bukva.Model.bundled(), len(characters)
    scores = np.full((count, len(model.outputs)), 1e-7)
    for row, chances in zip(scores, characters, strict=True):
        for label, chance in ({chances: 1} if isinstance(chances, str) else chances).items():
            row[model.outputs.index(label)] = chance
    boxes, no, zeros = np.tile((0, 0, 40, 50), (count, 1)), np.zeros(count, bool), np.zeros(count)
    cells = Cells([], boxes, no, no, no, np.zeros((count, 3)), zeros)
    return Decoder(Field("f", kind, ((0, 0, 6, 8),), **rules), model, 0.85).read(cells, scores, range(count))


def test_a_check_digit_picks_a_close_second_reading():
    reading = decode("inn", [{"6": 0.6, "5": 0.4}, *"00100732259"])
    assert (reading.value, reading.doubtful) == ("500100732259", False)


def test_a_check_digit_does_not_pick_a_distant_one():
    reading = decode("inn", [{"6": 0.99, "5": 0.01}, *"00100732259"])
    assert (reading.value, reading.reason) == ("600100732259", "wrong check digit")


def test_two_valid_readings_leave_doubt():
    assert decode("date", [*"0", {"1": 0.55, "7": 0.45}, *"011990"]).doubtful
    assert decode("date", [{"7": 0.55, "1": 0.45}, *"1011990"]).value == "1990-01-11"


def test_a_list_and_a_pattern_steer():
    assert decode("letters", ["Д", {"Л": 0.7, "А": 0.3}], one_of=("ДА", "НЕТ")).value == "ДА"
    reading = decode("text", [*"03", {"Б": 0.9, "6": 0.1}, *"ОЗ"], pattern="[А-Я]{2}[0-9]{3}")
    assert (reading.value, reading.doubtful) == ("ОЗ603", False)


def test_a_twin_follows_its_word_and_alone_is_doubtful():
    assert [decode("text", word).value for word in ("Д0М", "1О5")] == ["ДОМ", "105"]
    assert decode("text", "З").doubtful


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        *(
            ("date", typed, "2024-02-01")
            for typed in (
                "1.2.2024",
                "01/02/2024",
                "2024-02-01",
                "01022024",
                "1 февраля 2024 г.",
                "Feb 1, 2024",
            )
        ),
        ("date", "9 мая 1945 года", "1945-05-09"),
        ("number", "−1 200.50", "-1200,50"),
        ("snils", "112-233-445 95", "11223344595"),
        ("letters", "  aнна  мария ", "АННА МАРИЯ"),
        ("checkbox", "Да", True),
        ("checkbox", False, False),
        ("digits", "", ""),
    ],
)
def test_typed_values_are_normalised(kind, typed, value):
    assert parse_typed(Field("f", kind, ()), typed) == value


@pytest.mark.parametrize(
    ("kind", "typed"),
    [("date", "1.2.24"), ("date", "30.02.2024"), ("inn", "7707083894"), ("digits", "12а"), ("letters", "А1")],
)
def test_typed_values_are_checked(kind, typed):
    with pytest.raises(BrokenRule):
        parse_typed(Field("f", kind, ()), typed)
