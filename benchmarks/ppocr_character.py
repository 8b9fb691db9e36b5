"""PP-OCRv6's small recogniser, from the `rapidocr` wheel, on pictures of one character."""

from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

_HEIGHT = 48  # pixels of its input


class Recogniser:
    def __init__(self) -> None:
        file = Path(find_spec("rapidocr").origin).with_name("models") / "PP-OCRv6_rec_small.onnx"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(file, options)
        known = self._session.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._column = {character: column for column, character in enumerate(known, 1)}  # 0 is CTC's blank

    def steps(self, grey: np.ndarray) -> np.ndarray:
        """The probabilities (steps, classes) along the picture, at its own width."""
        width = max(_HEIGHT // 3, round(grey.shape[1] * _HEIGHT / len(grey)))
        scaled = cv2.resize(grey, (width, _HEIGHT)) / np.float32(127.5) - 1
        return self._session.run(None, {"x": np.tile(scaled, (1, 3, 1, 1))})[0][0]

    def character(self, grey: np.ndarray, alphabet: str) -> str:
        """The likeliest of `alphabet`, in either case: it is told the alphabet, as bukva is."""
        steps = self.steps(grey)
        forms = [[self._column[form] for form in {one, one.lower()}] for one in alphabet]
        return alphabet[np.argmax([steps[:, columns].sum(axis=1).max() for columns in forms])]
