"""Training and evaluating models."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bukva.alphabet import DIGITS, LETTERS, MARKS, Alphabet, characters, select
from bukva.api.reading import ModelSource, open_model
from bukva.datasets.dataset import Dataset, OnError
from bukva.datasets.load import Options, load_dataset, read_samples
from bukva.errors import InputError, UsageError
from bukva.model.model import Model
from bukva.model.recipe import Recipe, load_recipe
from bukva.runtime.files import FilePath
from bukva.training.adapting import adapt_model
from bukva.training.evaluation import Evaluation, evaluate_model
from bukva.training.glyphs import Progress, train_model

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
    progress: Progress | None = None,
) -> Model:
    """Train a model on one dataset or several.

    recipe: a shipped recipe's name or a TOML file; "default", or the recipe of `start_from`, if not given.
    alphabet: the labels to keep, and the characters to render from fonts.
    start_from: a model, its path or "bundled", to adapt to the data without forgetting the rest.
    part, encoding: of a letter table, "reference" or "distorted"; of a text or DBF file, or of a zip's names.
    on_error: is given each sample that cannot be read; by default a warning is issued.
    """
    sources = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not sources or not 0 <= seed < 2**63:
        raise UsageError("training needs some data, and a seed that is not negative")
    chosen = None if recipe is None else load_recipe(recipe)
    base = None if start_from is None else open_model(start_from, alphabet)
    font_labels = characters(alphabet) if alphabet else LETTERS + DIGITS + MARKS
    options = Options(True, part, encoding, font_labels, on_error)
    dataset = Dataset.join([_load(source, options) for source in sources])
    kept = select(alphabet, dataset.classes, "the data", cyrillic=dataset.cyrillic)
    dataset = dataset.take(np.flatnonzero(np.isin(dataset.labels, kept)))
    name = ", ".join(map(str, sources))
    if len(kept) > MAX_LABELS:
        raise InputError(name, f"has {len(kept):,} labels; the limit is {MAX_LABELS:,}")
    if base is not None:
        return adapt_model(base, dataset, chosen, seed, progress)
    if len(kept) < 2:
        raise InputError(name, f"has only one class, {kept[0]!r}; training needs at least two")
    return train_model(dataset, chosen or load_recipe("default"), seed, progress=progress)


def _load(source: FilePath, options: Options) -> Dataset:
    if Path(source).suffix.lower() != ".db":
        return load_dataset(source, options)
    from bukva.api.forms import reviewed_dataset

    return reviewed_dataset(source)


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
