"""From MNIST's files to a model, as whole processes, beside the CNN in PyTorch."""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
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


def trained_peer(seed: int) -> tuple[Run, float]:
    # Left to itself, glibc returns PyTorch's buffers to the system after each step, which costs it a third.
    allocator = (f"MALLOC_{name}_THRESHOLD_={2**30}" for name in ("MMAP", "TRIM"))
    done = run("env", *allocator, sys.executable, "-m", "benchmarks.cnn", seed)
    return done, float(done.output)


def medians(train: Callable[[int], tuple[Run, float]], seeds: int) -> tuple[float, str]:
    """The median time of some runs, and words for it and for their median error."""
    runs, errors = zip(*map(train, range(seeds)), strict=True)
    middle = sorted(runs, key=lambda one: one.seconds)[seeds // 2]
    each = f" (seeds: {', '.join(f'{error:.2%}' for error in errors)})" if seeds > 1 else ""
    return middle.seconds, f"{middle}, {statistics.median(errors):.2%} error{each}"


def measure() -> Iterator[Row]:
    several = cores() > 1  # on one core only the times are new
    seeds = 3 if several else 1
    peer_seconds, peer = medians(trained_peer, seeds)
    for recipe, count, target in (
        ("default", seeds, "5x, 0.36%"),
        ("polynomial", 1, "15x, 0.45%"),
        ("accurate", several, "0.25%"),
    ):
        if count:
            seconds, ours = medians(partial(trained, recipe), count)
            yield Row(
                f"MNIST, recipe `{recipe}`", ours, f"CNN in PyTorch: {peer}", peer_seconds / seconds, target
            )


if __name__ == "__main__":
    report(measure())
