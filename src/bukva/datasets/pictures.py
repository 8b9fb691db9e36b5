"""Datasets of picture files: a folder or zip with a folder for each label, or a CSV of file and label."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bukva.alphabet import composed
from bukva.datasets.dataset import OnError, Samples
from bukva.datasets.rows import Row
from bukva.errors import InputError, cause_of
from bukva.imaging.files import Source, find_images, is_picture_name, load_page, natural_order
from bukva.messages import Message

MAX_MEMBER_BYTES = 256 * 2**20
_CHUNK_PIXELS = 4_000_000
_LABEL_HEADS = {"label", "class", "char", "character", "letter", "text", "метка", "класс", "буква", "символ"}


class _Entry(NamedTuple):
    name: str
    label: str
    open: Callable[[], Source]


def folder_samples(folder: Path, on_error: OnError) -> Iterator[Samples]:
    files = {path.relative_to(folder).as_posix(): path for path in find_images([folder]) if path != folder}
    entries = [
        _Entry(str(files[name]), label, files[name].absolute) for name, label in _labelled(folder, [*files])
    ]
    return _decoded(entries, on_error)


def zip_samples(path: Path, encoding: str | None, on_error: OnError) -> Iterator[Samples]:
    try:
        archive = zipfile.ZipFile(path, metadata_encoding=encoding or "utf-8")
    except UnicodeDecodeError as error:
        cause = Message("datasets.zip_names", encoding=encoding or "UTF-8")
        raise InputError(path, cause) from error
    except (zipfile.BadZipFile, OSError, ValueError, LookupError, NotImplementedError) as error:
        raise InputError(path, Message("datasets.bad_zip", detail=error)) from error

    def opener(member: zipfile.ZipInfo) -> Callable[[], bytes]:
        def read() -> bytes:
            try:
                if member.file_size > MAX_MEMBER_BYTES:
                    raise ValueError(Message("datasets.member_too_large", limit=MAX_MEMBER_BYTES >> 20))
                return archive.read(member)
            except Exception as error:  # each compression method raises its own type
                raise InputError(
                    f"{path}/{member.filename}", Message("datasets.cannot_unpack", cause=cause_of(error))
                ) from error

        return read

    with archive:
        members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
        hidden = (".", "__MACOSX")
        names = [
            name
            for name in sorted(members, key=natural_order)
            if is_picture_name(name) and not any(part.startswith(hidden) for part in name.split("/"))
        ]
        entries = [
            _Entry(f"{path}/{name}", label, opener(members[name])) for name, label in _labelled(path, names)
        ]
        yield from _decoded(entries, on_error)


def listed_samples(path: Path, rows: Sequence[Row], on_error: OnError) -> Iterator[Samples]:
    """The pictures that a CSV lists, by paths relative to it. Titles and the header name no picture."""
    first = next(
        index for index, (_, cells) in enumerate(rows) if len(cells) > 1 and any(map(is_picture_name, cells))
    )
    file_column = [is_picture_name(cell) for cell in rows[first][1]].index(True)
    heads = [cell.lower() for cell in rows[first - 1][1]] if first else []
    filled = {column for _, cells in rows[first:] for column, cell in enumerate(cells) if cell} - {
        file_column
    }
    columns = [column for column, head in enumerate(heads) if head in _LABEL_HEADS] or sorted(filled)
    if len(columns) != 1:
        raise InputError(path, Message("datasets.no_label_column"))
    entries = []
    for line, cells in rows[first:]:
        name, label = (cells[column] if column < len(cells) else "" for column in (file_column, columns[0]))
        if is_picture_name(name) and label:
            file = path.parent / name.replace("\\", "/")
            entries.append(_Entry(str(file), label, file.absolute))
        elif [cell.lower() for cell in cells] != heads:
            on_error(InputError(path, Message("datasets.bad_line", line=line)))
    return _decoded(entries, on_error)


def _labelled(source: Path, names: Sequence[str]) -> list[tuple[str, str]]:
    """Each name with its label: the first folder under those that wrap the whole dataset."""
    paths = [(name, parts) for name in names if len(parts := PurePosixPath(name).parts) > 1]
    if not paths:
        raise InputError(source, Message("datasets.no_label_folders"))
    depth = 0
    while len({parts[depth] for _, parts in paths}) == 1 and all(
        len(parts) > depth + 2 for _, parts in paths
    ):
        depth += 1
    if {parts[depth].lower() for _, parts in paths} >= {"train", "test"}:
        raise InputError(source, Message("datasets.both_halves"))
    return [(name, composed(parts[depth])) for name, parts in paths]


def _decoded(entries: Sequence[_Entry], on_error: OnError) -> Iterator[Samples]:
    chunk, pixels = [], 0
    for number, entry in enumerate(entries, 1):
        try:
            grey = load_page(entry.open(), name=entry.name).grey
            writer, underscore, _ = PurePosixPath(entry.name.replace("\\", "/")).stem.rpartition("_")
            chunk.append((grey, entry.label, entry.name, writer if underscore else ""))
            pixels += grey.size
        except InputError as error:
            on_error(error)
        if chunk and (pixels > _CHUNK_PIXELS or number == len(entries)):
            pictures, labels, names, writers = zip(*chunk, strict=True)
            yield Samples(pictures, labels, names, writers)
            chunk, pixels = [], 0
