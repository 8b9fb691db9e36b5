"""Rebuilds the cell network: `python -m tools.build_cells ../shared/data/train`."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from bukva.datasets.lines.outputs import OUTPUTS
from bukva.learn.ctc import Target
from bukva.learn.line_network import LineNetwork
from bukva.recognise.cell_network import LAYERS, NETWORK_FILE, SIDE, close_ups
from bukva.runtime.files import atomic_path
from bukva.runtime.parallel import cores, use_one_core
from bukva.training.line_network import Schedule, Share, descend
from tools import build_glyphs, fonts
from tools.cell_sources import Sources

PARTS, ROWS = 140, 1000  # the second is in each part
SHARE, REPORTS = 256, 20  # the first is in cells
SCHEDULE = Schedule(updates=8000, shares=2, columns=SHARE * SIDE, rate=0.0014, weight_decay=0.15)
# In one step, spelling an output or nothing is plain classification.
TARGETS = [Target(np.array([k] if k else [], np.int64)) for k in range(len(OUTPUTS))]

_sources = cache(Sources.load)


def _part(train: Path, seed: int) -> tuple[np.ndarray, np.ndarray]:
    pictures, truth = [], []
    for region, held in _sources(train).rows(ROWS, seed):
        pictures.append(close_ups(region, range(len(held)))[0].astype(np.float16))
        truth += map(OUTPUTS.index, held)
    return np.concatenate(pictures), np.array(truth)


def trained(pictures: np.ndarray, truth: np.ndarray) -> LineNetwork:
    network, losses = LineNetwork(SIDE, LAYERS).initialise(), []
    network.weights_[-1][-1] = 0  # unlike a line's steps, few cells are empty
    order = np.random.default_rng(0).permutation(len(truth))

    def share(number: int) -> Share:
        chosen = order.take(np.arange(SHARE) + number * SHARE, mode="wrap")
        return list(pictures[chosen].astype(np.float32)), [TARGETS[k] for k in truth[chosen]]

    for update, loss in enumerate(descend(network, share, SCHEDULE), 1):
        losses.append(loss)
        if update % (every := SCHEDULE.updates // REPORTS) == 0:
            print(
                f"cells: {update / SCHEDULE.updates:.0%}, loss {np.mean(losses[-every:]):.3f}",
                file=sys.stderr,
                flush=True,
            )
    return network


def write(network: LineNetwork, file: Path = NETWORK_FILE) -> None:
    with atomic_path(file) as temporary:
        temporary.write_bytes(
            save({str(k): layer.astype(np.float16) for k, layer in enumerate(network.weights_)})
        )


def build(train: Path) -> LineNetwork:
    with ProcessPoolExecutor(cores(), get_context("spawn"), use_one_core) as pool:
        pictures, truth = map(
            np.concatenate, zip(*pool.map(partial(_part, train), range(PARTS)), strict=True)
        )
    return trained(pictures, truth)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    folder = parser.parse_args().train
    fonts.install()
    write(build(folder))
