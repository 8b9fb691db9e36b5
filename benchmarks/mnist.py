"""From MNIST's files to a model, as whole processes, beside the CNN in PyTorch."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bukva
from benchmarks.harness import BUKVA, SHARED, Row, Run, report, run
from bukva.runtime.parallel import cores


def trained(recipe: str, seed: int) -> tuple[Run, float]:
    """The training run, and the model's error on the 10,000 test digits."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "mnist.bukva")
        done = run(
            BUKVA, "train", SHARED / "train" / "mnist", "--recipe", recipe, "--seed", seed, "-o", model
        )
        return done, 1 - bukva.evaluate(model, SHARED / "test" / "mnist").accuracy


def measure() -> Iterator[Row]:
    # Left to itself, glibc returns PyTorch's buffers to the system after each step, which costs it a third.
    allocator = (f"MALLOC_{name}_THRESHOLD_={2**30}" for name in ("MMAP", "TRIM"))
    peer = run("env", *allocator, sys.executable, "-m", "benchmarks.cnn")
    described = f"CNN in PyTorch: {peer}, {float(peer.output):.2%} error"
    several = cores() > 1  # the errors are the same on one core
    for recipe, seeds, target in (
        ("default", 1 + 2 * several, "5x, 0.36%"),
        ("polynomial", 1, "15x, 0.45%"),
        ("accurate", several, "0.25%"),
    ):
        if seeds:
            runs, errors = zip(*(trained(recipe, seed) for seed in range(seeds)), strict=True)
            middle = sorted(runs, key=lambda one: one.seconds)[seeds // 2]
            each = f" (seeds: {', '.join(f'{error:.2%}' for error in errors)})" if seeds > 1 else ""
            ours = f"{middle}, {statistics.median(errors):.2%} error{each}"
            yield Row(f"MNIST, recipe `{recipe}`", ours, described, peer.seconds / middle.seconds, target)


if __name__ == "__main__":
    report(measure())
