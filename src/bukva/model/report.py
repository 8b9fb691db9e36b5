"""An evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from PIL import Image

from bukva.files import FilePath, atomic_path
from bukva.model.evaluation import Evaluation, Mistake

_MOST_LABELS = 80  # in the confusion matrix; beyond, only those with the most errors
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;max-width:1080px;margin:2em auto;padding:0 1em}
h1{margin-bottom:0}h2{margin-top:1.8em}.quiet{color:#667085}.row{display:flex;flex-wrap:wrap;gap:1em 3em;align-items:start}
.figures b{display:block;font-size:2em}table{border-collapse:collapse}td,th{padding:.15em .7em;text-align:right}
.plain tr{border-bottom:1px solid #e4e7ec}.scroll{overflow-x:auto}img{max-width:100%}
.matrix td,.matrix th{padding:0;width:26px;height:22px;font-size:12px;text-align:center;border:1px solid #f0f2f5}
.cards{display:flex;flex-wrap:wrap;gap:8px}figure{margin:0;width:76px;text-align:center;font-size:13px}
figure img{width:64px;height:64px;object-fit:contain;border:1px solid #e4e7ec;image-rendering:pixelated}
"""


def write_report(evaluation: Evaluation, path: FilePath) -> None:
    summary, default = evaluation.to_dict(), evaluation.at_threshold(evaluation.min_confidence)
    figures = {
        "read right": f"{evaluation.accuracy:.2%}",
        "samples": f"{evaluation.count:,}",
        f"doubtful at {evaluation.min_confidence:g}": f"{default['rejected']:.1%}",
        "wrong among the rest": f"{default['error']:.2%}",
        "left out: not in the alphabet": f"{evaluation.left_out:,}",
    }
    rejection = [
        (f"{row['min_confidence']:g}", f"{row['rejected']:.1%}", f"{row['error']:.2%}")
        for row in summary["rejection"]
    ]
    confusions = [(row["label"], row["answer"] or "blank", row["count"]) for row in summary["confusions"]]
    classes = [(label, row["count"], f"{row['accuracy']:.1%}") for label, row in summary["classes"].items()]
    columns = [classes[start : start + 12] for start in range(0, len(classes), 12)]
    page = f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>bukva: {escape(evaluation.data)}</title><style>{_STYLE}</style>
<h1>Evaluation</h1><p class="quiet">{escape(evaluation.data)}<br>{escape(evaluation.model.recipe.description)}</p>
<div class="row figures">{"".join(f"<div><b>{value}</b>{name}</div>" for name, value in figures.items())}</div>
<div class="row"><div><h2>Error against share rejected</h2>{_table(("min. confidence", "rejected", "error"), rejection)}</div>
<div><h2>Commonest confusions</h2>{_table(("label", "read as", "times"), confusions)}</div></div>
<h2>Training curve</h2>{_curve(evaluation)}
<h2>Classes</h2><div class="row">{"".join(_table(("label", "samples", "right"), rows) for rows in columns)}</div>
<h2>Confusion matrix</h2><p class="quiet">A row for each label, a column for each answer.</p>{_matrix(evaluation)}
<h2>Mistakes</h2><p class="quiet">{len(evaluation.mistakes)} of {(~evaluation.right).sum()}, the surest first: label → answer.</p>
<div class="cards">{"".join(map(_card, evaluation.mistakes))}</div></html>"""
    with atomic_path(path) as temporary:
        temporary.write_text(page, "utf-8", "replace")


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join("<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in row) for row in rows)
    return f'<table class="plain"><tr>{"".join(f"<th>{head}" for head in heads)}{body}</table>'


def _embedded(png: io.BytesIO, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


def _card(mistake: Mistake) -> str:
    Image.fromarray(mistake.picture).save(png := io.BytesIO(), "PNG")
    caption = f"{escape(mistake.label)} → {escape(mistake.answer) or 'blank'}<br>{mistake.confidence:.2f}"
    return f'<figure title="{escape(mistake.name)}">{_embedded(png, mistake.label)}<figcaption>{caption}</figcaption></figure>'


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
        return '<p class="quiet">This model has none: it was solved in one step, or loaded from a weight table.</p>'
    series = {"loss on the training samples": [(point.samples, point.loss) for point in curve]}
    if held := [(point.samples, 100 - 100 * point.accuracy) for point in curve if point.accuracy is not None]:
        series["error on the samples set aside, %"] = held
    figure = Figure((5 * len(series), 3), layout="constrained")
    for axes, (title, points) in zip(
        figure.subplots(1, len(series), squeeze=False)[0], series.items(), strict=True
    ):
        axes.plot(*zip(*points, strict=True), color="#2456c9")
        axes.set(title=title, xlabel="samples shown", ylim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(png := io.BytesIO(), format="png", dpi=100)
    return _embedded(png, "training curve")
