"""MNIST's IDX files, plain or gzipped."""

import gzip
import math
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bukva.arrays import Bytes
from bukva.datasets.dataset import Samples
from bukva.errors import InputError
from bukva.messages import Message

MAX_IDX_BYTES = 2**31  # the largest EMNIST file is 0.55 GB
_IMAGES = re.compile(r"images([-.])idx3(?=-ubyte(\.gz)?$)")
_CHUNK = 4096


def is_idx_images(path: Path) -> bool:
    return bool(_IMAGES.search(path.name)) and path.is_file()


def choose_idx(folder: Path, training: bool) -> list[Path]:
    """The image files of a folder. Of a whole MNIST download, only the training or only the test half."""
    files = {
        path.name.removesuffix(".gz"): path
        for path in sorted(folder.iterdir(), reverse=True)
        if is_idx_images(path)
    }
    wanted = [path for name, path in files.items() if ("train" in name) == training]
    return sorted(wanted or files.values())


def idx_samples(path: Path) -> Iterator[Samples]:
    stem = _IMAGES.sub(r"labels\1idx1", path.name).removesuffix(".gz")
    label_path = next(
        (file for suffix in ("", ".gz") if (file := path.with_name(stem + suffix)).is_file()), None
    )
    if label_path is None:
        raise InputError(path, Message("datasets.no_idx_labels", name=stem))
    images, labels = _read(path, 3), _read(label_path, 1)
    if len(images) != len(labels):
        raise InputError(
            path,
            Message(
                "datasets.idx_counts_differ", images=len(images), name=label_path.name, labels=len(labels)
            ),
        )
    for start in range(0, len(images), _CHUNK):
        chunk = labels[start : start + _CHUNK].tolist()
        names = [f"{path.name}#{start + offset}" for offset in range(len(chunk))]
        yield Samples(images[start : start + _CHUNK], list(map(str, chunk)), names)


def _read(path: Path, dimensions: int) -> Bytes:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            magic, *shape = struct.unpack(f">{1 + dimensions}I", stream.read(4 + 4 * dimensions))
            if magic != 0x800 + dimensions or 0 in shape:
                raise ValueError(Message("datasets.not_idx"))
            if (size := math.prod(shape)) > MAX_IDX_BYTES:
                raise ValueError(Message("datasets.idx_too_large", limit=MAX_IDX_BYTES >> 30))
            data = stream.read(size + 1)  # reading past the end makes gzip verify its checksum
            if len(data) != size:
                raise ValueError(Message("datasets.idx_wrong_size"))
    except (EOFError, struct.error, zlib.error) as error:
        raise InputError(path, Message("datasets.idx_damaged")) from error
    except (OSError, ValueError) as error:
        raise InputError(path, error) from error
    return np.frombuffer(data, np.uint8).reshape(shape)
