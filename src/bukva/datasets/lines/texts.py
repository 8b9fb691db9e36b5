"""What simulated lines say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_uppercase

from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.lines.outputs import RAISED_POINT, SIGNS


@dataclass(frozen=True)
class Texts:
    """Makes up numbers, words and codes. Many words are random letters, so that a network learns shapes and
    leaves spelling to the decoder. The lists are in capitals, a word as often as it is to be written."""

    russian: Sequence[str] = ()
    english: Sequence[str] = ()
    names: Sequence[str] = ()

    def any(self, rng: Random) -> str:
        kinds: dict[Callable[[Random], str], float] = {
            _number: 33,
            _digits: 9,
            _date_or_phone: 4.5,
            _sum: 5,
            _numbers: 1.5,
            self._russian: 24,
            self._name: 15,
            self._address: 7,
            self._english: 7,
            self._email: 1.5,
        }
        return rng.choices(list(kinds), list(kinds.values()))[0](rng)

    def _russian(self, rng: Random) -> str:
        return _phrase(rng, self.russian, LETTERS)

    def _english(self, rng: Random) -> str:
        return _phrase(rng, self.english, ascii_uppercase)

    def _name(self, rng: Random) -> str:
        name = _word(rng, self.names, LETTERS)
        if rng.random() < 0.1:
            name = name[-6:] + rng.choice([" {}.{}.", "-{}{}", " {}. {}."]).format(*rng.choices(LETTERS, k=2))
        return name if rng.random() < 0.4 else name.title()

    def _address(self, rng: Random) -> str:
        case = rng.choice([str.upper, str.lower])
        letters, number = case(_random(rng, LETTERS, 1, 2)), str(rng.randrange(1, 10 ** rng.randint(1, 3)))
        return rng.choice(
            [
                f"{_word(rng, self.russian, LETTERS)[-4:]} {number}{rng.choice('абвгдАБВ')}",
                f"{number}{rng.choice('аабвгАБВ')}{rng.choice(['', ',', ', ' + letters])}",
                f"{case(rng.choice(['УЛ.', 'Д.', 'КВ.', 'КВ', 'Г.', 'КОРП.']))}{rng.choice(['', ' '])}{number}",
                f"{letters}. {number}/{rng.randrange(1, 40)}",
                f"{rng.choice(['', letters + ' '])}№{rng.choice(['', ' '])}{number}",
                f"{rng.choice(['I', 'II', 'III', 'IV', 'V', 'VI', 'XI'])}-{_random(rng, LETTERS, 2, 2)} {number}",
                f"{_random(rng, LETTERS, 1, 2)}{number}{_random(rng, LETTERS, 0, 2)}{_random(rng, DIGITS, 0, 2)}",
                f"{number} {letters}{rng.choice(['', '.'])}",
                f"{_random(rng, ascii_uppercase, 1, 3)}{rng.choice(['', '-', ' '])}{number}",
            ]
        )

    def _email(self, rng: Random) -> str:
        name = _word(rng, self.english, ascii_uppercase)[:4] + rng.choice(["", "", ".", "_", "-"])
        name += _random(rng, rng.choice([DIGITS, ascii_uppercase]), 0, 2)
        host = rng.choice(["MAIL", "YA", "BK", _random(rng, ascii_uppercase, 2, 4)])
        address = f"{name}@{host}.{rng.choice(['RU', 'RU', 'COM', 'ORG'])}"
        return address if rng.random() < 0.3 else address.lower()


def _random(rng: Random, characters: str, fewest: int, most: int) -> str:
    return "".join(rng.choices(characters, k=rng.randint(fewest, most)))


def _word(rng: Random, words: Sequence[str], letters: str) -> str:
    word = rng.choice(words) if words and rng.random() < 0.6 else _random(rng, letters, 1, 7)
    start = rng.randint(0, max(len(word) - 9, 0))
    return word[start : start + 9]


def _phrase(rng: Random, words: Sequence[str], letters: str) -> str:
    parts: list[str] = []
    length, small = rng.randint(2, 13), rng.random() < 0.42
    while sum(map(len, parts)) < length:
        word = _word(rng, words, letters)[: rng.choice([1, 1, 2, 3, 4, 6, 9, 9, 9])]
        word = word if not small else word.capitalize() if rng.random() < 0.3 else word.lower()
        if rng.random() < 0.27:
            marked = [
                "{},",
                "{},",
                "{},",
                "{}.",
                "{}.",
                "{}.",
                "{}:",
                "{};",
                "{}!",
                "{}?",
                "{} -",
                '"{}"',
                "«{}»",
                "({})",
                "({}),",
                "{} /",
            ]
            word = rng.choice([*marked, "{}-" + word[::-1][:3], '{}",', "{}...", '"{}']).format(word)
        parts.append(word)
    return "".join(
        part + ("" if part[-1] in ",.!:" and rng.random() < 0.2 else " ") for part in parts
    ).strip()


def _number(rng: Random) -> str:
    whole = _random(rng, DIGITS + "1", 1, rng.choice([1, 2, 3, 3, 4, 6]))
    mark = rng.choices([",", ".", RAISED_POINT], [5, 4, 1.5])[0]
    chance = rng.random()
    if chance < 0.33:
        whole = whole[:3] + mark + _random(rng, DIGITS, 1, rng.choice([1, 2, 3]))
    elif chance < 0.48:
        whole = (
            whole[:3]
            + rng.choice([mark, mark, " ", ""])
            + _random(rng, DIGITS, 3, 3)[: rng.randint(0, 3)].ljust(3, "0")
        )
    sign = rng.choices(["", "-", "+"], [88, 11, 1])[0]
    return sign + whole + rng.choices(["", ".", ".-", "-", "=", "%", ","], [90, 2, 2, 2, 1, 2, 1])[0]


def _numbers(rng: Random) -> str:
    return " ".join(rng.choice(["", "-", "+"]) + _number(rng).lstrip("-+")[:4] for _ in range(2))


def _digits(rng: Random) -> str:
    return _random(rng, DIGITS, 4, 11)


def _date_or_phone(rng: Random) -> str:
    if rng.random() < 0.55:
        day, month = (str(rng.randint(1, most)).zfill(rng.choice([1, 2, 2])) for most in (31, 12))
        year = str(rng.randint(1930, 2040))[rng.choice([0, 2]) :] + rng.choice(["", "", "", "", "г.", " г"])
        return rng.choice("...../- :").join([day, month, year])
    shape = rng.choice(
        [
            "+7 (###) ##",
            "8(###)##",
            "###-##-##",
            "+7###",
            "## ## ##",
            "(####) #-#",
            "#) ###-#",
            "(# ###) #",
            ".(###)#",
        ]
    )
    return "".join(rng.choice(DIGITS) if one == "#" else one for one in shape)


def _sum(rng: Random) -> str:
    parts = [
        _random(rng, DIGITS, 1, 2) + rng.choice([*SIGNS, *"/////++==(())%%", RAISED_POINT, "...", "%;", "=?"])
        for _ in range(rng.randint(1, 4))
    ]
    last = rng.choice(["", _random(rng, DIGITS, 1, 2)])
    return (
        rng.choice(["", "", " "]).join([*parts, last]).strip() if rng.random() < 0.9 else rng.choice("--+?")
    )
