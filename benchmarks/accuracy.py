"""Accuracy of the bundled model beside the CNN and Tesseract, of every recipe, and of adapting to one writer."""

import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import bukva
from benchmarks.harness import SHARED, Row, duration, pictures_of, report
from benchmarks.tesseract import CHARACTER, Tesseract
from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.fonts import font_samples
from bukva.model.recipe import recipe_names
from tools.fonts import held_out_fonts

TEST = SHARED / "test"
SETS = {  # the alphabet, and the target
    "comnist.zip": ("letters", "97.5%; stretch 98.6%"),
    "handprint.zip": ("letters", "95%"),
    "cursive.zip": ("letters", "92%"),
    "numbers.zip": ("digits", "99.3%; stretch 99.5%"),
}


def bundled() -> Iterator[Row]:
    from benchmarks import cnn

    peers = {
        "letters": cnn.Reader([SHARED / "train" / "comnist.zip"], epochs=12),
        "digits": cnn.Reader([SHARED / "train" / "numbers.zip", SHARED / "train" / "mnist"], epochs=3),
    }
    for name, (alphabet, target) in SETS.items():
        result = bukva.evaluate(None, TEST / name, alphabet=alphabet)
        default = result.at_threshold(result.min_confidence)
        ours = f"{result.accuracy:.2%}; {1 - default['rejected']:.1%} accepted, {default['error']:.2%} of them wrong"
        pictures, labels = pictures_of(TEST / name)
        tesseract = Tesseract(CHARACTER, "".join(result.alphabet))
        read = np.array([tesseract.read(_with_margin(picture))[:1] for picture in pictures])
        peer = f"CNN: {peers[alphabet].accuracy(TEST / name):.2%}; Tesseract: {np.mean(read == labels):.0%}"
        yield Row(name, ours, peer, target=target)


def _with_margin(picture: np.ndarray) -> np.ndarray:
    """The size and the margin at which Tesseract reads most."""
    small = cv2.resize(
        picture, None, fx=40 / len(picture), fy=40 / len(picture), interpolation=cv2.INTER_AREA
    )
    return np.pad(small, 10, constant_values=int(np.percentile(picture, 80)))


def fonts() -> Iterator[Row]:
    right = []
    for font in held_out_fonts():
        for alphabet in (LETTERS, DIGITS):
            samples = font_samples(font, alphabet)
            right += np.equal(
                bukva.Model.bundled().classify(samples.pictures, alphabet).labels, samples.labels
            ).tolist()
    yield Row(
        f"{len(held_out_fonts())} held-out fonts, rendered",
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
