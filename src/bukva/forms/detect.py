"""Drafts a template from the blank of a form that already exists."""

import os
from itertools import islice
from pathlib import Path
from typing import cast

import cv2
import msgspec
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.arrays import Bytes, Floats
from bukva.errors import InputError
from bukva.forms.blank import FINE, blank_ink
from bukva.forms.template import MAX_PAGES, VERSION, Template, load_template
from bukva.imaging.files import open_pages
from bukva.imaging.pdf import DPI
from bukva.resources import FONT
from bukva.runtime.files import FilePath, atomic_path, check_writable

SIDES = (2.6, 20.0)  # mm; the smallest and the largest side of a cell
DOT_GAP = 1.1  # mm between the dots of a dotted border, at most
ALIKE = 0.45  # mm by which the cells of one field differ in size, level and pitch
_HEADER = """\
# A draft. Give each field its name and type, and delete those that need no reading.
# Types: letters, digits, text, number, date, inn, snils, checkbox, choice.
"""


def draft_template(
    blank: FilePath, output: FilePath, size: tuple[float, float] | None = None
) -> tuple[Template, list[Path]]:
    """Write the template to `output` and, beside it, a picture of each page with the fields numbered."""
    check_writable(output)
    inks, entries = [], list[dict[str, object]]()
    for page in islice(open_pages(blank), MAX_PAGES):
        size = size or _paper_size(page.grey, blank)
        inks.append(blank_ink(page.grey, size))
        for run in _runs(find_cells(inks[-1]) / FINE):
            where = {"page": page.number} if page.number > 1 else {}
            entries.append({"name": f"field{len(entries) + 1}"} | _describe(run) | where)
    if not entries or size is None:
        raise InputError(
            blank, f"no cells found: they must be closed boxes of {SIDES[0]:g} to {SIDES[1]:g} mm"
        )
    try:
        background = os.path.relpath(Path(blank).resolve(), Path(output).resolve().parent)
    except ValueError:  # on another drive
        background = str(Path(blank).resolve())
    head = {
        "version": VERSION,
        "title": Path(blank).stem,
        "page": size,
        "background": Path(background).as_posix(),
    }
    text = _HEADER + _keys(head) + "".join(f"\n[[field]]\n{_keys(entry)}" for entry in entries)
    with atomic_path(output) as temporary:
        temporary.write_text(text, "utf-8")
    template = load_template(output)
    pictures = []
    for number, ink in enumerate(inks[: template.pages], 1):
        suffix = f"-{number}" if template.pages > 1 else ""
        pictures.append(Path(output).with_name(f"{Path(output).stem}-fields{suffix}.png"))
        with atomic_path(pictures[-1]) as temporary:
            _numbered(ink, template, number).save(temporary)
    return template, pictures


def _keys(table: dict[str, object]) -> str:
    """TOML with each list on one line; these values are spelt the same in JSON."""
    spelt = {key: msgspec.json.format(msgspec.json.encode(value), indent=0) for key, value in table.items()}
    return "".join(f"{key} = {value.decode()}\n" for key, value in spelt.items())


def _paper_size(grey: Bytes, file: FilePath) -> tuple[float, float]:
    """A PDF states its size; a picture is taken to be as long as A4."""
    per_pixel = 25.4 / DPI if Path(file).suffix.lower() == ".pdf" else 297 / max(grey.shape)
    sides = [side * per_pixel for side in grey.shape[::-1]]
    width, height = (round(side) if abs(side - round(side)) < 0.15 else round(side, 1) for side in sides)
    if not all(50 <= side <= 600 for side in sides):
        raise InputError(file, f"a page of {width:g} x {height:g} mm; each side must be 50 to 600 mm")
    return width, height


def find_cells(ink: Bytes) -> Floats:
    """(n, 4) x, y, width, height along the middles of the borders of every closed box."""
    printed = cv2.compare(ink, np.array(40.0), cv2.CMP_GT)
    lines = np.zeros_like(ink)
    for shape in ((1, -1), (-1, 1)):
        gap, side = (np.ones(round(length * FINE) | 1, np.uint8).reshape(shape) for length in (DOT_GAP, 2.2))
        joined = cv2.morphologyEx(printed, cv2.MORPH_CLOSE, gap)
        long = cv2.morphologyEx(joined, cv2.MORPH_OPEN, side)
        lines |= cast(Bytes, cv2.dilate(long, gap))  # dotted corners are open
    cells = []
    for outline in cv2.findContours(~lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        sized = min(width, height) >= (SIDES[0] - 0.4) * FINE and max(width, height) < SIDES[1] * FINE
        if sized and min(x, y) > 5 and cv2.contourArea(outline, oriented=True) < -0.8 * width * height:
            around = ink[y - 5 : y + height + 5, x - 5 : x + width + 5].astype(float)
            (left, right), (top, bottom) = _borders(around[8:-8]), _borders(around[:, 8:-8].T)
            if not np.isnan([left, right, top, bottom]).any():
                cells.append((x - 5 + left, y - 5 + top, right - left, bottom - top))
    return np.array(cells).reshape(-1, 4)


def _borders(strip: Floats) -> tuple[float, float]:
    """The middles of the lines at the left and right of `strip`; NaN where one does not run all along."""
    middles = []
    for edge in (strip[:, :6], strip[:, :-7:-1]):
        thirds = [part.max() for part in np.array_split(edge, 3)]
        profile = edge.mean(axis=0) ** 2
        middles.append(profile @ np.arange(6) / profile.sum() + 0.5 if min(thirds) > 40 else np.nan)
    return middles[0], strip.shape[1] - middles[1]


def _runs(cells: Floats) -> list[Floats]:
    """The cells of each field, in reading order: like cells side by side, with at most one width of gap."""
    runs: list[list[Floats]] = []
    for cell in cells[np.argsort(cells[:, 0])]:
        for run in runs:
            gap = cell[0] - run[-1][0] - run[-1][2]
            if np.abs(cell[1:] - run[-1][1:]).max() < ALIKE and -ALIKE < gap < 1.5 * cell[2]:
                run.append(cell)
                break
        else:
            runs.append([cell])
    fields = []
    for row in map(np.array, runs):
        steps = np.diff(row[:, 0])
        wide = steps > steps.min(initial=np.inf) + ALIKE
        # Short groups with equal gaps, as in a date, are one field; anything else is several.
        grouped = wide.any() and np.ptp(steps[wide]) < ALIKE and len(row) <= 14
        fields += [row] if grouped else np.split(row, np.flatnonzero(wide) + 1)
    fields.sort(key=lambda field: field[0, 1])
    lines = np.cumsum(np.diff([field[0, 1] for field in fields], prepend=0) > 2)
    return [field for _, field in sorted(zip(lines, fields, strict=True), key=lambda f: (f[0], f[1][0, 0]))]


def _describe(run: Floats) -> dict[str, object]:
    steps = np.diff(run[:, 0])
    wide = steps > steps.min(initial=np.inf) + ALIKE
    width, height = np.median(run[:, 2:], axis=0)
    pitch = steps[~wide].mean() if len(steps) else width
    entry: dict[str, object] = {
        "type": "checkbox" if len(run) == 1 and abs(width - height) < ALIKE else "text",
        "at": [round(float(run[0, 0]), 2), round(float(np.median(run[:, 1])), 2)],
        "cells": len(run),
        "cell": [round(float(min(width, pitch)), 2), round(float(height), 2)],
    }
    if len(steps):
        entry["pitch"] = round(float(pitch), 3)
    if wide.any():
        entry["groups"] = np.diff([0, *(np.flatnonzero(wide) + 1), len(run)]).tolist()
        entry["gap"] = round(float(steps[wide].mean() - pitch), 2)
    return entry


def _numbered(ink: Bytes, template: Template, page: int) -> Image.Image:
    picture = Image.fromarray(~ink).convert("RGB")
    pen, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.truetype(str(FONT), 4 * FINE)
    for number, field in enumerate(template.fields, 1):
        if field.page == page:
            colour = ((0, 90, 200), (200, 60, 0), (0, 130, 60))[number % 3]
            for x, y, width, height in np.array(field.cells) * FINE:
                pen.rectangle((x, y, x + width, y + height), (*colour, 50), colour)
            corner = (field.bounds[0] * FINE + 4, field.bounds[1] * FINE)
            pen.text(corner, str(number), colour, font, stroke_width=3, stroke_fill="white")
    return picture
