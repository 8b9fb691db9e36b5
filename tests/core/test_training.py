import gzip
import json
import os
import shutil
import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open

import bukva
from bukva import InputError, Model
from bukva.datasets.load import Options, load_dataset
from bukva.model.recipe import load_recipe
from bukva.model.scoring import Scorer
from bukva.resources import FONT

FIXTURES = Path(__file__).parents[1] / "fixtures"
THREE = {"A": ("А", 2), "Қ": ("К", 2), "ten 10": ("Ю", 2)}


def test_two_samples_a_class_with_the_users_own_labels(make_folder, quick):
    model = bukva.train(make_folder(THREE), quick)
    assert set(model.labels) == set(THREE) and model.resolve(["ten 10", "A"]) == ("A", "ten 10")
    unseen = make_folder({label: (shape, 20) for label, (shape, _) in THREE.items()}, "unseen", 100)
    assert bukva.evaluate(model, unseen).accuracy > 0.9


def test_very_unequal_classes(make_folder, quick):
    model = bukva.train(make_folder({"Н": ("Н", 300), "П": ("П", 3)}), quick)
    assert bukva.evaluate(model, make_folder({"П": ("П", 30)}, "unseen", 1000)).accuracy > 0.8


def test_a_seed_gives_the_same_file_on_any_number_of_cores(make_folder, quick, tmp_path, monkeypatch):
    folder = make_folder(THREE)
    for name, seed, cores in (("one", 1, 3), ("two", 1, 1), ("other", 2, 1)):
        monkeypatch.setattr("bukva.runtime.parallel.cores", lambda cores=cores: cores)
        bukva.train(folder, quick, seed=seed).save(tmp_path / name)
    assert (
        (tmp_path / "one").read_bytes()
        == (tmp_path / "two").read_bytes()
        != (tmp_path / "other").read_bytes()
    )


def contents(data, encoding=None):
    dataset = load_dataset(data, Options(encoding=encoding))
    return sorted((label, ink.tobytes()) for label, ink in zip(dataset.labels, dataset.glyphs, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "cp866"])
def test_a_zip_as_archivers_make_it(make_folder, tmp_path, encoding):
    folder = make_folder({"Й": ("Й", 2), "Ё": ("Ё", 2)})
    names = {path: f"набор/{path.relative_to(folder)}" for path in folder.glob("*/*")}
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:  # ASCII stand-ins get no UTF-8 flag
        for number, (path, name) in enumerate(names.items()):
            archive.writestr(str(number) * len(name.encode(encoding)), path.read_bytes())
        archive.writestr("__MACOSX/x/._0.png", "resource fork")
    data = (tmp_path / "set.zip").read_bytes()
    for number, name in enumerate(names.values()):
        data = data.replace(str(number).encode() * len(name.encode(encoding)), name.encode(encoding))
    (tmp_path / "set.zip").write_bytes(data)
    if encoding == "cp866":
        with pytest.raises(InputError, match="--encoding cp866"):
            contents(tmp_path / "set.zip")
    assert contents(tmp_path / "set.zip", None if encoding == "utf-8" else encoding) == contents(folder)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{file},{label}"),
        ("Мой набор\n\nфайл;метка\n", "{file};{label}"),
        ("id\tLabel\tFile\n", "7\t{label}\t{file}"),
    ],
)
def test_a_csv_as_people_save_it(make_folder, head, row):
    folder = make_folder(THREE)
    rows = [
        row.format(file=f"{path.parent.name}\\{path.name}", label=path.parent.name)
        for path in folder.glob("*/*")
    ]
    (folder / "list.csv").write_text(head + "\r\n\r\n".join(rows), "utf-8-sig")
    assert contents(folder / "list.csv") == contents(folder)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_files_keep_training_and_test_apart(tmp_path, written, pack, quick):
    suffix = ".gz" * (pack is gzip.compress)
    for half, count in (("train", 10), ("t10k", 4)):
        images = np.stack([~written("27"[n % 2], n)[12:60:2, 12:36] for n in range(count)])
        (tmp_path / f"{half}-images-idx3-ubyte{suffix}").write_bytes(
            pack(struct.pack(">4I", 2051, *images.shape) + images.tobytes())
        )
        (tmp_path / f"{half}-labels-idx1-ubyte{suffix}").write_bytes(
            pack(struct.pack(">2I", 2049, count) + bytes([2, 7] * (count // 2)))
        )
    assert len(load_dataset(tmp_path)) == 10
    result = bukva.evaluate(bukva.train(tmp_path, quick), tmp_path)
    assert (result.count, result.accuracy) == (4, 1)


def test_fonts_and_folders_together(make_folder, quick, printed):
    model = bukva.train([FONT, make_folder({"Ж": ("Ж", 3)})], quick, alphabet="ӘҒЖ")
    assert model.classify([printed(letter, 50) for letter in "ЖӘҒ"]).labels == [*"ЖӘҒ"]


def test_adapting_adds_a_character_and_keeps_the_rest(shared, printed, tmp_path):
    bukva.train(FONT, alphabet="ӘҒ", start_from="bundled").save(tmp_path / "m")
    model = Model.load(tmp_path / "m")
    assert model.classify([printed(letter, 50) for letter in "ӘҒЭГ"]).labels == [*"ӘҒЭГ"]
    before, after = (
        bukva.evaluate(one, shared / "test" / "comnist.zip", alphabet="letters").accuracy
        for one in (None, model)
    )
    assert after > before - 0.003


def test_evaluate_reports(cli, make_folder, tmp_path):
    folder = make_folder({"A": ("А", 5), "Б": ("Ж", 2), "<i>": ("Ж", 3)})
    figures = json.loads(cli("evaluate", folder, "--format", "json", "--report", tmp_path / "r.html").out)
    assert (figures["count"], figures["accuracy"], figures["left_out"]) == (7, 5 / 7, 3)
    assert figures["confusions"] == [{"label": "Б", "answer": "Ж", "count": 2}]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("data:image/png") == 2 and page.count("<polyline") == 1 and "http" not in page
    assert "71.43%" in cli("evaluate", folder).out


def test_labels_stay_text_in_the_report(cli, make_folder, quick, tmp_path):
    bukva.train(make_folder({"<b x>": ("А", 2), "&": ("Ж", 2)}), quick).save(tmp_path / "m")
    cli(
        "evaluate",
        make_folder({"<b x>": ("Ж", 2)}, "<u>"),
        "--model",
        tmp_path / "m",
        "--report",
        tmp_path / "r.html",
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;b x&gt;" in page and "<b x>" not in page and "<u>" not in page


def test_an_unreadable_sample_is_named_and_the_rest_are_learnt(cli, make_folder, quick, tmp_path):
    folder = make_folder(THREE)
    (folder / "A" / "bad.png").write_text("not a picture")
    result = cli("train", folder, "--recipe", quick, "-o", tmp_path / "m")
    assert result.code == 1 and "bad.png: not an image" in result.messages[0]
    assert len(Model.load(tmp_path / "m").labels) == 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"activation": '"step"'}, "classifier.activation"),
        ({"epochs": "0"}, "training.epochs"),
        ({"epochs": "1\nepoch = 2"}, "unknown key `epoch`"),
        ({"epochs": "["}, "not valid TOML"),
        ({"learning_rate": "1e4", "min_samples": 8000}, "diverged"),
        ({"learning_rate": "50", "optimizer": '"sgd"', "min_samples": 8000}, "diverged"),
    ],
)
def test_a_bad_recipe_leaves_the_old_model(changes, cause, cli, make_folder, edit_recipe, tmp_path):
    (tmp_path / "m").write_text("old")
    result = cli("train", make_folder(THREE), "--recipe", edit_recipe(**changes), "-o", tmp_path / "m")
    assert result.code != 0 and len(result.messages) == 1 and cause in result.messages[0]
    assert (tmp_path / "m").read_text() == "old"


def test_a_recipes_fixed_words_may_be_in_any_case(edit_recipe):
    shouted = edit_recipe(activation='"ReLU"', optimizer='"ADAM"', views='["Moments", "density"]')
    assert load_recipe(shouted) == load_recipe("default")


def test_a_glance_spares_the_committee_and_changes_almost_no_reading(shared, monkeypatch):
    model, glyphs = (
        Model.bundled(),
        load_dataset(shared / "train" / "comnist.zip").glyphs.take(slice(None, None, 6)),
    )
    thorough = replace(model, committee=replace(model.committee, glance=None)).scorer.score(glyphs)
    studied, consult = [], Scorer._consult
    monkeypatch.setattr(
        Scorer, "_consult", lambda self, X, rivals: studied.append(len(X)) or consult(self, X, rivals)
    )
    quick = model.scorer.score(glyphs)
    same = np.equal(*(model.decide(scores, "letters").labels for scores in (quick, thorough)))
    assert 0 < sum(studied) < len(glyphs) / 2 and same.mean() > 0.998


def test_one_class_is_refused(make_folder):
    with pytest.raises(InputError, match="samples: has only one class"):
        bukva.train(make_folder({"А": ("А", 3)}))


def test_an_interrupted_save_leaves_the_old_model(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "m").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Model.bundled().save(tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["perceptron", "polynomial", "committee"])
def test_models_of_format_1_open(name):
    assert bukva.evaluate(FIXTURES / f"{name}-v1.bukva", "builtin:digits-8x10").accuracy == 1


def test_damaged_and_newer_models_are_named(tmp_path):
    path = Path(shutil.copy(FIXTURES / "perceptron-v1.bukva", tmp_path))
    data = path.read_bytes()
    with safe_open(path, "numpy") as file:
        newer = safetensors.numpy.save(
            safetensors.numpy.load(data), file.metadata() | {"format_version": "3"}
        )
    flipped = data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]
    for damaged, cause in (
        (b"", "truncated"),
        (data[:-1], "truncated"),
        (flipped, "checksum"),
        (newer, "newer bukva"),
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            Model.load(path)
