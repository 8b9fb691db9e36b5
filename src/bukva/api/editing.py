"""What a template's editor asks of a project: where the fields lie, the blank, a trial reading, and saving."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from bukva.api.drafts import Draft, DraftEntry, draft_of, text_of, with_files
from bukva.api.projects import Project
from bukva.arrays import Bytes
from bukva.errors import BukvaError, InputError, UsageError
from bukva.forms.records import Scan, Sheet
from bukva.forms.template import MAX_PAGES, Field, Template, parse_field, parse_template
from bukva.forms.template.loading import MAX_CELLS
from bukva.imaging.files import Page, count_pages, load_page, open_pages
from bukva.imaging.folders import find_images, is_picture_name
from bukva.messages import Message
from bukva.model.model import Model
from bukva.runtime.files import atomic_path, read_text

_A4 = (210, 297)
_SAMPLE_PAGES = 2 * MAX_PAGES  # looked through for the page in hand: one whole form, with its blank backs
_WORD_LISTS = (".txt", ".csv")


class ChangedElsewhere(UsageError):
    """The template's file is no longer the one that was opened."""


@dataclass(frozen=True)
class Outline:
    """For each entry of a draft its fields, or None if it has none, and what is wrong with it."""

    fields: list[list[Field] | None]
    problems: list[str]
    problem: str  # of the draft as a whole; "" if it can be saved
    pages: int


def revision_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def outline(project: Project, draft: Draft) -> Outline:
    fields: list[list[Field] | None] = []
    problems: list[str] = []
    for some in _fields(project, draft):
        fields.append(None if isinstance(some, str) else some)
        problems.append(some if isinstance(some, str) else "")
    problem, pages = "", max((field.page for some in fields for field in some or ()), default=1)
    try:
        pages = max(pages, sum(map(count_pages, _frame(project, draft).background)))
        _checked(project, draft)
    except InputError as error:
        problem = _plainly(project, error)
        named = {getattr(problem, "values", {}).get(key) for key in ("name", "other")}
        for index, own in enumerate(fields):
            if any(field.name in named for field in own or ()):
                problems[index] = problem
    return Outline(fields, problems, problem if draft.entries else "", min(pages, MAX_PAGES))


def save(project: Project, draft: Draft, revision: str | None) -> str:
    """Write the template if it is sound, and the file is still of `revision`. Returns the new revision."""
    if not draft.entries:
        raise UsageError(Message("projects.no_fields"))
    text = text_of(draft)
    try:
        template = _checked(project, draft)
    except InputError as error:
        raise UsageError(_plainly(project, error)) from error
    if revision not in (None, revision_of(read_text(project.template_file))):
        raise ChangedElsewhere(Message("projects.template_changed"))
    with atomic_path(project.template_file) as temporary:
        temporary.write_text(text, "utf-8")
        project.update_batch(template)
    return revision_of(text)


def blank_page(project: Project, draft: Draft, page: int) -> tuple[Bytes, tuple[float, float], bool]:
    """The picture of one page of the draft's blank, its size in mm, and whether it is the form's own."""
    from bukva.forms.printing import blank_pdf

    frame = _frame(project, draft)
    size = frame.size
    if frame.background:
        for file in frame.background:
            if page <= (count := count_pages(file)):
                return load_page(file, page).grey, size, True
            page -= count
    else:
        fields = [field for some in _fields(project, draft) if not isinstance(some, str) for field in some]
        if any(field.page >= page for field in fields):
            with suppress(BukvaError):  # `outline` says why it cannot be printed
                template = Template(tuple(fields), frame.title, size)
                return load_page(blank_pdf(template), page).grey, size, False
    return np.full((round(size[1]), round(size[0])), 255, np.uint8), size, False


def detect(project: Project, files: Mapping[str, Path], model: Model) -> tuple[Draft, str]:
    """A draft from uploaded `files`: a blank, filled copies, or a template with the files that it names.

    Also returns a note, if the fields are left for the user to draw.
    """
    from bukva.api.detecting import detect_form

    if name := next((name for name in files if name.lower().endswith(".toml")), None):
        try:
            text = read_text(files[name])
        except InputError as error:
            raise InputError(name, error.cause) from error
        return _adopted(project, draft_of(text, name), files), ""
    for name, path in files.items():
        count_pages(path, name)  # names a file that is no picture
    with project.incoming() as folder:
        output = folder / f"{project.name}.toml"  # its name is the title of a form that has none
        try:
            detect_form(list(files.values()), output, model=model, pictures=False)
        except InputError as error:
            return _bare(project, files), Message("projects.draw_by_hand", cause=error.cause)
        draft = _adopted(
            project, draft_of(read_text(output), output.name), {path.name: path for path in folder.iterdir()}
        )
    keep_samples(project, files, "copies")
    return draft, ""


def keep_samples(project: Project, files: Mapping[str, Path], kind: str = "sample") -> None:
    """Replace the filled copy on which the fields are tried."""
    for name, path in files.items():
        count_pages(path, name)
    for each in ("sample", kind):
        shutil.rmtree(project.form_folder / each, ignore_errors=True)
    for name, path in islice(files.items(), MAX_PAGES):
        project.keep(path, project.form_folder / kind, name)


def read_sample(project: Project, draft: Draft, page: int, model: Model) -> Sheet | None:
    """One page of a filled copy as the draft reads it. None if the project has no copy with writing on it."""
    from bukva.forms.reader import FormReader

    chosen = project.form_folder / "sample"
    folders = [chosen] if chosen.is_dir() else [project.scans, project.form_folder / "copies"]
    reader, failure = None, ""
    for picture in islice(_pages_under(folders), _SAMPLE_PAGES):
        reader = reader or FormReader([_checked(project, draft)], model, keep_images=True)
        for sheet in reader.read(Scan(picture.file, picture.number), picture.grey):
            if sheet.page == page and (chosen.is_dir() or any(each.value for each in sheet.fields.values())):
                return sheet
            if sheet.failure and failure:  # a second one: the draft is at fault, and the rest would fail too
                raise UsageError(Message("projects.sample_failed", cause=failure))
            failure = failure or sheet.failure
    if failure:
        raise UsageError(Message("projects.sample_failed", cause=failure))
    return None


def _fields(project: Project, draft: Draft) -> Iterator[list[Field] | str]:
    """Each entry's fields, or what is wrong with it."""
    cells = 0
    for entry in draft.entries:
        if cells > MAX_CELLS:
            raise UsageError(Message("projects.too_many_cells", limit=MAX_CELLS))
        try:
            fields = parse_field(entry.keys, project.template_file, project.folder)
        except InputError as error:
            cells += 1
            yield error.cause
        else:
            cells += sum(len(field.cells) for field in fields)
            yield fields


def _plainly(project: Project, error: InputError) -> str:
    """Without the name of the template's file, which the editor's user has never seen."""
    return error.cause if error.file == str(project.template_file) else error.message


def _pages_under(folders: list[Path]) -> Iterator[Page]:
    for file in find_images(folder for folder in folders if folder.is_dir()):
        with suppress(InputError):  # reading the scans will name it
            yield from open_pages(file)


def _checked(project: Project, draft: Draft) -> Template:
    """The draft as a template that can be read with."""
    from bukva.forms.printing import blank_pdf

    template = parse_template(text_of(draft), project.template_file, project.folder)
    if not template.background:
        blank_pdf(template)  # refuses a field over an alignment mark
    return template


def _frame(project: Project, draft: Draft) -> Template:
    """The draft's settings, checked, whatever state its fields are in."""
    anywhere = {"name": "any", "type": "checkbox", "at": [0, 0]}
    text = text_of(Draft("", draft.settings, [DraftEntry(None, anywhere)]))
    return parse_template(text, project.template_file, project.folder)


def _adopted(project: Project, draft: Draft, files: Mapping[str, Path]) -> Draft:
    """The draft, with those of `files` that it names moved into the project."""
    given = {PureWindowsPath(name).name: path for name, path in files.items()}
    kept: dict[str, str] = {}

    def move_in(named: str) -> str:
        name = PureWindowsPath(named).name
        if name not in given or not (is_picture_name(name) or name.lower().endswith(_WORD_LISTS)):
            raise UsageError(Message("projects.file_not_given", name=named))
        if name not in kept:
            kept[name] = (
                project.keep(given[name], project.form_folder, name)[0].relative_to(project.folder).as_posix()
            )
        return kept[name]

    return with_files(draft, move_in)


def _bare(project: Project, files: Mapping[str, Path]) -> Draft:
    """A draft with no fields over the first of `files`, which is taken to be as long as A4."""
    name, path = next(iter(files.items()))
    height, width = load_page(path, name=name).grey.shape
    size = [max(50, round(max(_A4) * side / max(height, width))) for side in (width, height)]
    return _adopted(project, Draft("", {"page": size, "background": name}, []), files)
