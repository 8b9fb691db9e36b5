"""Draws the key and the simulated scans of the web page's example: `python -m tools.draw_example_project`."""

import numpy as np
from PIL import Image

from bukva.api.projects import EXAMPLE, Project
from bukva.forms.exam import KeyTable
from tools.simulate.degrade import Damage, degrade
from tools.simulate.exams import pupils_answer
from tools.simulate.forms import fill, pen_hand

KEY = {"1": "42 -0,75 0,5 1380 17 -6 2,25 90", "2": "36 -1,25 0,4 1470 23 -8 3,75 60"}
PUPILS = (
    "БЕЛОВА АННА, ВОЛКОВ ИЛЬЯ, ГАЛИЕВА АЛИНА, ЖУКОВ ЮРИЙ, ЗАЙЦЕВА ДАРЬЯ, КИМ АРТЁМ, ЛЕБЕДЕВ ФЁДОР, МОРОЗОВА СОФЬЯ, "
    "ОРЛОВ МАКСИМ, СОКОЛОВА ВЕРА, ЧЕРНЫХ ЕГОР, ЩЕРБАКОВА ЯНА"
)
OVERWRITING = (1, 4, 9)  # the pupils who write one digit over another, so that there is something to review


def main() -> None:
    project, rng = Project(EXAMPLE), np.random.default_rng(0)
    template = project.template()
    surname, name, variant, *tasks = template.fields
    answers = zip(*(row.split() for row in KEY.values()), strict=True)
    rows = [[str(number), *rights, "1"] for number, rights in enumerate(answers, 1)]
    project.save_key(KeyTable("", [["Задание", "Вариант 1", "Вариант 2", "Баллы"], *rows]))
    for index, pupil in enumerate(PUPILS.split(", ")):
        values = dict(zip((surname.name, name.name), pupil.split(), strict=True))
        values[variant.name] = str(1 + index % 2)
        for task, right in zip(tasks, KEY[values[variant.name]].split(), strict=True):
            values[task.name] = pupils_answer(task, right, rng)
        page = fill(template, values, pen_hand, rng, 0.7)
        if index in OVERWRITING:
            page = np.minimum(page, fill(template, {tasks[index % 5 * 4 % 7].name: "5"}, pen_hand, rng, 0.3))
        scan = degrade(page, Damage(150, skew=rng.uniform(-1, 1), blur=0.04), rng)
        Image.fromarray(scan).save(project.scans / f"{index + 1:02}.jpg", quality=45, optimize=True)


if __name__ == "__main__":
    main()
