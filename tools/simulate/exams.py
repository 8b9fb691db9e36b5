"""Exams with known answers. `python -m tools.simulate.exams` makes the example's key and scans again."""

from pathlib import Path

import numpy as np
from PIL import Image

from bukva.alphabet import DIGITS, LETTERS
from bukva.forms.template import Field, load_template
from bukva.runtime.workbook import open_workbook
from tools.simulate.degrade import Damage, degrade
from tools.simulate.forms import fill, pen_hand

WRONG = 0.25  # of the answers
NEAR, BLANK = 0.6, 0.1  # of the wrong ones: out by one character, and left out
WORDS = (
    "ГЛАГОЛ ЭПИТЕТ МЕТАФОРА ВСЛЕДСТВИЕ ТАКЖЕ ЧТОБЫ ЗАТО ПРИЧАСТИЕ СУФФИКС КИСЛОРОД ЯДРО МИТОЗ ХЛОРОФИЛЛ ВОЛГА "
    "БАЙКАЛ ТУНДРА ВЕЧЕ ОПРИЧНИНА КУТУЗОВ ИНФЛЯЦИЯ СПРОС ПРАВО ДИФФУЗИЯ ИНЕРЦИЯ РОМБ ХОРДА ЯМБ САТИРА ЦИКЛОН ЩЁЛОЧЬ"
)
PARTS = (("number", 1, 16), ("digits", 17, 6), ("letters", 23, 8))  # type, first task, tasks


def trial_exam(folder: Path) -> Path:
    """Write the template of a blank with a variant and 30 answers."""
    text = 'title = "Бланк ответов"\n[[field]]\nname = "variant"\nlabel = "Вариант"\ntype = "digits"\n'
    text += "at = [26, 48]\ncells = 2\n"
    for kind, first, count in PARTS:
        for number in range(first, first + count):
            column, row = divmod(number - 1, 15)
            text += f'[[field]]\nname = "answer_{number}"\nlabel = "{number}"\ntype = "{kind}"\n'
            text += f"at = [{26 + 88 * column}, {66 + 14 * row}]\ncells = 11\n"
    (folder / "exam.toml").write_text(text, "utf-8")
    return folder / "exam.toml"


def random_answer(task: Field, rng: np.random.Generator) -> str:
    if task.type == "letters":
        return str(rng.choice(WORDS.split()))
    if task.type == "digits":
        return "".join(rng.permutation(list("1234567"))[: rng.integers(2, 6)])
    decimals = f",{rng.integers(1, 100)}".rstrip("0") * (rng.random() < 0.35)
    return "-" * (rng.random() < 0.2) + str(int(10 ** rng.uniform(0, 3))) + decimals


def pupils_answer(task: Field, right: str, rng: np.random.Generator) -> str:
    """What a pupil writes where `right` is wanted."""
    if rng.random() > WRONG:
        return right
    kind = rng.random()
    while kind > BLANK:
        answer = _near_miss(task, right, rng) if kind < BLANK + NEAR else random_answer(task, rng)
        if answer != right:
            return answer
    return ""


def _near_miss(task: Field, right: str, rng: np.random.Generator) -> str:
    """One character changed, lost or added."""
    place = rng.choice([place for place, character in enumerate(right) if character != "-"])
    if task.type == "number" and rng.random() < 0.2:
        return right[1:] if right[0] == "-" else f"-{right}"
    if right[place] == "," or (task.type != "number" and rng.random() < 0.25):
        return right[:place] + right[place + 1 :]
    other = rng.choice(list(LETTERS if task.type == "letters" else DIGITS[1:]))
    return right[:place] + other + right[place + (rng.random() < 0.85) :]


def make_example(folder: Path) -> None:
    """The key, and one PDF of six invented pupils."""
    with open_workbook(folder / "key.xlsx") as book:
        sheet = book.sheet("Ключ", ["Задание", "Вариант 1", "Вариант 2", "Баллы", "Порядок"])
        for row in (
            [1, 42, 17],
            [2, "-0,75", "2,5"],
            [3, "0,5", "-12"],
            [4, 1380, 604],
            [5, 135, 246, 2, "любой"],
            [6, 2413, 3142, "2|1"],
            [7, "метафора", "эпитет"],
            [8, "щёлочь|основание", "кислота"],
        ):
            sheet.add(row)
    pupils = [
        "ГРИГОРЬЕВ|1|42|-0,75|0,50|1380|531|2413|МЕТАФОРА|ЩЕЛОЧЬ",
        "СОКОЛОВА|2|17|2,5|12|604|246|3142|ЭПИТЕТ|КИСЛОТА|3|-12",
        "ЩЕРБАКОВ|1|24|0,75|0,5|1380|135|2415|МЕТОФОРА|ОСНОВАНИЕ",
        "ЖУКОВА|2|17|25||640|642|3124|ЭПИТЕТ|СОЛЬ",
        "ХАБИБУЛЛИН|1|42|0,75|0,5|138|13|2413|СРАВНЕНИЕ|ЩЕЛОЧЬ|7|МЕТАФОРА",
        "ЛЕВИНА|2|71|2,5|12|604|426|3142|ЭПИТЕТ|КИСЛОТА",
    ]
    template, rng, pages = load_template(folder / "exam.toml"), np.random.default_rng(0), []
    names = ["surname", "variant", *(f"answer_{number}" for number in range(1, 9)), "fix_task", "fix"]
    for pupil in pupils:
        page = fill(template, dict(zip(names, pupil.split("|"), strict=False)), pen_hand, rng, 0.6)
        pages.append(Image.fromarray(degrade(page, Damage(150, skew=rng.uniform(-1, 1), blur=0.04), rng)))
    pages[0].save(folder / "scans.pdf", save_all=True, append_images=pages[1:], resolution=150, quality=60)


if __name__ == "__main__":
    make_example(Path(__file__).parents[2] / "examples" / "exam")
