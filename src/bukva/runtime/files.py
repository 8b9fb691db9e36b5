"""Reading text files and writing any file atomically."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bukva.errors import InputError

FilePath = str | os.PathLike[str]
MAX_TEXT_BYTES = 256 * 2**20  # a list of a million samples is about 50 MB


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block succeeds."""
    target = Path(path).resolve()
    temporary = target.parent / f".bukva-{os.urandom(6).hex()}{target.suffix}"
    try:
        temporary.touch(exist_ok=False)
        if target.is_file():
            shutil.copymode(target, temporary)  # a private file stays private
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror or error}") from error
    finally:
        if temporary.parent.is_dir():
            temporary.unlink(missing_ok=True)


def check_writable(path: FilePath) -> None:
    """Refuse an output path now, rather than after the long work that fills it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(path, "cannot be written: it is a folder")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise InputError(path, "cannot be written: its folder is missing or read-only")


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The text of a file in UTF-8, with or without a byte order mark, or in `encoding`."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise InputError(path, f"larger than the limit of {MAX_TEXT_BYTES >> 20} MB for text")
        return Path(path).read_text(encoding or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(path, f"not {encoding or 'UTF-8'} text; save it as UTF-8") from error
    except (OSError, LookupError) as error:
        raise InputError(path, error) from error
