"""Reading text files, and writing files without destroying what a user made."""

import filecmp
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from pathlib import Path

from bukva.errors import InputError, UsageError, cause_of
from bukva.messages import Message
from bukva.runtime import announce

FilePath = str | os.PathLike[str]
MAX_TEXT_BYTES = 256 * 2**20  # a list of a million samples is about 50 MB
_RECEIPT_DIGITS = 4  # of a receipt's name: there are at most 65,536, and a clash costs only a spare copy


def atomic_path(path: FilePath) -> AbstractContextManager[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` once the block succeeds."""
    return _replacing(path, Path.replace)


def guarded_path(path: FilePath) -> AbstractContextManager[Path]:
    """`atomic_path` for a table or a text that users go on to edit.

    Unless the file there is just as bukva last wrote it, it is kept beside the new one, and the user is told.
    """
    return _replacing(path, _replace_keeping_edits)


def check_apart(output: FilePath | None, inputs: Iterable[FilePath | None]) -> None:
    """Refuse an output that is one of the inputs, under any name or link. Neither need exist yet."""
    if output is None:
        return
    written = file_identity(output)
    if any(given is not None and file_identity(given) == written for given in inputs):
        raise UsageError(Message("files.is_input", file=output))


def file_identity(path: FilePath) -> object:
    """A value that is equal for all names of one file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116
        if status.st_ino:  # some network drives number no files
            return status.st_dev, status.st_ino
    with suppress(ValueError):
        return os.path.normcase(os.path.realpath(path))
    return path


def check_writable(path: FilePath) -> None:
    """Refuse an output path now, rather than after the long work that fills it."""
    target = Path(path)
    try:
        _check_ordinary(path)
        if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise unwritable(path, Message("files.no_folder"))
        if target.exists():
            target.open("rb+").close()  # Windows refuses while Excel has it open
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: object, cause: object) -> InputError:
    return InputError(path, Message("files.unwritable", cause=cause_of(cause)))


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The text of a file in UTF-8, with or without a byte order mark, or in `encoding`."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise InputError(path, Message("files.text_too_large", limit=MAX_TEXT_BYTES >> 20))
        return Path(path).read_text(encoding or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(path, Message("files.not_text", encoding=encoding or "UTF-8")) from error
    except LookupError as error:
        raise InputError(path, Message("files.unknown_encoding", encoding=encoding)) from error
    except OSError as error:
        raise InputError(path, error) from error


def _check_ordinary(path: FilePath) -> None:
    if Path(path).exists() and not Path(path).is_file():
        raise unwritable(path, Message("files.is_folder" if Path(path).is_dir() else "files.is_device"))


@contextmanager
def _replacing(path: FilePath, replace: Callable[[Path, Path], object]) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".bukva-{os.urandom(6).hex()}{Path(path).suffix}"
    try:
        _check_ordinary(path)
        temporary.touch(exist_ok=False)
        if target.is_file():
            shutil.copymode(target, temporary)  # a private file stays private
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        replace(temporary, target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace_keeping_edits(temporary: Path, target: Path) -> None:
    import platformdirs

    # A receipt holds the digest of what was written. Without one, the file counts as the user's.
    name = hashlib.sha256(os.fsencode(os.path.normcase(target))).hexdigest()[:_RECEIPT_DIGITS]
    receipt = platformdirs.user_cache_path("bukva", appauthor=False) / "written" / name
    digest = _digest(temporary)
    try:
        if target.is_file() and not (_matches(receipt, target) or filecmp.cmp(target, temporary, False)):
            kept = target.rename(_dated_name(target, target.stat().st_mtime))
            announce.tell(Message("files.kept", file=target.name, kept=kept.name))
        temporary.replace(target)
    except PermissionError as error:  # it was opened in Excel during the run, whose work must not be lost
        saved = temporary.rename(_dated_name(target, time.time()))
        raise unwritable(target, Message("files.saved_beside", saved=saved.name)) from error
    with suppress(OSError):
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(digest)


def _matches(receipt: Path, file: Path) -> bool:
    with suppress(OSError):
        return receipt.read_bytes() == _digest(file)
    return False


def _digest(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _dated_name(file: Path, moment: float) -> Path:
    """A free name beside `file`, like "table (2027-01-31 14.05).xlsx"."""
    date = time.strftime("%Y-%m-%d %H.%M", time.localtime(max(moment, 0)))
    names = (file.with_stem(f"{file.stem} ({date}{f' {number}' * (number > 1)})") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
