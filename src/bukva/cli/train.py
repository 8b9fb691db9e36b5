"""`bukva train` and `bukva evaluate`."""

import json
import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bukva.cli.common import (
    AlphabetOption,
    EncodingOption,
    Failures,
    MinConfidenceOption,
    ModelOption,
    printable,
    progress_bar,
    say,
)
from bukva.errors import UsageError
from bukva.runtime.files import check_writable

if TYPE_CHECKING:
    from bukva.model.model import Checkpoint
    from bukva.training.evaluation import Evaluation

_DATA_HELP = (
    "A folder or zip with a folder for each label, a CSV of file and label, IDX files, a font, a letter table"
)


class Part(StrEnum):
    reference = "reference"
    distorted = "distorted"


class Format(StrEnum):
    text = "text"
    json = "json"


PartOption = Annotated[Part | None, typer.Option(help="Which rows of a letter table.")]


def train(
    data: Annotated[
        list[str], typer.Argument(metavar="DATA...", help=f"{_DATA_HELP}, a reviewed batch, or builtin:NAME.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE.toml", help="See `bukva recipes`.")] = None,
    alphabet: AlphabetOption = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL|bundled", help="Adapt this model instead of starting anew."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")] = 0,
    part: PartOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Train a model, or adapt one to new samples."""
    from bukva.api import training

    _check_output(output, data)
    started, failures = time.perf_counter(), Failures()
    with progress_bar("training") as update:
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
        )
    model.save(output)
    say(f"{output}: {len(model.labels)} labels, trained in {time.perf_counter() - started:.1f} s")
    failures.exit()


def _check_output(output: Path, inputs: list[str]) -> None:
    if output.resolve() in {Path(given).resolve() for given in inputs}:
        raise UsageError(f"{output} is an input, and would be overwritten")
    check_writable(output)


def _note(point: "Checkpoint | None") -> str:
    if point is None:
        return ""
    return f"loss {point.loss:.4f}" + (
        "" if point.accuracy is None else f", {point.accuracy:.2%} right on samples set aside"
    )


def evaluate(
    data: Annotated[str, typer.Argument(metavar="DATA", help=f"{_DATA_HELP}, or builtin:NAME.")],
    model: ModelOption = None,
    alphabet: AlphabetOption = None,
    format: Annotated[Format, typer.Option(help="json prints one object.")] = Format.text,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report with pictures.")
    ] = None,
    outputs: Annotated[
        bool, typer.Option("--outputs", help="Print the classical report: a row a sample, with all outputs.")
    ] = False,
    min_confidence: MinConfidenceOption = None,
    part: PartOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Measure a model on labelled samples."""
    from bukva.api import training

    if report:
        _check_output(report, [data, model or data])
    if outputs and format is Format.json:
        raise UsageError("--outputs prints text; it does not go with --format json")
    failures = Failures()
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
        print(*map(printable, _classical_report(result) if outputs else _summary(result)), sep="\n")
    if report:
        from bukva.training.report import write_report

        write_report(result, report)
    failures.exit()


def _summary(result: "Evaluation") -> list[str]:
    figures = result.to_dict()
    lines = [f"accuracy {result.accuracy:.2%}: {result.right.sum()} of {result.count} samples"]
    if result.left_out:
        lines.append(f"{result.left_out} samples left out: their labels are not in the alphabet")
    cells = [
        f"{label:>3} {row['accuracy']:6.1%} of {row['count']:<5}" for label, row in figures["classes"].items()
    ]
    lines += ["", *(" ".join(cells[start : start + 4]).rstrip() for start in range(0, len(cells), 4))]
    if figures["confusions"]:
        pairs = (f"{row['label']}→{row['answer'] or 'blank'} {row['count']}" for row in figures["confusions"])
        lines += ["", "commonest confusions: " + ", ".join(pairs)]
    lines += ["", "min confidence  rejected  error among the rest"]
    for row in figures["rejection"]:
        mark = "  (in use)" if row["min_confidence"] == result.min_confidence else ""
        lines.append(f"{row['min_confidence']:>14g}  {row['rejected']:>8.1%}  {row['error']:>6.2%}{mark}")
    return lines


def _classical_report(result: "Evaluation") -> list[str]:
    lines = []
    for label, answer, outputs in zip(result.labels, result.answers, result.outputs, strict=True):
        best = outputs[result.model.labels.index(answer)] if answer else 0
        vector = " ".join(f"{value:5.2f}" for value in outputs)
        lines.append(f"{'+' if label == answer else '-'} {label} : {answer} : {best:5.2f} : {vector}")
    return [*lines, f"Success = {100 * result.accuracy:.4g}%", f"Time = {result.seconds:.3f} s"]
