"""A simulated exam of 30 answers, marked from its key: `python -m benchmarks.exams [PUPILS]`.

The glyphs are the development sets', and the pages scans, photos and faxes. They are kept in the temporary folder.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import bukva
from benchmarks.harness import SHARED, Row, report
from bukva.forms.exam import Key, KeyTable, mark
from bukva.forms.exam.risk import MAX_RISK
from bukva.forms.template import Template, load_template
from tools.simulate.degrade import degrade, random_damage
from tools.simulate.exams import pupils_answer, random_answer, trial_exam
from tools.simulate.forms import Hand, fill, real_hand

CACHE = Path(tempfile.gettempdir(), "bukva-exams-benchmark")
PUPILS, VARIANTS = 120, 4
OTHER_RISKS = (0.003, 0.03, 0.1)


def simulated(template: Template, table: KeyTable, pupil: int, hand: Hand) -> tuple[Path, dict[str, str]]:
    """The pupil's scan, and what is written on it."""
    rng, (variant, *rights) = np.random.default_rng(pupil), table.rows[1 + pupil % VARIANTS]
    tasks = zip(template.fields[1:], rights, strict=True)
    written = {"variant": variant} | {task.name: pupils_answer(task, right, rng) for task, right in tasks}
    damage = random_damage(rng)
    path = CACHE / f"{pupil}.{'png' if damage.bilevel else 'jpg'}"
    if not path.exists():
        page = degrade(fill(template, written, hand, rng, mid_commas=0.3), replace(damage, quality=0), rng)
        Image.fromarray(page).save(path, quality=damage.quality)
    return path, written


def measure(pupils: int = PUPILS) -> Iterator[Row]:
    school = SHARED / "forms" / "school"
    (sheet,) = bukva.read_forms(school / "template.toml", [school / "scan.pdf"], key=school / "key.xlsx")
    doubts = sum(reading.doubtful for reading in sheet.fields.values())
    yield Row("the real school sheet", f"a score of {sheet.score}, {doubts} fields doubtful", target="10")
    CACHE.mkdir(exist_ok=True)
    template, rng = load_template(trial_exam(CACHE)), np.random.default_rng(PUPILS)
    tasks = template.fields[1:]
    rows = [[str(number + 1), *(random_answer(task, rng) for task in tasks)] for number in range(VARIANTS)]
    key = Key(KeyTable("key", [["Вариант", *(task.name for task in tasks)], *rows]), template)
    hand = real_hand(SHARED / "test" / "comnist.zip", SHARED / "test" / "numbers.zip")
    truths = dict(simulated(template, key.table, pupil, hand) for pupil in range(pupils))
    records = [
        record for record in bukva.read_forms(template.file, list(truths)) if record.status != "failed"
    ]
    forms = [(record.fields, truths[Path(record.file)]) for record in records]
    variants = sum("variant" in mark(fields, template, key).to_review for fields, _ in forms)
    yield Row("pupils read", f"{len(forms)} of {pupils}; {variants} variants to review")
    doubtful = [fields[task.name].doubtful for fields, _ in forms for task in tasks]
    yield Row(f"of {len(doubtful)} answers, doubtful with no key", f"{np.mean(doubtful):.1%}")
    for risk in (MAX_RISK, *OTHER_RISKS):
        reviewed, over, under = np.array([each for form in forms for each in _outcomes(*form, key, risk)]).T
        wrong = f"{(over | under)[~reviewed].mean():.2%} of the rest scored wrongly"
        counts = f"{over[~reviewed].sum()} too high, {under[~reviewed].sum()} too low"
        target = "6% to review, 0.2% wrongly" * (risk == MAX_RISK)
        yield Row(
            f"with the key, risk {risk:.1%}",
            f"{reviewed.mean():.1%} to review, {wrong} ({counts})",
            target=target,
        )


def _outcomes(
    fields: dict, written: dict[str, str], key: Key, risk: float
) -> Iterator[tuple[bool, bool, bool]]:
    """For each answer: whether it goes to review, got too much, got too little."""
    marking = mark(fields, key.template, key, risk)
    if "variant" in marking.to_review:  # the reviewer puts it right, and the form is marked again
        seen = replace(fields["variant"], value=written["variant"], confidence=1.0, doubtful=False)
        marking = mark(fields | {"variant": seen}, key.template, key, risk)
    for name, answer in key.answers[written["variant"]].items():
        due, given = answer.points_for(written[name]), marking.points.get(name, 0)
        yield name in marking.to_review, given > due, given < due


if __name__ == "__main__":
    report(measure(*map(int, sys.argv[1:])))
