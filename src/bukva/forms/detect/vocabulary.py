"""What the words on Russian forms mean: the name and the type that a label suggests."""

import re
from typing import NamedTuple

import regex

from bukva.alphabet import to_cyrillic
from bukva.forms.template import Kind


def _loosely(*stems: str) -> regex.Pattern[str]:
    """Any of the stems at the start of a word. One letter of a long stem may be misread."""
    loose = (f"(?:{stem}){{s<=1}}" if len(stem) > 6 and stem.isalpha() else stem for stem in stems)
    return regex.compile(rf"\b(?:{'|'.join(loose)})")


SAMPLE = _loosely(r"ПРИМЕР\b", "ОБРАЗЕЦ", "ОБРАЗЦ", "НАПРИМЕР", "EXAMPLE", "SAMPLE")
SEVERAL = _loosely("НЕСКОЛЬК", "ВСЕ ПОДХОД", "ВСЕ,? ЧТО", "НЕ БОЛЕЕ", "ALL THAT")
UNDERLINE = _loosely("ПОДЧЕРК", "ПОДЧЁРК", "ОБВЕСТИ", "ОБВЕДИТЕ", "UNDERLINE")
REPLACEMENT = _loosely("ЗАМЕН[АЫ]", "ИСПРАВЛЕН", "ОШИБОЧН")
NUMERIC_ANSWERS = _loosely("ЦЕЛОЕ ЧИСЛО", "ДЕСЯТИЧН")


class Meaning(NamedTuple):
    name: str = ""
    type: Kind = "text"

    @property
    def is_personal(self) -> bool:
        """Whether it differs from one person to the next, so that it cannot be printed on a blank."""
        return self.type not in ("text", "letters", "digits", "number")


_MEANINGS: tuple[tuple[str, Kind, tuple[str, ...]], ...] = (  # the narrower first
    ("full_name", "text", (r"Ф\W*И\W*О\b", "ФАМИЛИЯ,? И", "РАСШИФРОВ", "FULL NAME")),
    ("signature", "signature", ("ПОДПИСЬ", "SIGNATURE")),
    ("surname", "surname", ("ФАМИЛИЯ", "SURNAME", "LAST NAME")),
    ("patronymic", "patronymic", ("ОТЧЕСТВО",)),
    ("first_name", "first_name", (r"ИМЯ\b", "FIRST NAME")),
    ("birth_place", "text", ("МЕСТО РОЖ",)),
    ("birth_year", "digits", ("ГОД РОЖ",)),
    ("birth_date", "date", ("РОЖДЕНИЯ", "BIRTH")),
    ("date", "date", ("ДАТ[АЫ]", r"DATE\b", r"ДД\W*ММ")),
    ("inn", "inn", (r"ИНН\b",)),
    ("snils", "snils", ("СНИЛС",)),
    ("phone", "phone", ("ТЕЛЕФОН", r"ТЕЛ\b", "PHONE")),
    ("email", "email", (r"[EЕ]\W*[MМ][AА]", r"ЭЛ\w*\W+(ПОЧТ|АДРЕС)")),
    ("postcode", "digits", ("ИНДЕКС",)),
    ("address", "text", ("АДРЕС", "ADDRESS")),
    ("city", "text", (r"ГОРОД\b",)),
    ("variant", "digits", (r"ВАРИАНТА?\b",)),
    ("region", "digits", ("КОД РЕГИОНА",)),
    ("subject_code", "digits", ("КОД ПРЕД",)),
    ("subject", "text", ("ПРЕДМЕТ",)),
    ("class", "text", (r"КЛАСС\b",)),
    ("school", "text", ("ШКОЛА",)),
    ("age", "digits", ("ВОЗРАСТ", "ПОЛНЫХ ЛЕТ", r"AGE\b")),
    ("sex", "letters", (r"ПОЛ\b",)),
    ("series", "text", ("СЕРИЯ",)),
    ("code", "digits", (r"КОД\b", "ШИФР")),
    ("number", "digits", (r"НОМЕР\b",)),
    ("quantity", "number", ("КОЛИЧЕСТВО", r"КОЛ\W*ВО")),
    ("price", "number", ("ЦЕНА",)),
    ("amount", "number", ("СУММА", "СТОИМОСТЬ", "ИТОГО")),
    ("answer", "text", ("ОТВЕТ[ЫА]?\\b", "ЗАДАНИ", "ANSWER")),
)
_PATTERNS = [(_loosely(*stems), Meaning(name, kind)) for name, kind, stems in _MEANINGS]
_IN_LATIN = dict(
    zip(
        "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ",
        "a,b,v,g,d,e,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,y,,e,yu,ya".split(","),  # noqa: SIM905
        strict=True,
    )
)
LONGEST_LABEL = 7  # words; more are a sentence, in which a word such as "date" may mean anything


def meaning_of(label: str) -> Meaning:
    label = re.sub(r"(?<=\w)\s*\(.*?(\)|$)", "", label)
    spellings = (label, to_cyrillic(label)) if len(label.split()) <= LONGEST_LABEL else ()
    return next((meant for stems, meant in _PATTERNS if any(map(stems.search, spellings))), Meaning())


def name_of(label: str) -> str:
    """A field's name: English for a usual label, and else its first words in Latin letters."""
    if name := meaning_of(label).name:
        return name
    words = re.findall(r"[^\W\d_]{2,}", re.split(r"(?<=\w\w)\W*[(:?]", label)[0])[:3]
    return re.sub("[^a-z_]", "", "_".join(words).translate(str.maketrans(_IN_LATIN)).lower())[:30].strip("_")


def as_printed(label: str) -> str:
    """A label that was read in capitals, as a sentence."""
    label = label.strip(" :_-").lower()
    if label.startswith("(") and label.count("(") == 1:
        label = label.strip("()")
    label = re.sub(r"\b(инн|снилс|фио|егэ|огэ|кпп|огрн|омс|рф)\b", lambda word: word[0].upper(), label)
    return re.sub(r"[^\W\d]", lambda letter: letter[0].upper(), label, count=1)[:200]
