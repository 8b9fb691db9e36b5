"""The line network's speed: reading cells beside PP-OCRv6, and training beside the same network in PyTorch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import bukva
from benchmarks.fields import cut_outs
from benchmarks.harness import Row, best_time, report, versus
from benchmarks.ppocr_line import NumberReader
from bukva.imaging.strip import HEIGHT
from bukva.learn.ctc import Target
from bukva.learn.line_network import LineNetwork
from bukva.runtime.parallel import cores
from bukva.training.line_network import descend
from tools.build_lines import LAYERS, SCHEDULE

BATCH, WIDTH, LETTERS = (
    68,
    160,
    7,
)  # an update of the bundled recipe; all of one width, which suits PyTorch best


def reading() -> Iterator[Row]:
    pictures = cut_outs("cells")[0]
    theirs = best_time(partial(NumberReader().numbers, pictures[::5]), 2) / len(pictures[::5])
    for crops in (pictures, pictures * 10):
        ours = best_time(partial(bukva.read_lines, crops, "number"), 3 if crops is pictures else 1) / len(
            crops
        )
        yield versus(f"a number cell among {len(crops):,}", ours, "PP-OCRv6", theirs, "5x")


def training() -> Iterator[Row]:
    import torch

    rng = np.random.default_rng(0)
    lines, labels = (
        rng.random((BATCH, HEIGHT, WIDTH), np.float32),
        rng.integers(1, LAYERS[-1].neurons, (BATCH, LETTERS)),
    )
    shares = [
        (lines[k :: SCHEDULE.shares], list(map(Target, labels[k :: SCHEDULE.shares])))
        for k in range(SCHEDULE.shares)
    ]
    updates = descend(LineNetwork(HEIGHT, LAYERS).initialise(), lambda k: shares[k % len(shares)], SCHEDULE)
    ours = best_time(partial(next, updates), 8) / BATCH
    torch.set_num_threads(cores())
    layers, height, depth = torch.nn.ModuleList(), HEIGHT, 1
    for layer in LAYERS:
        padding = (layer.rows // 2, layer.columns // 2 * layer.dilation)
        shape = (
            (layer.rows or height, layer.columns),
            (layer.down, layer.across),
            padding,
            (1, layer.dilation),
        )
        layers.append(torch.nn.Conv2d(depth, layer.neurons, *shape))
        height, depth = -(-height // layer.down) if layer.rows else 1, layer.neurons
    layers.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(layers.parameters(), 1e-4, fused=True)  # its step costs less than Muon's
    pictures = torch.from_numpy(lines[:, None]).contiguous(memory_format=torch.channels_last)

    def their_update(halved: bool, batch: int) -> None:
        for below, strings in zip(pictures.split(batch), torch.from_numpy(labels).split(batch), strict=True):
            with torch.autocast("cpu", torch.bfloat16, halved):
                for layer in layers[:-1]:
                    net = layer(below)
                    below = (net + below if net.shape == below.shape else net).relu_()
                scores = layers[-1](below)[:, :, 0].permute(2, 0, 1).float().log_softmax(2)
            torch.nn.functional.ctc_loss(scores, strings, [len(scores)] * batch, [LETTERS] * batch).backward()
        optimiser.step()
        optimiser.zero_grad()

    for name, halved, target in (("float32", False, "1.5x"), ("bfloat16", True, "")):
        theirs = (
            min(best_time(partial(their_update, halved, batch), 5) for batch in (BATCH, BATCH // 4)) / BATCH
        )
        yield versus("training on a line", ours, f"PyTorch, {name}", theirs, target)


if __name__ == "__main__":
    report([*reading(), *training()])
