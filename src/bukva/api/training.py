"""Training and evaluating models."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bukva.alphabet import DIGITS, LETTERS, MARKS, Alphabet, characters, select
from bukva.api.reading import ModelSource, open_model
from bukva.datasets.dataset import Dataset, OnError
from bukva.datasets.load import Options, load_dataset, read_samples
from bukva.errors import InputError, UsageError
from bukva.messages import Message
from bukva.model.model import Model
from bukva.model.recipe import Recipe, load_recipe
from bukva.runtime.files import FilePath
from bukva.training.adapting import adapt_model
from bukva.training.evaluation import Evaluation, evaluate_model
from bukva.training.glyphs import OnProgress, train_model

if TYPE_CHECKING:
    from bukva.api.teaching import Taught
    from bukva.training.line_evaluation import LineEvaluation

_SQLITE = b"SQLite format 3\0"
MAX_LABELS = 5000  # more is a mistake, such as file names in the column of labels


def train(
    data: FilePath | Sequence[FilePath],
    recipe: FilePath | Recipe | None = None,
    *,
    alphabet: Alphabet = None,
    start_from: ModelSource = None,
    seed: int = 0,
    part: str | None = None,
    encoding: str | None = None,
    on_error: OnError | None = None,
    progress: OnProgress | None = None,
    lines: bool = False,
    on_taught: "Callable[[Taught], None] | None" = None,
) -> Model:
    """Train a model on one dataset or several.

    recipe: a shipped recipe's name or a TOML file; "default", or the recipe of `start_from`, if not given.
    alphabet: the labels to keep, and the characters to render from fonts.
    start_from: a model, its path or "bundled", to adapt to the data without forgetting the rest.
    part, encoding: of a letter table, "reference" or "distorted"; of a text or DBF file, or of a zip's names.
    on_error: is given each sample that cannot be read; by default a warning is issued.
    lines: each label is a whole string. The line network of `start_from`, or the bundled one, learns them.
    on_taught: is told how many strings or reviewed fields were learnt, and what was gained.
    """
    sources = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not sources or not 0 <= seed < 2**63:
        raise UsageError(Message("teaching.no_data"))
    if lines:
        _refuse_with_lines(recipe=recipe, alphabet=alphabet, part=part)
    base = None if start_from is None and not lines else open_model(start_from, alphabet)
    chosen = None if recipe is None else load_recipe(recipe)
    font_labels = characters(alphabet) if alphabet else LETTERS + DIGITS + MARKS
    options = Options(True, part, encoding, font_labels, on_error)
    name, batches = ", ".join(map(str, sources)), [source for source in sources if _is_batch(source)]
    if base is None or not (lines or batches):
        return _train_glyphs(base, _glyphs(sources, options), chosen, alphabet, name, seed, progress)
    from bukva.api.teaching import listed_examples, reviewed_examples, teach_lines

    examples = [example for batch in batches for example in reviewed_examples(batch)]
    for source in sources if lines else ():
        examples += () if source in batches else listed_examples(source, encoding, options.skip)
    if not examples:
        raise InputError(name, Message("teaching.nothing_reviewed" if batches else "teaching.no_lines"))
    adapted = base
    if datasets := _glyphs(batches if lines else sources, options):
        adapted = _train_glyphs(base, datasets, chosen, alphabet, name, seed, None)
    taught = teach_lines(base, examples, seed, progress)
    model = replace(adapted, lines=taught.model.lines)
    if on_taught:
        on_taught(replace(taught, model=model))
    return model


def teach(batch: FilePath, start_from: ModelSource = None, progress: OnProgress | None = None) -> "Taught":
    """Teach a model, by default the bundled one, every reviewed field of a batch."""
    outcome: list[Taught] = []
    train(batch, start_from=start_from or "bundled", progress=progress, on_taught=outcome.append)
    return outcome[0]


def _refuse_with_lines(**options: object) -> None:
    if given := [name for name, value in options.items() if value]:
        raise UsageError(Message("teaching.not_for_lines", option=f"--{given[0]}"))


def _is_batch(source: FilePath) -> bool:
    with suppress(OSError, ValueError), Path(source).open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE or Path(source).suffix.lower() == ".db"
    return False


def _glyphs(sources: Sequence[FilePath], options: Options) -> list[Dataset]:
    """The datasets that have any single characters."""
    datasets = []
    for source in sources:
        if not _is_batch(source):
            datasets.append(load_dataset(source, options))
            continue
        from bukva.forms.batch import Batch
        from bukva.forms.batch.samples import reviewed_glyphs

        with Batch(source) as store:
            if samples := list(reviewed_glyphs(store)):
                datasets.append(Dataset.of_ink([ink for ink, _ in samples], [label for _, label in samples]))
    return datasets


def _train_glyphs(
    base: Model | None,
    datasets: list[Dataset],
    recipe: Recipe | None,
    alphabet: Alphabet,
    name: str,
    seed: int,
    progress: OnProgress | None,
) -> Model:
    if not datasets:
        raise InputError(name, Message("teaching.nothing_reviewed"))
    dataset = Dataset.join(datasets)
    kept = select(alphabet, dataset.classes, Message("alphabet.data"), cyrillic=dataset.cyrillic)
    dataset = dataset.take(np.flatnonzero(np.isin(dataset.labels, kept)))
    if len(kept) > MAX_LABELS:
        raise InputError(name, Message("teaching.many_labels", count=len(kept), limit=MAX_LABELS))
    if base is not None:
        return adapt_model(base, dataset, recipe, seed, progress)
    if len(kept) < 2:
        raise InputError(name, Message("teaching.one_class", label=kept[0]))
    return train_model(dataset, recipe or load_recipe("default"), seed, progress=progress)


def evaluate(
    model: ModelSource,
    data: FilePath,
    *,
    alphabet: Alphabet = None,
    min_confidence: float | None = None,
    part: str | None = None,
    encoding: str | None = None,
    on_error: OnError | None = None,
    keep_outputs: bool = False,
) -> Evaluation:
    """Measure a model on labelled data. Samples outside its alphabet are left out and counted.

    The arguments are those of `read` and `train`; of a letter table the distorted rows are taken by default.
    """
    reader = open_model(model, alphabet)
    options = Options(False, part, encoding, reader.resolve(alphabet), on_error)
    return evaluate_model(
        reader, read_samples(data, options), str(data), alphabet, min_confidence, keep_outputs
    )


def evaluate_lines(
    model: ModelSource,
    data: FilePath,
    type: str | None = None,
    *,
    alphabet: Alphabet = None,
    min_confidence: float | None = None,
    encoding: str | None = None,
    on_error: OnError | None = None,
) -> "LineEvaluation":
    """Measure a model on pictures whose labels are whole strings. The arguments are those of `read_lines`."""
    from bukva.api import teaching

    report = Options(on_error=on_error).skip
    return teaching.evaluate_lines(open_model(model), data, type, alphabet, min_confidence, encoding, report)
