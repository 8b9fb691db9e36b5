"""Replacements, scores, and which doubts need a look."""

import pytest

from bukva.forms.exam import Key, KeyTable, Tally, mark
from bukva.forms.records import FieldReading
from bukva.forms.template import Field, Template
from bukva.messages import Message, code_of

CELLS = ((0, 0, 6, 8),) * 8
UNSURE = Message("written.unsure")
ANSWERS = [Field(f"a{number}", "number", CELLS) for number in (1, 2, 3, 4)]
HEAD = Field("surname", "surname", CELLS), Field("variant", "digits", CELLS)
BESIDE = Template(
    (*HEAD, *ANSWERS, *(Field(f"z{n}", "number", CELLS, replaces=f"a{n}") for n in (1, 2, 3, 4)))
)
STATE = Template(
    (
        *HEAD,
        *ANSWERS,
        *(Field(f"n_{row}", "digits", CELLS) for row in (1, 2)),
        *(Field(f"fix_{row}", "text", CELLS, replaces="a", task=f"n_{row}") for row in (1, 2)),
    )
)
TABLE = KeyTable("key", [["", "a1", "a2", "a3"], ["1", "17", "0,5", "-3"], ["2", "4", "5", "6"]])


def unsure(value, confidence, reason=UNSURE, **rivals):
    rivals = tuple((name.removeprefix("_"), chance) for name, chance in rivals.items())
    return FieldReading(
        value, confidence, confidence < 0.95, reason * (confidence < 0.95) and reason, rivals=rivals
    )


def marked(template=BESIDE, table=TABLE, **given):
    given = {"variant": "0001", "a1": "17", "a2": "0,50", "a3": "-3"} | given
    values = {field.name: given.get(field.name, "") for field in template.fields}
    readings = {
        name: unsure(each, 0.99999) if isinstance(each, str) else each for name, each in values.items()
    }
    return mark(readings, template, table and Key(table, template))


def test_each_variant_has_its_own_answers():
    assert (marked().score, marked().to_review) == (3, ())
    assert marked(variant="2", a2="5").points == {"a1": 0, "a2": 1, "a3": 0}


@pytest.mark.parametrize("variant", ["7", ""])
def test_with_no_known_variant_there_is_no_score(variant):
    marking = marked(variant=variant)
    assert (marking.score, marking.to_review, bool(marking.reason)) == (None, ("variant",), True)


def test_a_variant_that_the_answers_belie_is_doubted():
    marking = marked(variant="2")
    assert (marking.score, code_of(marking.fields["variant"].reason)) == (0, "exam.other_variant")


def test_a_replacement_is_the_value_with_or_without_a_key():
    assert marked(a1="11", z1="17").score == 3
    marking = marked(table=None, a1=unsure("11", 0.2), z1="17")
    assert (marking.fields["a1"].value, marking.score, marking.to_review) == ("17", None, ())


def test_a_doubtful_replacement_is_reviewed_once_and_shows_in_its_answer():
    marking = marked(a1="11", z1=unsure("17", 0.5, _19=0.5))
    assert (marking.to_review, marking.fields["a1"].doubtful) == (("z1",), True)


def test_fields_named_as_replacements_are_taken_for_them_beside_a_key():
    template = Template((*HEAD, *ANSWERS, *(Field(f"r{n}", "number", CELLS) for n in (1, 2, 3, 4))))
    table = KeyTable("key", [["Вариант", "1", "2", "3"], ["1", "17", "0,5", "-3"]])
    assert marked(template, table, a1="11", r1="17").score == 3


def test_replacements_by_number_follow_the_state_exam():
    assert marked(STATE, a2="5", n_1="02", fix_1="0.5").fields["a2"].value == "0,5"
    assert marked(STATE, n_1="1", fix_1="17", n_2="1", fix_2="18").score == 2  # the last counts
    assert marked(STATE, n_1="3").fields["a3"].value == ""  # a number alone cancels
    assert marked(STATE, n_1="9", fix_1="1", fix_2="2").to_review == ("n_1", "n_2")
    assert marked(STATE, n_1="1", fix_1="ДА").to_review == ("fix_1",)


@pytest.mark.parametrize(
    ("reading", "reviewed"),
    [
        (unsure("245", 0.5, _246=0.45), False),  # wrong either way
        (unsure("11", 0.5, _17=0.45), True),
        (unsure("17", 0.55, _11=0.45), True),
        (unsure("17", 0.9, _11=0.09), False),
        (unsure("11", 0.99, _17=0.01), True),  # sure by its ink, but most pupils write 17
        (unsure("11", 0.5, _71=0.2), True),  # 17 may be among the readings unseen
        (unsure("11", 0.9999), False),
        (unsure("245", 0.5, Message("values.not_number")), True),
        (FieldReading("11", 1.0, False), False),
    ],
)
def test_a_doubt_is_reviewed_if_the_score_hangs_on_it(reading, reviewed):
    marking = marked(a1=reading)
    result = marking.fields["a1"]
    assert (result.value, marking.points["a1"]) == (reading.value, reading.value == "17")
    assert (marking.to_review, result.harmless) == (("a1",) * reviewed, reading.doubtful and not reviewed)


def test_a_right_looking_mark_is_trusted_less_than_a_right_looking_number():
    choice = Template((Field("a1", "choice", CELLS[:4], one_of=tuple("1234")),))
    for template, reviewed in ((choice, ("a1",)), (Template((ANSWERS[0],)), ())):
        assert marked(template, KeyTable("key", [["2"]]), a1=unsure("2", 0.85, _3=0.15)).to_review == reviewed


def test_only_answers_are_spared_and_only_under_a_sure_variant():
    assert marked(surname=unsure("ЛИ", 0.5), a4=unsure("1", 0.1), z4=unsure("1", 0.1)).to_review == (
        "surname",
    )
    assert marked(variant=unsure("1", 0.6), a1=unsure("245", 0.5, _246=0.5)).to_review == ("variant", "a1")


def test_tasks_are_counted_by_variant():
    tally = Tally(Key(TABLE, BESIDE))
    for answer in ("0,5", "0,2", "0,20", "0,2", "5", ""):
        tally.add(marked(a2=answer).fields)
    tally.add(marked(variant="9").fields)
    task = tally.tasks()[1]
    assert (task.pupils, task.right, task.blank, task.wrong) == (6, 1, 1, [("0,2", 3), ("5", 1)])
    assert [task.share for task in tally.tasks()] == [1, 1 / 6, 1, None, None, None]
