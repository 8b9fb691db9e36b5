"""Many small pictures of different sizes in one array, as compiled loops need them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bukva.arrays import Bytes, Ints


@dataclass(frozen=True, slots=True)
class Glyphs:
    """Picture i is `height * width` bytes of `pixels` from `start`, where `places[i]` is those three."""

    pixels: Bytes
    places: Ints  # (count, 3): start, height, width

    @staticmethod
    def pack(pictures: "Sequence[Bytes] | Bytes | Glyphs") -> "Glyphs":
        """A copy of a list of pictures or of an array (count, height, width)."""
        if isinstance(pictures, np.ndarray):
            count, height, width = pictures.shape
            places = np.empty((count, 3), np.int64)
            places[:] = 0, height, width
            places[:, 0] = np.arange(0, count * height * width, height * width)
            return Glyphs(pictures.flatten(), places)
        rows, start = [], 0
        for picture in pictures:
            rows.append((start, *picture.shape))
            start += picture.size
        pixels = np.concatenate([picture.ravel() for picture in pictures] or [np.empty(0, np.uint8)])
        return Glyphs(pixels.astype(np.uint8, copy=False), np.array(rows, np.int64).reshape(-1, 3))

    @staticmethod
    def join(parts: "Sequence[Glyphs]") -> "Glyphs":
        starts = np.cumsum([0, *(len(part.pixels) for part in parts)])
        places = [part.places + np.array([start, 0, 0]) for part, start in zip(parts, starts, strict=False)]
        return Glyphs(np.concatenate([part.pixels for part in parts]), np.concatenate(places))

    @staticmethod
    def blank(count: int, side: int) -> "Glyphs":
        """Room for `count` pictures of up to `side` pixels each way."""
        places = np.zeros((count, 3), np.int64)
        places[:, 0] = np.arange(count) * side * side
        return Glyphs(np.zeros(count * side * side, np.uint8), places)

    def take(self, chosen: Ints | slice) -> "Glyphs":
        """Some of the pictures, sharing these pixels."""
        return Glyphs(self.pixels, np.ascontiguousarray(self.places[chosen]))

    def replaced(self, chosen: Ints, others: "Glyphs") -> "Glyphs":
        """These pictures, with `others` in place of the `chosen`, which are in rising order."""
        if not len(chosen):
            return self
        if len(chosen) == len(self):
            return others
        order = np.arange(len(self))
        order[chosen] = len(self) + np.arange(len(chosen))
        return Glyphs.join([self, others]).take(order)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Bytes:
        start, height, width = self.places[index].tolist()
        return self.pixels[start : start + height * width].reshape(height, width)

    def __iter__(self) -> Iterator[Bytes]:
        return map(self.__getitem__, range(len(self)))
