"""Accuracy of the bundled model beside the CNN, Tesseract and PP-OCRv6, of every recipe, and of adapting.

The CNN is shown as many samples as the committee was, once, and kept in build/peers. CNN_SAMPLES sets fewer.
"""

import os
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

import bukva
from benchmarks.harness import PEERS, SHARED, Row, duration, pictures_of, report
from benchmarks.ppocr_character import Recogniser
from benchmarks.tesseract import CHARACTER, Tesseract
from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.fonts import font_samples
from bukva.model.recipe import recipe_names
from bukva.training.glyphs import with_junk
from tools import fonts as font_files
from tools.glyph_sources import Handwriting, mixed, sources

if TYPE_CHECKING:
    from torch import nn

TEST = SHARED / "test"
SETS = {  # the alphabet, and the target
    "comnist.zip": ("letters", "97.5%; stretch 98.6%"),
    "handprint.zip": ("letters", "95%"),
    "cursive.zip": ("letters", "92%"),
    "numbers.zip": ("digits", "99.3%; stretch 99.5%"),
    "small.zip": ("letters", "88%"),
    "latin.zip": ("latin", "98%"),
}


def trained_cnn(shown: int) -> "nn.Module":
    """The CNN after the bundled committee's own samples: handwriting, pen paths, fonts, junk and clutter."""
    import torch

    from benchmarks import cnn

    model, saved = bukva.Model.bundled(), PEERS / f"cnn-{shown}.pt"
    if not saved.exists():
        font_files.install()
        dataset = mixed(sources(Handwriting.load(SHARED / "train")))
        dataset = with_junk(dataset, model.recipe.training.junk, shown, np.random.default_rng(0))
        half = torch.ops.mkldnn._is_mkldnn_bf16_supported()
        PEERS.mkdir(parents=True, exist_ok=True)
        torch.save(cnn.train(dataset, model.outputs, model.recipe, shown, half=half).state_dict(), saved)
    network = cnn.network(len(model.outputs))
    network.load_state_dict(torch.load(saved))
    return network.eval()


def bundled() -> Iterator[Row]:
    from benchmarks import cnn

    model = bukva.Model.bundled()
    shown = int(os.environ.get("CNN_SAMPLES", model.recipe.training.min_samples))
    network, recogniser = trained_cnn(shown), Recogniser()
    for name, (alphabet, target) in SETS.items():
        result = bukva.evaluate(model, TEST / name, alphabet=alphabet)
        default = result.at_threshold(result.min_confidence)
        ours = f"{result.accuracy:.2%}; {1 - default['rejected']:.1%} accepted, {default['error']:.2%} of them wrong"
        pictures, labels = pictures_of(TEST / name)
        characters, glyphs = "".join(result.alphabet), model.scorer.find(pictures)[0]
        answers = {
            f"CNN after {shown:,} samples": model.decide(cnn.scores(network, glyphs), alphabet).labels,
        }
        if alphabet != "latin":
            tesseract = Tesseract(CHARACTER, characters)
            answers["Tesseract"] = [tesseract.read(_with_margin(picture))[:1] for picture in pictures]
        if alphabet != "letters":  # it has no Cyrillic
            answers["PP-OCRv6"] = [recogniser.character(picture, characters) for picture in pictures]
        peers = "; ".join(f"{peer}: {np.mean(np.equal(read, labels)):.2%}" for peer, read in answers.items())
        yield Row(name, ours, peers, target=target)


def _with_margin(picture: np.ndarray) -> np.ndarray:
    """The size and the margin at which Tesseract reads most."""
    small = cv2.resize(
        picture, None, fx=40 / len(picture), fy=40 / len(picture), interpolation=cv2.INTER_AREA
    )
    return np.pad(small, 10, constant_values=int(np.percentile(picture, 80)))


def fonts() -> Iterator[Row]:
    right = []
    for font in font_files.held_out_fonts():
        for alphabet in (LETTERS, DIGITS):
            samples = font_samples(font, alphabet)
            right += np.equal(
                bukva.Model.bundled().classify(samples.pictures, alphabet).labels, samples.labels
            ).tolist()
    yield Row(
        f"{len(font_files.held_out_fonts())} held-out fonts, rendered",
        f"{np.mean(right):.2%} of {len(right):,}",
        target="99.5%",
    )


def recipes() -> Iterator[Row]:
    for recipe in recipe_names():
        start = time.perf_counter()
        model = bukva.train(SHARED / "train" / "numbers.zip", recipe)
        seconds = time.perf_counter() - start
        digits = bukva.evaluate(model, TEST / "numbers.zip").accuracy
        letters = bukva.evaluate(
            bukva.train("builtin:letters-7x8", recipe), "builtin:letters-7x8"
        ).right.sum()
        yield Row(
            f"recipe `{recipe}`",
            f"{digits:.2%} of numbers.zip in {duration(seconds)}; {letters} of 29 distorted letters",
        )
    twenty = bukva.train("builtin:digits-8x10", "digits-8x10")
    scores = [
        bukva.evaluate(twenty, data).accuracy
        for data in ("builtin:digits-8x10-control", TEST / "numbers.zip")
    ]
    yield Row(
        "`digits-8x10` from its twenty pictures",
        "{:.0%} of the controls, {:.1%} of numbers.zip".format(*scores),
        target="95%",
    )
    models = [
        bukva.train("builtin:letters-7x8", "letters-7x8", alphabet="АБВГДЕЖЗИК", seed=seed)
        for seed in range(100)
    ]
    whole = sum(
        bukva.evaluate(model, "builtin:letters-7x8", part="reference").accuracy == 1 for model in models
    )
    median = np.median([bukva.evaluate(model, "builtin:letters-7x8").right.sum() for model in models])
    yield Row(
        "`letters-7x8`, ten letters, 100 seeds",
        f"{whole} read all reference letters; median {median:g} distorted",
        target="75; 5 to 7",
    )


def adapting() -> Iterator[Row]:
    """Five random samples a letter of one writer, five times over. These models are thrown away."""
    others = {name: alphabet for name, (alphabet, _) in SETS.items() if name != "handprint.zip"}
    before = {
        name: bukva.evaluate(None, TEST / name, alphabet=alphabet).accuracy
        for name, alphabet in others.items()
    }
    errors, changes, count = np.zeros(2, int), defaultdict(list), 0
    with zipfile.ZipFile(TEST / "handprint.zip") as archive:
        for seed in range(5):
            with tempfile.TemporaryDirectory() as folder:
                seen: dict[str, int] = defaultdict(int)
                for name in np.random.default_rng(seed).permutation(archive.namelist()).tolist():
                    seen[name[0]] += 1
                    archive.extract(name, Path(folder, "taught" if seen[name[0]] <= 5 else "rest"))
                model = bukva.train(Path(folder, "taught"), start_from="bundled", seed=seed)
                results = [
                    bukva.evaluate(one, Path(folder, "rest"), alphabet="letters") for one in (None, model)
                ]
            errors += [(~result.right).sum() for result in results]
            count += results[0].count
            for name, alphabet in others.items():
                changes[name].append(
                    100 * (bukva.evaluate(model, TEST / name, alphabet=alphabet).accuracy - before[name])
                )
    yield Row(
        "errors on the writer's other letters",
        f"{errors[0]} before, {errors[1]} after, of {count}",
        "",
        errors[0] / max(errors[1], 1),
        "2x",
    )
    for name, points in changes.items():
        yield Row(
            f"what that changes on {name}",
            f"{np.mean(points):+.2f} points (worst {min(points):+.2f})",
            target="-0.3",
        )


def measure() -> Iterator[Row]:
    for part in (bundled, fonts, recipes, adapting):
        yield from part()


if __name__ == "__main__":
    report(measure())
