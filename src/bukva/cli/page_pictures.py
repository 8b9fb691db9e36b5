"""Where `bukva read` saves the picture that it draws for each page."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from bukva.errors import InputError, UsageError
from bukva.imaging.files import Page
from bukva.messages import Message
from bukva.runtime.files import atomic_path, check_apart, file_identity, guarded_path

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "PDF")
_LONGEST_STEM = 100  # characters; a bitmap is its own name


class PagePictures:
    """Saves a picture for each page: in a folder, or under one name that gets a number from the second on."""

    def __init__(self, target: Path, inputs: Sequence[str | None]) -> None:
        self._target, self._in_folder = target, target.is_dir() or not target.suffix
        self._inputs = set(map(file_identity, filter(None, inputs)))
        self._used: dict[Path, int] = {}  # the last number given to each name
        if not self._in_folder:
            if Image.registered_extensions().get(target.suffix.lower()) not in _FORMATS:
                raise UsageError(Message("cli.picture_suffix", file=target))
            check_apart(target, inputs)

    def save(self, picture: Image.Image, page: Page) -> None:
        wanted = self._target
        if self._in_folder:
            try:
                wanted.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(wanted, error) from error
            wanted /= f"{Path(page.file).stem[:_LONGEST_STEM].replace('*', '_')}-{page.number}.png"
        path = wanted
        while path in self._used or file_identity(path) in self._inputs:
            self._used[wanted] = self._used.get(wanted, 1) + 1
            path = wanted.with_stem(f"{wanted.stem}-{self._used[wanted]}")
        self._used.setdefault(path, 1)
        # `--overlay a.jpg b.jpg` is an easy slip, and a.jpg is then a scan.
        with (atomic_path if self._in_folder else guarded_path)(path) as temporary:
            picture.save(temporary)
