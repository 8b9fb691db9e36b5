"""An evaluation as one self-contained HTML page, in the user's language."""

import base64
import io
import math
from collections.abc import Iterable, Sequence
from html import escape
from string import Template

from PIL import Image

from bukva.messages import Message, user_language, words
from bukva.resources import DATA
from bukva.runtime.files import FilePath, atomic_path, read_text
from bukva.training.evaluation import Evaluation, Mistake

_MOST_LABELS = 80  # in the confusion matrix; beyond, only those with the most errors
_CHART = (400, 200)  # pixels within the axes
_MOST_TICKS = 5
_HEADINGS = (
    "evaluation",
    "trade",
    "commonest",
    "training_curve",
    "by_class",
    "confusion_matrix",
    "matrix_key",
    "mistaken",
)


def write_report(evaluation: Evaluation, path: FilePath) -> None:
    summary, default = evaluation.to_dict(), evaluation.at_threshold(evaluation.min_confidence)
    figures = {
        _say("read_right"): f"{evaluation.accuracy:.2%}",
        _say("samples"): f"{evaluation.count:,}",
        _say("doubtful", level=evaluation.min_confidence): f"{default['rejected']:.1%}",
        _say("wrong_among_rest"): f"{default['error']:.2%}",
        _say("left_out"): f"{evaluation.left_out:,}",
    }
    rejection = [
        (f"{row['min_confidence']:g}", f"{row['rejected']:.1%}", f"{row['error']:.2%}")
        for row in summary["rejection"]
    ]
    confusions = [
        (row["label"], row["answer"] or _say("blank"), row["count"]) for row in summary["confusions"]
    ]
    classes = [(label, row["count"], f"{row['accuracy']:.1%}") for label, row in summary["classes"].items()]
    columns = [classes[start : start + 12] for start in range(0, len(classes), 12)]
    page = Template(read_text(DATA / "report.html")).substitute(
        {name: _say(name) for name in _HEADINGS},
        language=user_language(),
        data=escape(evaluation.data),
        description=escape(evaluation.model.recipe.description),
        figures="".join(f"<div><b>{value}</b>{name}</div>" for name, value in figures.items()),
        rejection=_table(("min_confidence", "rejected", "error"), rejection),
        confusions=_table(("label", "read_as", "times"), confusions),
        curve=_curve(evaluation),
        classes="".join(_table(("label", "samples", "right"), rows) for rows in columns),
        matrix=_matrix(evaluation),
        shown=_say("shown", count=len(evaluation.mistakes), total=int((~evaluation.right).sum())),
        mistakes="".join(map(_card, evaluation.mistakes)),
    )
    with atomic_path(path) as temporary:
        temporary.write_text(page, "utf-8", "replace")


def _say(name: str, **values: object) -> str:
    return words(Message(f"report.{name}", **values))


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join("<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows)
    return f'<table class="plain"><tr>{"".join(f"<th>{_say(head)}" for head in heads)}{body}</table>'


def _card(mistake: Mistake) -> str:
    Image.fromarray(mistake.picture).save(png := io.BytesIO(), "PNG")
    caption = (
        f"{escape(mistake.label)} → {escape(mistake.answer) or _say('blank')}<br>{mistake.confidence:.2f}"
    )
    encoded = base64.b64encode(png.getvalue()).decode()
    picture = f'<img alt="{escape(mistake.label)}" src="data:image/png;base64,{encoded}">'
    return f'<figure title="{escape(mistake.name)}">{picture}<figcaption>{caption}</figcaption></figure>'


def _matrix(evaluation: Evaluation) -> str:
    classes, confusions = evaluation.classes(), evaluation.confusions()
    worst = sorted(classes, key=lambda label: classes[label]["accuracy"])[:_MOST_LABELS]
    answered = {answer for label, answer in confusions if label in worst}
    heads = [label for label in (*evaluation.alphabet, "") if label in worst or label in answered]
    most, rows = max(confusions.values(), default=1), []
    for label in (label for label in heads if label in worst):
        cells = []
        for answer in heads:
            count = (
                round(classes[label]["count"] * classes[label]["accuracy"])
                if answer == label
                else confusions[label, answer]
            )
            colour = "#dcf3e3" if answer == label else f"rgba(217,45,32,{0.12 + 0.6 * count / most:.2f})"
            cells.append(f'<td style="background:{colour}">{count}' if count else "<td>")
        rows.append(f"<tr><th>{escape(label)}{''.join(cells)}")
    top = "".join(f"<th>{escape(label) or '∅'}" for label in heads)
    return f'<div class="scroll"><table class="matrix"><tr><th>{top}{"".join(rows)}</table></div>'


def _curve(evaluation: Evaluation) -> str:
    curve = evaluation.model.curve
    if not curve:
        return f'<p class="quiet">{_say("no_curve")}</p>'
    series = {_say("loss"): [(point.samples, point.loss) for point in curve]}
    if held := [(point.samples, 100 - 100 * point.accuracy) for point in curve if point.accuracy is not None]:
        series[_say("held_error")] = held
    return f'<div class="row">{"".join(_chart(title, points) for title, points in series.items())}</div>'


def _chart(title: str, points: Sequence[tuple[int, float]]) -> str:
    """Values against the samples shown, as an SVG line with both axes from 0."""
    xs, ys = (_ticks(max(values)) for values in zip(*points, strict=True))
    width, height = _CHART
    line = " ".join(f"{x / xs[-1] * width:.1f},{-y / ys[-1] * height:.1f}" for x, y in points)
    marks = [f'<text x="{x / xs[-1] * width:.0f}" y="20">{x:,.10g}</text>' for x in xs]
    for y in ys:
        level = f"{-y / ys[-1] * height:.0f}"
        marks += [f'<path d="M0 {level}h{width}"/><text class="y" x="-8" y="{level}" dy="4">{y:g}</text>']
    return (
        f'<svg class="chart" role="img" aria-label="{title}" viewBox="-60 -{height + 40} {width + 100} {height + 90}">'
        f'<text class="title" x="{width // 2}" y="-{height + 18}">{title}</text>{"".join(marks)}'
        f'<text x="{width // 2}" y="42">{_say("samples_shown")}</text><polyline points="{line}"/></svg>'
    )


def _ticks(most: float) -> list[float]:
    """Round numbers from 0 to `most` or just past it."""
    most = most or 1
    power = 10.0 ** math.floor(math.log10(most / _MOST_TICKS))
    step = next(power * factor for factor in (1, 2, 5, 10) if most <= _MOST_TICKS * power * factor)
    return [step * count for count in range(math.ceil(most / step) + 1)]
