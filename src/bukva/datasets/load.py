"""Any path that users give as data, into samples or a dataset."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bukva.alphabet import DIGITS, LETTERS, MARKS
from bukva.datasets import fonts, idx, letter_table, pictures
from bukva.datasets.dataset import Dataset, OnError, Samples
from bukva.datasets.picture_list import names_a_picture
from bukva.datasets.rows import parse_rows
from bukva.errors import InputError, UsageError
from bukva.imaging.glyph import find_glyphs
from bukva.messages import Message
from bukva.resources import DATA
from bukva.runtime.files import FilePath, read_text

BUILTIN = {
    "builtin:letters-7x8": letter_table.BUILTIN,
    "builtin:digits-8x10": DATA / "digits-8x10.zip",
    "builtin:digits-8x10-control": DATA / "digits-8x10-control.zip",
}


def _warn(error: InputError) -> None:
    warnings.warn(Message("datasets.skipped", cause=error.message), stacklevel=2)


@dataclass(frozen=True)
class Options:
    """How to read a dataset. A sample that cannot be read goes to `on_error`, and the rest are read."""

    training: bool = True  # picks the half of an MNIST folder, and the default part of a letter table
    part: str | None = None
    encoding: str | None = None
    font_labels: Sequence[str] = LETTERS + DIGITS + MARKS
    on_error: OnError | None = None

    def skip(self, error: InputError) -> None:
        (self.on_error or _warn)(error)


def data_path(data: FilePath) -> Path:
    name = str(data)
    if name.startswith("builtin:") and name not in BUILTIN:
        raise UsageError(Message("datasets.no_builtin", name=name, names=", ".join(BUILTIN)))
    return BUILTIN.get(name) or Path(data)


def read_samples(data: FilePath, options: Options) -> Iterator[Samples]:
    """The samples of `data`, a bounded chunk at a time."""
    path = data_path(data)
    suffix = path.suffix.lower()
    part = options.part or letter_table.PARTS[not options.training]
    if not path.exists():
        raise InputError(data, Message("common.ENOENT"))
    if path.is_dir():
        yield from _folder(path, options)
    elif idx.is_idx_images(path):
        yield from idx.idx_samples(path)
    elif suffix == ".zip":
        yield from pictures.zip_samples(path, options.encoding, options.skip)
    elif suffix in fonts.SUFFIXES:
        yield fonts.font_samples(path, options.font_labels)
    elif suffix == ".dbf":
        yield letter_table.letter_samples(path, letter_table.read_letters(path, options.encoding), part)
    elif suffix in (".csv", ".tsv", ".txt"):
        text = read_text(path, options.encoding)
        rows = parse_rows(path, text)
        if any(len(cells) > 1 and any(map(names_a_picture, cells)) for _, cells in rows):
            yield from pictures.listed_samples(path, text, options.skip)
        else:
            yield letter_table.letter_samples(path, letter_table.parse_letters(path, rows), part)
    else:
        raise InputError(data, Message("datasets.unknown_kind"))


def _folder(folder: Path, options: Options) -> Iterator[Samples]:
    try:
        font_files = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in fonts.SUFFIXES]
    except OSError as error:
        raise InputError(folder, error) from error
    if files := idx.choose_idx(folder, options.training):
        for path in files:
            yield from idx.idx_samples(path)
    elif font_files:
        for path in font_files:
            try:
                yield fonts.font_samples(path, options.font_labels)
            except InputError as error:
                options.skip(error)
    else:
        yield from pictures.folder_samples(folder, options.skip)


def to_dataset(samples: Samples, options: Options) -> Dataset:
    """The samples' ink, without the blanks."""
    glyphs = samples.pictures if samples.is_ink else find_glyphs(samples.pictures).glyphs
    dataset = replace(Dataset.of_ink(glyphs, samples.labels, samples.writers), cyrillic=samples.is_ink)
    blank = dataset.glyphs.places[:, 1] == 0
    for index in np.flatnonzero(blank).tolist():
        options.skip(InputError(samples.names[index], Message("datasets.blank")))
    return dataset.take(np.flatnonzero(~blank))


def load_dataset(data: FilePath, options: Options | None = None) -> Dataset:
    """All of `data` as cropped ink."""
    options = options or Options()
    parts = [to_dataset(samples, options) for samples in read_samples(data, options)]
    if not any(map(len, parts)):
        raise InputError(data, Message("datasets.nothing_readable"))
    return Dataset.join(parts)
