import datetime

import pytest

from bukva.errors import UsageError
from bukva.forms.template import Field
from bukva.forms.values import BrokenRule, broken_rule, names_of, parse_typed, value_of, written_form
from bukva.messages import code_of


def field(kind, cells=0, name="f", **rules):
    return Field(name, kind, ((0, 0, 6, 8),) * cells, **rules)


@pytest.mark.parametrize(
    ("kind", "writings", "value"),
    [
        (
            "date",
            "14.03.88|14/03/1988|14 03 1988|140388|14031988|14.3.88Г.|14-03-1988 Г|14,03,88",
            "1988-03-14",
        ),
        ("date", "4.3.1988|04 МАРТА 1988 ГОДА|1988-03-04|0403 1988", "1988-03-04"),
        ("phone", "+7 (916) 123-45-67|+79161234567|+7 916 123 45 67|(+7) 916-1234567", "+79161234567"),
        ("phone", "8(4852)12-34-56|8 4852 123456", "84852123456"),
        ("phone", "2-14-35", "21435"),
        ("email", "A.IVANOV_7@MAIL.RU|A.IVANOV_7 @ MAIL. RU", "a.ivanov_7@mail.ru"),
        ("surname", "РИМСКИЙ-КОРСАКОВ", "РИМСКИЙ-КОРСАКОВ"),
        ("patronymic", "АЛИ ОГЛЫ", "АЛИ ОГЛЫ"),
        ("latin", "HAS BEEN", "HAS BEEN"),
        ("snils", "00100199812", "00100199812"),
    ],
)
def test_each_way_of_writing_gives_one_value(kind, writings, value):
    for written in (*writings.split("|"), written_form(field(kind), value)):
        assert (broken_rule(field(kind), written), value_of(field(kind), written)) == ("", value)


@pytest.mark.parametrize(
    ("kind", "written", "rule"),
    [
        ("date", "1403198", "not_date"),
        ("date", "31.04.88", "unreal_date"),
        ("date", "14.03.1788", "unreal_date"),
        ("inn", "0" * 10, "zeros"),
        ("inn", "0" * 12, "zeros"),
        ("snils", "0" * 11, "zeros"),
        ("snils", "00100199912", "check_digit"),
        ("phone", "+7 916 123 45 6", "not_phone"),
        ("phone", "8916123456", "not_phone"),
        ("phone", "8(9161234567", "not_phone"),
        ("email", "IVANOV@MAIL", "not_email"),
        ("email", "IVANOV@MАIL.RU", "not_email"),
        ("surname", "ИВАНOВ", "not_name"),
        ("first_name", "ЬОРИС", "not_name"),
        ("latin", "BОX", "not_latin"),
    ],
)
def test_rules_are_named(kind, written, rule):
    assert code_of(broken_rule(field(kind), written)) == f"values.{rule}"


def test_a_short_year_is_at_most_ten_years_ahead_and_a_birth_is_past():
    now = datetime.date.today().year

    def year(of, ahead):
        return int(value_of(of, f"1.1.{(now + ahead) % 100:02}")[:4]) - now

    assert [year(field("date"), ahead) for ahead in (0, 10, 11)] == [0, 10, -89]
    assert [year(field("date", label="Дата рождения"), ahead) for ahead in (0, 1)] == [0, -99]


def test_half_a_year_in_the_cells_for_a_whole_one_is_doubtful():
    assert broken_rule(field("date", 8), "140319")
    assert not broken_rule(field("date", 6), "140319")


def test_a_pattern_sees_a_date_or_a_phone_with_or_without_its_signs():
    assert not broken_rule(field("date", pattern="[0-9]{4}19[0-9]{2}"), "4.3.88")
    assert not broken_rule(field("phone", pattern="[0-9]{3}"), "1-12")


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        *(
            ("date", typed, "2024-02-01")
            for typed in (
                "1.2.24",
                "01/02/2024",
                "2024-02-01",
                "01022024",
                "1 февраля 2024 г.",
                "Feb 1, 2024",
            )
        ),
        ("date", "9 мая 1945 года", "1945-05-09"),
        ("date", "9 May 1945", "1945-05-09"),
        ("number", "−1 200.50", "-1200,50"),
        ("number", "2ю5", "2,5"),
        ("snils", "112-233-445 95", "11223344595"),
        ("letters", "  aнна  мария ", "АННА МАРИЯ"),
        ("latin", "bоx", "BOX"),
        ("email", "Ivanov@Mail.ru", "ivanov@mail.ru"),
        ("phone", "8 (916) 123.45.67", "89161234567"),
        ("text", "box 42 taxi", "BOX 42 TAXI"),
        ("text", "мирa 5a", "МИРА 5А"),
        ("text", "II-МЮ № 715330", "II-МЮ № 715330"),
        ("barcode", "https://a.example/Ab", "https://a.example/Ab"),
        ("checkbox", "Да", True),
        ("checkbox", False, False),
        ("signature", "да", True),
        ("digits", "", ""),
    ],
)
def test_typed_values_are_normalised(kind, typed, value):
    assert parse_typed(field(kind), typed) == value


@pytest.mark.parametrize(
    ("kind", "typed"),
    [("date", "30.02.2024"), ("inn", "7707083894"), ("digits", "12а"), ("letters", "А1"), ("text", "vbhf 5")],
)
def test_typed_values_are_checked(kind, typed):
    with pytest.raises(BrokenRule):
        parse_typed(field(kind), typed)


@pytest.mark.parametrize(("valid", "checks"), [("7707083893", 1), ("7830002293", 1), ("500100732259", 2)])
def test_an_inn_has_one_right_ending(valid, checks):
    numbers = [f"{valid[:-checks]}{ending:0{checks}}" for ending in range(10**checks)]
    assert [number for number in numbers if not broken_rule(field("inn"), number)] == [valid]


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        ("surname", "Bdfyjd", "ИВАНОВ"),
        ("surname", "Ctkby", "СЕЛИН"),
        ("letters", "Иваyjd", "ИВАНОВ"),
        ("first_name", "K.,f", "ЛЮБА"),
        ("latin", "вщп", "DOG"),
        ("text", "миhf", "mixes"),
    ],
)
def test_the_wrong_layout_cannot_be_saved_even_by_force(kind, typed, said):
    with pytest.raises(UsageError, match=said) as refusal:
        parse_typed(field(kind), typed)
    assert not isinstance(refusal.value, BrokenRule)


def test_a_list_or_a_pattern_says_which_script_was_meant():
    assert parse_typed(field("letters", one_of=("КАЗАНЬ", "ОРЁЛ")), "rfpfym") == "КАЗАНЬ"
    assert parse_typed(field("text", pattern="[А-Я][0-9]{3}[А-Я]{2}"), "a123yx") == "А123УХ"
    assert parse_typed(field("text", pattern="[A-Z]{2}[0-9]"), "ab1") == "AB1"
    assert parse_typed(field("text", pattern="[IVX]+[А-Я]{2}"), "XIМЮ") == "XIМЮ"
    latin = field("choice", one_of=tuple("ABCD"))
    assert [parse_typed(latin, typed) for typed in "aаифb"] == list("AABAB")
    with pytest.raises(UsageError, match="B or D"):
        parse_typed(latin, "в")


def test_several_choices_are_typed_in_any_way():
    letters = field("choice", one_of=tuple("ABCD"), multiple=True)
    assert {parse_typed(letters, typed) for typed in ("cb", "B, C", "c;b", "B C")} == {"B, C"}
    words = field("choice", one_of=("да", "да, но редко", "нет"), multiple=True)
    assert names_of(words, parse_typed(words, "нет, Да, но редко")) == ["да, но редко", "нет"]
    for each, typed in ((letters, "BZ"), (field("choice", one_of=tuple("ABCD")), "BC")):
        with pytest.raises(BrokenRule):
            parse_typed(each, typed)
