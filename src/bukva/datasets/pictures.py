"""Datasets of picture files: a folder or zip with a folder for each label, or a list of file and label."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bukva.alphabet import composed
from bukva.datasets.dataset import OnError, Samples
from bukva.datasets.picture_list import parse_list
from bukva.errors import InputError, cause_of
from bukva.imaging.files import Source, load_page
from bukva.imaging.folders import find_images, is_picture_name, natural_order
from bukva.messages import Message
from bukva.runtime.files import MAX_TEXT_BYTES, read_text

MAX_MEMBER_BYTES = 256 * 2**20
LIST_NAME = "labels.csv"
_CHUNK_PIXELS = 4_000_000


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
    with _opened_zip(path, encoding) as members:
        names = sorted(filter(is_picture_name, members), key=natural_order)
        entries = [_Entry(f"{path}/{name}", label, members[name]) for name, label in _labelled(path, names)]
        yield from _decoded(entries, on_error)


def listed_samples(path: Path, text: str, on_error: OnError, *, strings: bool = False) -> Iterator[Samples]:
    """The pictures that the `text` of a list names, by paths relative to it."""
    files = [(path.parent / name, label) for name, label in parse_list(path, text, on_error, strings=strings)]
    return _decoded([_Entry(str(file), label, file.absolute) for file, label in files], on_error)


def line_samples(source: Path, encoding: str | None, on_error: OnError) -> Iterator[Samples]:
    """Pictures labelled with whole strings: a list of file and text, or a folder or zip with one as labels.csv."""
    if source.suffix.lower() == ".zip" and not source.is_dir():
        return _zipped_lines(source, encoding, on_error)
    if source.is_dir():
        files = [path.relative_to(source).as_posix() for depth in ("*", "*/*") for path in source.glob(depth)]
        source = source / _the_list(source, files)
    return listed_samples(source, read_text(source, encoding), on_error, strings=True)


def _zipped_lines(path: Path, encoding: str | None, on_error: OnError) -> Iterator[Samples]:
    with _opened_zip(path, encoding) as members:
        listing = _the_list(path, members)
        try:
            text = io.TextIOWrapper(
                io.BytesIO(members[listing](MAX_TEXT_BYTES)), encoding or "utf-8-sig"
            ).read()
        except UnicodeError as error:
            raise InputError(
                path / listing, Message("files.not_text", encoding=encoding or "UTF-8")
            ) from error
        entries = []
        for name, label in parse_list(path / listing, text, on_error, strings=True):
            member = composed(posixpath.normpath(posixpath.join(posixpath.dirname(listing), name)))
            if member in members:
                entries.append(_Entry(f"{path}/{member}", label, members[member]))
            else:
                on_error(InputError(f"{path}/{member}", Message("common.ENOENT")))
        yield from _decoded(entries, on_error)


def _the_list(source: Path, names: Iterable[str]) -> str:
    """The one labels.csv at the top of `source`, or else in a folder that wraps the rest."""
    found = [name for name in names if posixpath.basename(name).lower() == LIST_NAME]
    found = [name for name in found if "/" not in name] or found
    if not found:
        raise InputError(source, Message("datasets.no_list", name=LIST_NAME))
    if len(found) > 1:
        raise InputError(source, Message("datasets.several_lists", names=", ".join(sorted(found)[:3])))
    return found[0]


@contextmanager
def _opened_zip(path: Path, encoding: str | None) -> Iterator[dict[str, Callable[..., bytes]]]:
    """A function that unpacks each member, by its name; hidden files are left out."""
    try:
        archive = zipfile.ZipFile(path, metadata_encoding=encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise InputError(path, Message("datasets.zip_names", encoding=encoding or "UTF-8")) from error
    except FileNotFoundError as error:
        raise InputError(path, error) from error
    except (zipfile.BadZipFile, OSError, ValueError, LookupError, NotImplementedError) as error:
        raise InputError(path, Message("datasets.bad_zip", detail=error)) from error

    def unpack(member: zipfile.ZipInfo, limit: int = MAX_MEMBER_BYTES) -> bytes:
        try:
            if member.file_size > limit:
                raise ValueError(Message("datasets.member_too_large", limit=limit >> 20))
            return archive.read(member)
        except Exception as error:  # each compression method raises its own type
            cause = Message("datasets.cannot_unpack", cause=cause_of(error))
            raise InputError(f"{path}/{member.filename}", cause) from error

    with archive:
        members = {composed(member.filename.replace("\\", "/")): member for member in archive.infolist()}
        yield {
            name: partial(unpack, member)
            for name, member in members.items()
            if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
        }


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
