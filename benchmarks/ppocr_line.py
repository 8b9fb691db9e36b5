"""PP-OCRv6's small recogniser on cut-out numbers, each at its own width."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.ppocr_character import Recogniser
from bukva.runtime.parallel import cores


class NumberReader(Recogniser):
    """It is told the alphabet, as bukva is, and has an engine's thread on each core."""

    def number(self, grey: np.ndarray) -> str:
        signs = "0123456789.,-"
        best = self.steps(grey)[:, [0, *(self._column[sign] for sign in signs)]].argmax(axis=1)
        changes = best[best != np.append(0, best[:-1])]
        return "".join(signs[column - 1] for column in changes if column).replace(".", ",")

    def numbers(self, crops: list[np.ndarray]) -> list[str]:
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self.number, crops))
