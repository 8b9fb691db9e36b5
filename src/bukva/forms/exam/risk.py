"""How likely it is that an answer got the wrong points because it was misread.

The key decides only who looks at an answer, never how it is read.
"""

from collections.abc import Iterable
from difflib import SequenceMatcher

from bukva.alphabet import DIGITS, LETTERS
from bukva.forms.exam.answers import Answer, symbols_of
from bukva.forms.values import Value

MAX_RISK = 0.01  # of wrong points, in an answer that nobody looks at
RIGHT_ODDS = 3  # right answers to each wrong one
USUAL_MISTAKES = 10  # the different answers that a class's mistakes in writing cluster on


def risk(answer: Answer, value: Value, confidence: float, rivals: Iterable[tuple[Value, float]]) -> float:
    """The chance that what is written earns other points than `value` does.

    `confidence` and the `rivals` come from the ink alone; the rest of the probability is of readings unseen.
    """
    if not answer.rights:
        return 0
    seen = [(answer.points_for(each), chance) for each, chance in ((value, confidence), *rivals)]
    unseen = max(1 - sum(chance for _, chance in seen), 0)
    earned = seen[0][0]
    hidden = unseen * _share_right(answer, value) if earned < answer.most and unseen else 0
    # How much oftener pupils give the right answer than any one wrong answer.
    others = 1 if answer.task.is_yes_or_no else max(len(answer.task.one_of) - 1, 0) or USUAL_MISTAKES
    odds = RIGHT_ODDS * min(others, USUAL_MISTAKES)
    weighed = [
        (points, chance * (odds if points == answer.most else 1))
        for points, chance in (*seen, (answer.most, hidden), (0, unseen - hidden))
    ]
    return sum(weight for points, weight in weighed if points != earned) / sum(w for _, w in weighed)


def _share_right(answer: Answer, value: Value) -> float:
    """Of the readings unseen, the share that would earn points.

    They are taken to be spread evenly over the strings one change away, and likewise thinner for each further one.
    """
    given, shares = symbols_of(answer.task, value), []
    for right in answer.rights:
        a, b = (sorted(each) if right.any_order else each for each in (given, right.symbols))
        common = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
        changes = max(len(a), len(b)) - common - (len(right.points) - 1)  # partial credit begins nearer
        neighbours = len(b) * len(LETTERS if any(map(str.isalpha, b)) else DIGITS)
        if not answer.task.is_written and not answer.task.bubbles:
            neighbours = len(answer.task.cells)  # each box may be the other way
        shares.append((1 / neighbours) ** max(changes, 1))
    return max(shares)
