import itertools
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bukva
from bukva.datasets.lines.outputs import CANCELLED, OUTPUTS
from bukva.decode.decoder import Decoder, Lattice, decode
from bukva.decode.grammar import Grammar
from bukva.forms.grammars import grammar_of
from bukva.forms.template import Field
from bukva.messages import code_of
from bukva.model.model import Model
from bukva.recognise.recogniser import Recogniser


def lattice(characters):
    """Each character is an output that is clearly written, or a dictionary of outputs and their chances."""
    scores = np.zeros((2 * len(characters) + 1, len(OUTPUTS)), np.float32)
    scores[::2, 0] = 1
    for row, chances in zip(scores[1::2], characters, strict=True):
        for output, chance in ({chances: 1} if isinstance(chances, str) else chances).items():
            row[OUTPUTS.index(output)] = chance
    return Lattice(OUTPUTS, scores + 1e-8)


def text(characters):
    return decode(lattice(characters), Recogniser(bukva.Model.bundled()).grammar())


def field(kind, characters, **rules):
    grammar = grammar_of(Field("f", kind, ((0, 0, 6, 8),), **rules), Recogniser(bukva.Model.bundled()))
    return decode(lattice(characters), grammar)


@given(st.integers(0, 10_000))
def test_confidence_is_the_share_of_all_paths_that_spell_the_value(seed):
    outputs, shares = ("", " ", CANCELLED, "1", "2"), defaultdict(float)
    scores = np.insert(np.random.default_rng(seed).dirichlet([0.5] * 3, 4), [1, 1], 0, axis=1).astype(
        np.float32
    )
    for path in itertools.product((0, 3, 4), repeat=len(scores)):
        shares["".join(outputs[k] for k, _ in itertools.groupby(path))] += scores[
            range(len(path)), path
        ].prod()
    decoded = decode(Lattice(outputs, scores), Grammar(("1", "2")))
    assert shares[decoded.value] == pytest.approx(max(shares.values()))
    assert decoded.confidence == pytest.approx(shares[decoded.value], abs=2e-3)


def test_statistics_settle_an_unclear_shape_but_do_not_make_it_certain():
    decoded = text([*"СПРАВ", {"Х": 0.6, "К": 0.4}, "А"])
    assert decoded.value == "СПРАВКА"
    assert decoded.confidence < 0.96
    assert [other.text for other in decoded.letters()[5].alternatives] == ["Х"]


@pytest.mark.parametrize(
    ("kind", "written", "usual"),
    [
        ("letters", "МАЛОКО", "МОЛОКО"),
        ("text", "СПРАВХА", "СПРАВКА"),
        ("surname", "ИВАНОЬ", "ИВАНОВ"),
        ("surname", "ПЕГРОВ", "ПЕТРОВ"),
        ("first_name", "НАТАЛИЯ", "НАТАЛЬЯ"),
    ],
)
def test_a_clear_misspelling_comes_back_as_it_was_written(kind, written, usual):
    characters = [
        {ours: 0.98, theirs: 0.02} if ours != theirs else ours
        for ours, theirs in zip(written, usual, strict=True)
    ]
    assert field(kind, characters).value == written


def test_a_word_keeps_one_script_and_follows_its_neighbours():
    assert text("ВОХ 42 ТАХI").value == "BOX 42 TAXI"
    assert text("А ROLLING SТОNЕ".replace("O", "О")).value == "A ROLLING STONE"
    for russian in ("СОК", "ОН НЕ ТАМ", "А123УХ77", "ДОМ 5А", "В"):
        decoded = text(russian)
        assert (decoded.value, decoded.confidence > 0.9) == (russian, True)
    assert text("II-МЮ").value == "II-МЮ"


def test_small_letters_of_their_own_shape_keep_their_script():
    assert text("тАм".replace("м", "М")).value == "ТАМ"
    assert field("latin", "thЕm").value == "THEM"


def test_a_twin_is_what_the_field_allows():
    assert field("digits", "1ОЗЧ").value == "1034"
    assert field("letters", "30Я").value == "ЗОЯ"
    assert field("text", "ОЗ" * 6, pattern="[А-Я]{2}[0-9]{10}").value == "ОЗ0303030303"
    decoded = field("text", [*"03", {"Б": 0.9, "6": 0.1}, *"ОЗ"], pattern="[А-Я]{2}[0-9]{3}")
    assert (decoded.value, decoded.reason) == ("ОЗ603", "")


def test_a_check_digit_picks_a_close_second_reading_but_not_a_distant_one():
    close = field("inn", [{"6": 0.6, "5": 0.4}, *"00100732259"])
    assert (close.value, close.reason, close.confidence > 0.95) == ("500100732259", "", True)
    distant = field("inn", [{"6": 0.99, "5": 0.01}, *"00100732259"])
    assert (distant.value, code_of(distant.reason)) == ("600100732259", "values.check_digit")


def test_two_valid_readings_leave_doubt():
    decoded = field("date", ["0", {"1": 0.55, "7": 0.45}, *"011990"])
    assert (decoded.value, decoded.rivals[0][0]) == ("1990-01-01", "1990-01-07")
    assert decoded.confidence == pytest.approx(0.55, abs=0.01)
    assert field("date", [{"7": 0.55, "1": 0.45}, *"1011990"]).value == "1990-01-11"


def test_a_list_steers():
    assert field("letters", ["Д", {"Л": 0.7, "А": 0.3}], one_of=("ДА", "НЕТ")).value == "ДА"


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("number", "-12.5", "-12,5"),
        ("number", "13·5---", "13,5"),
        ("number", "96.", "96"),
        ("number", "10 000", "10000"),
        ("digits", "--12--", "12"),
        ("date", "4.3.1988", "1988-03-04"),
        ("date", "14,03,88", "1988-03-14"),
        ("phone", "+7 (916) 123-45-67", "+79161234567"),
        ("snils", "112-233-445 95", "11223344595"),
        ("email", "IVАN@mАIL.RU", "ivan@mail.ru"),
        ("surname", "ЛИ-ВАН---", "ЛИ-ВАН"),
    ],
)
def test_values_as_people_write_them(kind, written, value):
    decoded = field(kind, written)
    assert (decoded.value, decoded.reason, decoded.confidence > 0.95) == (value, "", True)


@pytest.mark.parametrize("stranger", [",", "Ж", CANCELLED])
def test_what_the_field_has_no_place_for_is_never_dropped_in_silence(stranger):
    assert field("digits", ["1", stranger, "2"]).confidence < 0.5
    assert field("digits", [stranger]).confidence < 0.5


def test_a_doubled_character_stands_where_it_was_written():
    written = lattice(["7", "", "", "7"])
    written.scores[2] = written.scores[1]  # the first is read at two steps
    written.scores[1:3, 0] = 0.01
    written = written._replace(scores=np.insert(written.scores, 2, written.scores[1], axis=0))
    assert [letter.step for letter in decode(written, Grammar(("7",))).letters()] == [1, 8]
    unsure = lattice([{"7": 0.9, "": 0.1}, "", "", "7"])
    assert [letter.step for letter in decode(unsure, Grammar(("7",))).letters()] == [1, 7]


def test_twins_that_a_pattern_settles_leave_no_doubt():
    assert field("text", "АК004З17", pattern="[А-Я]{2}[0-9]{6}").confidence > 0.97


def test_the_last_outputs_are_not_crowded_out_by_many_faint_ones():
    vague = [{"1": 0.5, "7": 0.5}] * 4
    faint = dict.fromkeys("АБВГДЕЖЗИКЛМНОПРСТУФХ", 0.005)
    assert text([*vague, faint | {"?": 0.9}]).value.endswith("?")
    assert field("surname", [*[{"И": 0.5, "Н": 0.5}] * 4, faint | {"Я": 0.9}]).value.endswith("Я")


def test_looks_of_different_lengths_count_alike():
    first, second = lattice(["1", {"2": 0.6, "7": 0.4}]), lattice(["1", "", {"2": 0.1, "7": 0.9}])
    decoder = Decoder(first._replace(pace=7), Grammar(("1", "2", "7")))
    decoder.add(second._replace(pace=5))
    decoded = decoder.decoded()
    assert (decoded.value, decoded.confidence) == ("17", pytest.approx(0.65, abs=0.01))
    assert [letter.step for letter in decoded.letters()] == [1, 3]


@pytest.mark.parametrize(
    ("kind", "odd", "usual"), [("first_name", "ДММТРИЙ", "ДМИТРИЙ"), ("patronymic", "ПАВЛОВНО", "ПАВЛОВНА")]
)
def test_a_name_one_letter_from_a_usual_one_stands_but_is_not_sure(kind, odd, usual):
    least = Model.bundled().lines.min_cell_confidence
    assert (field(kind, odd).value, field(kind, odd).confidence < least) == (odd, True)
    assert field(kind, usual).confidence > 0.99


def test_a_faint_comma_after_a_leading_zero_is_believed():
    assert field("number", ["0", {",": 0.3, "": 0.7}, "5"]).value == "0,5"
    assert field("number", ["2", {",": 0.3, "": 0.7}, "5"]).value == "25"
    assert field("number", "0585").confidence > 0.99


def test_a_letter_on_a_number_is_not_judged_as_a_word():
    assert text([*"МИРА 12", {"Б": 0.85, "6": 0.15}]).value == "МИРА 12Б"
    assert text([*"ДОМ 1", {"О": 0.5, "0": 0.5}]).confidence > 0.95


def test_a_character_that_may_well_be_cancelled_is_a_reason_for_doubt():
    assert code_of(field("number", ["1", {"8": 0.6, CANCELLED: 0.4}]).reason) == "lines.cancelled"


def test_a_surname_one_letter_from_a_far_likelier_one_stands_but_is_doubted():
    odd, usual = (field("surname", list(name)) for name in ("КУЗНЕЦЩВА", "КУЗНЕЦОВА"))
    assert (odd.value, odd.rivals[0][0]) == ("КУЗНЕЦЩВА", "КУЗНЕЦОВА")
    assert odd.confidence < 0.86 < usual.confidence
