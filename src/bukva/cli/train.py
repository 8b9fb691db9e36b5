"""`bukva train` and `bukva evaluate`."""

import json
import time
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bukva.cli.common import (
    Failures,
    alphabet_option,
    encoding_option,
    min_confidence_option,
    model_option,
    printable,
    progress_bar,
    say,
)
from bukva.errors import UsageError
from bukva.messages import Message, words

if TYPE_CHECKING:
    from bukva.model.model import Checkpoint
    from bukva.training.evaluation import Evaluation
    from bukva.training.line_evaluation import LineEvaluation

_DATA_HELP = (
    "A folder or zip with a folder for each label, a CSV of file and label, IDX files, a font, a letter table"
)


class Part(StrEnum):
    reference = "reference"
    distorted = "distorted"


class Format(StrEnum):
    text = "text"
    json = "json"


lines_option = click.option(
    "--lines",
    is_flag=True,
    help="Labels are whole strings: a list of file and text, or labels.csv in a folder or zip.",
)
part_option = click.option("--part", type=click.Choice(Part), help="Which rows of a letter table.")


@click.command()
@click.argument("data", nargs=-1, required=True, help=f"{_DATA_HELP}, a reviewed batch, or builtin:NAME.")
@click.option("--output", "-o", required=True, type=Path, metavar="MODEL", help="The model file to write.")
@click.option("--recipe", metavar="NAME|FILE.toml", help="See `bukva recipes`.")
@alphabet_option
@click.option(
    "--from", "start_from", metavar="MODEL|bundled", help="Adapt this model instead of starting anew."
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same model.",
)
@part_option
@encoding_option
@lines_option
def train(
    data: tuple[str, ...],
    output: Path,
    recipe: str | None,
    alphabet: list[str] | None,
    start_from: str | None,
    seed: int,
    part: Part | None,
    encoding: str | None,
    lines: bool,
) -> None:
    """Train a model, or adapt one to new samples."""
    from bukva.api import training

    _check_output(output, data)
    started, failures = time.perf_counter(), Failures()
    said: list[str] = []
    with progress_bar(words(Message("teaching.training"))) as update:
        model = training.train(
            data,
            recipe,
            alphabet=alphabet,
            start_from=start_from,
            seed=seed,
            part=part and part.value,
            encoding=encoding,
            on_error=failures,
            progress=lambda done, total, point: update(done, total, _note(point)),
            lines=lines,
            on_taught=lambda taught: said.append(taught.summary),
        )
    model.save(output)
    for line in (
        *said,
        Message(
            "teaching.saved", file=output, labels=len(model.labels), seconds=time.perf_counter() - started
        ),
    ):
        say(line)
    failures.exit()


def _check_output(output: Path, inputs: Sequence[str]) -> None:
    from bukva.runtime.files import check_apart, check_writable

    check_apart(output, inputs)
    check_writable(output)


def _note(point: "Checkpoint | None") -> str:
    if point is None:
        return ""
    if point.accuracy is None:
        return words(Message("teaching.loss", loss=point.loss))
    return words(Message("teaching.loss_and_accuracy", loss=point.loss, accuracy=point.accuracy))


@click.command()
@click.argument("data", help=f"{_DATA_HELP}, or builtin:NAME.")
@model_option
@alphabet_option
@click.option("--format", type=click.Choice(Format), default=Format.text, help="json prints one object.")
@click.option("--report", type=Path, metavar="FILE.html", help="Also write a report with pictures.")
@click.option("--outputs", is_flag=True, help="Print the classical report: a row a sample, with all outputs.")
@min_confidence_option
@part_option
@encoding_option
@lines_option
@click.option("--type", metavar="TYPE", help="Read lines as this type of field; implies --lines.")
def evaluate(
    data: str,
    model: str | None,
    alphabet: list[str] | None,
    format: Format,
    report: Path | None,
    outputs: bool,
    min_confidence: float | None,
    part: Part | None,
    encoding: str | None,
    lines: bool,
    type: str | None,
) -> None:
    """Measure a model on labelled samples."""
    from bukva.api import training

    failures = Failures()
    if lines or type:
        if given := [
            name for name, on in (("--report", report), ("--outputs", outputs), ("--part", part)) if on
        ]:
            raise UsageError(Message("teaching.not_for_lines", option=given[0]))
        options: dict[str, Any] = {
            "alphabet": alphabet,
            "min_confidence": min_confidence,
            "encoding": encoding,
        }
        figures = training.evaluate_lines(model, data, type, on_error=failures, **options)
        _show(
            [json.dumps(figures.to_dict(), ensure_ascii=False)]
            if format is Format.json
            else _line_summary(figures)
        )
        return failures.exit()
    if report:
        _check_output(report, [data, model or data])
    if outputs and format is Format.json:
        raise UsageError(Message("teaching.outputs_are_text"))
    result = training.evaluate(
        model,
        data,
        alphabet=alphabet,
        min_confidence=min_confidence,
        part=part and part.value,
        encoding=encoding,
        on_error=failures,
        keep_outputs=outputs,
    )
    if format is Format.json:
        print(json.dumps(result.to_dict(), ensure_ascii=False))
    else:
        _show(_classical_report(result) if outputs else _summary(result))
    if report:
        from bukva.training.report import write_report

        write_report(result, report)
    return failures.exit()


def _show(lines: list[str]) -> None:
    print(*(printable(words(line)) for line in lines), sep="\n")


def _line_summary(result: "LineEvaluation") -> list[str]:
    right = round(result.accuracy * result.count)
    return [
        Message("teaching.accuracy", accuracy=result.accuracy, right=right, count=result.count),
        Message("teaching.characters_wrong", share=result.character_error),
        *_trade(result.to_dict()["rejection"], result.min_confidence),
    ]


def _trade(rows: list[dict[str, float]], in_use: float) -> list[str]:
    lines = ["", Message("teaching.trade")]
    for row in rows:
        mark = words(Message("teaching.in_use")) if row["min_confidence"] == in_use else ""
        lines.append(f"{row['min_confidence']:>14g}  {row['rejected']:>8.1%}  {row['error']:>6.2%}{mark}")
    return lines


def _summary(result: "Evaluation") -> list[str]:
    figures = result.to_dict()
    lines: list[str] = [
        Message("teaching.accuracy", accuracy=result.accuracy, right=result.right.sum(), count=result.count)
    ]
    if result.left_out:
        lines.append(Message("teaching.left_out", count=result.left_out))
    cells = [
        f"{label:>3} {row['accuracy']:6.1%} of {row['count']:<5}" for label, row in figures["classes"].items()
    ]
    lines += ["", *(" ".join(cells[start : start + 4]).rstrip() for start in range(0, len(cells), 4))]
    if figures["confusions"]:
        pairs = (f"{row['label']}→{row['answer'] or 'blank'} {row['count']}" for row in figures["confusions"])
        lines += ["", Message("teaching.confusions", pairs=", ".join(pairs))]
    return lines + _trade(figures["rejection"], result.min_confidence)


def _classical_report(result: "Evaluation") -> list[str]:
    lines = []
    for label, answer, outputs in zip(result.labels, result.answers, result.outputs, strict=True):
        best = outputs[result.model.labels.index(answer)] if answer else 0
        vector = " ".join(f"{value:5.2f}" for value in outputs)
        lines.append(f"{'+' if label == answer else '-'} {label} : {answer} : {best:5.2f} : {vector}")
    return [*lines, f"Success = {100 * result.accuracy:.4g}%", f"Time = {result.seconds:.3f} s"]
