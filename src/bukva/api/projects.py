"""Projects: plain folders, each with a template, scans, a batch and perhaps a key and a taught model."""

import filecmp
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from itertools import count
from pathlib import Path

import platformdirs
import tomlkit
from pathvalidate import sanitize_filename

from bukva.api.forms import fill_batch
from bukva.errors import BukvaError, InputError, UsageError
from bukva.forms.batch import Batch, NotFound
from bukva.forms.exam import KeyTable, read_key
from bukva.forms.run import Progress
from bukva.forms.template import VERSION, Template, parse_template
from bukva.imaging.folders import find_images
from bukva.messages import Message, code_of
from bukva.model.model import Model
from bukva.runtime.files import FilePath, atomic_path, read_text, unwritable
from bukva.runtime.workbook import open_workbook

EXAMPLE = Path(__file__).parents[1] / "data" / "example"
MAX_NAME = 60  # characters of a project's or a file's name: Windows allows a whole path 260
MAX_DEPTH = 4  # names kept of an uploaded file's path, from its end
_INCOMING = ".incoming-"
_ABANDONED = 24 * 3600  # seconds after which an unfinished upload is surely that of a killed server
_placing = threading.Lock()  # between finding a free name and taking it


class Project:
    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder).absolute()
        self.name = self.folder.name
        self.template_file = self.folder / "template.toml"
        self.form_folder = self.folder / "form"  # the blank and the word lists
        self.scans = self.folder / "scans"
        self.batch_file = self.folder / "batch.db"
        self.key_file = self.folder / "key.xlsx"
        self.model_file = self.folder / "model.bukva"

    def template(self) -> Template:
        """It may name no file outside the project."""
        return parse_template(read_text(self.template_file), self.template_file, self.folder)

    def model(self, otherwise: FilePath | None = None) -> FilePath | None:
        return self.model_file if self.model_file.is_file() else otherwise

    def open_batch(self) -> Batch:
        """The batch, which is begun if need be. Raises `NotFound` while there is no template to begin it with."""
        with _placing:
            if not self.batch_file.exists():
                try:
                    template = self.template()
                except InputError as error:
                    raise NotFound(Message("projects.no_form")) from error
                with atomic_path(self.batch_file) as temporary:
                    Batch(temporary, template).close()
        return Batch(self.batch_file)

    def update_batch(self, template: Template) -> None:
        """Put `template` into force. Another form altogether is refused while that would lose corrections."""
        if not self.batch_file.exists():
            return
        try:
            Batch(self.batch_file, template).close()
        except InputError as error:
            if code_of(error) != "batch.other_form":
                raise
            with Batch(self.batch_file) as batch:
                if batch.counts().reviewed:
                    raise UsageError(Message("projects.other_form")) from error
            self.batch_file.unlink()

    def read(
        self,
        model: FilePath,
        progress: Callable[[Progress], None],
        stop: threading.Event,
    ) -> None:
        """Read the new scans into the batch. It changes the process's folder, so that rows have short names."""
        template = self.template()
        self.update_batch(template)
        with (
            self.open_batch() as batch,
            suppress(InputError),
        ):  # the key's own page says what is wrong with it
            self.apply_key(batch)
        self.scans.mkdir(exist_ok=True)
        for folder in self.folder.glob(f"{_INCOMING}*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _ABANDONED:
                    shutil.rmtree(folder)
        with chdir(self.scans):
            scans = [file for file in find_images(["."]) if not file.is_dir()]
            fill_batch(
                self.batch_file,
                template,
                scans,
                model=model,
                progress=progress,
                stop=stop,
            )

    def can_be_read(self) -> bool:
        """Whether it has a form, and scans or rows."""
        try:
            with self.open_batch() as batch:
                return batch.counts().forms > 0 or (self.scans.is_dir() and any(self.scans.iterdir()))
        except BukvaError:
            return False

    def use_model(self, model: Model | None) -> None:
        """Read with this one from now on, or with no model of its own. Unreviewed fields are to be read again."""
        if model:
            model.save(self.model_file)
        else:
            self.model_file.unlink(missing_ok=True)
        with self.open_batch() as batch:
            batch.expire_readings()

    def drop_scan(self, file: Path) -> None:
        """Delete a scan by the path that the batch has for it, which may be from before the project was renamed."""
        parts = file.parts
        tails = (parts[index + 1 :] for index, part in enumerate(parts) if part == self.scans.name)
        own = (self.scans.joinpath(*tail) for tail in tails)
        found = next((path for path in own if path.is_file()), None)
        if (
            found
            and found.resolve().is_relative_to(self.scans.resolve())
            and (not file.exists() or file.samefile(found))
        ):
            try:
                found.unlink()
            except OSError as error:
                raise InputError(found.name, error) from error

    def apply_key(self, batch: Batch) -> None:
        if (key := self.key()) and key != batch.key_table:
            batch.set_key(key)

    def key(self) -> KeyTable | None:
        return read_key(self.key_file, self.key_file.name) if self.key_file.exists() else None

    def save_key(self, key: KeyTable | None) -> None:
        if key is None:
            self.key_file.unlink(missing_ok=True)
            return
        with open_workbook(self.key_file) as book:
            sheet = book.sheet("Ключ")
            for row in key.rows:
                sheet.add(list(row))

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """A folder for files that are not yet whole. It is inside the project, so that nothing outlives that."""
        try:
            with tempfile.TemporaryDirectory(prefix=_INCOMING, dir=self.folder) as folder:
                yield Path(folder)
        except OSError as error:
            raise unwritable(self.name, error) from error

    def keep(self, file: Path, folder: Path, name: str) -> tuple[Path, bool]:
        """Move `file` to the untrusted relative `name` in `folder`, never over another file.

        Returns its path, and False if that very file was there already.
        """
        parts = [safe_name(part, is_file=True) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        wanted = folder.joinpath(*parts[-MAX_DEPTH:] or ["_"])
        if not Path(os.path.realpath(wanted.parent)).is_relative_to(os.path.realpath(self.folder)):
            raise InputError(name, Message("projects.outside"))
        try:
            with _placing:
                wanted.parent.mkdir(parents=True, exist_ok=True)
                for path in (wanted.with_stem(stem) for stem in _numbered(wanted.stem)):
                    if not os.path.lexists(path):
                        return file.rename(path), True
                    if filecmp.cmp(file, path, shallow=False):
                        return path, False
        except OSError as error:
            raise unwritable(name, error) from error
        raise AssertionError  # the names never run out


class Workspace:
    """A folder of projects. It is made when the first one is."""

    def __init__(self, folder: FilePath | None = None) -> None:
        default = platformdirs.user_data_path("bukva", appauthor=False) / "projects"
        self.folder = Path(default if folder is None else folder).absolute()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(self.folder, Message("common.ENOTDIR"))

    def projects(self) -> list[Project]:
        return [project for name in self._names() if (project := self._project(name))]

    def project(self, name: str) -> Project:
        if project := name in self._names() and self._project(name):
            return project
        raise NotFound(Message("projects.not_found", name=name))

    def create(self, name: str, *, example: bool = False) -> Project:
        """An empty project, or the example. A name that is taken gets a number."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _placing, tempfile.TemporaryDirectory(prefix=".new-", dir=self.folder) as parent:
                made = Project(Path(parent, "project"))
                made.scans.mkdir(parents=True)
                made.template_file.write_text(
                    tomlkit.dumps({"version": VERSION, "title": name.strip()}), "utf-8"
                )
                for file in EXAMPLE.rglob("*.*") if example else ():
                    shutil.copyfile(file, made.folder / file.relative_to(EXAMPLE))
                free = next(each for each in _numbered(_project_name(name)) if not self._is_taken(each))
                return Project(made.folder.rename(self.folder / free))
        except OSError as error:
            raise unwritable(self.folder, error) from error

    def rename(self, project: Project, name: str) -> Project:
        name = _project_name(name)
        with _placing:
            if name.casefold() != project.name.casefold() and self._is_taken(name):
                raise UsageError(Message("projects.name_taken", name=name))
            try:
                return Project(project.folder.rename(self.folder / name))
            except OSError as error:
                raise InputError(project.name, error) from error

    def delete(self, project: Project) -> None:
        """With everything in it. The template goes last, so a project that is partly locked stays listed."""
        try:
            for path in sorted(project.folder.iterdir(), key=lambda path: path == project.template_file):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            project.folder.rmdir()
        except OSError as error:
            raise InputError(Path(error.filename or project.name).name, error) from error

    def _names(self) -> list[str]:
        try:
            return [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        except OSError as error:
            raise InputError(self.folder, error) from error

    def _project(self, name: str) -> Project | None:
        """Only a folder with a template is one, so that no other can be deleted from the page."""
        project = Project(self.folder / name)
        is_own = name.isprintable() and not name.startswith(".") and not project.folder.is_symlink()
        return project if is_own and os.path.isfile(project.template_file) else None  # noqa: PTH113

    def _is_taken(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self._names())


def safe_name(typed: str, *, is_file: bool = False) -> str:
    """`typed` as a name that every system allows, and that is not hidden. A file's keeps its suffix."""
    plain = " ".join("".join(filter(str.isprintable, " ".join(typed.split()))).split())
    stem, suffix = os.path.splitext(plain) if is_file else (plain, "")  # noqa: PTH122
    legal = sanitize_filename(stem[:MAX_NAME].strip(". ") + suffix[:10], "-", platform="universal")
    return legal.lstrip(". ") or "_" * is_file


def _project_name(typed: str) -> str:
    if name := safe_name(typed):
        return name
    raise UsageError(Message("projects.no_name"))


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))
