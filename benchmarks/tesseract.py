"""Tesseract in this process: the library behind the `tesseract` command."""

import atexit
import ctypes
import ctypes.util
import os

import numpy as np

BLOCK, CHARACTER = 6, 10  # its page segmentation modes


class Tesseract:
    """One engine, for one thread at a time."""

    def __init__(self, mode: int, characters: str = "") -> None:
        # On few cores its own threads cost more than they give. Its OpenMP reads this when it is loaded.
        os.environ["OMP_THREAD_LIMIT"] = "1"
        self._library = library = ctypes.CDLL(ctypes.util.find_library("tesseract"))
        library.TessBaseAPICreate.restype = ctypes.c_void_p
        library.TessBaseAPIGetUTF8Text.restype = ctypes.c_char_p
        self._api = ctypes.c_void_p(library.TessBaseAPICreate())
        if library.TessBaseAPIInit3(self._api, None, b"rus"):
            raise SystemExit("Tesseract has no Russian data")
        atexit.register(library.TessBaseAPIDelete, self._api)
        library.TessBaseAPISetPageSegMode(self._api, mode)
        library.TessBaseAPISetVariable(self._api, b"tessedit_char_whitelist", characters.encode())
        library.TessBaseAPISetVariable(self._api, b"tessedit_do_invert", b"0")

    def read(self, grey: np.ndarray) -> str:
        height, width = grey.shape
        self._library.TessBaseAPISetImage(self._api, grey.tobytes(), width, height, 1, width)
        self._library.TessBaseAPISetSourceResolution(self._api, 300)
        return self._library.TessBaseAPIGetUTF8Text(self._api).decode().strip()
