import csv
import json
import struct

import numpy as np
import pytest
from PIL import Image

import bukva
from bukva import InputError, Model, UsageError
from bukva.datasets.letter_table import BUILTIN, read_letters
from bukva.model.recipe import recipe_names

TABLE, TEN = "builtin:letters-7x8", "АБВГДЕЖЗИК"


def weights(path):
    """A weight table's rows, parsed without the product's reader."""
    data = path.read_bytes()
    count, start, length = struct.unpack_from("<IHH", data, 4)
    rows = (struct.unpack_from("<x3i18s", data, start + length * row) for row in range(count))
    return {tuple(row[:3]): float(row[3]) for row in rows}


def test_one_epoch_matches_the_independent_port(shared, cli, edit_recipe, tmp_path):
    recipe, start = edit_recipe("letters-7x8", epochs=1), shared / "classic" / "Wghts-start.dbf"
    assert (
        cli("train", TABLE, "--recipe", recipe, "--from", start, "--alphabet", TEN, "-o", tmp_path / "m").code
        == 0
    )
    assert cli("model", "export", tmp_path / "m", tmp_path / "Wghts.dbf").code == 0
    assert weights(tmp_path / "Wghts.dbf") == pytest.approx(
        weights(shared / "classic" / "Wghts-epoch1.dbf"), abs=1e-8
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Wghts.dbf", "m", "recipe.toml"]


def test_outputs_match_the_independent_port(shared):
    table = shared / "classic" / "Wghts.dbf"
    parts = [
        bukva.evaluate(table, TABLE, part=part, keep_outputs=True) for part in ("reference", "distorted")
    ]
    _, *rows = csv.reader((shared / "classic" / "outputs.csv").read_text("utf-8").splitlines())
    np.testing.assert_allclose(
        parts[0].outputs + parts[1].outputs, np.array([row[1:] for row in rows], float), atol=1e-5
    )
    assert [(part.count, part.accuracy, part.left_out) for part in parts] == [(10, 1, 19), (10, 0.5, 19)]


def test_a_hundred_random_starts():
    models = [bukva.train(TABLE, "letters-7x8", alphabet=TEN, seed=seed) for seed in range(100)]
    assert sum(bukva.evaluate(model, TABLE, part="reference").accuracy == 1 for model in models) >= 75
    assert 0.5 <= np.median([bukva.evaluate(model, TABLE).accuracy for model in models]) <= 0.7


def test_the_true_gradient_and_stopping_early_are_settings(edit_recipe):
    def results(**changes):
        models = [
            bukva.train(TABLE, edit_recipe("letters-7x8", **changes), alphabet=TEN, seed=seed)
            for seed in range(6)
        ]
        return [
            (bukva.evaluate(model, TABLE, part="reference").accuracy, model.curve[-1].samples)
            for model in models
        ]

    assert all(accuracy == 1 and shown < 3000 for accuracy, shown in results(stop_early="true"))
    assert sum(accuracy == 1 for accuracy, _ in results(derivative='"true"')) <= 2


@pytest.mark.parametrize("recipe", ["letters-committee", "default"])
def test_all_29_distorted_letters_are_read(recipe):
    result = bukva.evaluate(bukva.train(TABLE, recipe), TABLE)
    assert (result.count, result.accuracy) == (29, 1)


def test_a_committee_without_outsiders_claims_the_others_letters(edit_recipe):
    assert (
        bukva.evaluate(
            bukva.train(TABLE, edit_recipe("letters-committee", outsiders="false")), TABLE
        ).accuracy
        < 1
    )


def test_a_bitmap_and_its_picture_read_alike(cli, tmp_path):
    bukva.train(TABLE, "letters-committee").save(tmp_path / "m")
    model = Model.load(tmp_path / "m")
    for letter in read_letters(BUILTIN)[:29]:
        bits = np.array([[bit == "0" for bit in row] for row in letter.bitmap.split("*")])
        picture = np.pad(np.kron(bits, np.ones((9, 9), bool)), 15, constant_values=True)
        assert bukva.read(letter.bitmap, model=model).text == letter.label
        assert bukva.read(picture, model=model, layout="glyph").text == letter.label or letter.label == "Ь"
    assert cli("read", letter.bitmap, "--model", tmp_path / "m").out == "Я\n"
    assert "one length" in cli("read", "0011*01", "--model", tmp_path / "m").messages[0]


def test_the_published_report(shared, cli):
    lines = cli(
        "evaluate", TABLE, "--model", shared / "classic" / "Wghts.dbf", "--part", "reference", "--outputs"
    ).out.splitlines()
    assert lines[0].startswith("+ А : А :  0.21 :  0.21 -0.44 -0.50")
    assert lines[10] == "Success = 100%" and lines[11].startswith("Time = ")


def test_tables_in_every_format_are_the_same(shared, cli, tmp_path):
    letters = read_letters(BUILTIN)
    assert letters[0].label == "А" and len(letters) == 58
    for name in ("Lttrs.dbf", "Lttrs-dos.dbf", "lttrs.csv"):
        assert read_letters(shared / "classic" / name) == letters
    assert cli("table", "export", TABLE, tmp_path / "Буквы.dbf", "--dos").code == 0
    assert read_letters(tmp_path / "Буквы.dbf") == letters
    unmarked = bytearray((tmp_path / "Буквы.dbf").read_bytes())
    unmarked[29] = 0
    (tmp_path / "unmarked.dbf").write_bytes(unmarked)
    assert read_letters(tmp_path / "unmarked.dbf", "cp866") == letters
    with pytest.raises(InputError, match="--encoding"):
        read_letters(tmp_path / "unmarked.dbf")


@pytest.mark.parametrize("line", ["{};{}", "{}\t{}", "{}   {}", '"{}", "{}"', "{},{},,"])
def test_tables_as_people_type_them(line, tmp_path):
    rows = [line.format(*row.lower().split(",")) for row in BUILTIN.read_text("utf-8").splitlines()]
    (tmp_path / "t.txt").write_text("Таблица букв\n\n" + "\r\n\r\n".join(rows), "utf-8-sig")
    assert read_letters(tmp_path / "t.txt") == read_letters(BUILTIN)


def test_a_table_that_would_change_the_model_is_refused(tmp_path, edit_recipe):
    others = bukva.train(TABLE, "letters-7x8", alphabet="БВГ")
    with pytest.raises(InputError, match="would load again as А Б В"):
        others.save(tmp_path / "w.dbf")
    with pytest.raises(InputError, match="other features"):
        bukva.train("builtin:digits-8x10", "digits-8x10").save(tmp_path / "w.dbf")
    with pytest.raises(InputError, match="not a committee"):
        Model.bundled().save(tmp_path / "w.dbf")
    with pytest.raises(InputError, match="biases"):
        bukva.train(TABLE, edit_recipe("letters-7x8", bias="true"), alphabet=TEN).save(tmp_path / "w.dbf")
    assert not (tmp_path / "w.dbf").exists()


def test_the_alphabet_names_a_weight_tables_outputs(shared):
    table = shared / "classic" / "Wghts.dbf"
    assert Model.load(table).labels == tuple(TEN)
    assert Model.load(table, "KИЗЖEДГBБA").labels == tuple(TEN[::-1])
    with pytest.raises(UsageError, match="10 outputs"):
        Model.load(table, "ЭЮЯ")


def test_digits_8x10(edit_recipe):
    model = bukva.train("builtin:digits-8x10", "digits-8x10")
    assert [layer.shape for layer in model.committee.members[0].classifier.weights_] == [(80, 40), (40, 10)]
    own, control = (bukva.evaluate(model, f"builtin:digits-8x10{name}") for name in ("", "-control"))
    assert (own.count, own.accuracy, control.count) == (20, 1, 100) and control.accuracy >= 0.95
    finer = bukva.train("builtin:digits-8x10", edit_recipe("digits-8x10", columns=12, rows=16))
    assert finer.recipe.features.size == 192 and bukva.evaluate(finer, "builtin:digits-8x10").accuracy == 1


def test_a_thin_pen_gives_a_usable_grid():
    picture = np.full((300, 240), 255, np.uint8)
    picture[40:260, 50:190] = 0
    picture[43:257, 53:187] = 255
    stages = bukva.explain(picture, model=bukva.train("builtin:digits-8x10", "digits-8x10"))
    (grid,) = [stage.values for stage in stages if stage.key == "segments"]
    assert grid[1:-1, [0, -1]].all() and grid[[0, -1], 1:-1].all() and not grid[1:-1, 1:-1].any()


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_trains_saves_and_explains(name, cli, edit_recipe, make_folder, tmp_path):
    assert name in cli("recipes").out
    shorter = {"min_samples": 6000, "epochs": 1} if "min_samples" in cli("recipes", name).out else {}
    folder = make_folder({"Ж": ("Ж", 6), "О": ("О", 6), "Т": ("Т", 6)})
    assert cli("train", folder, "--recipe", edit_recipe(name, **shorter), "-o", tmp_path / "m").code == 0
    arguments = (folder / "О" / "0.png", "--model", tmp_path / "m", "--explain")
    shown = cli("read", *arguments, "--explain-image", tmp_path / "stages.png")
    assert (
        "1. Picture" in shown.out
        and "Outputs (3)" in shown.out.replace("(5)", "(3)")
        and shown.out.endswith("\nО\n")
    )
    assert Image.open(tmp_path / "stages.png").height > 400
    assert json.loads(cli("read", *arguments, "--format", "json").out)["text"] == "О"
