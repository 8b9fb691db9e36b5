"""Which files in folders are pictures, and in what order. Importing this loads nothing heavy."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bukva.runtime.files import FilePath, file_identity

SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "png jpg jpeg jpe jfif tif tiff bmp gif webp heic heif avif jp2 pbm pgm ppm pnm pdf".split()  # noqa: SIM905
)


def is_picture_name(name: str) -> bool:
    """Whether a file in a folder or archive is meant as a picture; hidden files are not."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts scan2 before scan10."""
    parts = re.split(r"([0-9]{1,18})", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def find_images(paths: Iterable[FilePath]) -> Iterator[Path]:
    """Each file as given, and the pictures under each folder. A folder with none is yielded itself."""
    return map(Path, find_names(paths))


def find_names(paths: Iterable[FilePath]) -> Iterator[str]:
    """`find_images` as plain strings, which is several times quicker."""
    for path in map(Path, paths):
        found = False
        if os.path.isdir(path):  # noqa: PTH112
            # A link to a folder above this one is a loop, not a request to read all that lies there.
            for name in _walk(path, set(map(file_identity, path.resolve().parents))):
                found = True
                yield name
        if not found:
            yield str(path)


def _walk(top: Path, seen: set[object]) -> Iterator[str]:
    """The pictures under `top`, through links, in each folder once; and the folders that cannot be listed."""
    refused: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=refused.append, followlinks=True):
        if (identity := file_identity(folder)) in seen:
            folders.clear()
            continue
        seen.add(identity)
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=natural_order)
        prefix = str(Path(folder, "_"))[:-1]
        yield from (prefix + name for name in sorted(filter(is_picture_name, names), key=natural_order))
    yield from (str(Path(error.filename)) for error in refused)
