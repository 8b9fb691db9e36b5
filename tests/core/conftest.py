import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageFont

from bukva.cli.main import main
from bukva.datasets.fonts import render
from bukva.datasets.strokes import draw_character
from bukva.model.recipe import recipe_text
from bukva.resources import FONT


@pytest.fixture
def cli(monkeypatch):
    """Runs the program in this process, and returns its exit code, output and lines of messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bukva", *map(str, arguments)])
        with (
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as err,
            pytest.raises(SystemExit) as exit,
        ):
            main()
        noise = ("training: ", "bukva: compiling")
        messages = [line for line in err.getvalue().splitlines() if not line.startswith(noise)]
        return SimpleNamespace(code=exit.value.code, out=out.getvalue(), messages=messages)

    return run


@pytest.fixture(scope="session")
def printed():
    """A function from text to its rendered grey picture."""
    return lambda text, size=64: render(ImageFont.truetype(FONT, size), text)


@pytest.fixture(scope="session")
def written():
    """A function from a character and a seed to a simulated pen-written grey picture."""
    return lambda text, seed=0: np.pad(
        ~draw_character(text, np.random.default_rng(seed), 48, "block"), 12, constant_values=255
    )


@pytest.fixture
def make_folder(tmp_path, written):
    """A function from {label: (character, count)} to a dataset folder."""

    def make(classes, name="samples", seed=0):
        for label, (character, count) in classes.items():
            (tmp_path / name / label).mkdir(parents=True)
            for number in range(count):
                Image.fromarray(written(character, seed + number)).save(
                    tmp_path / name / label / f"{number}.png"
                )
        return tmp_path / name

    return make


@pytest.fixture
def edit_recipe(tmp_path):
    """A function that saves a shipped recipe with some keys set anew, as a user would edit it."""

    def edit(name="default", **changes):
        lines = recipe_text(name).splitlines()
        for key, value in changes.items():
            (index,) = [index for index, line in enumerate(lines) if line.startswith(f"{key} =")]
            lines[index] = f"{key} = {value}"
        (tmp_path / "recipe.toml").write_text("\n".join(lines), "utf-8")
        return tmp_path / "recipe.toml"

    return edit


@pytest.fixture
def quick(edit_recipe):
    return edit_recipe(min_samples=8000, epochs=1, hidden=[64])
